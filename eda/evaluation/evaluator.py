"""The one place in which a user's function is called, and what becomes of its failures."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from eda.arrays import Bits, Indices
from eda.checks import check_n
from eda.evaluation.backend import Backend, EvaluationError, InProcess
from eda.evaluation.driver import Driver, Request
from eda.evaluation.values import NotANumberError, as_value, as_values
from eda.search.archive import Archive
from eda.search.protocol import Probing
from eda.text import shown

T = TypeVar("T")

Function = Callable[[Indices], object]
"""A user's function: it gets a point, or a matrix of them if vectorized, as int64."""


def value_at(f: Function, point: Bits) -> float:
    """Call a function on its own copy of a point, and check that it returns a number."""
    return as_value(f(point.astype(np.int64)), point)


def unusable(value: float, point: Bits) -> EvaluationError:
    """The error for a value that is NaN or infinitely good."""
    text = "NaN" if math.isnan(value) else f"{value}, which would beat every real value,"
    return EvaluationError(f"the function returned {text} for x = {shown(point)}")


@dataclass(frozen=True)
class Objective:
    """A function together with the way to call it."""

    function: Function
    vectorized: bool = False

    def __call__(self, job: Sequence[Bits]) -> list[float] | Exception:
        """Evaluate a job: one point, or several if the function is vectorized."""
        try:
            if self.vectorized:
                return as_values(self.function(np.array(job, dtype=np.int64)), np.array(job))
            return [value_at(self.function, job[0])]
        except Exception as error:
            return error


@dataclass
class Evaluator:
    """Answers a driver's requests with a backend's values, and applies the rule for failures."""

    backend: Backend[Sequence[Bits], list[float]]
    job_size: int = 1
    sign: float = 1.0
    """-1 when the function is minimised."""
    skip_failures: bool = False
    first_failure: str | None = None

    def answer(self, driver: Driver[Any], requests: list[Request]) -> None:
        """Evaluate the requests, recording each one as soon as it finishes."""
        size = self.job_size
        jobs = [requests[start : start + size] for start in range(0, len(requests), size)]
        while jobs:
            suspects: list[Request] = []
            for index, outcome in self.backend.run([[r.point for r in job] for job in jobs]):
                job = jobs[index]
                if isinstance(outcome, list):
                    self._record(driver, job, outcome)
                elif isinstance(outcome, NotANumberError):
                    raise outcome  # a mistake in the function, which skipping would only hide
                elif len(job) > 1 and self.skip_failures:
                    suspects += job  # one row may have spoilt the whole matrix
                else:
                    self._fail(driver, job, outcome)
            jobs = [[request] for request in suspects]

    def _record(self, driver: Driver[Any], job: list[Request], values: list[float]) -> None:
        spoilt = []
        for request, value in zip(job, values, strict=True):
            if self.sign * value < math.inf:
                driver.record(request, self.sign * value)
            else:  # NaN, or infinitely good
                spoilt.append((request, value))
        for request, value in spoilt:
            self._fail(driver, [request], unusable(value, request.point))

    def _fail(self, driver: Driver[Any], job: list[Request], error: Exception) -> None:
        if not self.skip_failures:
            if len(job) == 1 and shown(job[0].point) not in str(error):
                error.add_note(f"while evaluating x = {shown(job[0].point)}")
            raise error
        cause = f"{type(error).__name__}: {error}"
        self.first_failure = self.first_failure or cause
        driver.record(job[0], math.nan, cause)


def drive(probing: Probing[T], f: Function, n: int, *, noisy: bool = False) -> tuple[T, Archive]:
    """Run a computation that asks for values to its end. Return its answer and its evaluations."""
    driver = Driver(probing, Archive(check_n(n)), noisy=noisy)
    evaluator = Evaluator(InProcess(Objective(f)))
    while not driver.finished:
        driver.advance()
        evaluator.answer(driver, driver.chunk)
    return driver.answer, driver.archive  # type: ignore[return-value]
