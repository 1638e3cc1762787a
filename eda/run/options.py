"""A run's options: listed and described here alone, and checked before any evaluation."""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Real
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from eda import checks, limits
from eda.evaluation.journal_reading import space_for_journal
from eda.run import inputs
from eda.run.result import Result
from eda.search.goal import Goal
from eda.search.protocol import Learner
from eda.space.feasible import FeasibleSet
from eda.space.space import Space
from eda.walsh.model import WalshModel

P = ParamSpec("P")
A = TypeVar("A")
R = TypeVar("R")

USUAL_BATCH_SIZE = 16
"""For a vectorized function, and for an executor that does not tell its size."""


@dataclass
class Options:
    """What every run takes.

    n: The number of bits, or a dict from each variable's name to its levels or its range.
    budget: The number of evaluations, by which the search plans.
    seed: With the other options, fixes the run. One is drawn if none is given.
    learner: The name of a structure learner, or an object with a method `learn`.
    noisy: The same point may give different values, so points are repeated.
    batch_size: How many points are evaluated at once. By default, one for each worker.
    journal: A file that records each evaluation, and from which the same call resumes.
    names: One name for each bit, for summaries, plots and the columns of data frames.
    baseline: The present setting. It is evaluated first, and the result is compared with it.
    x0: One or more points to evaluate next.
    constraints: Rules that every point must meet, such as `eda.at_most(6)` or a cheap test.
    candidates: If given, only these points may be evaluated.
    data: Earlier measurements, which cost no budget: (points, values), a data frame or a path.
    prior: A related problem's model, or a saved one's path. Its interactions are tried first.
    objectives: For a function that returns a dict: each objective's name, with "max" or "min".
    require: What the answer's outcomes must meet, as in ["purity >= 95", "size <= baseline"].
    """

    n: int | Mapping[str, Any] | Space | None = None
    _: KW_ONLY
    budget: int | None = None
    seed: int | None = None
    learner: str | Learner = "subset-walsh"
    noisy: bool = False
    batch_size: int | None = None
    journal: str | os.PathLike[str] | None = None
    names: Iterable[object] | None = None
    baseline: Any = None
    x0: Any = None
    constraints: Iterable[Any] = ()
    candidates: Any = None
    data: Any = None
    prior: WalshModel | str | os.PathLike[str] | None = None
    objectives: Mapping[str, str] | None = None
    require: Iterable[str] = ()

    def __post_init__(self) -> None:
        if self.n is None:
            raise TypeError("n, the number of bits, is missing: call it as in maximize(f, 40)")
        space = Space.of(self.n, self.names)
        if self.budget is not None:
            self.budget = checks.whole_number("budget", self.budget)
        if self.seed is not None:
            self.seed = checks.whole_number("seed", self.seed, least=0)
        if self.batch_size is not None:
            most = limits.MAX_BATCH_SIZE
            self.batch_size = checks.whole_number("batch_size", self.batch_size, most=most)
        if not isinstance(self.journal, str | os.PathLike | None):
            raise TypeError(f"journal must be a path, not {self.journal!r}")
        self.goal = self._read_goal()
        if isinstance(self.baseline, Iterator):
            self.baseline = list(self.baseline)
        baseline = inputs.read_baseline(self.baseline, space)
        space, self.data_points, self.data_values = inputs.read_data(
            self.data, space, self.baseline, self.goal
        )
        if self.journal is not None:
            space = space_for_journal(self.journal, space, space.stated(self.baseline))
            self.data_points = self.data_points.astype(space.dtype)
        self.space = space
        self.baseline_point = None if baseline is None else baseline.astype(space.dtype)
        x0 = inputs.read_points([] if self.x0 is None else self.x0, space, "x0")
        listed = None if self.candidates is None else space.encode(self.candidates, "candidates")
        known = np.vstack([x0, self.data_points])
        self.feasible = FeasibleSet(space, self.constraints, self.baseline_point, listed, known)
        self.feasible.permit(x0)
        self.starts = inputs.starting_points(x0, self.baseline_point, self.feasible)
        self.prior_edges = inputs.read_prior(self.prior, space)
        if relative := [each.text for each in self.goal.requirements if each.factor]:
            inputs.check_baseline(relative[0], self.baseline_point, self.feasible, self.data_points)

    def _read_goal(self) -> Goal:
        if self.objectives is None and self.require:
            raise TypeError('require needs objectives too, as in objectives={"yield": "max"}')
        return Goal.single() if self.objectives is None else Goal.of(self.objectives, self.require)

    def minimizing(self) -> None:
        """Make lower values the better ones."""
        if self.goal.named:
            raise TypeError("objectives give their own directions, so do not also ask to minimize")
        self.goal = Goal.single(minimize=True)

    def __getstate__(self) -> dict[str, Any]:
        """An iterator cannot be pickled, and has been read into its checked form by now."""
        return {key: each for key, each in vars(self).items() if not isinstance(each, Iterator)}


