"""A space as the search sees it: arrays of level numbers, and how to draw and change them."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from eda.arrays import Flags, Floats, Indices, Points
from eda.space.conditions import Conditions, count_points
from eda.space.variable import INACTIVE, KNOTS, Variable


class Layout:
    """Variables and conditions, without names. A point is an array of level numbers."""

    def __init__(self, variables: tuple[Variable, ...], conditions: Conditions) -> None:
        self.n, self.variables, self.conditions = len(variables), variables, conditions
        self.sizes: Indices = np.array([own.size for own in variables])
        """How many levels of each variable may be proposed. Data may have higher numbers."""
        self.ordered: Flags = np.array([own.ordered for own in variables])
        self.continuous: Flags = np.array([own.continuous for own in variables])
        """The ranges and long lists, whose steps are too many to try each."""
        self.ranges: Flags = np.array([own.is_range for own in variables])
        self.conditional = bool(conditions)
        counts = np.array([len(own.levels) for own in variables])
        self.closed = not self.ranges.any() and bool((counts == self.sizes).all())
        """Whether every level number is below its variable's size."""
        self.binary = self.closed and not conditions and bool((self.sizes == 2).all())
        self.dtype: np.dtype[Any] = (
            np.dtype(np.int64) if self.ranges.any() else np.min_scalar_type(counts.max() - 1)
        )

    @cached_property
    def offsets(self) -> Indices:
        """Where each variable's levels begin in a list of all levels, and where the last end."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def size(self) -> int:
        """How many points there are."""
        if self.conditional:
            return count_points(self.sizes.tolist(), self.conditions)
        sizes, counts = np.unique(self.sizes, return_counts=True)
        return math.prod(int(size) ** int(count) for size, count in zip(sizes, counts, strict=True))

    @cached_property
    def knots(self) -> Indices:
        """The length of each variable's axis in a fitted table."""
        return np.where(self.continuous, KNOTS, self.sizes)

    @cached_property
    def sweep(self) -> int:
        """The evaluations that try each other level of each variable, or a few if continuous."""
        return max(int((self.knots - 1).sum()), 1)

    @cached_property
    def parents_first(self) -> list[int]:
        """The variables in an order in which each one's condition is settled before it."""
        return [*(i for i in range(self.n) if i not in self.conditions), *self.conditions]

    def active(self, points: Points) -> Flags:
        """Whether each variable applies at each point."""
        active = np.ones(points.shape, dtype=bool)
        for child, parents in self.conditions.items():
            for parent, numbers in parents.items():
                matches = (points[..., parent, np.newaxis] == numbers).any(axis=-1)
                active[..., child] &= active[..., parent] & matches
        return active

    def pinned(self, points: Points) -> Points:
        """The points with each inactive variable at one level, so that equal settings are equal."""
        if not self.conditional:
            return points
        return np.where(self.active(points), points, self._resting).astype(self.dtype, copy=False)

    def marked(self, points: Points) -> Points:
        """The points with INACTIVE for each inactive variable, as a variable's methods take it."""
        if not self.conditional:
            return points
        return np.where(self.active(points), points.astype(np.int64), INACTIVE)

    @cached_property
    def _resting(self) -> Points:
        return np.array([own.resting for own in self.variables], dtype=self.dtype)

    def off_grid(self, points: Points) -> Indices:
        """The variables at which some of the points have a level number beyond the size."""
        if self.closed:
            return np.empty(0, dtype=np.int64)
        return np.flatnonzero((points >= self.sizes).reshape(-1, self.n).any(axis=0))

    def holds(self, points: Points) -> Flags:
        """Whether each row has only listed levels, and values within their ranges."""
        held = np.ones(len(points), dtype=bool)
        for i in self.off_grid(points).tolist():
            held &= self.variables[i].holds(points[:, i])
        return held

    def snapped(self, points: Points) -> Points:
        """The nearest points whose level numbers are all below the sizes."""
        if not len(variables := self.off_grid(points)):
            return points
        rows = points.reshape(-1, self.n).copy()
        for i in variables.tolist():
            own, beyond = self.variables[i], rows[:, i] >= self.sizes[i]
            rows[beyond, i] = own.nearest(own.positions(rows[beyond, i])) if own.ordered else 0
        return rows.reshape(points.shape)

    def positions(self, points: Points) -> Floats:
        """A row for each ordered variable, with its position at each marked point."""
        ordered = np.flatnonzero(self.ordered)
        numbers = points[:, ordered].T.astype(np.int64, order="C")
        cells, starts = self._positions
        positions = cells.take(starts[:, np.newaxis] + numbers, mode="clip")
        positions[numbers == INACTIVE] = 0.5
        for row in np.flatnonzero((numbers >= self.sizes[ordered, np.newaxis]).any(axis=1)):
            positions[row] = self.variables[ordered[row]].positions(numbers[row])
        return positions

    @cached_property
    def _positions(self) -> tuple[Floats, Indices]:
        parts = [own.scale.positions for own in self.variables if own.ordered]
        return np.concatenate([*parts, [0.5]]), np.cumsum([0, *map(len, parts)])[:-1]

    def levels_at(self, shares: Floats) -> Points:
        """The levels so far along each variable, from 0 to 1 on its own scale. None is pinned."""
        return self._levels_at(np.arange(self.n), shares).astype(self.dtype)

    def random_points(self, rng: np.random.Generator, count: int) -> Points:
        """Random pinned points, one a row. Each variable is uniform, a range on its own scale."""
        if self.ranges.any():
            return self.pinned(self.levels_at(rng.random((count, self.n))))
        sizes = 2 if self.binary else self.sizes
        return self.pinned(rng.integers(sizes, size=(count, self.n), dtype=self.dtype))

    def stepped(
        self, rng: np.random.Generator, points: Points, variables: Indices, shortest: float = 0.0
    ) -> Points:
        """A copy of each point with other levels at its own variable, or its row of variables.

        An ordered variable takes a step whose length is log-uniform, from one level, or the share
        `shortest` of its length, to all of it. The points are not pinned afterwards.
        """
        chosen = variables.reshape(len(points), -1) if len(points) else variables.reshape(0, 1)
        cells, moved = (np.arange(len(points))[:, np.newaxis], chosen), points.copy()
        if self.binary:
            moved[cells] ^= 1
            return moved
        sizes, levels = self.sizes[chosen], self.snapped(points)[cells].astype(np.int64)
        least = np.clip(shortest * sizes, 1, sizes)
        steps = np.floor(least * (sizes / least) ** rng.random(chosen.shape))
        signs = rng.choice([-1, 1], chosen.shape)
        along = self._levels_at(chosen, self._shares_of(chosen, levels) + signs * steps / sizes)
        along = np.where(along == levels, np.clip(levels + signs, 0, sizes - 1), along)
        across = (levels + rng.integers(1, np.maximum(sizes, 2))) % sizes
        moved[cells] = np.where(self.ordered[chosen] & (along != levels), along, across)
        return moved

    def _levels_at(self, variables: Indices, shares: Floats) -> Indices:
        sizes = self.sizes[variables]
        levels = np.floor(shares * sizes).astype(np.int64)
        if self.ranges.any():
            found = self._bounds.searchsorted(variables + shares, side="right") - 1
            levels = found - self.offsets[variables]
        return levels.clip(0, sizes - 1)

    def _shares_of(self, variables: Indices, levels: Indices) -> Floats:
        if not self.ranges.any():
            return (levels + 0.5) / self.sizes[variables]
        cells = self.offsets[variables] + levels
        return np.asarray((self._bounds[cells] + self._bounds[cells + 1]) / 2 - variables)

    @cached_property
    def _bounds(self) -> Floats:
        """All variables' `shares` in one rising array, variable i's between i and i + 1."""
        parts = [i + own.shares[:-1] for i, own in enumerate(self.variables)]
        return np.concatenate([*parts, [self.n]])
