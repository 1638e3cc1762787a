"""The interactions that an archive proves, if its values have no noise.

A cube is 2^k points that differ in k variables, with two levels of each: a step for one variable,
and a square for two. Its contrast is the alternating sum of their values, which is 2^k times the
subset Walsh coefficient of those variables on one background. It is zero unless they interact.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eda.arrays import Edge, Flags, Floats, Indices, Points
from eda.search.archive import Archive
from eda.walsh.subset import rounding_error

MOST_CELLS, HIGHEST_ORDER = 2**20, 6
"""The search reads at most so many rows, or cubes of one order, times variables."""

MOST_LEVELS = 12
"""Of the cubes that differ in one variable alone, each is paired with so many of the next."""

NEGLIGIBLE = 1e-4
"""A contrast under this share of a typical step is taken for a solver's tolerance."""

DENSE_AFTER = 4
"""When so many pairs interact and none adds up, all are taken to."""

MOST_DECIMALS = 8
"""Values with more decimal places than this were not rounded for printing."""

SCALES: dict[str, Callable[[Floats], Floats]] = {
    "logarithm": np.log,
    "reciprocal": np.reciprocal,
    "square root": np.sqrt,
    "square": np.square,
}
"""Scales on which a function whose values all have one sign may be a sum."""


class Cube(NamedTuple):
    """The rows of a cube, with its first variable changing fastest, and their contrast."""

    rows: Indices
    contrast: float


