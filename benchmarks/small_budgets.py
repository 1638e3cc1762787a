"""The best value after 50 to 400 evaluations, beside what people would otherwise use.

    python benchmarks/small_budgets.py [TASK...] [--seeds 20] [--methods walsh-eda optuna-gp]

A score of 0 is random search's mean at the same budget, and 1 is the optimum or, where that is
unknown, the best of any run and of longer runs of the EA. `unguided` is walsh-eda with local moves
alone. The time is the optimiser's own CPU time for each point, without the function's.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import eda
import problems
from eda.search.proposer import Proposer
from problems import Problem
from runners.experiments.references import REFERENCES, run_reference

OURS = ("walsh-eda", "unguided")
RANDOM_RUNS, LONG_RUNS, LONG_BUDGET = 20, 3, 2000
"""The runs that fix the two ends of the scale."""


def nearest_neighbour(seed: int) -> Problem:
    """Which columns of the breast-cancer table to keep, by the nearest neighbour's accuracy."""
    X, y = load_breast_cancer(return_X_y=True)
    half = np.random.default_rng(seed).permutation(len(y))[::2]
    X, y = scale(X[half]).astype(np.float32), y[half]

    def accuracy(x: np.ndarray) -> float:
        chosen = X[:, x == 1]
        distances = (chosen**2).sum(axis=1) - 2 * chosen @ chosen.T
        np.fill_diagonal(distances, np.inf)
        return float(np.mean(y[distances.argmin(axis=1)] == y) - 0.001 * x.sum())

    return Problem("cancer", X.shape[1], accuracy)


def ridge(seed: int) -> Problem:
    """Which columns of the wine table to keep, by a ridge classifier's leave-one-out error."""
    X, y = load_wine(return_X_y=True)
    half = np.random.default_rng(seed).permutation(len(y))[::2]
    X, targets = scale(X[half]), np.eye(y.max() + 1)[y[half]]

    def error(x: np.ndarray) -> float:
        chosen = np.column_stack([X[:, x == 1], np.ones(len(X))])
        smoother = chosen @ np.linalg.inv(chosen.T @ chosen + np.eye(chosen.shape[1]))
        leverage = (smoother * chosen).sum(axis=1, keepdims=True)
        residuals = (targets - smoother @ (chosen.T @ targets)) / (1 - leverage)
        return float(np.mean(residuals**2))

    return Problem("wine", X.shape[1], error, minimize=True)


class Task(NamedTuple):
    """A problem for each seed, with its budget and the points that are chosen at once."""

    make: Callable[..., Problem]
    budget: int
    batch_size: int = 1


def built_in(spec: str) -> Callable[..., Problem]:
    """A family, disguised so that no position or level gives anything away."""
    return partial(problems.load, f"{spec},shuffle,mask")


TASKS = {
    "wine-features": Task(ridge, 50),
    "cancer-features": Task(nearest_neighbour, 100),
    "contamination-control": Task(built_in("contamination-control:n=25"), 100),
    "facility-location": Task(built_in("facility-location:n=60"), 200, 8),
    "nk": Task(built_in("nk:n=30,k=3,neighbours=random"), 400, 16),
    "pest-control": Task(built_in("pest-control:n=25"), 200),
    "chain": Task(built_in("chain:n=8,levels=5"), 100, 10),
    "sensor-choice": Task(partial(problems.load, "sensor-choice:n=60,k=6"), 100),
    "knapsack": Task(partial(problems.load, "knapsack:n=40"), 100, 4),
}


def run(method: str, problem: Problem, task: Task, seed: int) -> tuple[float, float]:
    """A run's best value, and the optimiser's CPU seconds for each point."""
    inside = 0.0

    def timed(point: object) -> float:
        nonlocal inside
        start = time.process_time()
        value = problem(point)
        inside += time.process_time() - start
        return value

    options = {"budget": task.budget, "batch_size": task.batch_size, "seed": seed}
    options["constraints"] = problem.constraints
    start = time.process_time()
    if method in OURS:
        solver = eda.minimize if problem.minimize else eda.maximize
        with patch.object(Proposer, "GUIDED", method == "walsh-eda"):
            done = solver(timed, problem.variables, progress=False, **options)
    else:
        done = run_reference(method, timed, problem.variables, minimize=problem.minimize, **options)
    return done.fitness, (time.process_time() - start - inside) / done.evaluations


def scores(problem: Problem, task: Task, values: np.ndarray) -> np.ndarray:
    """The values on the scale from random search's mean to the best that is known."""
    floor = np.mean([run("random", problem, task, seed)[0] for seed in range(RANDOM_RUNS)])
    best = problem.optimum
    if best is None:
        long = Task(task.make, LONG_BUDGET)
        found = [run("one-plus-one", problem, long, seed)[0] for seed in range(LONG_RUNS)]
        best = (min if problem.minimize else max)(*found, *values.flat)
    return (values - floor) / (best - floor)


def command_line(description: str, tasks: dict, methods: list, default: list) -> argparse.Namespace:
    """The tasks, methods and seeds that are asked for. Prints the head of their table."""
    parser = argparse.ArgumentParser(description=description.partition("\n")[0])
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(tasks))
    parser.add_argument("--seeds", type=int, default=3, help="How many runs of each method.")
    parser.add_argument("--instance", type=int, default=0, help="Picks other instances and seeds.")
    parser.add_argument("--methods", nargs="+", choices=methods, default=default)
    given = parser.parse_args()
    if given.seeds < 2 or not set(given.tasks) <= set(tasks):
        parser.error(f"give at least two seeds, and tasks from {', '.join(tasks)}")
    given.tasks = given.tasks or list(tasks)
    given.seeds = range(given.instance * given.seeds, (given.instance + 1) * given.seeds)
    print(f"{'task, budget / batch':34}", *(f"{method:>23}" for method in given.methods))
    return given


def show(name: str, scored: np.ndarray, seconds: np.ndarray) -> None:
    """Print a line of the table, from matrices of methods by seeds."""
    errors = scored.std(axis=1, ddof=1) / np.sqrt(scored.shape[1])
    cells = zip(scored.mean(axis=1), errors, 1000 * seconds.mean(axis=1), strict=True)
    print(f"{name:34}", *(f"{s:z7.2f} ± {e:.2f} {ms:5.1f} ms" for s, e, ms in cells), flush=True)


def main() -> None:
    """Print each method's mean score with its standard error, and its milliseconds."""
    default = [*OURS, "optuna-tpe", "one-plus-one", "random"]
    given = command_line(__doc__, TASKS, [*OURS, *REFERENCES], default)
    rows = []
    for name in given.tasks:
        task = TASKS[name]
        problem = task.make(seed=given.instance)
        for method in given.methods:  # loads the method's code, so that no run is charged for it
            run(method, problem, task._replace(budget=12 + task.batch_size), 0)
        runs = [[run(each, problem, task, seed) for seed in given.seeds] for each in given.methods]
        values, seconds = np.moveaxis(runs, 2, 0)
        rows.append((scores(problem, task, values), seconds))
        show(f"{name}, {task.budget} / {task.batch_size}", *rows[-1])
    show("mean", *np.mean(rows, axis=0))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
