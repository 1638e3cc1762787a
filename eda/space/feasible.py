"""The points of a space that may be evaluated."""

from collections.abc import Container, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.space.constraints import checked_constraints
from eda.space.space import Space

if TYPE_CHECKING:
    from eda.space.region import Region

COMMON = 1 / 64
"""Where this share of all points is feasible, drawing and rejecting is cheaper than a walk."""

STARTS = 256
"""Walks begin at so many points, which are spread over the feasible set once."""

TESTS_PER_DRAW, LEAST_TESTS = 128, 8
"""The walks of one draw share so many tested moves, and each gets at least a few."""

COUNTED = 2**14
"""A constrained set's size is known if it has at most so many points."""

TESTED_PER_LISTED = 16
"""How many points `listed` may test for each that it may return."""

PATIENCE = 64
"""A set that cannot be listed is complete when so many moves from each point find no other."""


class FeasibleSet:
    """The points that meet the constraints and, if there are `candidates`, are among them.

    All points here are level numbers. `hints` may be feasible, and help where few points are.
    Values that the space never proposes are infeasible, except the baseline's: see `permit`.
    An empty set is refused. Every answer depends only on its arguments, not on earlier calls.
    """

    def __init__(
        self,
        space: Space,
        constraints: object = (),
        baseline: Points | None = None,
        candidates: Points | None = None,
        hints: Points | None = None,
    ) -> None:
        self.space = space
        self.constraints = checked_constraints(constraints)
        self.constrained = bool(self.constraints) or candidates is not None
        self.baseline = None if baseline is None else baseline.ravel()
        self._given = self._stacked(baseline)
        self.candidates: Points | None = None
        self._lists: dict[int, Points | None] = {}
        self._catalogues: dict[int, tuple[Points, bool]] = {}
        self._share = 1.0
        if candidates is not None:
            distinct = self._distinct(space.pinned(self._matrix(candidates)))
            self.candidates = distinct[space.holds(distinct) & self.region.contains(distinct)]
            self._keys = {point.tobytes() for point in self.candidates}
            if not self._keys:
                raise ValueError("none of the points to choose from meets the constraints")
        elif self.constraints:
            rng = np.random.default_rng(0)
            trial = space.random_points(rng, self.region.batch)
            self._starts = trial[self.region.contains(trial)]
            self._share = len(self._starts) / len(trial)
            if self._share < COMMON:
                known = self._stacked(self._starts, baseline, hints)
                self._found = self.region.first_points(rng, known[self._allowed(known)])
                starts = rng.choice(self._found, min(STARTS, self.region.batch))
                self._starts = self.region.mixed(rng, starts, TESTS_PER_DRAW)
            else:
                self._found = self._starts

    @cached_property
    def region(self) -> "Region":
        """What the constraints allow, candidates aside."""
        from eda.space.region import Region  # numba loads only when it is needed

        return Region(self.space, self.constraints, self.baseline)

    @property
    def loads(self) -> Floats:
        """For each row c, the sum over i of loads[c, offsets[i] + x_i] is at most limits[c]."""
        return self.region.rows.loads

    @property
    def limits(self) -> Floats:
        """The limit of each row of `loads`, with slack for rounding."""
        return self.region.rows.limits

    def permit(self, points: Points) -> None:
        """Allow the values that a user gave to be evaluated, also between the steps of a range."""
        self._given = self._stacked(self._given, points)

    def contains(self, points: Points) -> Flags:
        """Whether each row is feasible. A single point counts as one row."""
        points = self._matrix(points)
        if not self.constrained:
            return self._allowed(points)
        if self.candidates is None:
            allowed = self._allowed(points)
            allowed[allowed] = self.region.contains(points[allowed])
            return allowed
        return np.array([point.tobytes() in self._keys for point in points], dtype=bool)

    def _allowed(self, points: Points) -> Flags:
        if self.space.closed:
            return np.ones(len(points), dtype=bool)
        return np.asarray(~self._refused(points).any(axis=1))

    def _refused(self, points: Points) -> Flags:
        """Where a point has a value that is never proposed."""
        refused = np.zeros(points.shape, dtype=bool)
        for i in self.space.off_grid(points).tolist():
            own, numbers = self.space.variables[i], points[:, i]
            given = np.isin(numbers, self._given[:, i]) & own.holds(numbers)
            refused[:, i] = ~(given | own.allows(numbers))
        return refused

    def broken(self, point: Points) -> str | None:
        """The first constraint that a point breaks, in words, or None if it is feasible."""
        if self.contains(point)[0]:
            return None
        if len(refused := np.flatnonzero(self._refused(self._matrix(point))[0])):
            i = int(refused[0])
            return f"the definition of {self.space.labels[i]!r} as {self.space.variables[i]}"
        return self.region.broken(point.ravel()) or "the list of points to choose from"

    @cached_property
    def size(self) -> int | None:
        """How many points are feasible, where that is known."""
        if self.candidates is None and len(self.space.off_grid(self._given)):
            return None
        if not self.constrained:
            return self.space.size
        points = self.listed(COUNTED) if self.candidates is None else self.candidates
        return None if points is None else len(points)

    def listed(self, most: int) -> Points | None:
        """All feasible points, if there are at most so many and they can be listed."""
        if self.candidates is not None:
            return self.candidates.copy() if len(self.candidates) <= most else None
        if not self.constrained and self.space.size > most:
            return None
        if most not in self._lists:
            self._lists[most] = self.region.listed(most, TESTED_PER_LISTED * most)
        points = self._lists[most]
        return None if points is None else points.copy()

    def random_points(self, rng: np.random.Generator, count: int) -> Points:
        """Feasible points, one a row: uniform where they are common, and else nearly so."""
        if self.candidates is not None:
            return rng.choice(self.candidates, count)
        if not self.constrained or not count:
            return self.space.random_points(rng, count)
        if self._share < COMMON:
            tests = max(TESTS_PER_DRAW // count, LEAST_TESTS)
            return self.region.mixed(rng, rng.choice(self._starts, count), tests)
        kept: list[Points] = []
        while (missing := count - sum(map(len, kept))) > 0:
            trial = self.space.random_points(
                rng, min(int(missing / self._share), self.region.batch)
            )
            kept.append(trial[self.region.contains(trial)])
        return np.concatenate(kept)[:count]

    def moved(self, rng: np.random.Generator, points: Points) -> Points:
        """A random feasible neighbour of each feasible row, or the row itself if the move failed.

        A move changes one or two variables, and then others as the bounds require.
        """
        points = self._matrix(points)
        moved = self.region.moved(rng, points)
        if self.candidates is None:
            return moved
        return np.where(self.contains(moved)[:, np.newaxis], moved, points)

    def repaired(self, rng: np.random.Generator, points: Points) -> Points:
        """The points, pinned, after a few changes towards the bounds. They may still break some."""
        points = self.space.pinned(self._matrix(points))
        return self.region.repaired(rng, points) if self.constraints else points

    def unseen(self, rng: np.random.Generator, count: int, seen: Container[Points]) -> Points:
        """Distinct random feasible points that are not in `seen`, fewer only if none is left."""
        new: dict[bytes, Points] = {}

        def filled(points: Iterable[Points]) -> bool:
            for point in points:
                if len(new) < count and point not in seen:
                    new[point.tobytes()] = point
                if len(new) >= count:
                    break
            return len(new) >= count

        done = any(filled(self.random_points(rng, k * count)) for k in (1, 4, 16))
        most = COUNTED
        while not done:
            points, complete = self._catalogue(most)
            done = filled(points[k] for k in rng.permutation(len(points))) or complete
            most *= 4
        return self._matrix(np.array(list(new.values())))

    def _catalogue(self, most: int) -> tuple[Points, bool]:
        """All feasible points, or else more than `most` of them; and whether they are all."""
        if self.candidates is not None:
            return self.candidates, True
        if most not in self._catalogues:
            every = self.region.listed(most)
            self._catalogues[most] = self._explored(most) if every is None else (every, True)
        return self._catalogues[most]

    def _explored(self, most: int) -> tuple[Points, bool]:
        """The points that moves and scattered trials reach, until they reach no new one."""
        rng = np.random.default_rng(most)
        found = self._distinct(self._found) if self.constrained else self.random_points(rng, 1)
        idle = 0
        while len(found) <= most and idle < PATIENCE:
            known = len(found)
            near = self.region.moved(rng, np.resize(found, (max(known, STARTS), self.space.n)))
            found = self._distinct(np.concatenate([found, near, self.region.scattered(rng)]))
            idle = idle + 1 if len(found) == known else 0
        return found, idle == PATIENCE

    def _matrix(self, points: Points) -> Points:
        return np.asarray(points, dtype=self.space.dtype).reshape(-1, self.space.n)

    def _stacked(self, *parts: Points | None) -> Points:
        given = [self._matrix(some) for some in parts if some is not None]
        return np.concatenate(given) if given else self._matrix(np.empty(0))

    def _distinct(self, points: Points) -> Points:
        return points[list({point.tobytes(): k for k, point in enumerate(points)}.values())]