class Cubes:
    """The cubes among an archive's rows.

    Attributes:
        proofs: For each interaction that is proved, its cube of the largest contrast.
        tested: The rows of every cube on each set of variables, whatever its contrast.
    """

    def __init__(self, archive: Archive) -> None:
        most = MOST_CELLS // archive.n
        rows = archive.usable()
        if len(rows) > most:
            rows = np.union1d(archive.fittest(most // 2), rows[-(most // 2) :])
        self._archive, self._values = archive, archive.values.copy()
        points = archive.points(rows).astype(np.uint64)
        found = list(_cubes(points, self._values[rows]))
        steps = np.abs(_contrasts(self._values[rows][found[0][1]])) if found else np.zeros(0)
        self._error = _value_error(self._values[rows], steps[steps > 0])
        self.tested: dict[Edge, Indices] = {}
        for edges, corners in found:
            kinds, members = np.unique(edges, axis=0, return_inverse=True)
            ends = np.bincount(members.ravel()).cumsum()[:-1]
            groups = np.split(rows[corners[np.argsort(members.ravel(), kind="stable")]], ends)
            self.tested.update(zip(map(tuple, kinds.tolist()), groups, strict=True))
        self.proofs: dict[Edge, Cube] = {}
        for edge, corners in self.tested.items():
            contrasts = _contrasts(self._values[corners])
            best = int(np.abs(contrasts).argmax())
            if len(edge) > 1 and abs(contrasts[best]) > self._error * 2 ** len(edge):
                self.proofs[edge] = Cube(corners[best], float(contrasts[best]))

    def is_idle(self, variable: int, levels: Points) -> bool:
        """Whether a change between two levels was made alone, and never moved the value."""
        steps = self.tested.get((variable,), np.zeros((0, 2), dtype=np.int64))
        ends = self._archive.points(steps.ravel())[:, variable].reshape(-1, 2)
        own = steps[(ends == np.sort(levels)).all(axis=1)]
        return bool(len(own)) and not _contrasts(self._values[own]).any()

    @property
    def pairs(self) -> tuple[int, int]:
        """How many pairs are proved to interact, and how many have a square."""
        proved, tested = (sum(len(e) == 2 for e in each) for each in (self.proofs, self.tested))
        return proved, tested

    @property
    def dense(self) -> bool:
        """Whether every pair seems to interact, as under a link or under noise."""
        proved, tested = self.pairs
        return proved == tested >= DENSE_AFTER

    def simpler_scale(self) -> tuple[str, list[Edge]] | None:
        """A scale on which most of the proved pairs add up, and the pairs that still do not."""
        pairs: list[Edge] = [edge for edge in self.proofs if len(edge) == 2]
        squares = [self._values[self.tested[edge]] for edge in pairs]
        if len(pairs) < 2 or abs(np.sign(np.concatenate(squares)).mean()) < 1:
            return None
        for name, scale in SCALES.items():
            left = [e for e, v in zip(pairs, squares, strict=True) if self._differ(scale, abs(v))]
            if len(pairs) - len(left) > max(len(left), 1):
                return name, left
        return None

    def _differ(self, scale: Callable[[Floats], Floats], squares: Floats) -> bool:
        with np.errstate(all="ignore"):
            errors = np.abs(scale(squares + self._error) - scale(squares)).sum(axis=1)
            return not (np.abs(_contrasts(scale(squares))) <= errors).all()


def _contrasts(values: Floats) -> Floats:
    """The alternating sum of each row."""
    with np.errstate(over="ignore", invalid="ignore"):
        while values.shape[1] > 1:
            values = values[:, 1::2] - values[:, ::2]
    return np.nan_to_num(values[:, 0])


def _value_error(values: Floats, steps: Floats) -> float:
    """How far rounding may have moved one value, in arithmetic or in printing."""
    typical = float(np.median(steps / 2)) * 2 if len(steps) else 0.0
    error = max(rounding_error(values), NEGLIGIBLE * typical / 4)
    for places in range(MOST_DECIMALS + 1):
        with np.errstate(over="ignore", invalid="ignore"):
            if (np.abs(values.round(places) - values) <= rounding_error(values)).all():
                # Values of which a typical step is only a few units are counts, and are exact.
                unit = 10.0**-places
                return error + unit / 2 * (typical >= 10 * unit)
    return error


def _cubes(points: Points, values: Floats) -> Iterator[tuple[Indices, Indices]]:
    """For each order in turn, the variables of its cubes and their corners."""
    count, n = points.shape
    # Sums of random keys, which wrap round. Leaving a variable out of one is a subtraction.
    keys, salts, mixers = np.random.default_rng(0).integers(1 << 63, size=(3, n), dtype=np.uint64)
    hashes, mixer = points @ keys, mixers[0]
    corners = np.unique(hashes, return_index=True)[1][:, np.newaxis]
    edges = np.zeros((len(corners), 0), dtype=np.int64)
    for _ in range(HIGHEST_ORDER if count else 0):
        # Two cubes make one of the next order if they are the same but for one later variable.
        cubes, variables = np.nonzero(np.arange(n) > edges.max(axis=1, initial=-1)[:, np.newaxis])
        levels = points[corners[cubes, 0], variables]
        first, last = (hashes[corners[cubes, end]] - keys[variables] * levels for end in (0, -1))
        lines = first + mixer * last + salts[variables]
        low, high = _pairs_of_equals(lines, levels)
        if not len(low):
            return
        edges = np.column_stack([edges[cubes[low]], variables[low]])
        corners = np.hstack([corners[cubes[low]], corners[cubes[high]]])
        yield edges, corners
        kept = np.argsort(-np.abs(_contrasts(values[corners])), kind="stable")[: MOST_CELLS // n]
        edges, corners = edges[kept], corners[kept]


def _pairs_of_equals(keys: Points, levels: Points) -> tuple[Indices, Indices]:
    """The places of each two equal keys, that of the lower level first."""
    order = np.argsort(keys)
    same: Flags = keys[order[1:]] == keys[order[:-1]]
    order = order[np.append(same, False) | np.append(False, same)] if len(keys) else order
    order = order[np.lexsort((levels[order], keys[order]))]
    gaps = [np.stack([order[:-gap], order[gap:]]) for gap in range(1, MOST_LEVELS + 1)]
    low, high = np.hstack([pairs[:, keys[pairs[0]] == keys[pairs[1]]] for pairs in gaps])
    return low, high
