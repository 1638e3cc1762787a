"""IOHprofiler's problems as functions, which bring their own variables and direction."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np


def is_ioh_problem(f: object) -> bool:
    """Whether f comes from `ioh`, which need not be installed."""
    ioh = sys.modules.get("ioh")
    return ioh is not None and isinstance(
        f, ioh.problem.IntegerSingleObjective | ioh.problem.RealSingleObjective
    )


def read_ioh_problem(
    problem: Any, n: object, *, minimize: bool | None
) -> tuple[Callable[[Any], Any], int | dict[str, range], bool]:
    """A problem's function, its space and whether it is minimised, checked against the caller's."""
    about, low, high = problem.meta_data, problem.bounds.lb, problem.bounds.ub
    if low.dtype.kind != "i":
        raise ValueError(f"the ioh problem {about.name} is not a function of bits or integers")
    if n is not None and n != about.n_variables:
        raise ValueError(f"n is {n}, but the ioh problem has {about.n_variables} variables")
    minimised = about.optimization_type.name == "MIN"
    if minimize is not None and minimize != minimised:
        _warn(problem, f"is {'minimised' if minimised else 'maximised'}, as it states itself")
    if (high == np.iinfo(high.dtype).max).all():
        _warn(problem, "states no bounds, so it is searched over 0 and 1; give it lb and ub")
    elif (low != 0).any() or (high != 1).any():
        bounds = zip(low.tolist(), high.tolist(), strict=True)
        space = {f"x{i}": range(least, most + 1) for i, (least, most) in enumerate(bounds)}
        return partial(_at_levels, problem), space, minimised
    return problem, about.n_variables, minimised


def _at_levels(problem: Any, point: dict[str, int] | list[dict[str, int]]) -> Any:
    if isinstance(point, list):  # the run is vectorized
        return [_at_levels(problem, each) for each in point]
    return problem(list(point.values()))


def _warn(problem: Any, text: str) -> None:
    warnings.warn(f"the ioh problem {problem.meta_data.name} {text}", stacklevel=5)
