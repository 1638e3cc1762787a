"""IOHprofiler's problems as functions, and the search as one of its algorithms."""

import secrets
import sys
import warnings
from typing import TYPE_CHECKING, Any

from eda.limits import whole_number

if TYPE_CHECKING:
    from eda.result import Result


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


class IOHAlgorithm:
    """The search as an algorithm for `ioh.Experiment`.

    Each call runs on one problem, until the budget is spent or `ioh` sees the optimum, and then
    advances the seed by one. Other options are those of `eda.maximize`.
    """

    def __init__(self, budget: int | None = None, *, seed: int | None = None, **options: Any):
        self.budget = None if budget is None else whole_number("budget", budget)
        self.seed = secrets.randbits(32) if seed is None else whole_number("seed", seed, least=0)
        self.options = options

    def __call__(self, problem: Any) -> "Result":
        """Optimise one problem."""
        from eda.api import solve

        options = {"progress": False, **self.options}
        callback = options.pop("callback", None)

        def done(result: "Result") -> bool:
            return bool((callback and callback(result)) or problem.state.optimum_found)

        seed, self.seed = self.seed, self.seed + 1
        _, minimize = read_ioh_problem(problem, None, minimize=None)
        return solve(
            problem, minimize=minimize, budget=self.budget, seed=seed, callback=done, **options
        )

    def __repr__(self) -> str:
        return "walsh-eda"
