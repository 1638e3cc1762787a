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
from typing import Any

import scipy.optimize  # noqa: F401  # now, so that no run is charged for it
from threadpoolctl import threadpool_limits

import eda.search.deum  # noqa: F401  # now, so that its BLAS is limited and no run is charged for it
from eda.api import solve
from eda.run.evaluations import improvements
from eda.run.options import LoopOptions
from eda.run.result import Result
from eda.space.constraints import describe
from eda.space.levels import plain
from eda.space.space import Point
from eda.text import bit_string
from eda.walsh.model import WalshModel
from problems import Problem
from problems.user_code import users_part
from runners.experiments import scoring
from runners.experiments.measuring import measuring
from runners.experiments.plan import Task
from runners.experiments.records import RunRecord, Scores
from runners.experiments.references import REFERENCES, run_reference
from runners.experiments.references.counting import Trace

LIBRARIES = ("walsh-eda", "numpy", "scipy", "numba", "scikit-learn", "gomea", "optuna", "torch")
"""The distributions whose versions could change a result."""

CHECKPOINT_RATIO = 1.25
"""The model is scored each time the evaluations have grown by this factor."""

FIRST_CHECKPOINT = 10
"""No model of fewer evaluations is worth scoring."""

RETESTS = 25
"""A noisy run is scored by the mean of this many fresh draws, which has a fifth of the noise."""

ROUNDING = 1e-12
"""A value this near the optimum, relatively, is the same sum taken in another order."""


def perform(task: Task) -> RunRecord:
    """Make a run. One that fails comes back too, with its error and what it had found."""
    run = blank_run(task)
    try:
        problem = task.problem.load(task.seed)
        run = _with_problem(run, problem)
        # With more threads BLAS adds in another order, and results would depend on the machine.
        with threadpool_limits(1):
            if isinstance(task.learner.source, str) and task.learner.source in REFERENCES:
                search: Result | Trace
                run, search = _of_reference(task.learner.source, problem, run)
            else:
                run, search = _of_learner(task, problem, run)
            return _with_scoring(run, problem, search)
    except (Exception, SystemExit) as error:
        if isinstance(partial := getattr(error, "result", None), Result | Trace):
            run = _with_search(run, problem, partial)
        return failed(run, error)


def blank_run(task: Task) -> RunRecord:
    """All that is known of a run before it starts."""
    return RunRecord(
        problem=task.problem.label,
        family=task.problem.family,
        learner=task.learner.label,
        seed=task.seed,
        settings=task.settings,
        versions=_versions(),
    )


def failed(run: RunRecord, error: BaseException) -> RunRecord:
    """The run, marked with the error that ended it, and its line if that is in a user's file."""
    frames = traceback.extract_tb(users_part(error.__traceback__))
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return replace(run, stop_reason="error", error=f"{type(error).__name__}: {error}{place}")


def _with_problem(run: RunRecord, problem: Problem) -> RunRecord:
    space = problem.variables
    return replace(
        run,
        n=space.n,
        names=None if space.names is None else list(space.names),
        levels=[row.get("levels", []) for row in space.to_json().get("variables", ())] or None,
        constraints=list(map(describe, problem.constraints)),
        minimize=bool(problem.minimize),
        optimum=_number(problem.optimum),
        bound=_number(problem.bound),
    )


def _options(problem: Problem, run: RunRecord) -> dict[str, Any]:
    """What learners and references are given alike."""
    return {
        "baseline": problem.baseline,
        "constraints": problem.constraints,
        "candidates": problem.candidates,
        "seed": run.seed,
        "budget": run.settings.budget,
        "noisy": run.settings.noisy,
        "on_error": run.settings.on_error,
        "timeout": run.settings.timeout,
    }


def _of_reference(name: str, problem: Problem, run: RunRecord) -> tuple[RunRecord, Trace]:
    start = time.perf_counter()
    options = _options(problem, run) | {"minimize": problem.minimize}
    trace = run_reference(name, problem.function, problem.variables, **options)
    return replace(_with_search(run, problem, trace), seconds=time.perf_counter() - start), trace


def _of_learner(task: Task, problem: Problem, run: RunRecord) -> tuple[RunRecord, Result]:
    truth = problem.true_model() if problem.true_model else None
    learner, watcher = task.learner.build(problem), _Watcher(truth)
    start = time.perf_counter()
    result = solve(
        problem.function,
        problem.variables,
        minimize=problem.minimize,
        learner=learner,
        plain=task.learner.plain,
        progress=False,
        callback=watcher,
        **_options(problem, run),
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


def _with_scoring(run: RunRecord, problem: Problem, search: Result | Trace) -> RunRecord:
    """Spend further evaluations on a learner's model, and on the point that a noisy run chose."""
    options = LoopOptions(problem.variables, **_options(problem, run))
    space, settings = options.space, run.settings
    with measuring(problem.function, options, minimize=problem.minimize) as measure:
        if isinstance(search, Result):
            seen = space.encode(search.points)
            points = scoring.held_out_points(options.feasible, seen, settings.held_out, run.seed)
            r2 = scoring.held_out_r2(search.model, measure, points)
            scores = run.scores._replace(held_out_r2=r2)
            run = replace(run, scoring_evaluations=len(points), scores=scores)
        if settings.noisy and search.x is not None and (count := min(settings.held_out, RETESTS)):
            mean = scoring.retested(measure, space.encode([search.x])[0], count)
            spent = run.scoring_evaluations + count
            run = replace(run, best_fitness=mean, scoring_evaluations=spent)
    return run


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


def _with_search(run: RunRecord, problem: Problem, search: Result | Trace) -> RunRecord:
    """Add what can be read from the values alone, in the same way for learners and references."""
    sign = -1.0 if problem.minimize else 1.0
    history: list[tuple[int, float]] = [*improvements(search.values, minimize=problem.minimize)]
    hit = None
    if (target := problem.target) is not None and not run.settings.noisy:  # a draw may be luck
        enough = sign * target - ROUNDING * abs(target)
        hit = next((count for count, value in history if sign * value >= enough), None)
    return replace(
        run,
        optimum=run.optimum if hit is None else _number(target),
        stop_reason="converged" if search.stop_reason == "callback" else str(search.stop_reason),
        evaluations=search.evaluations,
        best_fitness=_number(search.fitness),
        x=_stored(search.x),
        evaluations_to_optimum=hit,
        history=history,
    )


def _stored(x: Point | None) -> str | dict[str, Any] | None:
    if isinstance(x, dict):
        return {name: plain(level) for name, level in x.items()}
    return None if x is None else bit_string(x)


def _number(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
