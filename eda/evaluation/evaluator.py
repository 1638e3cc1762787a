"""The one place in which a user's function is called, and what becomes of its failures."""

import math
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np

from eda.arrays import Points
from eda.evaluation.backend import Backend, EvaluationError, InProcess
from eda.evaluation.driver import Driver, Request
from eda.evaluation.objective import Function, Objective
from eda.evaluation.outage import Streak
from eda.evaluation.values import NotANumberError, as_value
from eda.search.archive import Archive
from eda.search.goal import Measurement
from eda.search.protocol import Context, Probing
from eda.space.space import Space

T = TypeVar("T")


def value_at(f: Function, point: Points, space: Space | None = None) -> float:
    """Call a function on its own copy of a point, and check that it returns a number."""
    space = space or Space(len(point))
    return as_value(f(space.decode(point)), point, space)


def unusable(value: float | str, point: Points, space: Space | None = None) -> EvaluationError:
    """The error for a value that is NaN or infinitely good."""
    space = space or Space(len(point))
    text = "NaN" if value != value else f"{value}, which would beat every real value,"
    return EvaluationError(f"the function returned {text} for x = {space.show(point)}")


class Job(NamedTuple):
    """One call of the function."""

    requests: list[Request]
    started: int
    """How many jobs came before the first try."""
    retries: int
    """How many further tries are left."""


class Evaluator:
    """Gets values from a backend, and applies the rules for failures."""

    def __init__(
        self,
        objective: Objective,
        backend: Backend[Sequence[Points], list[Measurement]],
        record: Callable[[Request, Measurement, str | None], None],
        *,
        job_size: int = 1,
        retries: int = 0,
    ) -> None:
        """`record` gets each request, what it measured, and the cause if it failed."""
        self.backend = backend
        self.jobs: dict[int, Job] = {}
        """Those under way, by ticket."""
        self.streak = Streak()
        self.retried = 0
        self.first_failure = self.last_failure = ""
        self._space, self._skip_failures = objective.space, objective.skip_failures
        self._record, self._job_size, self._retries = record, job_size, retries
        self._goal = objective.goal
        self._tickets, self._starts = count(), count()

    def submit(self, requests: list[Request]) -> None:
        """Start to evaluate these requests."""
        for first in range(0, len(requests), self._job_size):
            rows = requests[first : first + self._job_size]
            self._start(Job(rows, next(self._starts), self._retries))

    def collect(self) -> None:
        """Wait until a job ends, and record all that have."""
        failures = []  # these come last, because one may end the run
        for ticket, outcome in self.backend.collect():
            job = self.jobs.pop(ticket)
            if isinstance(outcome, Exception):
                failures.append((job, outcome))
                continue
            for request, value in zip(job.requests, outcome, strict=True):
                if not ((best := self._goal.unbeatable(value)) or self._goal.has_failed(value)):
                    self._record(request, value, None)
                    self.streak.note(request, job.started, failed=False)
                else:
                    error = unusable(best or math.nan, request.point, self._space)
                    failures.append((job._replace(requests=[request]), error))
        for job, failure in failures:
            self._fail(job, failure)

    def _start(self, job: Job) -> None:
        ticket = next(self._tickets)
        self.backend.submit(ticket, [request.point for request in job.requests])
        self.jobs[ticket] = job

    def _fail(self, job: Job, error: Exception) -> None:
        request, *others = job.requests
        if isinstance(error, NotANumberError):
            raise error  # a mistake in the function, which skipping would only hide
        if others and self._skip_failures:  # one row may have spoilt the whole matrix
            for each in job.requests:
                self._start(job._replace(requests=[each]))
        elif job.retries:
            self.retried += len(job.requests)
            self._start(job._replace(retries=job.retries - 1))
        elif self._skip_failures:
            cause = f"{type(error).__name__}: {error}"
            self.first_failure, self.last_failure = self.first_failure or cause, cause
            self._record(request, math.nan, cause)
            self.streak.note(request, job.started, failed=True)
        else:
            if not others and (shown := self._space.show(request.point)) not in str(error):
                error.add_note(f"while evaluating x = {shown}")
            raise error


def drive(
    probing: Probing[T], f: Function, n: int | Space, *, noisy: bool = False
) -> tuple[T, Archive]:
    """Run a computation that asks for values to its end. Return its answer and its evaluations."""
    archive = Archive(n)
    driver = Driver(probing, Context(archive.n, np.random.default_rng(0), archive, noisy=noisy))
    objective = Objective(f, archive.space)
    evaluator = Evaluator(
        objective, InProcess(objective), lambda request, value, _: driver.record(request, value)
    )
    while requests := driver.take(1):
        evaluator.submit(requests)
        evaluator.collect()
        driver.commit()
    return driver.answer, archive  # type: ignore[return-value]
