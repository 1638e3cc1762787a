"""Running sequential probes side by side, so that every worker has a point."""

from collections.abc import Callable, Generator
from math import nan
from typing import TypeVar

import numpy as np

from eda.arrays import Points
from eda.search.protocol import Batch, Context
from eda.walsh.link import scaled

T = TypeVar("T")

Request = tuple[Points, str]
Task = Generator[Request | None, None, T]
"""Asks for one point at a time, with its phase, and then reads the value from the archive.

Yielding None lets the other tasks take in their latest values first.
"""


def row_of(context: Context, point: Points, phase: str) -> Task[int | None]:
    """The archive row of a point, evaluated if need be; None if it is declared infeasible."""
    while not (rows := context.archive.rows_of(point)):
        yield point, phase
        if point not in context.archive and point.tobytes() not in context.pending:
            return None
    return rows[0]


def value_at(context: Context, point: Points, phase: str) -> Task[float]:
    """The value of a point on the link's scale, or NaN if it fails or is infeasible."""
    row = yield from row_of(context, point, phase)
    value = nan if row is None else float(context.archive.values[row])
    return scaled(value, context.link) if value > -np.inf else nan


class TaskPool:
    """Keeps a task under way for each place in a batch, taking new ones from `supply`."""

    def __init__(self, context: Context, supply: Callable[[], Task[object] | None]) -> None:
        self._context, self._supply = context, supply
        self._tasks: list[Task[object] | None] = []

    def next_batch(self) -> Batch | None:
        """The next point of every task, or None when no work is left.

        The batch is partial: a task whose point is still being evaluated asks for it again.
        """
        requests: list[Request] = []
        self._tasks += [None] * (self._context.batch_size - len(self._tasks))
        slots = list(range(len(self._tasks)))
        while slots:
            answers = [self._step(slot) for slot in slots]
            requests += [request for request in answers if request]
            slots = [
                k for k, asked in zip(slots, answers, strict=True) if self._tasks[k] and not asked
            ]
        if not requests:
            return None
        points, phases = zip(*requests, strict=True)
        return Batch(np.array(points), phases, partial=True)

    def _step(self, slot: int) -> Request | None:
        wanted = slot < self._context.batch_size
        while task := self._tasks[slot] or (self._supply() if wanted else None):
            try:
                self._tasks[slot] = task
                return next(task)
            except StopIteration:
                self._tasks[slot] = None
        return None
