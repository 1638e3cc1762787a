"""Where runs are made: in this process, in a pool of its own, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from functools import partial
from typing import Any

import cloudpickle
from loky import BrokenProcessPool, ProcessPoolExecutor

from eda.extras import require
from runners.experiments.plan import Task
from runners.experiments.records import Run
from runners.experiments.running import blank_run, failed, perform

ATTEMPTS = 2
"""A worker may be killed from outside, so a run fails only when it has lost this many."""

LOOK_SECONDS = 1.0
"""How often a worker checks that its parent is alive."""

CONNECT_SECONDS = 10
"""How long a scheduler may take to answer."""

ADVICE = "put your code in a file and give it as file.py:name"

Runs = Generator[Run, None, None]


def execute(tasks: Sequence[Task], *, workers: int, scheduler: str | None) -> Runs:
    """Yield each task's run as it finishes. Closing the generator abandons the others."""
    if tasks and scheduler is not None:
        yield from _on_cluster(tasks, scheduler)
    elif workers > 1:
        yield from _on_processes(tasks, workers)
    else:
        yield from map(perform, tasks)


def _on_processes(tasks: Sequence[Task], workers: int) -> Runs:
    """Each process is a pool of its own, because a death takes down all the work of a pool."""
    new_pool = partial(ProcessPoolExecutor, 1, initializer=_follow, initargs=(os.getpid(),))
    waiting = deque((task, 1) for task in tasks)
    running: dict[Future[Run], tuple[ProcessPoolExecutor, Task, int]] = {}
    idle: list[ProcessPoolExecutor] = []
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                pool, (task, attempt) = idle.pop() if idle else new_pool(), waiting.popleft()
                try:
                    running[pool.submit(_perform_packed, _packed(task))] = pool, task, attempt
                except BrokenProcessPool:  # it died between two runs
                    waiting.appendleft((task, attempt))
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, task, attempt = running.pop(future)
                if not isinstance(future.exception(), BrokenProcessPool):
                    idle.append(pool)
                    yield future.result()
                elif attempt < ATTEMPTS:
                    waiting.append((task, attempt + 1))
                else:
                    yield _lost(task)
    finally:
        for pool in idle:
            pool.shutdown()
        for pool, _, _ in running.values():
            pool.shutdown(kill_workers=True)


def _on_cluster(tasks: Sequence[Task], address: str) -> Runs:
    """The scheduler itself gives a dead worker's runs to the others."""
    distributed = require("distributed", "dask")
    distributed.comm.get_address_host_port(address)  # a Client with a malformed one hangs on exit
    with distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        suspects = yield from _through(client, tasks)
        for task in suspects:  # alone, since a run may have died of its neighbour on the worker
            if (yield from _through(client, [task])):
                yield _lost(task)


def _through(client: Any, tasks: Sequence[Task]) -> Generator[Run, None, list[Task]]:
    """Yield the runs that a cluster makes, and return the tasks that it gave up on."""
    from distributed import KilledWorker, as_completed

    futures = {client.submit(_perform_packed, _packed(task), pure=False): task for task in tasks}
    abandoned = []
    for future in as_completed(futures, loop=client.loop):
        task = futures.pop(future)
        try:
            yield future.result()
        except KilledWorker:
            abandoned.append(task)
        except CancelledError:
            raise ConnectionError("the cluster was lost; the same call resumes") from None
    return abandoned


def _packed(task: Task) -> bytes:
    """As bytes, a task that a worker cannot load is an error with a cause, not a dead worker."""
    try:
        return bytes(cloudpickle.dumps(task))
    except Exception as error:
        raise TypeError(
            f"{task.problem.label} or {task.learner.label} cannot be sent to a worker ({error}); "
            f"{ADVICE}"
        ) from error


def _perform_packed(packed: bytes) -> Run:
    try:
        task = cloudpickle.loads(packed)
    except Exception as error:
        raise ImportError(f"a worker cannot load its run ({error}); {ADVICE}") from None
    return perform(task)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to this worker's parent, and end when that has, even by `kill -9`."""
    signal.signal(signal.SIGINT, lambda *_: None)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(LOOK_SECONDS)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps the id of its parent
        threading.Thread(target=watch, daemon=True).start()


def _lost(task: Task) -> Run:
    return failed(blank_run(task), RuntimeError("the worker died, again and again"))
