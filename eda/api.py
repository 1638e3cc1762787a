"""The functions that run a search on a user's function."""

import reprlib
from collections.abc import Mapping
from typing import Any

from eda.evaluation.ioh_problems import is_ioh_problem, read_ioh_problem
from eda.evaluation.objective import Function
from eda.run.loop import Loop
from eda.run.options import LoopOptions, known_options, takes
from eda.run.result import Result
from eda.space.space import Space


@takes(LoopOptions)
def maximize(f: Function, n: Any = None, **options: Any) -> Result:
    """Search for the point at which f is highest, and learn which variables interact.

    f gets its own int64 array of 0s and 1s, or a dict of levels, and returns a real number. An
    infinitely bad value means infeasible. An `ioh` problem brings its own n and direction.

    Without a budget the run ends when it has settled, or after 10,000 + 200n evaluations.
    Any exception, Ctrl-C included, propagates with the partial result as its `.result`.
    """
    return solve(f, n, **known_options(options))


@takes(LoopOptions)
def minimize(f: Function, n: Any = None, **options: Any) -> Result:
    """Like `maximize`, for the lowest value. The target and the result are in f's own sign."""
    return solve(f, n, minimize=True, **known_options(options))


@takes(LoopOptions)
def optimize(f: Function, n: Any = None, **options: Any) -> Result:
    """Like `maximize`, for a function that returns a dict of outcomes.

    `objectives` names up to four, each with "max" or "min", and `require` says what the answer
    must meet. All other outcomes are recorded. `result.front` holds the best trade-offs.
    """
    if known_options(options).get("objectives") is None:
        raise TypeError('optimize needs objectives, as in objectives={"yield": "max"}')
    return solve(f, n, **options)


@takes(LoopOptions)
def learn_structure(f: Function, n: Any = None, **options: Any) -> Result:
    """Like `maximize`, but spend evaluations on the model alone, and stop when it has held."""
    return solve(f, n, optimising=False, **known_options(options))


def solve(
    f: Function,
    n: int | Mapping[str, Any] | Space | None = None,
    *,
    minimize: bool = False,
    optimising: bool = True,
    plain: bool = False,
    **options: Any,
) -> Result:
    """`maximize`, `minimize` or `learn_structure`, for a caller that has the choice as data."""
    if not callable(f):
        if callable(n):
            raise TypeError("the function comes first, and the bits or the space second: (f, n)")
        raise TypeError(f"f must be a function of a point, not {reprlib.repr(f)}")
    if is_ioh_problem(f):
        f, n, minimize = read_ioh_problem(f, n, minimize=minimize if optimising else None)
    checked = LoopOptions(n, **options)
    if not (optimising or checked.goal.simple):
        raise ValueError(
            "a structure is learned for one outcome, so give one objective and no requirements; "
            "an optimising run has a model of each outcome"
        )
    if minimize:
        checked.minimizing()
    return Loop(f, checked, optimising=optimising, plain=plain).finish()
