"""The best value on ranges, wide integers and conditions, beside Optuna and random search.

    python benchmarks/mixed.py [TASK...] [--seeds 10] [--methods walsh-eda optuna-gp]

A score of 0 is random search's mean at the same budget, and 1 is the best value known. The time is
the optimiser's own CPU time for each point, without the function's.
"""

import simulations
from small_budgets import command_line
from studies import METHODS, Study, compare
from threadpoolctl import threadpool_limits

WORST = 50
"""A run that ends at more than so many times the best value is scored as if it ended there."""


def lowest(name: str, outcome: str, best: float, budget: int, batch_size: int = 1) -> Study:
    """One outcome of a simulation, with the best value of six local searches of 2,500 points."""
    space, function = getattr(simulations, name.upper()), getattr(simulations, name)
    return Study(space, function, {outcome: WORST * best}, 1 - 1 / WORST, budget, batch_size)


TASKS = {
    "controller": lowest("controller", "error", 2.890, 60),
    "coating": lowest("coating", "reflected", 0.1410, 120, 4),
    "warehouse": lowest("warehouse", "cost", 143.0, 80),
    "denoiser": lowest("denoiser", "error", 0.0704, 80, 8),
    "store": lowest("store", "latency", 36.9, 60),
    "mast": lowest("mast", "cost", 154.9, 60, 2),
}

if __name__ == "__main__":
    given = command_line(__doc__, TASKS, METHODS, ["walsh-eda", "optuna-tpe", "random"])
    with threadpool_limits(1):
        compare({name: TASKS[name] for name in given.tasks}, given.methods, given.seeds)
