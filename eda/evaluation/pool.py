"""Jobs in processes that the caller owns."""

import math
import os
import sys
import time
from collections import deque
from contextlib import closing, suppress
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from joblib import cpu_count

from eda.evaluation.backend import Backend, Ended, EvaluationError, J, R, values_first
from eda.evaluation.guard import Guard, has_exited, wait_for_exit
from eda.evaluation.shipping import Parcel, load_failure
from eda.evaluation.worker import GRACE_SECONDS, Worker

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
"""Unless the user has set these, the cores are shared out, or every worker would take them all."""

LOOK_SECONDS = 1.0
"""How often a silent worker is checked for signs of life."""

FILES_PER_WORKER = 16
"""Room for a worker's pipes. The usual limit of 256 or 1,024 open files is too low for many."""

PIPES_AT_ONCE = 60 if sys.platform == "win32" else sys.maxsize
"""Windows cannot wait on more pipes in one call."""

TURN_SECONDS = 0.02
"""How long the first pipes are waited on, before any others are looked at."""


class Assignment(NamedTuple):
    """The job that a worker is busy with."""

    ticket: int
    deadline: float


class Pool(Backend[J, R]):
    """Keeps its workers busy, and replaces any that dies or runs past the timeout."""

    def __init__(self, parcel: Parcel[J, R], size: int, timeout: float | None = None) -> None:
        self._pickled = parcel.pickled
        self._size = size
        self._timeout = timeout or math.inf
        threads = str(max(cpu_count() // size, 1))
        self._environment = {name: os.environ.get(name, threads) for name in THREAD_VARIABLES}
        self._guard: Guard | None = None
        self._workers: list[Worker] = []
        self._queue: deque[tuple[int, J]] = deque()
        self._busy: dict[Worker, Assignment] = {}
        _allow_open_files(FILES_PER_WORKER * size)

    def submit(self, ticket: int, job: J) -> None:
        self._queue.append((ticket, job))
        self._dispatch()

    def collect(self) -> Ended[R]:
        while self._queue or self._busy:
            self._dispatch()
            heard = self._listen()
            for worker in heard - self._busy.keys():
                self._welcome(worker)
            if ended := self._ended(heard):
                return values_first(ended)
        return []

    def close(self) -> None:
        """End every worker. After a second Ctrl-C meanwhile, the guard does it."""
        if not self._guard:
            return
        with closing(self._guard):
            idle = [worker for worker in self._workers if worker.idle]
            for worker in idle:
                worker.dismiss()
            wait_for_exit((worker.child.process for worker in idle), GRACE_SECONDS)
            self._discard(*self._workers)
        self._guard = None

    def _dispatch(self) -> None:
        """Give the queued jobs to idle workers, and start any workers that are missing."""
        for worker in [w for w in self._workers if w.idle][: len(self._queue)]:
            ticket, job = self._queue[0]
            try:
                worker.submit(job)
            except ConnectionError:  # it died while idle, which is no fault of this job
                self._discard(worker)
            else:
                self._queue.popleft()
                self._busy[worker] = Assignment(ticket, time.monotonic() + self._timeout)
        while self._queue and len(self._workers) < self._size:
            self._guard = self._guard or Guard()
            self._workers.append(Worker(self._guard, self._pickled, self._environment))

    def _listen(self) -> set[Worker]:
        """Wait for replies, until the next deadline at most. A worker's death is heard too."""
        workers = [worker for worker in self._workers if not worker.idle]
        left = [each.deadline - time.monotonic() for each in self._busy.values()]
        pipes = _readable([w.pipe for w in workers], min([*left, LOOK_SECONDS]))
        # The pipe hides a death while a child of the worker holds it open.
        return {w for w in workers if w.pipe in pipes or has_exited(w.child.process)}

    def _welcome(self, worker: Worker) -> None:
        try:
            error = worker.receive()
        except (EOFError, OSError):
            error = EvaluationError("its process died")
        if error:
            raise load_failure(error) from error

    def _ended(self, heard: set[Worker]) -> Ended[R]:
        now = time.monotonic()
        return [
            (self._busy.pop(worker).ticket, self._outcome(worker, heard=worker in heard))
            for worker in list(self._busy)
            if worker in heard or now >= self._busy[worker].deadline
        ]

    def _outcome(self, worker: Worker, *, heard: bool) -> R | Exception:
        with suppress(EOFError, OSError):
            outcome: R | Exception = worker.receive()
            return outcome
        self._discard(worker)
        if heard:
            return EvaluationError("the function killed its worker process")
        return EvaluationError(f"the function ran past the timeout of {self._timeout:g} s")

    def _discard(self, *workers: Worker) -> None:
        assert self._guard
        self._guard.kill(*(worker.child for worker in workers))
        for worker in workers:
            worker.pipe.close()
            self._workers.remove(worker)


def _readable(pipes: list[Connection], seconds: float) -> list[object]:
    """The pipes that have something to read, after a wait of at most so long for the first."""
    groups = [pipes[i : i + PIPES_AT_ONCE] for i in range(0, len(pipes), PIPES_AT_ONCE)]
    ready: list[object] = [pipe for group in groups[1:] for pipe in wait(group, 0)]
    if len(groups) > 1:
        seconds = 0 if ready else min(seconds, TURN_SECONDS)
    return [*wait(groups[0], seconds), *ready] if groups else []


def _allow_open_files(count: int) -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:  # no limit is -1
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < count else count, hard))
