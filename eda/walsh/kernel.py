"""The heat kernel: k(x, y) = exp(-Σ_i rate_i · distance_i(x_i, y_i))."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from eda.arrays import Floats, Points
from eda.space.space import Space
from eda.space.variable import ordered_distance, unordered_distance

SPARSE_LEVELS = 16
"""With more levels a variable than this, a sparse product is quicker than a dense one."""


class Features(NamedTuple):
    """Points as the kernel reads them."""

    indicators: Floats
    """A row for each point, with a 1 in the column of each unordered variable's level."""
    positions: Floats
    """A row for each ordered variable, with its position at each point."""


class Kernel:
    """The kernel between any points and some fixed ones.

    The unordered variables take one matrix product. The ordered ones are measured by position,
    so their cost does not depend on their number of levels.
    """

    def __init__(self, space: Space, points: Points) -> None:
        self._space = space
        self._unordered = np.flatnonzero(~space.ordered)
        self._ordered = np.flatnonzero(space.ordered)
        self._spans = np.array([space.variables[i].span for i in self._ordered]).reshape(-1, 1)
        counts = space.sizes[self._unordered]
        if not space.closed:
            counts = np.array([len(space.levels[i]) for i in self._unordered], dtype=np.int64)
        # With conditions, each variable has a column for INACTIVE before that of level 0.
        self._starts = np.cumsum(counts + space.conditional) - counts
        places = np.repeat(np.arange(len(counts)), counts + space.conditional)
        self._owners = self._unordered[places]
        marked = space.marked(points)
        levels = np.arange(len(places)) - self._starts[places]
        self._table = unordered_distance(levels[:, np.newaxis], marked.T[self._owners])
        self._positions = self._spans * space.positions(marked)

    def features(self, points: Points) -> Features:
        """What the other methods need of some points."""
        marked = self._space.marked(points)
        shape, columns = (len(points), len(self._owners)), marked[:, self._unordered] + self._starts
        if shape[1] > SPARSE_LEVELS * len(self._starts):
            bounds = np.arange(0, columns.size + 1, len(self._starts))
            rows = sparse.csr_array((np.ones(columns.size), columns.ravel(), bounds), shape)
        else:
            rows = np.zeros(shape)
            rows[np.arange(len(rows))[:, np.newaxis], columns] = 1
        return Features(rows, self._spans * self._space.positions(marked))

    def correlations(self, features: Features, rates: Floats) -> Floats:
        """The kernel between some points, in rows, and the fixed ones."""
        exponents: Floats = (features.indicators * -rates[self._owners]) @ self._table
        if len(self._ordered):
            from eda.walsh.summing import add_distances  # numba loads only when it is needed

            exponents = np.ascontiguousarray(exponents)
            add_distances(exponents, features.positions, self._positions, -rates[self._ordered])
        return np.exp(exponents, out=exponents)

    def totals(self, features: Features, weights: Floats) -> Floats:
        """For each variable, the weighted sum of its distances between all pairs of points."""
        by_level = np.einsum("lp,lp->l", features.indicators.T @ weights, self._table)
        totals = np.bincount(self._owners, by_level, self._space.n).astype(np.float64)
        if len(self._ordered):
            from eda.walsh.summing import sum_distances

            totals[self._ordered] = sum_distances(weights, features.positions, self._positions)
        return totals

    def distances(self, point: Points) -> Floats:
        """Each variable's distance, in rows, between one point and each of the fixed ones."""
        marked = self._space.marked(point[np.newaxis])
        distances = np.empty((self._space.n, self._table.shape[1]))
        distances[self._unordered] = self._table[marked[0, self._unordered] + self._starts]
        gaps = self._spans * self._space.positions(marked) - self._positions
        distances[self._ordered] = ordered_distance(gaps)
        return distances
