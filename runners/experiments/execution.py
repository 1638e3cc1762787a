"""Where runs are made: in this process, in a pool of its own, or on a Dask cluster."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

import cloudpickle

from eda.evaluation.backend import Backend, EvaluationError
from eda.evaluation.cluster import cluster_at
from eda.evaluation.executor import OnExecutor
from eda.evaluation.pool import Pool
from eda.evaluation.shipping import Parcel
from runners.experiments.plan import Task
from runners.experiments.records import RunRecord
from runners.experiments.running import blank_run, failed, perform

POOL_ATTEMPTS = 2
"""A worker may be killed from outside, so a run fails only when it has lost this many. A Dask
scheduler retries by itself."""

ADVICE = "put your code in a file and give it as file.py:name"
"""The way out when a problem or a learner cannot travel."""

Job = tuple[bytes, int]
"""A pickled task, which all its seeds share, and the seed."""

Runs = Generator[RunRecord, None, None]


def execute(tasks: Sequence[Task], *, workers: int, scheduler: str | None) -> Runs:
    """Yield each task's run as it finishes. Closing the generator abandons the others."""
    if scheduler is not None:
        with cluster_at(scheduler) as cluster, closing(OnExecutor(Parcel(_work), cluster)) as there:
            yield from _through(there, tasks, attempts=1)
    elif workers > 1:
        with closing(Pool(Parcel(_work), min(workers, len(tasks)))) as pool:
            yield from _through(pool, tasks, attempts=POOL_ATTEMPTS)
    else:
        yield from map(perform, tasks)


def _through(backend: Backend[Job, RunRecord], tasks: Sequence[Task], *, attempts: int) -> Runs:
    for _ in range(attempts):
        lost = []
        for index, outcome in backend.run(_jobs(tasks)):
            if isinstance(outcome, EvaluationError):
                lost.append(tasks[index])
            elif isinstance(outcome, Exception):
                raise outcome
            else:
                yield outcome
        tasks = lost
    for task in tasks:
        yield failed(blank_run(task), RuntimeError("the worker died, again and again"))


def _jobs(tasks: Sequence[Task]) -> list[Job]:
    pairs = {(task.problem.label, task.learner.label): task for task in tasks}
    pickled = {pair: _pickled(task) for pair, task in pairs.items()}
    return [(pickled[task.problem.label, task.learner.label], task.seed) for task in tasks]


def _pickled(task: Task) -> bytes:
    """As bytes, a task that a worker cannot load is an error with a cause, not a dead worker."""
    try:
        return bytes(cloudpickle.dumps(task))
    except Exception as error:
        raise TypeError(
            f"{task.problem.label} or {task.learner.label} cannot be sent to a worker ({error}); "
            f"{ADVICE}"
        ) from error


def _work(job: Job) -> RunRecord | Exception:
    pickled, seed = job
    try:
        task = cloudpickle.loads(pickled)
    except Exception as error:
        return ImportError(f"a worker cannot load its run ({error}); {ADVICE}")
    return perform(replace(task, seed=seed))
