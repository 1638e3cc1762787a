"""Evaluation on an executor that the user owns, such as a thread pool or a Dask cluster."""

import uuid
from collections.abc import Iterator
from concurrent.futures import Executor, Future, as_completed

from eda.arrays import Bits
from eda.evaluation.evaluator import EvaluationError, Objective, Outcome
from eda.evaluation.shipping import Parcel, Reply


class OnExecutor:
    """Submits jobs and collects them, and leaves the executor running afterwards.

    An executor that breaks cannot be restarted from here, so its error ends the run.
    """

    def __init__(self, objective: Objective, executor: Executor) -> None:
        self._parcel = Parcel(objective)
        self._executor = executor
        self._futures: dict[Future[Reply], int] = {}

    def run(self, jobs: list[list[Bits]]) -> Iterator[tuple[int, Outcome]]:
        """Yield each job's index and outcome as it finishes."""
        self._futures = {}
        for index, job in enumerate(jobs):
            future = self._executor.submit(self._parcel.evaluate, job, uuid.uuid4().hex)
            self._futures[future] = index
        suspects = []
        for future in as_completed(self._futures):
            index = self._futures[future]
            if not _killed_its_worker(future):
                yield index, future.result().outcome
            elif len(jobs) > 1:
                suspects.append(index)
            else:
                yield index, EvaluationError(f"the worker died: {future.exception()!r}")
        for index in suspects:  # Dask blames every task on a dead worker; alone, the guilty shows
            for _, outcome in self.run([jobs[index]]):
                yield index, outcome

    def close(self) -> None:
        """Withdraw the jobs that have not started."""
        for future in self._futures:
            future.cancel()


def _killed_its_worker(future: Future[Reply]) -> bool:
    # By name, because Dask need not be installed.
    return type(future.exception()).__name__ in ("KilledWorker", "SystemExit")
