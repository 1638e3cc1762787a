"""Ways to step from a point to one near it. Each returns the new point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eda.arrays import Edge, Flags, Floats, Indices, Points
from eda.search.protocol import Context

MAX_POOL = 64
"""The model picks a move from a pool of up to this many. Small pools keep its picks varied."""


@dataclass
class Position:
    """A point, with what changing each variable cost when that was last tried."""

    point: Points
    value: float
    losses: Floats
    untried: Flags
    """The variables that have not been changed alone since the value last rose."""


@dataclass
class Guide:
    """What the moves may know of a model."""

    edges: Sequence[Edge] = ()
    rate: Callable[[Points], Floats] | None = None


def changed(context: Context, point: Points, variables: Indices) -> Points:
    """The point with other levels at these variables, or one such point for each row of them."""
    space, rows = context.space, np.atleast_2d(variables)
    points = space.pinned(space.stepped(context.rng, np.tile(point, (len(rows), 1)), rows))
    return points if variables.ndim == 2 else points[0]


def needs_swaps(context: Context, point: Points) -> bool:
    """Whether constraints forbid most single flips of a point of bits, as a count does."""
    if not (context.space.binary and context.feasible.constrained):
        return False
    variables = np.arange(context.n)[:: 1 + context.n // MAX_POOL]
    flipped = point ^ (variables[:, np.newaxis] == np.arange(context.n))
    return bool(context.feasible.contains(flipped).mean() < 0.5)


def swapped(context: Context, point: Points, count: int) -> Points:
    """Neighbours that keep a count or a sum: a variable goes up where another goes down."""
    if context.feasible.constrained:
        return context.feasible.moved(context.rng, np.tile(point, (count, 1)))
    sides = [np.flatnonzero(side) for side in (point == 0, point != 0)]
    pool = [side[context.rng.integers(len(side), size=count)] for side in sides if len(side)]
    return changed(context, point, np.column_stack(pool))


def cheapest_change(context: Context, position: Position, guide: Guide) -> Points:
    """One variable: of those not yet tried, the one that cost least before."""
    untried = np.flatnonzero(position.untried)
    if not len(untried) and context.space.binary:  # no single change is left to try
        return redrawn(context, position)
    if not len(untried):
        return changed(context, position.point, context.rng.integers(context.n, size=1))
    losses = position.losses[untried]
    cheapest = untried[losses == losses.min()]
    variable = cheapest[context.rng.integers(len(cheapest), size=1)]
    position.untried[variable] = False
    return changed(context, position.point, variable)


def cheap_changes(context: Context, position: Position, guide: Guide) -> Points:
    """Half of the variables that cost nothing, and a few others, the cheaper the likelier.

    This crosses a plateau in one step, and the lowest barriers in few.
    """
    rng, (order, ranks) = context.rng, _by_cost(context, position)
    chances = np.where(ranks, 1 / (1 + ranks) ** rng.uniform(0.8, 2), 0.5)
    return changed(context, position.point, order[rng.random(context.n) < chances])


def redrawn(context: Context, position: Position) -> Points:
    """A new draw of the bits that cost nothing and the k next cheapest, at odds of about 1/k²."""
    rng, (order, ranks) = context.rng, _by_cost(context, position)
    drawn = ranks <= 2 / (1 - rng.random()) - 1
    return changed(context, position.point, order[drawn & (rng.random(context.n) < 0.5)])


def random_changes(context: Context, position: Position, guide: Guide) -> Points:
    """A few variables, whatever is known about them: k of them with a chance of about 1/k²."""
    least = min(2, context.n)
    count = int(least / (1 - context.rng.random() * (1 - least / (context.n + 1))))
    return changed(context, position.point, context.rng.choice(context.n, count, replace=False))


def edge_change(context: Context, position: Position, guide: Guide) -> Points:
    """All the variables of one learned edge."""
    if not guide.edges:
        return random_changes(context, position, guide)
    edge = guide.edges[int(context.rng.integers(len(guide.edges)))]
    return changed(context, position.point, np.array(edge))


def ranked_changes(context: Context, position: Position, guide: Guide) -> Points:
    """The model's choice among random moves of up to three variables."""
    shape = (_pool_size(context), context.rng.integers(1, 4))
    pool = changed(context, position.point, context.rng.integers(context.n, size=shape))
    return _best_of(context, guide, pool)


def ranked_swap(context: Context, position: Position, guide: Guide) -> Points:
    """The model's choice among swaps."""
    return _best_of(context, guide, swapped(context, position.point, _pool_size(context)))


def _by_cost(context: Context, position: Position) -> tuple[Indices, Indices]:
    """The variables, cheapest first, and their ranks: 0 for all that cost nothing, then 1, 2..."""
    order = np.lexsort((context.rng.random(context.n), position.losses))
    return order, np.cumsum(position.losses[order] > 0)


def _pool_size(context: Context) -> int:
    return int(MAX_POOL ** np.sqrt(context.rng.random()))


def _best_of(context: Context, guide: Guide, pool: Points) -> Points:
    ranked = pool[np.argsort(-guide.rate(pool))] if guide.rate else pool
    best: Points = next((point for point in ranked if point not in context.archive), pool[0])
    return best