@dataclass(kw_only=True)
class OptimizerOptions(Options):
    """What an `Optimizer` takes besides.

    minimize: Lower values are better.
    """

    minimize: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minimize:
            self.minimizing()


@dataclass(kw_only=True)
class LoopOptions(Options):
    """What a run that calls the function itself takes besides.

    target: Stop at a value this good or better. Under noise, repeats must confirm it.
    max_time: Start no new evaluation after this many seconds.
    callback: Gets the result so far after each batch. A true return stops the run.
    progress: Show a bar on a terminal or in a notebook.
    on_error: "raise" stops at a failure. "skip" goes on, and also takes None for a failure.
    retries: How often a point that fails is tried again. All its tries are one evaluation.
    redo_failures: First evaluate the journal's failed points again.
    timeout: An evaluation that takes more seconds than this is killed, and has failed.
    workers: Evaluate in this many processes.
    executor: Evaluate on a `concurrent.futures` executor or a Dask client instead.
    asynchronous: A free worker gets a new point at once. A seed then no longer fixes the run.
    vectorized: f gets a matrix with one point a row, or a list of dicts, and returns their values.
    """

    target: float | None = None
    max_time: float | None = None
    callback: Callable[[Result], object] | None = None
    progress: bool = True
    on_error: str = "raise"
    retries: int = 0
    redo_failures: bool = False
    timeout: float | None = None
    workers: int = 1
    executor: Executor | None = None
    asynchronous: bool = False
    vectorized: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is not None:
            if not isinstance(self.target, Real) or not math.isfinite(self.target):
                raise ValueError(f"target must be a finite number, not {self.target!r}")
            if len(self.goal.objectives) > 1:
                raise ValueError("a target needs a single objective; state the others in require")
            self.target = float(self.target)
        if self.max_time is not None:
            self.max_time = checks.seconds("max_time", self.max_time)
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be a function of the result, not {self.callback!r}")
        if self.on_error not in ("raise", "skip"):
            raise ValueError(f"on_error must be 'raise' or 'skip', not {self.on_error!r}")
        self.retries = checks.whole_number("retries", self.retries, least=0)
        if self.redo_failures and self.journal is None:
            raise ValueError("redo_failures needs the journal that holds the failures")
        if self.timeout is not None:
            self.timeout = checks.seconds("timeout", self.timeout)
        self.workers = checks.whole_number("workers", self.workers, most=limits.MAX_WORKERS)
        self._check_executor()
        if self.batch_size is None:
            self.batch_size = USUAL_BATCH_SIZE * self.workers if self.vectorized else self.slots

    @property
    def slots(self) -> int:
        """How many calls of the function can run at once, as far as is known."""
        if self.executor is None or self.workers > 1:
            return self.workers
        return int(getattr(self.executor, "_max_workers", self.batch_size or USUAL_BATCH_SIZE))

    def _check_executor(self) -> None:
        if self.executor is None:
            return
        if not hasattr(self.executor, "submit"):
            raise TypeError(f"executor must be a concurrent.futures one, not {self.executor!r}")
        if self.timeout is not None:
            raise ValueError(
                "timeout needs a process that the run may kill: give workers=N, not executor"
            )


def known_options(given: dict[str, Any], kind: type[Options] = LoopOptions) -> dict[str, Any]:
    """The same keyword options, refused unless they all exist."""
    choices = [field.name for field in fields(kind) if field.kw_only]
    if unknown := given.keys() - choices:
        raise TypeError(f"unknown option {min(unknown)!r}; choose from {', '.join(choices)}")
    return given


def takes(
    kind: Callable[P, Options],
) -> Callable[[Callable[Concatenate[A, ...], R]], Callable[Concatenate[A, P], R]]:
    """Show `help`, editors and type checkers these options after a function's first argument."""

    def decorate(function: Callable[Concatenate[A, ...], R]) -> Callable[Concatenate[A, P], R]:
        own = inspect.signature(function)
        first, options = next(iter(own.parameters.values())), inspect.signature(kind).parameters
        function.__signature__ = own.replace(parameters=[first, *options.values()])  # type: ignore[attr-defined]
        described = [inspect.cleandoc(each.__doc__ or "") for each in (Options, kind)]
        lines = [line for text in described for line in text.splitlines()[2:]]
        function.__doc__ = "\n    ".join([f"{inspect.getdoc(function)}\n\nOptions:", *lines])
        return function

    return decorate
