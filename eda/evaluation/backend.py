"""Where jobs are done: the evaluations of a search, or the runs of a comparison."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

J = TypeVar("J", contravariant=True)
R = TypeVar("R", covariant=True)

Work = Callable[[J], R | Exception]
"""Does one job. It returns its exception, so that one which escapes means a broken worker."""


class EvaluationError(RuntimeError):
    """A point has no value, for a reason other than an exception from the function."""


class Backend(Protocol[J, R]):
    """Somewhere to do jobs. One that loses its worker or its time ends in an EvaluationError."""

    def run(self, jobs: Sequence[J]) -> Iterator[tuple[int, R | Exception]]:
        """Yield each job's index and outcome as it finishes."""

    def close(self) -> None:
        """Stop whatever is still running."""


@dataclass(frozen=True)
class InProcess(Generic[J, R]):
    """Works in the calling thread."""

    work: Work[J, R]

    def run(self, jobs: Sequence[J]) -> Iterator[tuple[int, R | Exception]]:
        """Yield each job's index and outcome in turn."""
        for index, job in enumerate(jobs):
            yield index, self.work(job)

    def close(self) -> None:
        """Nothing runs between calls, so there is nothing to stop."""
