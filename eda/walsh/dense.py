"""The dense part of a fitted model: a little of every Walsh term, kept as a sum over points."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Edge, Flags, Floats, Points
from eda.space.space import Space

BLOCK_CELLS = 1 << 21
"""Predictions are made in blocks of rows, whose arrays have about this many cells."""


class Dense:
    """dense(x) = Σ_j weights[j] Π_i exp(-rates[i] · distance_i(x_i, points[j, i])).

    Each summand is a product with one factor for each variable. So a mean over all points is a
    product of means over single variables, which is what makes the closed forms cheap.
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
        if numbers.dtype.kind not in "biu" or ((numbers < 0) | (numbers >= space.sizes)).any():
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
            block = points[start : start + step]
            values[start : start + step] = np.exp(-self._distances(block)) @ self.weights
        return values

    def factors(self, i: int) -> Floats:
        """Variable i's factor, with a row for each level and a column for each summand."""
        factors: Floats = np.exp(-self.rates[i] * self.space.distances(i)[:, self.points[:, i]])
        return factors

    def log_factors(self, point: Points) -> Floats:
        """The log of each variable's factor, in rows, in each summand at one point."""
        distances = (self.points != point).T.astype(np.float64)
        for i in np.flatnonzero(self.space.ordered).tolist():
            distances[i] = self.space.distances(i)[point[i], self.points[:, i]]
        return np.asarray(-self.rates[:, np.newaxis] * distances)

    @cached_property
    def means(self) -> Floats:
        """The mean of each summand over all points."""
        return self.weights * self._mean_factors(np.ones(self.space.n, dtype=bool))

    def table(self, edge: Edge) -> Floats:
        """The centred table on an edge: the part that depends on just these variables."""
        *others, last = (own / own.mean(axis=0) - 1 for own in map(self.factors, edge))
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
        two = kept & (self.space.sizes == 2)
        # The mean product of two factors is (1 + ρ²) / 2 where their points agree, and else ρ.
        agreeing = np.log((1 + np.exp(-2 * self.rates[two])) / 2)
        bits, gaps = self.points[:, two], agreeing + self.rates[two]
        products = np.exp(agreeing.sum() - _differences(bits, bits, gaps))
        for i in np.flatnonzero(kept & ~two).tolist():
            products *= np.add(*self.moments(i))
        means = self._mean_factors(kept)
        return np.asarray(products - np.outer(means, means))

    def _mean_factors(self, kept: Flags) -> Floats:
        """Each summand's product of the means of some variables' factors."""
        two = self.space.sizes == 2
        means = np.full(len(self.weights), np.prod((1 + np.exp(-self.rates[kept & two])) / 2))
        for i in np.flatnonzero(kept & ~two).tolist():
            means *= self.factors(i).mean(axis=0)
        return means

    def _distances(self, points: Points) -> Floats:
        two = self.space.sizes == 2
        total = _differences(points[:, two], self.points[:, two], self.rates[two])
        for i in np.flatnonzero(~two).tolist():
            total += (self.rates[i] * self.space.distances(i)[points[:, i]])[:, self.points[:, i]]
        return total

    def __neg__(self) -> "Dense":
        return Dense(self.space, self.points, -self.weights, self.rates)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dense):
            return NotImplemented
        mine = (self.points, self.weights, self.rates)
        return all(map(np.array_equal, mine, (other.points, other.weights, other.rates)))


def _differences(first: Points, second: Points, costs: Floats) -> Floats:
    """For each two rows of bits, the summed costs of the places where they differ."""
    agreement = ((2.0 * first - 1) * costs) @ (2.0 * second - 1).T
    return np.asarray((costs.sum() - agreement) / 2)
