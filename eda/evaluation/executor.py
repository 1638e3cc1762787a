"""Jobs on an executor that the user owns, such as a thread pool or a Dask cluster."""

import uuid
from collections import deque
from concurrent.futures import Executor, Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from eda.evaluation.backend import Backend, Ended, EvaluationError, J, R
from eda.evaluation.cluster import Cluster, is_client
from eda.evaluation.shipping import Parcel, Reply

LOOK_SECONDS = 1.0
"""How often a silent cluster is checked for workers."""


class OnExecutor(Backend[J, R]):
    """Submits jobs and collects them, and leaves the executor running afterwards.

    An executor that breaks cannot be restarted from here, so its error ends the run.

    A dead Dask worker takes several jobs with it, and may have been killed from outside. So each
    of them is tried once more, with no other job under way, and fails only if it is lost again.
    """

    def __init__(self, parcel: Parcel[J, R], executor: Any) -> None:
        """`executor` is a `concurrent.futures` one, or a Dask client."""
        self._parcel = parcel
        self._cluster = Cluster(executor, parcel) if is_client(executor) else None
        self._executor: Executor = executor.get_executor() if self._cluster else executor
        self._running: dict[Future[Reply | None], tuple[int, J]] = {}
        self._done: SimpleQueue[Future[Reply | None]] = SimpleQueue()
        self._queue: deque[tuple[int, J]] = deque()
        self._lost: deque[tuple[int, J]] = deque()
        self._retrying = False

    def submit(self, ticket: int, job: J) -> None:
        self._queue.append((ticket, job))
        self._dispatch()

    def collect(self) -> Ended[R]:
        while self._running or self._queue or self._lost:
            self._dispatch()
            future = self._next_done()
            ticket, job = self._running.pop(future)
            retried, self._retrying = self._retrying, False
            if reply := _reply(future):
                return [(ticket, reply.outcome)]
            if retried:
                return [(ticket, EvaluationError("the worker died, also on a second attempt"))]
            self._lost.append((ticket, job))
        return []

    def close(self) -> None:
        """Withdraw the jobs that have not started."""
        for future in self._running:
            future.cancel()
        if self._cluster:
            self._cluster.close()

    def _dispatch(self) -> None:
        if self._lost and not self._running:
            self._retrying = True
            self._start(*self._lost.popleft())
        while self._queue and not self._lost and not self._retrying:
            self._start(*self._queue.popleft())

    def _start(self, ticket: int, job: J) -> None:
        task = self._cluster.task() if self._cluster else self._parcel.perform
        future = self._executor.submit(task, job, uuid.uuid4().hex)
        self._running[future] = ticket, job
        future.add_done_callback(self._done.put)

    def _next_done(self) -> Future[Reply | None]:
        """Wait for a job to end, with an eye on the cluster meanwhile."""
        while True:
            with suppress(Empty):
                future = self._done.get(timeout=LOOK_SECONDS)
                if self._cluster:
                    self._cluster.note_life()
                return future
            if self._cluster:
                self._cluster.look()


def _reply(future: Future[Reply | None]) -> Reply | None:
    """A finished job's reply, or None if it was lost with its worker."""
    if future.cancelled():
        raise ConnectionError("the executor was shut down, or its cluster was lost")
    error = future.exception()
    if isinstance(error, SystemExit):
        return Reply(EvaluationError(f"the worker died: {error!r}"))
    # By name, because Dask need not be installed.
    return None if type(error).__name__ == "KilledWorker" else future.result()
