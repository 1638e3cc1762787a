"""Getting a run's points evaluated: workers, outages and failures to redo."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from eda.arrays import Points
from eda.evaluation.backend import Backend, InProcess
from eda.evaluation.driver import Request
from eda.evaluation.evaluator import Evaluator
from eda.evaluation.objective import Function, Objective
from eda.run.options import LoopOptions
from eda.run.run import Run
from eda.search.goal import Measurement

NOTICEABLE_SECONDS = 1.0
"""Workers that have waited for less than this are not worth a hint."""


class Dispatcher:
    """Sends a run's waiting points to the function, and tells the run their values."""

    def __init__(
        self, f: Function, options: LoopOptions, run: Run, on_value: Callable[[], None]
    ) -> None:
        self._options, self._run, self._on_value = options, run, on_value
        objective = Objective(
            f, options.space, options.vectorized, options.on_error == "skip", run.goal
        )
        rows = math.ceil(run.batch_size / options.workers) if options.vectorized else 1
        self._evaluator = Evaluator(
            objective,
            _backend(objective, options),
            self._record,
            job_size=rows,
            retries=options.retries,
        )
        self.collecting = False
        """Whether the function may be running in this very thread."""
        self._slots = min(options.slots, math.ceil(run.batch_size / rows))
        self._sent: set[Request] = set()
        self._redoing: set[Request] = set()
        self._outage = 0  # how many failures it caused
        self._began = time.perf_counter()
        self._idle_seconds = 0.0  # of the average worker, while others were busy

    def evaluate(self, budget: int) -> None:
        """Send what waits, within the budget. Collect it all, or the first if asynchronous."""
        driver = self._run.driver
        unsent = [request for request in driver.waiting if request not in self._sent]
        self._send(unsent[: budget - driver.evaluations - len(self._sent)])
        if self._options.asynchronous:
            self._collect()
        else:
            self.drain()
        if self._run.lacks_outcomes:  # what is under way was paid for, so it is journalled first
            self.drain()
            self._run.check_outcomes()

    def drain(self) -> None:
        """Collect all that is under way."""
        while self._evaluator.jobs:
            self._collect()

    def is_down(self, budget: int) -> bool:
        """Whether the function has stopped working. If so, the journal forgets those failures.

        A search can make a long streak by itself, at the edge of a region that always fails. So
        where a point is known to work, it is evaluated again, and that decides.
        """
        run, streak = self._run, self._evaluator.streak
        if not streak.is_suspicious(testable=True):
            return False
        self.drain()
        known = self._working_point()
        if not streak.is_suspicious(testable=known is not None):
            return False
        if known is not None and run.driver.evaluations < budget:
            self._send([run.driver.unasked(known, "retesting")])
            self.drain()
        self._outage = len(streak.failures)
        if run.journal and self._outage:
            run.journal.forget(streak.failures)
        return self._outage > 0

    def redo_failures(self, in_time: Callable[[], bool]) -> None:
        """Evaluate the journal's failed points again, before it is replayed."""
        run = self._run
        assert run.journal is not None
        failed = [each for each in run.journal.failures() if self._is_feasible(each.point)]
        try:
            while failed and in_time():
                batch, failed = failed[: run.batch_size], failed[run.batch_size :]
                self._redoing.update(batch)
                self._send(batch)
                self.drain()
        finally:
            run.journal.reload()
        self._evaluator.streak.failures.clear()  # these points were chosen for having failed

    def hints(self) -> list[str]:
        """Remarks on how the evaluations went."""
        evaluator, options, hints = self._evaluator, self._options, []
        if self._outage:
            tested = "and so did a point that had worked before"
            if self._working_point() is None:
                tested = "and none has ever worked (if few points can, give one as x0)"
            hints.append(
                f"The last {self._outage:,} evaluations failed, {tested}. "
                f"The last failure was {evaluator.last_failure}"
            )
            hints.append(
                "The journal leaves those failures out. Once the function works, the same call "
                "carries on."
                if options.journal
                else "With a journal, the same call would carry on once the function works."
            )
        elif evaluator.first_failure:
            hints.append(f"The first failure was {evaluator.first_failure}")
        if evaluator.retried:
            hints.append(f"Retries took {evaluator.retried:,} calls beside the evaluations.")
        if self._redoing:
            hints.append(f"{len(self._redoing):,} of the journal's failures were evaluated again.")
        share = self._idle_seconds / (time.perf_counter() - self._began)
        if share > 1 / 2 and self._idle_seconds > NOTICEABLE_SECONDS and not options.asynchronous:
            hints.append(
                f"The workers waited for each other {share:.0%} of the time. With "
                "asynchronous=True (--asynchronous), a free worker gets a new point at once."
            )
        return hints

    def close(self) -> None:
        """Stop whatever is still running."""
        self._evaluator.backend.close()

    def _send(self, requests: list[Request]) -> None:
        self._sent.update(requests)
        self._evaluator.submit(requests)

    def _collect(self) -> None:
        idle = 1 - len(self._evaluator.jobs) / self._slots
        self.collecting, start = True, time.perf_counter()
        self._evaluator.collect()
        self.collecting = False
        if idle > 0:
            self._idle_seconds += idle * (time.perf_counter() - start)

    def _record(self, request: Request, value: Measurement, error: str | None) -> None:
        run = self._run
        self._sent.discard(request)
        if run.journal and request in self._redoing:
            run.journal.record(request, value, error, redone=True)
        else:
            run.record(request, value, error)
        self._on_value()

    def _working_point(self) -> Points | None:
        """The latest feasible point at which the function, and not the data, gave a value."""
        archive, given = self._run.archive, len(self._options.data_values)
        for request in reversed(self._run.driver.held):
            if not math.isnan(request.value):
                return request.point
        rows = given + np.flatnonzero(~np.isnan(archive.values[given:]))
        points = (archive.points(int(row)) for row in rows[::-1])
        return next(filter(self._is_feasible, points), None)

    def _is_feasible(self, point: Points) -> bool:
        return bool(self._options.feasible.contains(point)[0])


def _backend(
    objective: Objective, options: LoopOptions
) -> Backend[Sequence[Points], list[Measurement]]:
    if options.executor is None and options.workers == 1 and options.timeout is None:
        return InProcess(objective)
    from eda.evaluation.executor import OnExecutor
    from eda.evaluation.pool import Pool
    from eda.evaluation.shipping import Parcel

    parcel = Parcel(objective, objective.function)
    if options.executor is not None:
        return OnExecutor(parcel, options.executor)
    return Pool(parcel, options.workers, options.timeout)
