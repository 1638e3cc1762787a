"""Several objectives and requirements, beside NSGA-II and Optuna's other samplers.

    python benchmarks/outcomes.py [TASK...] [--seeds 10] [--methods walsh-eda optuna-gp]

The score is of the hypervolume of the points that meet the requirements: 0 is random search's mean
at the same budget, and 1 is the best known. The time is the optimiser's own CPU time for each
point. benchmarks/fronts.py has longer runs, on functions with an exact model.
"""

import simulations as tasks
from small_budgets import command_line
from studies import METHODS, Study, compare
from threadpoolctl import threadpool_limits

CONTROLLER, COATING = (tasks.CONTROLLER, tasks.controller), (tasks.COATING, tasks.coating)
WAREHOUSE, STORE = (tasks.WAREHOUSE, tasks.warehouse), (tasks.STORE, tasks.store)
MAST = tasks.MAST, tasks.mast

TASKS = {
    "controller": Study(*CONTROLLER, {"error": 15, "wear": 40}, 0.738, 60),
    "coating": Study(*COATING, {"reflected": 4, "thickness": 400}, 0.682, 80, 4),
    "warehouse": Study(*WAREHOUSE, {"spent": 300, "lost": 30}, 0.648, 80, 8),
    "store": Study(*STORE, {"latency": 200, "memory": 8, "disk": 120}, 0.515, 60),
    "calm-controller": Study(
        *CONTROLLER, {"error": 40}, 0.914, 60, ceilings={"overshoot": 0.01, "wear": 8}
    ),
    "small-store": Study(*STORE, {"latency": 2000}, 0.973, 60, 4, {"memory": 1.5, "disk": 60}),
    "stiff-mast": Study(*MAST, {"mass": 2000}, 0.947, 60, 2, {"sway": 5, "strain": 0.6}),
}
"""The best gains are those of four evolutionary searches together, of 4,000 points each."""

if __name__ == "__main__":
    default = ["walsh-eda", "optuna-tpe", "nsga-ii", "random"]
    given = command_line(__doc__, TASKS, METHODS, default)
    with threadpool_limits(1):
        compare({name: TASKS[name] for name in given.tasks}, given.methods, given.seeds)
