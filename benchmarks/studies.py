"""Runs walsh-eda, Optuna's samplers and random search on a task, and scores them.

All methods have their default settings, and Optuna's Gaussian process is told that there is no
noise. A point that a peer proposes twice is charged twice.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import moocore
import numpy as np
from small_budgets import show

import eda
from eda.space.conditions import Conditional
from eda.space.feasible import FeasibleSet
from eda.space.ranges import Range
from eda.space.space import Space

SAMPLERS = {"optuna-tpe": "TPESampler", "optuna-gp": "GPSampler", "nsga-ii": "NSGAIISampler"}
METHODS = ["walsh-eda", *SAMPLERS, "random"]

MOST_INTEGERS = 10**6
"""Optuna gets a wider range as real numbers, since its Gaussian process lists every integer."""

RANDOM_SEEDS = range(10_000, 10_040)
"""The runs of random search that fix the zero of the scale."""


class Study(NamedTuple):
    """A function whose outcomes are all to be low, and what a run on it may spend."""

    space: dict[str, Any]
    function: Callable[[dict], dict]
    objectives: dict[str, float]
    """Each with the value from which it counts as a gain. The methods are not told that."""
    most: float
    """The largest `gain` that far longer searches have found."""
    budget: int
    batch_size: int = 1
    ceilings: dict[str, float] = {}  # noqa: RUF012
    """The requirements: the most that some outcomes may be."""

    def allowed(self, outcomes: list[dict]) -> list[list[float]]:
        """The objectives of the points that meet the requirements."""
        met = [own for own in outcomes if all(own[k] <= most for k, most in self.ceilings.items())]
        return [[own[name] for name in self.objectives] for own in met]

    def gain(self, outcomes: list[dict]) -> float:
        """Their hypervolume, in shares of the worst values: a length, for one objective."""
        values, worst = self.allowed(outcomes), list(self.objectives.values())
        return float(moocore.hypervolume(values, ref=worst) / np.prod(worst)) if values else 0.0


def ours(study: Study, seed: int, evaluate: Callable) -> Iterator[None]:
    """Each step of a method evaluates one batch."""
    optimizer = eda.Optimizer(
        study.space,
        objectives=dict.fromkeys(study.objectives, "min"),
        require=[f"{name} <= {most}" for name, most in study.ceilings.items()],
        budget=study.budget,
        batch_size=study.batch_size,
        seed=seed,
    )
    while True:
        points = optimizer.ask()
        yield optimizer.tell(points, [evaluate(point) for point in points])


def random_search(study: Study, seed: int, evaluate: Callable) -> Iterator[None]:
    """Uniform points, on each variable's own scale."""
    space = Space.of(study.space)
    points = FeasibleSet(space).random_points(np.random.default_rng(seed), study.budget)
    for point in space.decode_all(points):
        yield evaluate(point)


def peer(study: Study, seed: int, evaluate: Callable, method: str) -> Iterator[None]:
    """One of Optuna's samplers, with the requirements as its constraints."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    options = {"deterministic_objective": True} if method == "optuna-gp" else {}
    sampler = getattr(optuna.samplers, SAMPLERS[method])(seed=seed, **options)
    theirs = optuna.create_study(sampler=sampler, directions=["minimize"] * len(study.objectives))
    while True:
        asked = [(t := theirs.ask(), suggested(t, study.space)) for _ in range(study.batch_size)]
        for trial, point in asked:
            outcomes = evaluate(point)
            for name, most in study.ceilings.items():
                trial.set_constraint(name, outcomes[name] - most)
            theirs.tell(trial, [outcomes[name] for name in study.objectives])
        yield


def suggested(trial: Any, space: dict[str, Any]) -> dict:
    """A point, asked for as an Optuna user would: each variable only where it applies."""
    point = {}
    for name, kind in space.items():
        if isinstance(kind, Conditional):
            if not all(point.get(k) in np.atleast_1d(own).tolist() for k, own in kind.parents):
                continue
            kind = kind.variable
        if isinstance(kind, Range) and kind.whole and kind.high - kind.low > MOST_INTEGERS:
            point[name] = round(trial.suggest_float(name, kind.low, kind.high, log=kind.log))
        elif isinstance(kind, Range):
            suggest = trial.suggest_int if kind.whole else trial.suggest_float
            point[name] = suggest(name, kind.low, kind.high, log=kind.log)
        else:
            point[name] = trial.suggest_categorical(name, kind)
    return point


def run(method: str, study: Study, seed: int) -> tuple[list[dict], float]:
    """A run's outcomes, and the optimiser's own CPU seconds for each point."""
    seen, inside = [], 0.0

    def evaluate(point: dict) -> dict:
        nonlocal inside
        start = time.process_time()
        seen.append(study.function(point))
        inside += time.process_time() - start
        return seen[-1]

    start = time.process_time()
    if method in SAMPLERS:
        steps = peer(study, seed, evaluate, method)
    else:
        steps = (ours if method == "walsh-eda" else random_search)(study, seed, evaluate)
    while len(seen) < study.budget:
        next(steps)
    return seen[: study.budget], (time.process_time() - start - inside) / len(seen)


def compare(studies: dict[str, Study], methods: list[str], seeds: range) -> None:
    """Print a line for each study. A score of 0 is random search's mean, and 1 the best known."""
    rows = []
    for name, study in studies.items():
        floor = np.mean([study.gain(run("random", study, seed)[0]) for seed in RANDOM_SEEDS])
        for method in methods * (not rows):  # loads its code, so that no run is charged for that
            run(method, study._replace(budget=12 + study.batch_size), 0)
        runs = [[run(method, study, seed) for seed in seeds] for method in methods]
        gains = np.array([[study.gain(outcomes) for outcomes, _ in own] for own in runs])
        seconds = np.array([[each for _, each in own] for own in runs])
        rows.append(((gains - floor) / (study.most - floor), seconds))
        show(f"{name}, {study.budget} / {study.batch_size}", *rows[-1])
    show("mean", *np.mean(rows, axis=0))
