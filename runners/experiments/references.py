"""Optimisers that learn no Walsh model, charged as ours is: once for each distinct point."""

import threading
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from eda.arrays import Bits, Floats
from eda.evaluation.evaluator import Function, unusable, value_at
from eda.extras import require

PATIENCE = 1000
"""A search that proposes this many old points in a row has converged. Repeats are free, so
without a limit it would never use up its budget."""

_GOMEA_LOCK = threading.Lock()
"""gomea has one random generator in a process, so threads take turns."""


@dataclass(frozen=True)
class Trace:
    """What a reference did, in the function's own sign."""

    x: Bits
    fitness: float
    values: Floats
    """The value of each distinct point, in the order of evaluation."""
    stop_reason: str

    @property
    def evaluations(self) -> int:
        """How many times the function was called."""
        return len(self.values)


class _Stop(Exception):
    """Ends a search from inside its objective, which is the only way to stop gomea exactly."""


class _Counter:
    """The function as a reference sees it: maximised, cached, and raising `_Stop` at the end."""

    def __init__(self, f: Function, n: int, *, budget: int, target: float, sign: float) -> None:
        self.f, self.n, self.budget, self.target, self.sign = f, n, budget, target, sign
        self.values: dict[bytes, float] = {}
        self.best = np.zeros(n, dtype=np.uint8)
        self._best_value = -np.inf
        self._repeats = 0

    def __contains__(self, x: Bits) -> bool:
        return np.packbits(x).tobytes() in self.values

    def __call__(self, x: Bits) -> float:
        key = np.packbits(x).tobytes()
        if key in self.values:
            self._repeats += 1
            if self._repeats >= PATIENCE:
                raise _Stop("converged")
            return self.values[key]
        self._repeats = 0
        value = self.sign * value_at(self.f, x)
        if not value < np.inf:
            raise unusable(self.sign * value, x)
        self.values[key] = value
        if value > self._best_value or len(self.values) == 1:
            self.best, self._best_value = x.astype(np.uint8), value
        if value >= self.target:
            raise _Stop("target")
        if len(self.values) == 1 << self.n:
            raise _Stop("exhausted")
        if len(self.values) >= self.budget:
            raise _Stop("budget")
        return value

    def trace(self, stop_reason: str) -> Trace:
        """All that has been seen."""
        values = self.sign * np.array(list(self.values.values()))
        return Trace(self.best, self.sign * self._best_value, values, stop_reason)


def _random_search(f: _Counter, rng: np.random.Generator) -> NoReturn:
    """Uniform sampling without replacement."""
    while True:
        x = rng.integers(2, size=f.n, dtype=np.uint8)
        if x not in f:
            f(x)


def _one_plus_one(f: _Counter, rng: np.random.Generator) -> NoReturn:
    """Flip each bit with probability 1/n, and keep the child unless it is worse."""
    parent = rng.integers(2, size=f.n, dtype=np.uint8)
    fitness = f(parent)
    while True:
        child = parent ^ (rng.random(f.n) < 1 / f.n)
        if (value := f(child)) >= fitness:
            parent, fitness = child, value


def _gomea(f: _Counter, rng: np.random.Generator) -> NoReturn:
    """Parameterless GOMEA in black-box mode, with a mutual-information linkage tree."""
    gomea = require("gomea", "gomea")

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):  # type: ignore[name-defined, misc]
        def objective_function(self, objective: int, variables: Bits) -> float:
            return f(variables)

    # gomea holds no reference to either object, so both must stay in variables.
    fitness, tree = Fitness(f.n), gomea.linkage.LinkageTree(similarity_measure="MI")
    seed = int(rng.integers(1, 2**31))
    with _GOMEA_LOCK:
        gomea.DiscreteGOMEA(fitness=fitness, linkage_model=tree, random_seed=seed).run()
    raise _Stop("converged")


REFERENCES = {"random": _random_search, "one-plus-one": _one_plus_one, "gomea": _gomea}
"""The references, by the name under which they enter a comparison."""


def run_reference(
    name: str,
    f: Function,
    n: int,
    *,
    budget: int,
    target: float | None = None,
    seed: int | None = None,
    minimize: bool = False,
) -> Trace:
    """Run a reference until it reaches `target`, has seen `budget` distinct points, or is stuck.

    An exception propagates with the trace so far as its `.result`.
    """
    if name not in REFERENCES:
        raise ValueError(f"unknown reference {name!r}; choose from {', '.join(REFERENCES)}")
    sign = -1.0 if minimize else 1.0
    goal = np.inf if target is None else sign * target
    counter = _Counter(f, n, budget=budget, target=goal, sign=sign)
    try:
        REFERENCES[name](counter, np.random.default_rng(seed))
    except _Stop as stop:
        return counter.trace(str(stop))
    except Exception as error:
        error.result = counter.trace("error")  # type: ignore[attr-defined]
        raise
