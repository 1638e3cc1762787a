"""Where jobs are done: the evaluations of a search, or the runs of a comparison."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

J = TypeVar("J")
R = TypeVar("R")

Work = Callable[[J], R | Exception]
"""Does one job. It returns its exception, so that one which escapes means a broken worker."""

Ended = list[tuple[int, R | Exception]]
"""The ticket and the outcome of each job that has ended."""


class EvaluationError(RuntimeError):
    """A point has no value, for a reason other than an exception from the function."""


class Backend(ABC, Generic[J, R]):
    """Somewhere to do jobs. One that loses its worker or its time ends in an EvaluationError."""

    @abstractmethod
    def submit(self, ticket: int, job: J) -> None:
        """Start a job, or queue it if no worker is free. The ticket is the caller's name for it."""

    @abstractmethod
    def collect(self) -> Ended[R]:
        """Wait until a job has ended, and return all that have. Empty if none is under way."""

    @abstractmethod
    def close(self) -> None:
        """Stop whatever is still running."""

    def run(self, jobs: Sequence[J]) -> Iterator[tuple[int, R | Exception]]:
        """Yield each job's index and outcome as it finishes."""
        for index, job in enumerate(jobs):
            self.submit(index, job)
        while ended := self.collect():
            yield from ended


class InProcess(Backend[J, R]):
    """Works in the calling thread, on one job for each call of `collect`."""

    def __init__(self, work: Work[J, R]) -> None:
        self._work = work
        self._queue: deque[tuple[int, J]] = deque()

    def submit(self, ticket: int, job: J) -> None:
        self._queue.append((ticket, job))

    def collect(self) -> Ended[R]:
        if not self._queue:
            return []
        ticket, job = self._queue.popleft()
        return [(ticket, self._work(job))]

    def close(self) -> None:
        self._queue.clear()


def values_first(ended: Ended[R]) -> Ended[R]:
    """The same jobs with the failures last, because a failure may end the run."""
    return sorted(ended, key=lambda each: isinstance(each[1], Exception))
