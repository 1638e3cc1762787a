"""Jobs on an executor that the user owns, such as a thread pool or a Dask cluster."""

import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from queue import Empty, SimpleQueue
from typing import Generic

from eda.evaluation.backend import EvaluationError, J, R
from eda.evaluation.cluster import ClusterWatch
from eda.evaluation.shipping import Parcel, Reply

LOOK_SECONDS = 1.0
"""How often a silent cluster is checked for workers."""


class OnExecutor(Generic[J, R]):
    """Submits jobs and collects them, and leaves the executor running afterwards.

    An executor that breaks cannot be restarted from here, so its error ends the run.
    """

    def __init__(self, parcel: Parcel[J, R], executor: Executor) -> None:
        self._parcel = parcel
        self._executor = executor
        self._watch = ClusterWatch(executor)
        self._pending: dict[Future[Reply], int] = {}

    def run(self, jobs: Sequence[J]) -> Iterator[tuple[int, R | Exception]]:
        """Yield each job's index and outcome as it finishes."""
        suspects = []
        for index, future in self._finished(jobs):
            if future.cancelled():
                raise ConnectionError("the executor was shut down, or its cluster was lost")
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
        for future in self._pending:
            future.cancel()

    def _finished(self, jobs: Sequence[J]) -> Iterator[tuple[int, Future[Reply]]]:
        """As `as_completed`, but with an eye on the cluster while nothing finishes."""
        done: SimpleQueue[Future[Reply]] = SimpleQueue()
        self._pending = {}
        for index, job in enumerate(jobs):
            future = self._executor.submit(self._parcel.perform, job, uuid.uuid4().hex)
            self._pending[future] = index
            future.add_done_callback(done.put)
        while self._pending:
            try:
                future = done.get(timeout=LOOK_SECONDS)
            except Empty:
                self._watch.look()
            else:
                self._watch.note_life()
                yield self._pending.pop(future), future


def _killed_its_worker(future: Future[Reply]) -> bool:
    # By name, because Dask need not be installed.
    return type(future.exception()).__name__ in ("KilledWorker", "SystemExit")
