"""The functions that run a search on a user's function."""

import inspect
import os
import reprlib
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, ParamSpec

from numpy.typing import ArrayLike

from eda.evaluation.evaluator import Function
from eda.evaluation.ioh_problems import is_ioh_problem, read_ioh_problem
from eda.evaluation.run import Run
from eda.evaluation.settings import Settings
from eda.run.result import Result
from eda.search.protocol import Learner

P = ParamSpec("P")


def maximize(
    f: Function,
    n: int | None = None,
    *,
    budget: int | None = None,
    target: float | None = None,
    seed: int | None = None,
    learner: str | Learner = "subset-walsh",
    progress: bool = True,
    noisy: bool = False,
    on_error: str = "raise",
    workers: int = 1,
    executor: Executor | None = None,
    batch_size: int | None = None,
    vectorized: bool = False,
    journal: str | os.PathLike[str] | None = None,
    x0: ArrayLike | None = None,
    max_time: float | None = None,
    timeout: float | None = None,
    names: Iterable[object] | None = None,
    callback: Callable[[Result], object] | None = None,
) -> Result:
    """Search for the string of n bits at which f is highest, and learn which bits interact.

    Args:
        f: Gets its own int64 array of 0s and 1s, and returns a real number. An infinitely bad
            value means infeasible. An `ioh` problem brings its own n and direction.
        n: The number of bits.
        budget: The number of evaluations. Without one the run ends when its model has held on
            fresh checks, or after 10,000 + 200n evaluations.
        target: Stop at a value this good or better. Under noise, repeats must confirm it.
        seed: With the batch size, fixes the run. One is drawn if none is given.
        learner: The name of a structure learner, or an object with a method `learn`.
        progress: Show a bar if stderr is a terminal.
        noisy: The same point may give different values, so points are repeated.
        on_error: "raise" stops at an exception, NaN, timeout or dead worker. "skip" counts the
            point as failed and goes on.
        workers: Evaluate in this many processes.
        executor: Evaluate on a `concurrent.futures` executor or a Dask client instead.
        batch_size: How many points are evaluated at once. By default, one for each worker.
        vectorized: f gets a matrix with one point a row, and returns one value a row.
        journal: A file that records each evaluation, and from which the same call resumes.
        x0: One or more points to evaluate first.
        max_time: Start no new batch after this many seconds.
        timeout: An evaluation that takes more seconds than this is killed, and has failed.
        names: One name for each variable, for summaries and plots.
        callback: Gets the result so far after each batch. A true return stops the run.

    Any exception, Ctrl-C included, propagates with the partial result as its `.result`.
    """
    return solve(**locals())


def _with_options_of(
    model: Callable[P, Result],
) -> Callable[[Callable[..., Result]], Callable[P, Result]]:
    """Give a function the signature of another, for `help`, editors and type checkers."""

    def decorate(function: Callable[..., Result]) -> Callable[P, Result]:
        function.__signature__ = inspect.signature(model)  # type: ignore[attr-defined]
        return function

    return decorate


@_with_options_of(maximize)
def minimize(f: Function, n: int | None = None, **options: Any) -> Result:
    """Like `maximize`, for the lowest value. The target and the result are in f's own sign."""
    return solve(f, n, minimize=True, **known_options(options))


@_with_options_of(maximize)
def learn_structure(f: Function, n: int | None = None, **options: Any) -> Result:
    """Like `maximize`, but spend evaluations on the model alone, and stop when it has held."""
    return solve(f, n, optimising=False, **known_options(options))


def known_options(options: dict[str, Any]) -> dict[str, Any]:
    """The same options, refused unless `maximize` has them all."""
    choices = list(inspect.signature(maximize).parameters)[2:]
    if unknown := options.keys() - choices:
        raise TypeError(f"unknown option {min(unknown)!r}; choose from {', '.join(choices)}")
    return options


def solve(
    f: Function,
    n: int | None = None,
    *,
    minimize: bool = False,
    optimising: bool = True,
    **options: Any,
) -> Result:
    """`maximize`, `minimize` or `learn_structure`, for a caller that has the choice as data."""
    if not callable(f):
        if callable(n):
            raise TypeError("the function comes first and the number of bits second: (f, n)")
        raise TypeError(f"f must be a function of an array of bits, not {reprlib.repr(f)}")
    if is_ioh_problem(f):
        n, minimize = read_ioh_problem(f, n, minimize=minimize if optimising else None)
    if n is None:
        raise TypeError("n, the number of bits, is missing: call it as in maximize(f, 40)")
    return Run(f, Settings(n=n, minimize=minimize, optimising=optimising, **options)).finish()
