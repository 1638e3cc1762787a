"""Making one run, wherever that happens."""

import math
import platform
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path

from threadpoolctl import threadpool_limits

import eda.search.deum  # noqa: F401  # now, so that its BLAS is limited and no run is charged for it
from eda.api import solve
from eda.run.result import Result, improvements
from eda.text import bit_string
from eda.walsh.model import WalshModel
from problems import Problem
from problems.user_code import users_part
from runners.experiments import scoring
from runners.experiments.plan import Task
from runners.experiments.records import Run, Scores
from runners.experiments.references import REFERENCES, Trace, run_reference

LIBRARIES = ("walsh-eda", "numpy", "scipy", "numba", "scikit-learn", "gomea")
"""The distributions whose versions could change a result."""

CHECKPOINT_RATIO = 1.25
"""The model is scored each time the evaluations have grown by this factor."""

FIRST_CHECKPOINT = 10
"""No model of fewer evaluations is worth scoring."""

ROUNDING = 1e-12
"""A value this near the optimum, relatively, is the same sum taken in another order."""


def perform(task: Task) -> Run:
    """Make a run. One that fails comes back too, with its error and what it had found."""
    run = blank_run(task)
    try:
        problem = task.problem.load(task.seed)
        run = _with_problem(run, problem)
        # With more threads BLAS adds in another order, and results would depend on the machine.
        with threadpool_limits(1):
            if isinstance(task.learner.source, str) and task.learner.source in REFERENCES:
                return _of_reference(task.learner.source, problem, run)
            run, result = _of_learner(task, problem, run)
            return _with_held_out(run, problem, result)
    except (Exception, SystemExit) as error:
        if isinstance(partial := getattr(error, "result", None), Result | Trace):
            run = _with_search(run, problem, partial)
        return failed(run, error)


def blank_run(task: Task) -> Run:
    """All that is known of a run before it starts."""
    return Run(
        problem=task.problem.label,
        family=task.problem.family,
        learner=task.learner.label,
        seed=task.seed,
        settings=task.settings,
        versions=_versions(),
    )


def failed(run: Run, error: BaseException) -> Run:
    """The run, marked with the error that ended it, and its line if that is in a user's file."""
    frames = traceback.extract_tb(users_part(error.__traceback__))
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return replace(run, stop_reason="error", error=f"{type(error).__name__}: {error}{place}")


def _with_problem(run: Run, problem: Problem) -> Run:
    return replace(
        run,
        n=int(problem.n),
        names=None if problem.names is None else list(map(str, problem.names)),
        minimize=bool(problem.minimize),
        optimum=_number(problem.optimum),
        bound=_number(problem.bound),
    )


def _of_reference(name: str, problem: Problem, run: Run) -> Run:
    budget, seed, start = run.settings.budget, run.seed, time.perf_counter()
    trace = run_reference(
        name, problem.function, problem.n, budget=budget, seed=seed, minimize=problem.minimize
    )
    return replace(_with_search(run, problem, trace), seconds=time.perf_counter() - start)


def _of_learner(task: Task, problem: Problem, run: Run) -> tuple[Run, Result]:
    truth = problem.true_model() if problem.true_model else None
    learner, watcher = task.learner.build(problem), _Watcher(truth)
    start = time.perf_counter()
    result = solve(
        problem.function,
        problem.n,
        minimize=problem.minimize,
        learner=learner,
        budget=task.budget,
        seed=task.seed,
        progress=False,
        callback=watcher,
    )
    seconds = time.perf_counter() - start - watcher.seconds
    run = replace(
        _with_search(run, problem, result),
        seconds=seconds,
        scores=watcher.score(result),
        checkpoints=list(watcher.checkpoints.items()),
        hyperedges=sorted(scoring.hyperedges(result.model)),
        true_hyperedges=None if truth is None else sorted(scoring.hyperedges(truth)),
    )
    return run, result


def _with_held_out(run: Run, problem: Problem, result: Result) -> Run:
    points = scoring.held_out_points(result.points, run.settings.held_out, run.seed)
    r2 = scoring.held_out_r2(result.model, problem, points)
    return replace(run, scoring_evaluations=len(points), scores=run.scores._replace(held_out_r2=r2))


class _Watcher:
    """A callback that scores the model now and then, and stops the run when it has converged."""

    def __init__(self, truth: WalshModel | None) -> None:
        self.truth = truth
        self.checkpoints: dict[int, Scores] = {}
        self.seconds = 0.0
        """The time spent on scoring, which is not the learner's."""
        self._due = FIRST_CHECKPOINT

    def __call__(self, result: Result) -> bool:
        if result.evaluations >= self._due:
            start = time.perf_counter()
            self.score(result)
            self.seconds += time.perf_counter() - start
            self._due = math.ceil(CHECKPOINT_RATIO * result.evaluations)
        return result.converged

    def score(self, result: Result) -> Scores:
        """Note and return the scores of the model so far."""
        if self.truth is None:
            return Scores()
        self.checkpoints[result.evaluations] = scoring.structure_scores(result.model, self.truth)
        return self.checkpoints[result.evaluations]


def _with_search(run: Run, problem: Problem, search: Result | Trace) -> Run:
    """Add what can be read from the values alone, in the same way for learners and references."""
    sign = -1.0 if problem.minimize else 1.0
    history: list[tuple[int, float]] = [*improvements(search.values, minimize=problem.minimize)]
    hit = None
    if (target := problem.target) is not None:
        enough = sign * target - ROUNDING * abs(target)
        hit = next((count for count, value in history if sign * value >= enough), None)
    return replace(
        run,
        optimum=run.optimum if hit is None else _number(target),
        stop_reason="converged" if search.stop_reason == "callback" else str(search.stop_reason),
        evaluations=search.evaluations,
        best_fitness=history[-1][1] if history else None,
        x=bit_string(search.x) if history and search.x is not None else None,
        evaluations_to_optimum=hit,
        history=history,
    )


def _number(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
