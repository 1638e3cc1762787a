"""Points that have not been evaluated yet."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eda.arrays import Floats, Points
from eda.search.protocol import Context
from eda.space.space import Space

FIRST_POINTS = 8
"""So many balanced points come before the first fit."""


@dataclass
class Taken:
    """The points that are evaluated, under way, or chosen for the next batch."""

    context: Context
    chosen: dict[bytes, Points] = field(default_factory=dict)

    def __contains__(self, point: Any) -> bool:
        key = point.tobytes()
        return key in self.chosen or key in self.context.pending or point in self.context.archive

    def choose(self, candidates: Iterable[Points], most: float = math.inf) -> int:
        """Add new candidates to the batch until it has `most`. Returns how many that were."""
        before = len(self.chosen)
        for point in map(self.context.space.pinned, candidates):
            if len(self.chosen) >= most:
                break
            if point not in self:
                self.chosen[point.tobytes()] = point
        return len(self.chosen) - before

    def new_among(self, candidates: Iterable[Points], most: float = math.inf) -> Points:
        """The first `most` candidates that could be chosen, which does not choose them."""
        trial = Taken(self.context, dict(self.chosen))
        trial.choose(candidates, len(self.chosen) + most)
        return stacked(self.context, trial.chosen.values())[len(self.chosen) :]

    def under_way(self) -> Points:
        """The points that are pending or chosen, and so have no value yet."""
        return stacked(self.context, [*self.context.pending.values(), *self.chosen.values()])

    def fill(self, count: int) -> Points:
        """The batch, with random points up to `count`, or as many as are left."""
        context = self.context
        if (missing := count - len(self.chosen)) > 0:
            self.choose(context.feasible.unseen(context.rng, missing, self))
        return stacked(context, self.chosen.values())


def stacked(context: Context, points: Iterable[Points]) -> Points:
    """Any number of points as a matrix."""
    return np.array(list(points), dtype=context.space.dtype).reshape(-1, context.n)


def topped_up(context: Context, candidates: Iterable[Points], count: int) -> Points:
    """`count` new feasible points, or all that are left: candidates, and then random ones."""
    taken, points = Taken(context), stacked(context, candidates)
    taken.choose(points[context.feasible.contains(points)], count)
    return taken.fill(count)


def redrawn(context: Context, points: Points, chances: Floats) -> Points:
    """The points, with each variable moved to another level with the given chance."""
    space, rng = context.space, context.rng
    moved = space.stepped(rng, points, np.tile(np.arange(space.n), (len(points), 1)))
    return space.pinned(np.where(rng.random(points.shape) < chances, moved, points))


def mutants(context: Context, parents: Points) -> Points:
    """A mutant of each parent, at a distance between one change and n/2, every scale alike."""
    rates = 0.5 * (2 / max(context.n, 2)) ** context.rng.random((len(parents), 1))
    return redrawn(context, parents, rates)


def skewed_points(context: Context, count: int) -> Points:
    """Random points, each of which leans to low or to high levels by a random amount.

    About half of a uniform point's bits are 1, so it never shows what happens when few or most are.
    """
    rng, sizes = context.rng, context.space.sizes
    levels = rng.binomial(sizes - 1, rng.beta(0.5, 0.5, (count, 1)), (count, context.n))
    return context.space.pinned(np.asarray(levels, dtype=context.space.dtype))


def balanced_points(context: Context, count: int) -> Points:
    """Random points among which each variable takes each of its levels equally often."""
    rng, space = context.rng, context.space
    strata = rng.permuted(np.tile(np.arange(count), (context.n, 1)), axis=1).T
    return context.feasible.repaired(rng, space.levels_at((strata + rng.random(context.n)) / count))


def distinct(space: Space, rows: Points, parts: int) -> Points:
    """The first of each set of rows that differ only within one of so many parts of each range."""
    coarse = rows.astype(np.int64)
    for i in np.flatnonzero(space.continuous).tolist():
        coarse[:, i] = np.round(parts * space.variables[i].positions(coarse[:, i]))
    return np.take(rows, np.sort(np.unique(coarse, axis=0, return_index=True)[1]), axis=0)
