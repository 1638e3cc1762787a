"""What a run has shown, gathered for its summary, its page and its explanations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eda.arrays import Edge, Floats, Points
from eda.explaining.explanation import End, Explanation
from eda.explaining.game import Game
from eda.explaining.wording import is_exact
from eda.search.archive import Archive
from eda.search.report import Trust
from eda.walsh.model import WalshModel
from eda.walsh.terms import maximal_edges

MOST_CELLS = 10**7
"""Past this many points times variables, the points are not searched for single changes."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The facts of a result. Points are level numbers, and values are in the function's sign."""

    model: WalshModel
    trust: Trust
    forecasts: Floats
    """A row for each unseen point: its measured value, and the predicted one."""
    archive: Archive
    minimize: bool
    optimising: bool
    noisy: bool
    best: End | None
    standard_error: float | None
    baseline: End | None
    origin_is_feasible: bool
    """Whether the constraints allow the point with every variable at its first level."""
    values: Floats
    """Of each evaluation, in order."""
    data_rows: int
    seed: int
    stop_reason: str | None
    hints: Sequence[str]

    @cached_property
    def reference(self) -> End:
        """The baseline, or else the first levels, or the first point if those are not feasible."""
        if self.baseline is not None:
            return self.baseline
        origin, usable = np.zeros(self.model.n, self.model.space.dtype), self.archive.usable()
        end = self._end(origin)
        allowed = self.origin_is_feasible and (end.value is not None or origin not in self.archive)
        return end if allowed or not len(usable) else self._end(self.archive.points(usable[0]))

    @property
    def reference_name(self) -> str:
        """The reference in words."""
        if self.baseline is not None:
            return "the baseline"
        if self.reference.code.any():
            return "the first point that was measured"
        return "each variable's first level" if self.model.space.named else "all zeros"

    def explain(self, point: object = None, baseline: object = None) -> Explanation:
        """Explain a point, by default the best, from a baseline, by default the reference."""
        if point is None and self.best is None:
            raise ValueError("there is no best point to explain: no point has had a finite value")
        start = self.reference if baseline is None else self._read(baseline, "baseline")
        return self._between(start, self.best if point is None else self._read(point, "point"))

    @cached_property
    def explanation(self) -> Explanation:
        """Of the best point. Where only the model is wanted, of changing every variable."""
        if self.optimising and self.best is not None:
            return self._between(self.reference, self.best)
        point = self.reference.code.copy()
        for i, size in enumerate(self.model.space.sizes.tolist()):
            if size > 1:  # to the level that differs most from the reference's, on average
                means = self.model.table((i,)) if size > 2 else np.zeros(2)
                point[i] = np.where(
                    np.arange(size) == point[i], -1, abs(means - means[point[i]])
                ).argmax()
        return self._between(self.reference, self._end(point))

    @cached_property
    def changed(self) -> list[int]:
        """The variables in which the best point differs from the reference."""
        if self.best is None:
            return []
        return list(np.flatnonzero(self.best.code != self.reference.code).tolist())

    @cached_property
    def groups(self) -> list[Edge]:
        """The interactions that lie within no other, strongest first."""
        sizes = {
            edge: abs(size) for edge, size in self.model.terms.items() if len(edge) > 1 and size
        }
        return sorted(maximal_edges(sizes), key=lambda edge: (-sizes[edge], edge))

    @cached_property
    def idle(self) -> list[int]:
        """The changes that do nothing: by an exact model, or else wherever they were made alone."""
        if is_exact(self.trust):
            labels = self.model.space.labels
            active = {name for names in self.explanation.effects for name in names}
            return [i for i in self.changed if labels[i] not in active]
        return [i for i, gains in self._gains.items() if len(gains) and not gains.any()]

    @cached_property
    def untested(self) -> list[int]:
        """The variables of which the points say nothing.

        Such a one never varied or, if it is a change, was made only together with another change,
        or is missing from the model although no tie has shown it to be idle.
        """
        if is_exact(self.trust) or self._points is None or self.best is None:
            return []
        points, sizes = self._points, self.model.space.sizes
        blind = (points == points[0]).all(axis=0) & (sizes > 1)
        if self.optimising and self.changed:
            made = points[:, self.changed] == self.best.code[self.changed]
            _, kinds, counts = np.unique(made.T, axis=0, return_inverse=True, return_counts=True)
            shares = np.array(list(self.explanation.shapley.values()))[self.changed]
            unknown = (shares == 0) & ~np.isin(self.changed, self.idle)
            blind[self.changed] |= (counts[kinds.ravel()] > 1) | unknown
        return list(np.flatnonzero(blind).tolist())

    @cached_property
    def _points(self) -> Points | None:
        rows = self.archive.usable()
        return self.archive.points(rows) if len(rows) * self.model.n <= MOST_CELLS else None

    @cached_property
    def _gains(self) -> dict[int, Floats]:
        """For each change, what it gained in every pair of points that differ in it alone."""
        if self._points is None or self.best is None or self.noisy:
            return {}
        points, values = self._points, self.archive.values[self.archive.usable()]
        # A random linear hash: undoing one change moves a point's hash by a known amount.
        keys = np.random.default_rng(0).integers(1 << 62, size=self.model.n)
        order = np.argsort(hashes := points @ keys)
        steps = (self.reference.code.astype(np.int64) - self.best.code) * keys
        gains, ordered = {}, hashes[order]
        for i in self.changed:
            rows = np.flatnonzero(points[:, i] == self.best.code[i])
            undone = hashes[rows] + steps[i]
            partners = order[np.minimum(ordered.searchsorted(undone), len(order) - 1)]
            gains[i] = (values[rows] - values[partners])[hashes[partners] == undone]
        return gains

    def _between(self, baseline: End, point: End | None) -> Explanation:
        assert point is not None
        game = Game(self.model, baseline.code, point.code)
        return Explanation(game, self.model.space, (baseline, point), self.trust, len(self.values))

    def _read(self, point: object, what: str) -> End:
        if len(codes := self.model.space.encode(point, what)) != 1:
            raise ValueError(f"{what} must be one point, not {len(codes):,}")
        known = (end for end in (self.best, self.baseline) if end and (end.code == codes[0]).all())
        return next(known, None) or self._end(codes[0])

    def _end(self, code: Points) -> End:
        values = self.archive.values[self.archive.rows_of(code)] * (-1 if self.minimize else 1)
        finite = values[np.isfinite(values)]
        return End(code, float(np.median(finite)) + 0.0 if len(finite) else None)
