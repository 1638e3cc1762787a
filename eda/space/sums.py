"""Bounds on values off any grid: whether points meet them, and the nearest reals that do."""

from collections.abc import Sequence

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.space.constraints import Bound, ValueTerm
from eda.space.levels import MATCHED_DIGITS
from eda.space.ranges import RangeVariable
from eda.space.space import Space

TOLERANCE = 1e-10
"""A sum may pass its bound by this share of its terms, which is more than their rounding."""


class Sums:
    """Row c says that a signed sum of terms is at most limits[c]. Rows are in the bounds' order."""

    def __init__(self, space: Space, bounds: Sequence[Bound], baseline: Points | None) -> None:
        self.space = space
        self.terms = [bound.terms(space, baseline) for bound in bounds]
        self._totals = np.array([bound.total for bound in bounds])
        self._owners = [k for k, bound in enumerate(bounds) for _ in bound.signs]
        self._signs = np.array([sign for bound in bounds for sign in bound.signs])
        self._equal = np.array([bound.kind == "exactly" for bound in bounds], dtype=bool)
        self._reals = {
            i: own
            for i in sorted({i for terms in self.terms for i in terms})
            if isinstance(own := space.variables[i], RangeVariable)
            and not (own.declared.whole or own.declared.step)
        }
        self._weights = np.array(
            [
                [t.weight if isinstance(t := terms.get(i), ValueTerm) else 0.0 for i in self._reals]
                for terms in self.terms
            ]
        ).reshape(len(bounds), len(self._reals))

    @property
    def can_project(self) -> bool:
        """Whether an equality holds a variable that may take any number."""
        return bool(self._weights[self._equal].any())

    def broken(self, points: Points) -> Flags:
        """Whether each point, in rows, breaks each row."""
        excess, sizes = self._excess(points)
        broken: Flags = self._signs * excess[:, self._owners] > TOLERANCE * sizes[:, self._owners]
        return broken

    def _excess(self, points: Points) -> tuple[Floats, Floats]:
        """By how much each bound's sum passes its total, and the size of its terms."""
        marked = self.space.marked(points).astype(np.int64)
        sums, sizes = np.zeros((2, len(points), len(self.terms)))
        for k, terms in enumerate(self.terms):
            for i, term in terms.items():
                loads = term(marked[:, i])
                sums[:, k] += loads
                sizes[:, k] += np.abs(loads)
        return sums - self._totals, sizes

    def projected(self, points: Points) -> Points:
        """The points with their reals moved as little as meets the bounds, if that can be done.

        A real that reaches an end stays there, and a bound that is passed is then met exactly.
        """
        variables, owns = list(self._reals), self._reals.values()
        ends = np.array([own.amounts[[0, -1]] for own in owns]).T
        start = np.column_stack([own.values(points[:, i]) for i, own in self._reals.items()])
        values, first_excess = start.copy(), self._excess(points)[0]
        free, tight = self.space.active(points)[:, variables], np.tile(self._equal, (len(start), 1))
        for _ in range(len(variables)):
            excess = first_excess + (values - start) @ self._weights.T
            for sign, k in zip(self._signs, self._owners, strict=True):
                tight[:, k] |= sign * excess[:, k] > 0
            widths = free * (ends[1] - ends[0])
            inverse = np.linalg.pinv(tight[..., np.newaxis] * self._weights * widths[:, np.newaxis])
            wanted = values - widths * np.einsum("pvk,pk->pv", inverse, excess * tight)
            values = wanted.clip(*ends)
            free &= values == wanted
        moved = points.copy()
        for column, i, own in zip(values.T.tolist(), variables, owns, strict=True):
            rounded = np.clip(
                [float(f"{x:.{MATCHED_DIGITS}g}") for x in column], *own.amounts[[0, -1]]
            )
            moved[:, i] = list(map(own.find, rounded.tolist()))
        return self.space.pinned(moved)
