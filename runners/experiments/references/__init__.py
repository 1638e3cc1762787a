"""Optimisers that learn no Walsh model, charged as ours is: once for each distinct point."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from eda.evaluation.objective import Function
from eda.extras import require
from eda.limits import MAX_GP_BUDGET
from eda.run.options import LoopOptions
from eda.space.space import Space
from runners.experiments.measuring import measuring
from runners.experiments.references.counting import Counted, Stop, Trace
from runners.experiments.references.peers import gomea, optuna_gp, optuna_tpe
from runners.experiments.references.simple import one_plus_one, random_search


class Reference(NamedTuple):
    """A search that runs until `Stop`, and the modules that it needs, each with its extra."""

    search: Callable[[Counted, np.random.Generator], NoReturn]
    summary: str
    needs: tuple[tuple[str, str], ...] = ()


REFERENCES = {
    "random": Reference(random_search, "random feasible points"),
    "one-plus-one": Reference(one_plus_one, "a (1+1) EA, with swaps under constraints"),
    "gomea": Reference(gomea, "parameterless GOMEA, on two levels", (("gomea", "gomea"),)),
    "optuna-tpe": Reference(optuna_tpe, "Optuna's default sampler", (("optuna", "optuna"),)),
    "optuna-gp": Reference(
        optuna_gp, "Optuna's Gaussian process", (("optuna", "optuna-gp"), ("torch", "optuna-gp"))
    ),
}
"""The references, by the name under which they enter a comparison."""


def check_reference(name: str, space: Space, budget: int) -> None:
    """Refuse a reference that cannot run here."""
    if name not in REFERENCES:
        raise ValueError(f"unknown reference {name!r}; choose from {', '.join(REFERENCES)}")
    if name == "gomea" and not space.binary:
        raise ValueError("the reference gomea takes only variables of two levels")
    if name == "optuna-gp" and budget > MAX_GP_BUDGET:
        raise ValueError(
            f"the reference optuna-gp takes a budget of at most {MAX_GP_BUDGET:,}, not {budget:,}"
        )
    for module, extra in REFERENCES[name].needs:
        require(module, extra)


def run_reference(
    name: str, f: Function, n: Any, *, budget: int, minimize: bool = False, **options: Any
) -> Trace:
    """Run a reference until it reaches `target`, has made `budget` evaluations, or is stuck.

    The other options are `seed`, `baseline`, `constraints`, `candidates`, `noisy`, `batch_size`,
    `on_error` and `timeout`, as in `eda.maximize`. An exception propagates with the trace so far
    as its `.result`.
    """
    checked = LoopOptions(n, budget=budget, **options)
    check_reference(name, checked.space, budget)
    with measuring(f, checked, minimize=minimize) as measure:
        counted = Counted(measure, checked, sign=-1.0 if minimize else 1.0)
        try:
            REFERENCES[name].search(counted, np.random.default_rng(checked.seed))
        except Stop as stop:
            return counted.trace(str(stop))
        except Exception as error:
            error.result = counted.trace("error")  # type: ignore[attr-defined]
            raise
