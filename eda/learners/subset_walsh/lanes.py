"""Running probes side by side, so that a batch of workers stays busy."""

from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from eda.arrays import Bits
from eda.search.protocol import Batch

T = TypeVar("T")

Request = tuple[Bits, str]
Task = Generator[Request | None, None, T]
"""Asks for one point at a time, with its phase, and then reads the value from the archive.

Yielding None lets the other tasks take in their latest values first.
"""


class Lanes:
    """Keeps up to `width` tasks under way, taking a new one from `supply` as each ends."""

    def __init__(self, width: int, supply: Callable[[], Task[None] | None]) -> None:
        self._tasks: list[Task[None] | None] = [None] * width
        self._supply = supply

    def next_batch(self) -> Batch | None:
        """The next point of every task, or None when no work is left."""
        requests: list[Request] = []
        lanes = list(range(len(self._tasks)))
        while lanes:
            answers = [self._step(lane) for lane in lanes]
            requests += [request for request in answers if request]
            lanes = [
                k for k, asked in zip(lanes, answers, strict=True) if self._tasks[k] and not asked
            ]
        if not requests:
            return None
        points, phases = zip(*requests, strict=True)
        return Batch(np.array(points), phases)

    def _step(self, lane: int) -> Request | None:
        while task := self._tasks[lane] or self._supply():
            try:
                self._tasks[lane] = task
                return next(task)
            except StopIteration:
                self._tasks[lane] = None
        return None
