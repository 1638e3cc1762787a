"""Search near the best point, giving evaluations to whichever kind of move is paying."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eda.arrays import Bits, Floats, Indices
from eda.search import moves
from eda.search.moves import Position
from eda.search.protocol import Batch, Context, Probing
from eda.walsh.model import WalshModel

Move = Callable[[Context, Position, WalshModel], Indices]

MOVES: dict[Move, float] = {
    moves.cheapest_flip: 4,
    moves.cheap_flips: 3,
    moves.random_flips: 1,
    moves.edge_flip: 0.5,
    moves.ranked_flips: 1,
    moves.ranked_swap: 1,
}
"""Each kind of move, with its share of the steps while none is paying."""

MEMORY = 4
"""A move's record fades over this many times n steps."""

PRIOR_GAINS, PRIOR_STEPS = 0.5, 20
"""A move without a record is taken to have gained this often in so many steps."""

PATIENCE = 2
"""After this many times n steps without a gain, excursions get half of the steps."""

TRIES_PER_EVALUATION = 4
"""Steps to points that were seen before are free, but in a small space they must end."""


class NearSearch:
    """A walk that accepts ties and gains, with excursions to other peaks when it is stuck."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._home: Position | None = None
        self._guide = WalshModel(context.n)
        self._gains, self._tries = np.zeros(len(MOVES)), np.zeros(len(MOVES))
        self._shares = np.array(list(MOVES.values()))
        self._steps = self._overspent = 0
        self._next_excursion = PATIENCE * context.n

    def run(self, start: Bits, value: float, guide: WalshModel, count: int) -> Probing[None]:
        """Spend about `count` evaluations, going on from `start` if that is the better point."""
        context, n = self.context, self.context.n
        if self._home is None:
            self._home = Position(start, value, np.zeros(n), np.ones(n, dtype=bool))
        elif value > self._home.value or context.noisy:
            self._home = replace(self._home, point=start, value=value)
            self._gained(self._home)
        self._guide = guide
        end = len(context.archive) + count - self._overspent
        last_step = self._steps + TRIES_PER_EVALUATION * count
        while len(context.archive) < end and self._steps < last_step:
            if self._steps >= self._next_excursion:
                yield from self._excursion(self._home)
            else:
                yield from self._walk(self._home)
        self._overspent = max(len(context.archive) - end, 0)  # an excursion is never cut short

    def _walk(self, home: Position) -> Probing[None]:
        """One step, by moves drawn in proportion to their recent rate of gains."""
        rates = self._shares * (self._gains + PRIOR_GAINS) / (self._tries + PRIOR_STEPS)
        draws = self.context.rng.random(self.context.batch_size) * rates.sum()
        kinds = rates.cumsum().searchsorted(draws)
        gained = yield from self._step(home, [list(MOVES)[kind] for kind in kinds])
        fading = np.exp(-len(kinds) / (MEMORY * self.context.n))
        self._gains = fading * self._gains + np.bincount(kinds, gained, len(MOVES))
        self._tries = fading * self._tries + np.bincount(kinds, minlength=len(MOVES))
        if gained.any():
            self._gained(home)

    def _excursion(self, home: Position) -> Probing[None]:
        """Kick the point, climb from there, and move home if that ends no lower."""
        context, began = self.context, self._steps
        kick = (moves.random_flips, moves.cheap_flips, moves.edge_flip)[context.rng.integers(3)]
        flips = kick(context, home, self._guide)
        point = _flipped(home.point, flips)
        (value,) = yield from self._values([point])
        away = Position(point, value, home.losses.copy(), np.ones(context.n, dtype=bool))
        away.untried[flips] = False  # or the climb would begin by undoing the kick
        while away.untried.any():
            count = min(context.batch_size, int(away.untried.sum()))
            if (yield from self._step(away, [moves.cheapest_flip] * count)).any():
                away.untried[:] = True
                away.untried[flips] = False
        self._next_excursion = 2 * self._steps - began
        if away.value >= home.value:
            self._home = away
            if away.value > home.value:
                self._gained(away)
                self._next_excursion = self._steps

    def _step(self, position: Position, kinds: list[Move]) -> Probing[Floats]:
        """Try these moves side by side and take the best, unless it loses. Say which gained."""
        flips = [move(self.context, position, self._guide) for move in kinds]
        points = [_flipped(position.point, variables) for variables in flips]
        values = yield from self._values(points)
        before, best = position.value, int(values.argmax())
        for variables, value in zip(flips, values, strict=True):
            if len(variables) == 1:
                position.losses[variables] = 0 if value == before else before - value
        if values[best] > before and self.context.noisy:  # the best of many draws is a lucky one
            (values[best],) = yield from self._values([points[best]])
        if values[best] >= before:
            position.point, position.value = points[best], values[best]
            if len(flips[best]) == 1:
                position.losses[flips[best]] *= -1
        return (values > before).astype(np.float64)

    def _values(self, points: list[Bits]) -> Probing[Floats]:
        self._steps += len(points)
        values = yield Batch(np.array(points), "searching")
        return np.where(np.isnan(values), -np.inf, values)

    def _gained(self, home: Position) -> None:
        home.untried[:] = True
        self._next_excursion = self._steps + PATIENCE * self.context.n


def _flipped(point: Bits, variables: Indices) -> Bits:
    point = point.copy()
    point[variables] ^= 1
    return point
