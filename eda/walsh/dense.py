"""The dense part of a fitted model: a little of every Walsh term, kept as a sum over points."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Edge, Flags, Floats, Indices, Points
from eda.space.space import Space
from eda.walsh.kernel import Kernel

BLOCK_CELLS = 1 << 21
"""Predictions are made in blocks of rows, whose arrays have about this many cells."""


class Dense:
    """dense(x) = Σ_j weights[j] Π_i exp(-rates[i] · distance_i(x_i, points[j, i])).

    Each summand is a product with one factor for each variable. So a mean over all points is a
    product of means over single variables, which is what makes the closed forms cheap. Such a
    mean is over a continuous variable's knots, and takes every variable as active.
    """

    def __init__(
        self, space: Space, points: ArrayLike, weights: ArrayLike, rates: ArrayLike
    ) -> None:
        self.space = space
        self.weights: Floats = np.array(weights, dtype=np.float64)
        self.rates: Floats = np.array(rates, dtype=np.float64)
        numbers = np.asarray(points)
        if numbers.shape != (*self.weights.shape, space.n) or self.weights.ndim != 1:
            raise ValueError(f"the dense part needs one point of {space.n} variables a weight")
        known = (numbers < list(map(len, space.levels))) | space.ranges
        if numbers.dtype.kind not in "biu" or not (known & (numbers >= 0)).all():
            raise ValueError("the dense part has a point with a level that the space has not")
        if self.rates.shape != (space.n,) or not (self.rates >= 0).all():
            raise ValueError(f"the dense part needs {space.n} rates, each at least 0")
        if not (np.isfinite(self.weights).all() and np.isfinite(self.rates).all()):
            raise ValueError("the dense part's weights and rates must be finite")
        self.points: Points = numbers.astype(space.dtype)

    def at(self, points: Points) -> Floats:
        """The value at each row of level numbers."""
        step = max(1, BLOCK_CELLS // max(self.points.shape))
        values = np.empty(len(points))
        for start in range(0, len(points), step):
            features = self._kernel.features(points[start : start + step])
            correlations = self._kernel.correlations(features, self.rates)
            values[start : start + step] = correlations @ self.weights
        return values

    @cached_property
    def _kernel(self) -> Kernel:
        return Kernel(self.space, self.points)

    @cached_property
    def marked(self) -> Points:
        """The points, with their inactive variables marked."""
        return self.space.marked(self.points)

    def factors(self, i: int, levels: Indices | None = None) -> Floats:
        """Variable i's factor, with a row for each level or knot and a column for each summand."""
        own = self.space.variables[i]
        distances = own.distances(own.knots if levels is None else levels, self.marked[:, i])
        return np.asarray(np.exp(-self.rates[i] * distances))

    def log_factors(self, point: Points) -> Floats:
        """The log of each variable's factor, in rows, in each summand at one point."""
        return -self.rates[:, np.newaxis] * self._kernel.distances(point)

    @cached_property
    def means(self) -> Floats:
        """The mean of each summand over all points."""
        return self.weights * self._mean_factors(np.ones(self.space.n, dtype=bool))

    def table(self, edge: Edge, levels: Sequence[Indices] | None = None) -> Floats:
        """The centred table on an edge, at the knots or at these levels of each variable."""
        levels = levels or [self.space.variables[i].knots for i in edge]
        *others, last = (
            self.factors(i, own) / self.factors(i).mean(axis=0) - 1
            for i, own in zip(edge, levels, strict=True)
        )
        product = self.means
        for deviations in others:
            product = product[..., np.newaxis, :] * deviations
        return np.asarray(product @ last.T)

    def moments(self, i: int) -> tuple[Floats, Floats]:
        """For each two summands: the product of their factors' means, and the factors' covariance.

        The mean square of the table on K is wᵀ (Π_{i in K} covariance_i · Π_{others} product_i) w.
        """
        factors = self.factors(i)
        means = factors.mean(axis=0)
        return np.outer(means, means), (factors - means).T @ (factors - means) / len(factors)

    def covariances(self, left_out: Edge = ()) -> Floats:
        """The covariance of each two summands, without their weights and some of their factors."""
        kept = np.ones(self.space.n, dtype=bool)
        kept[list(left_out)] = False
        two = kept & self._bits
        # The mean product of two factors is (1 + ρ²) / 2 where their points agree, and else ρ.
        agreeing = np.log((1 + np.exp(-2 * self.rates[two])) / 2)
        gaps = np.zeros(self.space.n)
        gaps[two] = agreeing + self.rates[two]
        products = self._kernel.correlations(self._kernel.features(self.points), gaps)
        products *= np.exp(agreeing.sum())
        for i in np.flatnonzero(kept & ~two).tolist():
            products *= np.add(*self.moments(i))
        means = self._mean_factors(kept)
        return np.asarray(products - np.outer(means, means))

    @cached_property
    def _bits(self) -> Flags:
        """The variables that are off or on in every summand, whose closed forms take no loop."""
        return np.asarray(
            (self.space.sizes == 2) & ((self.marked == 0) | (self.marked == 1)).all(axis=0)
        )

    def _mean_factors(self, kept: Flags) -> Floats:
        """Each summand's product of the means of some variables' factors."""
        two = self._bits
        means = np.full(len(self.weights), np.prod((1 + np.exp(-self.rates[kept & two])) / 2))
        for i in np.flatnonzero(kept & ~two).tolist():
            means *= self.factors(i).mean(axis=0)
        return means

    def __neg__(self) -> "Dense":
        return Dense(self.space, self.points, -self.weights, self.rates)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dense):
            return NotImplemented
        mine = (self.points, self.weights, self.rates)
        return all(map(np.array_equal, mine, (other.points, other.weights, other.rates)))
