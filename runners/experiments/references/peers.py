"""Other libraries' optimisers, at their default settings."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

from eda.arrays import Indices, Points
from eda.extras import require
from eda.space.feasible import FeasibleSet
from eda.space.space import Space
from runners.experiments.references.counting import PATIENCE, Counted, Stop, is_among
from runners.experiments.references.simple import mutated, random_search

SEEDS = 2**31
"""Both libraries take a seed below this."""

REPAIR_SWEEPS = 20
"""Enough to find a near feasible point, though not always the nearest."""

_GOMEA_LOCK = threading.Lock()
"""gomea has one random generator in a process, so threads take turns."""


def gomea(f: Counted, rng: np.random.Generator) -> NoReturn:
    """Parameterless GOMEA in black-box mode, with a mutual-information linkage tree."""
    library = require("gomea", "gomea")

    class Fitness(library.fitness.BBOFitnessFunctionDiscrete):  # type: ignore[name-defined, misc]
        def objective_function(self, objective: int, variables: Indices) -> float:
            return f(repaired(f.feasible, variables.astype(np.uint8), rng))

    for start in f.starts:
        f(start)
    if f.feasible.space.n == 2:  # on two bits, gomea can loop for ever without a call
        random_search(f, rng)
    # gomea holds no reference to either object, so both must stay in variables.
    fitness = Fitness(f.feasible.space.n)
    tree = library.linkage.LinkageTree(similarity_measure="MI")
    seed = int(rng.integers(1, SEEDS))
    with _GOMEA_LOCK:
        library.DiscreteGOMEA(fitness=fitness, linkage_model=tree, random_seed=seed).run()
    raise Stop("converged")


def optuna_tpe(f: Counted, rng: np.random.Generator) -> NoReturn:
    """Optuna's tree-structured Parzen estimator."""
    with _quiet_optuna() as optuna:
        _study(optuna, optuna.samplers.TPESampler(seed=int(rng.integers(SEEDS))), f, rng)


def optuna_gp(f: Counted, rng: np.random.Generator) -> NoReturn:
    """Optuna's Gaussian process, which is told whether the function is noisy."""
    with _quiet_optuna() as optuna:
        seed = int(rng.integers(SEEDS))
        sampler = optuna.samplers.GPSampler(seed=seed, deterministic_objective=not f.noisy)
        _study(optuna, sampler, f, rng)


@contextmanager
def _quiet_optuna() -> Iterator[Any]:
    optuna = require("optuna", "optuna")
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield optuna
    finally:
        optuna.logging.set_verbosity(verbosity)


def _study(optuna: Any, sampler: Any, f: Counted, rng: np.random.Generator) -> NoReturn:
    """Ask and tell. A proposal that is old or infeasible gives way to a new one near it."""
    space, starts = f.feasible.space, list(f.starts)
    study = optuna.create_study(sampler=sampler, direction="maximize")
    for start in starts:
        study.enqueue_trial(_params(space, start))
    while True:
        trials = [study.ask() for _ in range(f.batch_size)]
        proposals = [_suggested(space, trial) for trial in trials]
        for k in range(min(len(starts), len(trials))):
            proposals[k] = starts.pop(0)  # exactly, also where it is off the grid
        points: list[Points] = []
        for proposal in proposals:
            points.append(_new_point_near(repaired(f.feasible, proposal, rng), points, f, rng))
        for trial, proposal, point in zip(trials, proposals, points, strict=True):
            if np.array_equal(proposal, point):
                study.tell(trial, f(point))
            else:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                fixed = optuna.trial.FixedTrial(_params(space, point))
                _suggested(space, fixed)
                fields = {"params": fixed.params, "distributions": fixed.distributions}
                study.add_trial(optuna.trial.create_trial(**fields, value=f(point)))


def _suggested(space: Space, trial: Any) -> Points:
    """A trial's point. It is asked only for active variables, and for a wide range as a share."""
    point = np.zeros(space.n, dtype=space.dtype)
    for i in space.parents_first:
        name, own = space.labels[i], space.variables[i]
        if i in space.conditions and not space.active(point)[i]:
            continue
        if own.is_range and own.continuous:
            point[i] = own.at(trial.suggest_float(name, 0, 1))
        elif own.ordered:
            point[i] = trial.suggest_int(name, 0, own.size - 1)
        else:
            point[i] = trial.suggest_categorical(name, range(own.size))
    return space.pinned(point)


def _params(space: Space, point: Points) -> dict[str, float]:
    return {
        name: float(own.shares[k : k + 2].mean()) if own.is_range and own.continuous else k
        for name, own, k in zip(
            space.labels, space.variables, space.snapped(point).tolist(), strict=True
        )
    }


def _new_point_near(
    point: Points, batch: list[Points], f: Counted, rng: np.random.Generator
) -> Points:
    candidate = point
    for _ in range(PATIENCE):
        if f.is_new(candidate) and not is_among(candidate, batch):
            return candidate
        candidate = mutated(f.feasible, point, rng)
    anywhere: Points = f.random_points(rng, 1)[0]
    return anywhere


def repaired(feasible: FeasibleSet, point: Points, rng: np.random.Generator) -> Points:
    """The point if it is feasible, or else a feasible one that shares many of its levels."""
    if feasible.contains(point[np.newaxis])[0]:
        return point
    if feasible.space.ranges.any():
        near = np.concatenate([feasible.repaired(rng, point), feasible.random_points(rng, 1)])
        return np.asarray(near[feasible.contains(near)][0])
    from eda.sampling.sample import sample_optima  # loads numba
    from eda.walsh.model import WalshModel

    sizes = enumerate(feasible.space.sizes)
    shared = WalshModel(feasible.space, tables={(i,): np.arange(L) == point[i] for i, L in sizes})
    nearest: Points = sample_optima(shared, rng, sweeps=REPAIR_SWEEPS, feasible=feasible)[0]
    return nearest
