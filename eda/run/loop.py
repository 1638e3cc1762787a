"""Ask, evaluate and tell, until there is a reason to stop."""

import math
import time
from contextlib import ExitStack, closing, suppress

from eda import heartbeat, limits
from eda.evaluation.objective import Function
from eda.run.bar import Bar
from eda.run.dispatch import Dispatcher
from eda.run.options import LoopOptions
from eda.run.replay import enter_rest, replay
from eda.run.result import Result
from eda.run.run import Run


class Loop:
    """One call of `maximize`: a run, its workers, its progress bar and the rules for stopping."""

    def __init__(self, f: Function, options: LoopOptions, *, optimising: bool, plain: bool) -> None:
        self._deadline = time.monotonic() + (options.max_time or math.inf)
        self._options = options
        self._budget = _most_evaluations(options, optimising=optimising)
        self._ends_on_convergence = options.budget is None or not optimising
        self._run = run = Run(
            options,
            options.goal,
            optimising=optimising,
            plain=plain,
            target=options.target,
            asynchronous=options.asynchronous,
        )
        self._announced = len(run.archive)
        with ExitStack() as cleanup:
            cleanup.enter_context(closing(run))
            cleanup.callback(enter_rest, run)
            self._bar = cleanup.enter_context(closing(Bar(run, wanted=options.progress)))
            self._dispatcher = Dispatcher(f, options, run, self._bar.show)
            cleanup.enter_context(closing(self._dispatcher))
            self._cleanup = cleanup.pop_all()

    def finish(self) -> Result:
        """Run to the end. Any exception leaves with the partial result as its `.result`."""
        try:
            with self._cleanup:
                try:
                    with heartbeat.listening(self._beat):
                        reason = self._resume() or self._search()
                except heartbeat.OutOfTimeError:
                    reason = "time"
                self._dispatcher.drain()
                self._run.check_outcomes()
            return self._result("target" if self._has_reached_target() else reason).complete()
        except BaseException as error:
            reason = "interrupted" if isinstance(error, KeyboardInterrupt) else "error"
            with suppress(AttributeError):  # an exception class may forbid new attributes
                error.result = self._result(reason)  # type: ignore[attr-defined]
            raise

    def _search(self) -> str:
        began, before = time.monotonic(), self._run.driver.evaluations
        while True:
            self._note_pace(began, self._run.driver.evaluations - before)
            # The search digests the last values before the callback looks, but is not made to
            # plan a batch that will never be evaluated.
            if not (reason := self._spent()):
                self._run.ask()
                reason = self._spent() or self._called_off()
            if self._announce():
                reason = reason or "callback"
            if reason:
                return reason
            self._dispatcher.evaluate(self._budget)
            if self._dispatcher.is_down(self._budget):
                return "outage"

    def _note_pace(self, began: float, evaluations: int) -> None:
        """Tell the search how much more a time limit allows, so that it can confirm its answer."""
        now = time.monotonic()
        if now - began > self._deadline - now > 0:
            pace = evaluations / (now - began)
            self._run.driver.context.left_in_time = pace * (self._deadline - now)

    def _resume(self) -> str | None:
        """Replay the journal, after redoing its failures if that is wanted."""
        if self._options.redo_failures:
            self._dispatcher.redo_failures(self._is_in_time)
        for _ in replay(self._run):
            if self._announce():
                return "callback"
            if not self._is_in_time():
                return "time"
            self._bar.show()
        return None

    def _spent(self) -> str | None:
        driver = self._run.driver
        if driver.evaluations >= self._budget:
            driver.commit()  # the last batch may have been cut short
        if self._has_reached_target():
            return "target"
        if self._run.exhausted:
            return "exhausted"
        return "budget" if driver.evaluations >= self._budget else None

    def _has_reached_target(self) -> bool:
        archive, driver = self._run.archive, self._run.driver
        if driver.context.noisy or driver.context.target is None or not len(archive.front):
            return driver.answer is not None
        return bool(archive.measured[archive.best_row] >= driver.context.target)

    def _called_off(self) -> str | None:
        if self._ends_on_convergence and self._run.deum.converged:
            return "converged"
        return None if self._is_in_time() else "time"

    def _is_in_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _beat(self) -> None:
        if self._dispatcher.collecting:  # the user's function is fitting something of ours
            return
        self._bar.show(fitting=True)
        if not self._is_in_time():
            raise heartbeat.OutOfTimeError

    def _announce(self) -> bool:
        """Show any new batch to the callback. True if that asks to stop."""
        callback, rows = self._options.callback, len(self._run.archive)
        if callback is None or rows == self._announced:
            return False
        self._announced = rows
        return bool(callback(self._run.result()))

    def _result(self, reason: str) -> Result:
        hints, journal = [], self._run.journal
        if journal and journal.recorded:
            hints.append(
                f"The journal already held {journal.recorded:,} of these evaluations. "
                "If the function has changed, use a new file."
            )
        hints += self._dispatcher.hints()
        any_finite = self._run.archive.best_row is not None
        if reason == "budget" and self._options.budget is None and any_finite:
            hints.append(
                f"The model had not settled at the cap of {self._budget:,} evaluations. "
                "Give a budget to go further."
            )
        return self._run.result(reason, hints)


def _most_evaluations(options: LoopOptions, *, optimising: bool) -> int:
    """The budget, or the cap that stands in for it. One that memory cannot hold is refused."""
    space, budget = options.space, options.budget
    if budget is None:
        return limits.default_budget(space.n)
    most = limits.most_evaluations(space.n if space.binary else 8 * space.dtype.itemsize * space.n)
    # Beside another way to stop, a huge budget only means "do not stop for the count".
    open_ended = (
        not optimising or options.target is not None or options.max_time or options.callback
    )
    if not open_ended and (budget if options.noisy else min(budget, space.size)) > most:
        raise ValueError(
            f"a budget of {budget:,} is past the limit of {most:,} evaluations of "
            f"{space.n:,} variables, which fill {limits.MAX_ARCHIVE_BYTES >> 30} GiB of memory"
        )
    return min(budget, most)
