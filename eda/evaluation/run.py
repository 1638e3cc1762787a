"""A whole run: evaluate what the search asks for until there is a reason to stop."""

import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING

from eda.arrays import Bits
from eda.evaluation.backend import Backend, InProcess
from eda.evaluation.evaluator import Evaluator, Function, Objective
from eda.evaluation.session import Session
from eda.evaluation.settings import Settings
from eda.run.result import Result

if TYPE_CHECKING:
    from eda.evaluation.bar import Bar


class Run:
    """Owns the function, its workers and the progress bar for the length of one call."""

    def __init__(self, f: Function, settings: Settings) -> None:
        self._deadline = time.monotonic() + (settings.max_time or math.inf)
        self._settings = settings
        self._budget = settings.most_evaluations
        self._target = math.inf
        if settings.target is not None and not settings.noisy:
            self._target = settings.sign * settings.target
        self._ends_on_convergence = settings.budget is None or not settings.optimising
        batch_size = settings.points_at_once
        self._evaluator = Evaluator(
            _backend(f, settings),
            job_size=math.ceil(batch_size / settings.workers) if settings.vectorized else 1,
            sign=settings.sign,
            skip_failures=settings.on_error == "skip",
        )
        self._session = Session(settings, chunk_size=batch_size)
        self._bar: Bar | None = None

    def finish(self) -> Result:
        """Run to the end. Any exception leaves with the partial result as its `.result`."""
        try:
            with ExitStack() as cleanup:
                cleanup.callback(self._session.close)
                cleanup.callback(self._session.driver.close)
                cleanup.callback(self._evaluator.backend.close)
                if self._settings.progress and sys.stderr and sys.stderr.isatty():
                    self._bar = cleanup.enter_context(closing(self._progress_bar()))
                reason = self._loop()
            return self._result(reason).complete()
        except BaseException as error:
            reason = "interrupted" if isinstance(error, KeyboardInterrupt) else "error"
            with suppress(AttributeError):  # an exception class may forbid new attributes
                error.result = self._result(reason)  # type: ignore[attr-defined]
            raise

    def _loop(self) -> str:
        driver, announced = self._session.driver, 0
        while True:
            # The search digests the last values before the callback looks, but is not made to
            # plan a batch that will never be evaluated.
            if not (reason := self._spent()):
                driver.advance()
                reason = (self._spent() if driver.journal else None) or self._called_off()
            if len(driver.archive) > announced:
                announced = len(driver.archive)
                if self._announce():
                    reason = reason or "callback"
            if reason:
                return reason
            self._evaluator.answer(driver, driver.waiting()[: self._budget - driver.evaluations])
            driver.commit()

    def _spent(self) -> str | None:
        session = self._session
        archive, driver = session.archive, session.driver
        if archive.best_row is not None and archive.values[archive.best_row] >= self._target:
            return "target"
        if session.exhausted:
            return "exhausted"
        # Values just replayed may use up the budget exactly, and must first meet the target.
        if driver.evaluations > self._budget or len(archive) >= self._budget:
            return "budget"
        return None

    def _called_off(self) -> str | None:
        session = self._session
        if session.driver.answer is not None:
            return "target"
        if session.driver.finished or (self._ends_on_convergence and session.deum.converged):
            return "converged"
        return "time" if time.monotonic() >= self._deadline else None

    def _announce(self) -> bool:
        """Show the run to the bar and the callback. True if the callback asks to stop."""
        if self._bar is not None:
            self._bar.show()
        callback = self._settings.callback
        return callback is not None and bool(callback(self._session.result()))

    def _progress_bar(self) -> "Bar":
        from eda.evaluation.bar import Bar

        return Bar(self._session)

    def _result(self, reason: str) -> Result:
        hints, journal = [], self._session.journal
        if journal and journal.recorded:
            hints.append(
                f"The journal already held {journal.recorded:,} of these evaluations. "
                "If the function has changed, use a new file."
            )
        if self._evaluator.first_failure:
            hints.append(f"The first failure was {self._evaluator.first_failure}")
        any_finite = self._session.archive.best_row is not None
        if reason == "budget" and self._settings.budget is None and any_finite:
            hints.append(
                f"The model had not settled at the cap of {self._budget:,} evaluations. "
                "Give a budget to go further."
            )
        return self._session.result(reason, hints)


def _backend(f: Function, settings: Settings) -> Backend[Sequence[Bits], list[float]]:
    objective = Objective(f, settings.vectorized)
    if settings.executor is None and settings.workers == 1 and settings.timeout is None:
        return InProcess(objective)
    from eda.evaluation.executor import OnExecutor
    from eda.evaluation.pool import Pool
    from eda.evaluation.shipping import Parcel

    if settings.executor is not None:
        return OnExecutor(Parcel(objective, f), settings.executor)
    return Pool(Parcel(objective, f), settings.workers, settings.timeout)
