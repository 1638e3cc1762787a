"""Jobs in processes that the caller owns."""

import math
import os
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait
from typing import Generic, NamedTuple

import loky

from eda.evaluation.backend import EvaluationError, J, R
from eda.evaluation.shipping import Parcel, load_failure
from eda.evaluation.worker import Worker

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
"""Unless the user has set these, the cores are shared out, or every worker would take them all."""

LOOK_SECONDS = 1.0
"""How often a silent worker is checked for signs of life."""

FILES_PER_WORKER = 16
"""Room for a worker's pipes. The usual limit of 256 or 1,024 open files is too low for many."""


class Assignment(NamedTuple):
    """The job that a worker is busy with."""

    job: int
    deadline: float


class Pool(Generic[J, R]):
    """Keeps its workers busy, and replaces any that dies or runs past the timeout."""

    def __init__(self, parcel: Parcel[J, R], size: int, timeout: float | None = None) -> None:
        self._pickled = parcel.pickled
        self._size = size
        self._timeout = timeout or math.inf
        threads = str(max(loky.cpu_count() // size, 1))
        self._environment = {name: os.environ.get(name, threads) for name in THREAD_VARIABLES}
        self._workers: list[Worker] = []
        _allow_open_files(FILES_PER_WORKER * size)

    def run(self, jobs: Sequence[J]) -> Iterator[tuple[int, R | Exception]]:
        """Yield each job's index and outcome as it finishes."""
        queue = deque(range(len(jobs)))
        busy: dict[Worker, Assignment] = {}
        while queue or busy:
            while queue and len(self._workers) < self._size:
                self._workers.append(Worker(self._pickled, self._environment))
            for worker in [w for w in self._workers if w.idle]:
                if queue and self._assign(worker, jobs[queue[0]]):
                    busy[worker] = Assignment(queue.popleft(), time.monotonic() + self._timeout)
            heard = self._listen(busy)
            started = heard - busy.keys()
            yield from self._collect(busy, heard)
            for worker in started:
                self._welcome(worker)

    def close(self) -> None:
        """End every worker, even if a second Ctrl-C comes meanwhile."""
        with ExitStack() as cleanup:
            while self._workers:
                worker = self._workers.pop()
                cleanup.callback(worker.kill)
                worker.dismiss()

    def _assign(self, worker: Worker, job: J) -> bool:
        try:
            worker.submit(job)
        except ConnectionError:  # it died while idle, which is no fault of this job
            self._discard(worker)
            return False
        return True

    def _listen(self, busy: dict[Worker, Assignment]) -> set[Worker]:
        """Wait for replies, until the next deadline at most. A worker's death is heard too."""
        workers = [worker for worker in self._workers if not worker.idle]
        patience = min((each.deadline - time.monotonic() for each in busy.values()), default=1)
        pipes = wait([w.pipe for w in workers], min(patience, LOOK_SECONDS)) if workers else []
        return {worker for worker in workers if worker.pipe in pipes or worker.has_exited()}

    def _welcome(self, worker: Worker) -> None:
        try:
            error = worker.receive()
        except (EOFError, OSError):
            error = EvaluationError("its process died")
        if error:
            raise load_failure(error) from error

    def _collect(
        self, busy: dict[Worker, Assignment], heard: set[Worker]
    ) -> list[tuple[int, R | Exception]]:
        """The jobs that have ended. Values come first, because a failure may end the run."""
        now = time.monotonic()
        ended = [
            (busy.pop(worker).job, self._outcome(worker, heard=worker in heard))
            for worker in list(busy)
            if worker in heard or now >= busy[worker].deadline
        ]
        return sorted(ended, key=lambda each: isinstance(each[1], Exception))

    def _outcome(self, worker: Worker, *, heard: bool) -> R | Exception:
        with suppress(EOFError, OSError):
            outcome: R | Exception = worker.receive()
            return outcome
        self._discard(worker)
        if heard:
            return EvaluationError("the function killed its worker process")
        return EvaluationError(f"the function ran past the timeout of {self._timeout:g} s")

    def _discard(self, worker: Worker) -> None:
        worker.kill()
        self._workers.remove(worker)


def _allow_open_files(count: int) -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:  # no limit is -1
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < count else count, hard))
