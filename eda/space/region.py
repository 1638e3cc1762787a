"""What bounds and tests allow: which points are inside, a first few, and moves among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eda.arrays import Flags, Points
from eda.space.constraints import Bound, Constraint, describe, passes
from eda.space.linear import build_rows, first_broken, least_totals, list_points, wide
from eda.space.space import Space
from eda.space.walk import MAX_REPAIRS, no_tables, walk

MAX_TESTED = 2**20
"""The most points that are listed and put to the tests, which takes some seconds."""

SEARCH_ROUNDS = 64
"""How many batches of scattered points are tried before tests are taken to allow none."""

BATCH_POINTS, BATCH_CELLS = 1024, 2**20
"""A batch of trial points has so many rows, or fewer if they would hold more level numbers."""

WORK_PER_VARIABLE = 64
"""The length of a walk that forgets its start, in steps of arithmetic."""

TESTS_PER_VARIABLE = 4
"""The same where each move must be tested, in moves."""


class Region:
    """The points of a space that meet some constraints."""

    def __init__(
        self, space: Space, constraints: Sequence[Constraint], baseline: Points | None
    ) -> None:
        self.space, self.baseline = space, baseline
        self.bounds = [one for one in constraints if isinstance(one, Bound)]
        self.tests = [one for one in constraints if not isinstance(one, Bound)]
        self.rows = build_rows(space, self.bounds, baseline)
        self.batch = min(BATCH_POINTS, BATCH_CELLS // space.n)
        self._owners = [(bound, sign) for bound in self.bounds for sign in bound.signs]
        least = least_totals(self.rows)
        for row in np.flatnonzero(least > self.rows.limits):
            bound, sign = self._owners[row]
            raise ValueError(
                f"no point meets the constraint {bound}: the sum is always "
                f"{'at least' if sign > 0 else 'at most'} {sign * least[row] + 0:g}"
            )

    def within_bounds(self, points: Points) -> Flags:
        """Whether each row meets the bounds."""
        if not self.bounds:
            return np.ones(len(points), dtype=bool)
        return first_broken(self.rows, wide(points)) < 0

    def contains(self, points: Points) -> Flags:
        """Whether each row is inside. Tests see only the points that meet the bounds."""
        inside = self.within_bounds(points)
        for test in self.tests:
            for k in np.flatnonzero(inside).tolist():
                inside[k] = passes(test, self.space, points[k])
        return inside

    def broken(self, point: Points) -> str | None:
        """The first constraint that a point breaks, in words."""
        if self.bounds and (row := first_broken(self.rows, wide(point))[0]) >= 0:
            return describe(self._owners[row][0])
        return next((describe(t) for t in self.tests if not passes(t, self.space, point)), None)

    def listed(self, most: int, most_tested: int = MAX_TESTED) -> Points | None:
        """All points inside, unless they are more than `most`, or too many must be tested."""
        limit = max(most, most_tested) if self.tests else most
        if not self.bounds and self.space.size > limit:
            return None
        if (points := list_points(self.rows, min(limit, self.space.size))) is None:
            return None
        inside = np.zeros(len(points), dtype=bool)
        for first in range(0, len(points), self.batch):
            inside[first : first + self.batch] = self.contains(points[first : first + self.batch])
            if np.count_nonzero(inside) > most:
                return None
        return points[inside].astype(self.space.dtype)

    def first_points(self, rng: np.random.Generator, hints: Points) -> Points:
        """Some points inside. If none can be found, raise an error that says why."""
        points = np.concatenate([hints[self.contains(hints)], self.scattered(rng)])
        if not len(points) and self.bounds:
            from eda.space.conflicts import solve_or_refuse  # SciPy's solvers are slow to import

            solved = solve_or_refuse(self.rows, self.bounds).astype(self.space.dtype)
            points = solved[self.contains(solved)]
        for _ in range(SEARCH_ROUNDS if self.tests else 0):
            points = points if len(points) else self.scattered(rng)
        if len(points):
            return points
        every = self.listed(MAX_TESTED)
        if every is not None and len(every):
            return every
        named = " and ".join([*map(describe, self.bounds), *map(describe, self.tests)])
        if every is not None:
            raise ValueError(f"no point meets {named}")
        raise ValueError(
            f"no point was found that meets {named}. If there is one, give it as the baseline or "
            "as x0; and state counts and sums with at_most, at_least or exactly"
        )

    def scattered(self, rng: np.random.Generator) -> Points:
        """Those of a batch of very diverse points that are inside, or can be repaired.

        Uniform points would never have few variables on, or all levels different, so these lie at
        every distance from the baseline, the lowest levels, the highest, and levels dealt in turn.
        """
        space, count = self.space, self.batch
        dealt = rng.permuted(np.tile(np.arange(space.n), (count, 1)), axis=1) % space.sizes
        centres: list[Any] = [
            0,
            space.sizes - 1,
            dealt,
            0 if self.baseline is None else self.baseline,
        ]
        centre = np.choose(rng.integers(len(centres), size=(count, 1)), centres)
        rates = (2.0 * space.n) ** -rng.random((count, 1))
        redrawn = rng.random((count, space.n)) < rates
        points = np.where(redrawn, space.random_points(rng, count), centre).astype(space.dtype)
        outside = ~self.contains(points)
        if self.bounds:
            points[outside] = self._walked(rng, points[outside], 1, 1, space.n)
            outside[outside] = ~self.contains(points[outside])
        return points[~outside]

    def proposed(self, rng: np.random.Generator, points: Points) -> Points:
        """Each point after one random move within the bounds, untested."""
        return self._walked(rng, points, WORK_PER_VARIABLE * self.space.n, 1, MAX_REPAIRS)

    def moved(self, rng: np.random.Generator, points: Points) -> Points:
        """Each point after one random move, or as it was if the move would leave the region."""
        moved = self.proposed(rng, points)
        return np.where(self.contains(moved)[:, np.newaxis], moved, points) if self.tests else moved

    def mixed(self, rng: np.random.Generator, points: Points, most_tests: int) -> Points:
        """Each point after a long walk, which tests may cut to `most_tests` moves."""
        if not self.tests:
            work = WORK_PER_VARIABLE * self.space.n
            return self._walked(rng, points, work, work, MAX_REPAIRS)
        for _ in range(min(TESTS_PER_VARIABLE * self.space.n, most_tests)):
            points = self.moved(rng, points)
        return points

    def _walked(
        self, rng: np.random.Generator, points: Points, work: int, moves: int, repairs: int
    ) -> Points:
        tables, free = no_tables(self.space.n), np.zeros(self.space.n, dtype=bool)
        seed = int(rng.integers(2**63))
        ends = walk(self.rows, tables, wide(points), free, np.ones(1), work, moves, repairs, seed)
        return ends.astype(self.space.dtype)
