"""Jobs on an executor that the user owns, such as a thread pool or a Dask cluster."""

import uuid
from collections import deque
from concurrent.futures import Executor, Future
from queue import Empty, SimpleQueue

from eda.evaluation.backend import Backend, Ended, EvaluationError, J, R, values_first
from eda.evaluation.cluster import ClusterWatch
from eda.evaluation.shipping import Parcel, Reply

LOOK_SECONDS = 1.0
"""How often a silent cluster is checked for workers."""


class OnExecutor(Backend[J, R]):
    """Submits jobs and collects them, and leaves the executor running afterwards.

    An executor that breaks cannot be restarted from here, so its error ends the run.
    """

    def __init__(self, parcel: Parcel[J, R], executor: Executor) -> None:
        self._parcel = parcel
        self._executor = executor
        self._watch = ClusterWatch(executor)
        self._running: dict[Future[Reply], tuple[int, J]] = {}
        self._done: SimpleQueue[Future[Reply]] = SimpleQueue()
        self._queue: deque[tuple[int, J]] = deque()
        self._suspects: deque[tuple[int, J]] = deque()
        self._alone = False

    def submit(self, ticket: int, job: J) -> None:
        self._queue.append((ticket, job))
        self._dispatch()

    def collect(self) -> Ended[R]:
        ended: Ended[R] = []
        while not ended and (self._running or self._queue or self._suspects):
            self._dispatch()
            future = self._next_done()
            ticket, job = self._running.pop(future)
            if future.cancelled():
                raise ConnectionError("the executor was shut down, or its cluster was lost")
            if not _killed_its_worker(future):
                ended.append((ticket, future.result().outcome))
            elif self._alone:
                ended.append((ticket, EvaluationError(f"the worker died: {future.exception()!r}")))
            else:  # Dask blames every task on a dead worker; alone, the guilty shows
                self._suspects.append((ticket, job))
            self._alone = False
        return values_first(ended)

    def close(self) -> None:
        """Withdraw the jobs that have not started."""
        for future in self._running:
            future.cancel()

    def _dispatch(self) -> None:
        if self._suspects and not self._running:
            self._alone = True
            self._start(*self._suspects.popleft())
        while self._queue and not self._suspects and not self._alone:
            self._start(*self._queue.popleft())

    def _start(self, ticket: int, job: J) -> None:
        future = self._executor.submit(self._parcel.perform, job, uuid.uuid4().hex)
        self._running[future] = ticket, job
        future.add_done_callback(self._done.put)

    def _next_done(self) -> Future[Reply]:
        """Wait for a job to end, with an eye on the cluster meanwhile."""
        while True:
            try:
                future = self._done.get(timeout=LOOK_SECONDS)
            except Empty:
                self._watch.look()
            else:
                self._watch.note_life()
                return future


def _killed_its_worker(future: Future[Reply]) -> bool:
    # By name, because Dask need not be installed.
    return type(future.exception()).__name__ in ("KilledWorker", "SystemExit")
