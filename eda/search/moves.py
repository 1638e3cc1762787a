"""Ways to step from a point to one near it. Each returns the variables to flip."""

from dataclasses import dataclass

import numpy as np

from eda.arrays import Bits, Flags, Floats, Indices
from eda.search.protocol import Context
from eda.walsh.model import WalshModel

LARGEST_POOL = 64
"""The model picks a move from a pool of up to this many. Small pools keep its picks varied."""


@dataclass
class Position:
    """A point, with what flipping each variable cost when that was last tried."""

    point: Bits
    value: float
    losses: Floats
    untried: Flags
    """The variables that have not been flipped alone since the value last rose."""


def heavy_tailed(context: Context, least: int, most: int) -> int:
    """A whole number that is usually the least, with probability falling as 1/k²."""
    least = min(least, most)
    share = context.rng.random() * (1 - least / (most + 1))
    return int(least / (1 - share))


def cheapest_flip(context: Context, position: Position, guide: WalshModel) -> Indices:
    """One variable: of those not yet tried, the one that cost least before."""
    untried = np.flatnonzero(position.untried)
    if not len(untried):
        return context.rng.integers(context.n, size=1)
    losses = position.losses[untried]
    variable = context.rng.choice(untried[losses == losses.min()], size=1)
    position.untried[variable] = False
    return variable


def cheap_flips(context: Context, position: Position, guide: WalshModel) -> Indices:
    """Half of the variables that cost nothing, and a few others, the cheaper the likelier.

    This crosses a plateau in one step, and the lowest barriers in few.
    """
    rng, free = context.rng, position.losses <= 0
    ranks = np.cumsum(~free[order := np.lexsort((rng.random(context.n), position.losses))])
    chances = np.where(ranks, 1 / (1 + ranks) ** rng.uniform(0.8, 2), 0.5)
    return order[rng.random(context.n) < chances]


def random_flips(context: Context, position: Position, guide: WalshModel) -> Indices:
    """A few variables, whatever is known about them."""
    return context.rng.choice(context.n, heavy_tailed(context, 2, context.n), replace=False)


def edge_flip(context: Context, position: Position, guide: WalshModel) -> Indices:
    """All the variables of one learned edge."""
    bounds, members, _ = guide.flat
    edges = np.flatnonzero(np.diff(bounds) > 1)
    if not len(edges):
        return random_flips(context, position, guide)
    edge = context.rng.choice(edges)
    return members[bounds[edge] : bounds[edge + 1]]


def ranked_flips(context: Context, position: Position, guide: WalshModel) -> Indices:
    """The model's choice among random moves of up to three variables."""
    shape = (_pool_size(context), context.rng.integers(1, 4))
    return _best_of(context, position, guide, context.rng.integers(context.n, size=shape))


def ranked_swap(context: Context, position: Position, guide: WalshModel) -> Indices:
    """The model's choice among swaps of a one and a zero, which respect a limit on the ones."""
    sides = [np.flatnonzero(position.point == bit) for bit in (0, 1)]
    size = _pool_size(context)
    pool = [context.rng.choice(side, size) for side in sides if len(side)]
    return _best_of(context, position, guide, np.column_stack(pool))


def _pool_size(context: Context) -> int:
    return int(LARGEST_POOL ** np.sqrt(context.rng.random()))


def _best_of(context: Context, position: Position, guide: WalshModel, pool: Indices) -> Indices:
    points = np.tile(position.point, (len(pool), 1))
    points[np.arange(len(pool))[:, None], pool] ^= 1
    ranked = np.argsort(-guide.predict(points))
    return np.unique(pool[next((i for i in ranked if points[i] not in context.archive), 0)])
