"""What bounds and tests allow: which points are inside, a first few, and moves among them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eda.arrays import Flags, Indices, Points
from eda.space.constraints import Bound, Constraint, describe, passes
from eda.space.lattice import Lattice
from eda.space.linear import build_rows, first_broken, least_totals, list_points, wide
from eda.space.space import Space
from eda.space.sums import Sums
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

LONG_STEP = 0.1
"""A move that is to forget its start takes at least this share of a range."""

REPAIRABLE = 0.5
"""Reals leave their grids if fewer than this share of all points can be repaired on them."""


class Region:
    """The points of a space that meet some constraints."""

    def __init__(
        self, space: Space, constraints: Sequence[Constraint], baseline: Points | None
    ) -> None:
        self.space, self.baseline = space, baseline
        self.bounds = [one for one in constraints if isinstance(one, Bound)]
        self.tests = [one for one in constraints if not isinstance(one, Bound)]
        self._sums = Sums(space, self.bounds, baseline)
        self._lattice = Lattice(space, {i for own in self._sums.terms for i in own}, baseline)
        self.rows = build_rows(self._lattice, self.bounds, self._sums.terms)
        self._plain = space.closed and not space.conditional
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
        return self._first_broken(points) < 0

    def _first_broken(self, points: Points) -> Indices:
        if self._plain:
            return first_broken(self.rows, wide(points))
        broken = self._sums.broken(points.reshape(-1, self.space.n))
        return np.where(broken.any(axis=1), broken.argmax(axis=1), -1)

    def contains(self, points: Points) -> Flags:
        """Whether each row is inside. Tests see only the points that meet the bounds."""
        inside = self.within_bounds(points)
        for test in self.tests:
            inside[inside] = passes(test, self.space, points[inside])
        return inside

    def broken(self, point: Points) -> str | None:
        """The first constraint that a point breaks, in words."""
        if self.bounds and (row := self._first_broken(point)[0]) >= 0:
            return describe(self._owners[row][0])
        failed = (test for test in self.tests if not passes(test, self.space, point[np.newaxis])[0])
        return next(map(describe, failed), None)

    def listed(self, most: int, most_tested: int = MAX_TESTED) -> Points | None:
        """All points inside, unless they are more than `most`, or too many must be tested."""
        limit = max(most, most_tested) if self.tests else most
        if self._lattice.free.any() or (not self.bounds and self.space.size > limit):
            return None
        places = list_points(self.rows, min(limit, self.space.size) if self._plain else limit)
        if places is None or self._leaves_grid:
            return None
        points = self._lattice.points(places)
        inside = np.zeros(len(points), dtype=bool)
        for first in range(0, len(points), self.batch):
            inside[first : first + self.batch] = self.contains(points[first : first + self.batch])
            if np.count_nonzero(inside) > most:
                return None
        return points[inside]

    def first_points(self, rng: np.random.Generator, hints: Points) -> Points:
        """Some points inside. If none can be found, raise an error that says why."""
        points = np.concatenate([hints[self.contains(hints)], self.scattered(rng)])
        if not len(points) and self.bounds:
            from eda.space.conflicts import solve_or_refuse  # SciPy's solvers are slow to import

            solved = self._lattice.points(solve_or_refuse(self.rows, self.bounds))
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
        points = space.pinned(points)
        outside = ~self.contains(points)
        if self.bounds:
            points[outside] = (
                self._walked(rng, points[outside], 1, 1, space.n)
                if self._plain
                else self.repaired(rng, points[outside])
            )
            outside[outside] = ~self.contains(points[outside])
        return points[~outside]

    def repaired(self, rng: np.random.Generator, points: Points) -> Points:
        """The points after a few changes that bring them within the bounds, where that works."""
        points, outside = points.copy(), ~self.within_bounds(points)
        if outside.any():
            on_grid = self._walked(rng, points[outside], 1, 0, max(self.space.n, MAX_REPAIRS))
            points[outside] = self._sums.projected(on_grid) if self._leaves_grid else on_grid
        return points

    @cached_property
    def _leaves_grid(self) -> bool:
        """Whether equalities are so seldom met on the grids that reals must leave them."""
        if not self._sums.can_project:
            return False
        rng = np.random.default_rng(0)
        points = self._walked(rng, self.space.random_points(rng, self.batch), 1, 0, self.space.n)
        return bool(self.within_bounds(points).mean() < REPAIRABLE)

    def proposed(self, rng: np.random.Generator, points: Points, shortest: float = 0.0) -> Points:
        """Each point after one random move within the bounds, untested."""
        space = self.space
        if self._plain and (self.bounds or not space.continuous.any()):
            return self._walked(rng, points, WORK_PER_VARIABLE * space.n, 1, MAX_REPAIRS)
        chances = rng.random(points.shape) * (space.active(points) & (space.sizes > 1))
        variables = np.argsort(-chances)[:, :2]
        single = rng.random(len(points)) < 0.5
        variables[single] = variables[single, :1]
        moved = self.repaired(rng, space.pinned(space.stepped(rng, points, variables, shortest)))
        return np.where(self.within_bounds(moved)[:, np.newaxis], moved, points)

    def moved(self, rng: np.random.Generator, points: Points, shortest: float = 0.0) -> Points:
        """Each point after one random move, or as it was if the move would leave the region."""
        moved = self.proposed(rng, points, shortest)
        return np.where(self.contains(moved)[:, np.newaxis], moved, points) if self.tests else moved

    def mixed(self, rng: np.random.Generator, points: Points, most_tests: int) -> Points:
        """Each point after a long walk, which tests may cut to `most_tests` moves."""
        if self.tests:
            for _ in range(min(TESTS_PER_VARIABLE * self.space.n, most_tests)):
                points = self.moved(rng, points, LONG_STEP)
            return points
        space, work = self.space, WORK_PER_VARIABLE * self.space.n
        if self._plain:
            return self._walked(rng, points, work, work, MAX_REPAIRS)
        # A walk would favour the branches with most points, so fresh draws choose the branch.
        fresh = self.repaired(rng, space.random_points(rng, len(points)))
        points = np.where(self.within_bounds(fresh)[:, np.newaxis], fresh, points)
        # Repairs lead to a sum's corners, so this walk makes only those that equalities force.
        forced = sum(bound.kind == "exactly" for bound in self.bounds)
        ends = self._walked(rng, points, 4 * work, 4 * work, forced, self._lattice.parents)
        return np.where(self.within_bounds(ends)[:, np.newaxis], ends, points)

    def _walked(
        self,
        rng: np.random.Generator,
        points: Points,
        work: int,
        moves: int,
        repairs: int,
        held: Sequence[int] = (),
    ) -> Points:
        tables, fixed = no_tables(self.space.n), np.isin(np.arange(self.space.n), held)
        places, seed = wide(self._lattice.places(points)), int(rng.integers(2**63))
        ends = walk(self.rows, tables, places, fixed, np.ones(1), work, moves, repairs, seed)
        return self._lattice.points(ends, points)
