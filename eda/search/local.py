"""Iterated local search, one point at a time, so that it can share a batch with anything else."""

from collections.abc import Callable

import numpy as np

from eda.arrays import Points
from eda.search import moves
from eda.search.moves import Guide, Position
from eda.search.protocol import Context

Move = Callable[[Context, Position, Guide], Points]

KICKS = (moves.random_changes, moves.cheap_changes, moves.edge_change)

PATIENCE = 2
"""After this many times n steps without a gain, half of the steps go to kicks and their climbs."""


class IteratedSearch:
    """A walk that accepts ties and gains. When it is stuck it kicks the point, and climbs."""

    def __init__(self, context: Context) -> None:
        self._context = context
        n, nowhere = context.n, np.zeros(context.n, dtype=context.space.dtype)
        self._home = Position(nowhere, -np.inf, np.zeros(n), np.ones(n, dtype=bool))
        self._kicked: Position | None = None
        self._kick = np.zeros(n, dtype=bool)
        self._steps = self._kicked_at = self._next_kick = 0

    def step(self, move: Move, guide: Guide) -> tuple[Points, Position]:
        """The next point to try, and the position that must be told its value."""
        context, archive = self._context, self._context.archive
        self._steps += 1
        if archive.best_row is not None and archive.values[archive.best_row] > self._home.value:
            self._home.point = archive.points(archive.best_row)
            self._home.value = archive.values[archive.best_row]
            self._gained()
        if self._kicked and not self._kicked.untried.any():
            self._end_climb(self._kicked)
        if self._kicked:
            return moves.cheapest_change(context, self._kicked, guide), self._kicked
        if self._steps < self._next_kick or context.feasible.constrained:
            return move(context, self._home, guide), self._home
        point = KICKS[context.rng.integers(len(KICKS))](context, self._home, guide)
        self._kick, self._kicked_at = point != self._home.point, self._steps
        self._kicked = Position(point, -np.inf, self._home.losses.copy(), ~self._kick)
        return point, self._kicked

    def tell(self, position: Position, point: Points, value: float) -> bool:
        """Move to a point unless it is worse. Returns whether the walk itself has gained."""
        value, before = -np.inf if np.isnan(value) else value, position.value
        (variables,) = np.nonzero(point != position.point)
        if len(variables) == 1:
            position.losses[variables] = 0 if value == before else abs(before - value)
        if value >= before:
            position.point, position.value = point, value
        if value > before and position is self._home:
            self._gained()
        elif value > before:
            position.untried = ~self._kick  # or the climb would undo the kick
        return value > before and position is self._home

    def _end_climb(self, kicked: Position) -> None:
        self._kicked, self._next_kick = None, 2 * self._steps - self._kicked_at
        if kicked.value >= self._home.value:
            self._home = kicked

    def _gained(self) -> None:
        self._home.untried[:] = True
        self._next_kick = self._steps + PATIENCE * self._context.n
