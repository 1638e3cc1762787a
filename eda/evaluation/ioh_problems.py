"""IOHprofiler's problems as functions, which bring their own size and direction."""

import sys
import warnings
from typing import Any


def is_ioh_problem(f: object) -> bool:
    """Whether f comes from `ioh`, which need not be installed."""
    ioh = sys.modules.get("ioh")
    return ioh is not None and isinstance(
        f, ioh.problem.IntegerSingleObjective | ioh.problem.RealSingleObjective
    )


def read_ioh_problem(problem: Any, n: int | None, *, minimize: bool | None) -> tuple[int, bool]:
    """A problem's number of bits and whether it is minimised, checked against the caller's."""
    about, bounds = problem.meta_data, problem.bounds
    if bounds.lb.dtype.kind != "i" or (bounds.lb > 0).any() or (bounds.ub < 1).any():
        raise ValueError(f"the ioh problem {about.name} is not a function of bits")
    if n is not None and n != about.n_variables:
        raise ValueError(f"n is {n}, but the ioh problem has {about.n_variables} variables")
    minimised = about.optimization_type.name == "MIN"
    if minimize is not None and minimize != minimised:
        warnings.warn(
            f"the ioh problem {about.name} is {'minimised' if minimised else 'maximised'}, "
            "as it states itself",
            stacklevel=4,
        )
    return about.n_variables, minimised
