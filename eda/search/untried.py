"""The levels, and the pairs of levels, that no evaluated point has had.

The network takes a function to be smooth and nearly additive. Real ones also have a level, or a
combination of two, that is far better than its neighbours suggest. Only trying it can tell.
"""

from copy import copy

import numpy as np

from eda.arrays import Floats, Points
from eda.space.space import Space
from eda.space.variable import KNOTS

LEVEL_VARIANCE, PAIR_VARIANCE = 2.0, 4.0
"""What an untried level adds to a point's variance, and all the untried pairs of two variables."""

MOST_LEVELS = 64
"""With more levels than this, their pairs are too many to try, and would only distract."""


class Untried:
    """An ordered variable with many levels counts as two: its lower and its upper half.

    Bits alone are left out, since the first points try nearly all their pairs.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self._sizes = np.where(space.ordered & (space.sizes > KNOTS), 2, space.sizes)
        sizes = self._sizes * (self._sizes.sum() <= MOST_LEVELS and not space.binary)
        self._owners = owners = np.repeat(np.arange(space.n), sizes)
        self._levels = np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]
        shares = 1 / sizes[owners]
        self._table = PAIR_VARIANCE / 2 * np.outer(shares, shares) * (owners[:, None] != owners)
        np.fill_diagonal(self._table, LEVEL_VARIANCE)

    def __bool__(self) -> bool:
        return bool(len(self._table))

    def after(self, points: Points) -> "Untried":
        """What is still untried once these points are."""
        if not (self and len(points)):
            return self
        rest, has = copy(self), self._indicators(points)
        table = self._table * (has.T @ has == 0)
        kept = np.flatnonzero(table.any(axis=0))
        rest._table = table[np.ix_(kept, kept)]
        rest._owners, rest._levels = self._owners[kept], self._levels[kept]
        return rest

    def variances(self, points: Points) -> Floats:
        """What the untried levels and pairs of each point add to its variance."""
        has = self._indicators(points)
        variances: Floats = np.einsum("pc,pc->p", has @ self._table, has)
        return variances

    def _indicators(self, points: Points) -> Floats:
        space = self._space
        levels = space.snapped(points).astype(np.int64) * self._sizes // space.sizes
        has = (levels[:, self._owners] == self._levels) & space.active(points)[:, self._owners]
        return np.asarray(has, dtype=np.float64)
