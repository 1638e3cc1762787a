"""Where runs are made: in this process, in a pool of its own, or on a Dask cluster."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial

from loky import BrokenProcessPool, ProcessPoolExecutor

from eda.extras import require
from runners.experiments.plan import Task
from runners.experiments.records import Run
from runners.experiments.running import blank_run, failed, perform

ATTEMPTS = 2
"""A worker may be killed from outside, so a run fails only when it has lost this many."""

IDLE_SECONDS = 30
"""A worker that gets no work for this long exits, as it must if its parent was killed."""

CONNECT_SECONDS = 10
"""How long a scheduler may take to answer."""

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
    new_pool = partial(ProcessPoolExecutor, max_workers=1, timeout=IDLE_SECONDS)
    waiting = deque((task, 1) for task in tasks)
    running: dict[Future[Run], tuple[ProcessPoolExecutor, Task, int]] = {}
    idle: list[ProcessPoolExecutor] = []
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                pool, (task, attempt) = idle.pop() if idle else new_pool(), waiting.popleft()
                try:
                    running[pool.submit(perform, task)] = pool, task, attempt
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
    with distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        # As a partial, the task is opaque to Dask, which would search arguments for futures.
        futures = {client.submit(partial(perform, task), pure=False): task for task in tasks}
        for future in distributed.as_completed(futures, loop=client.loop):
            task = futures.pop(future)
            if future.status in ("cancelled", "lost") and client.status != "running":
                raise ConnectionError(f"lost the scheduler at {address}; the same call resumes")
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield _lost(task)


def _lost(task: Task) -> Run:
    return failed(blank_run(task), RuntimeError("the worker died, again and again"))
