"""Whole fronts of sums of small parts, beside NSGA-II and TPE, and the cost of a large front.

    python benchmarks/fronts.py [TASK...] [--seeds 5] [--methods walsh-eda nsga-ii optuna-tpe]

The score is the share of the true front's values that a run has evaluated, and the time is the
optimiser's own CPU time for each point. Each seed has its own instance. The task `large-front`
has no exact model: it times further points of walsh-eda, from data with a front of 1,000 points.
"""

import time

import moocore
import numpy as np
from small_budgets import command_line, show
from studies import METHODS, Study, run
from threadpoolctl import threadpool_limits

import eda
import problems

LARGE_FRONT, TIMED = 1000, 40


def of_bits(n: int, f, objectives: list[str], budget: int, **ceilings: float) -> Study:
    """A study of a function of arrays. It is not scored by its gain."""
    space = {f"x{i}": [0, 1] for i in range(n)}

    def function(point: dict) -> dict:
        return f(np.array([point[name] for name in space]))

    return Study(space, function, dict.fromkeys(objectives, 0), 0, budget, 1, ceilings)


def traps(seed: int) -> tuple[Study, np.ndarray]:
    """A trap and its inverse, shuffled and masked. Each task comes with its true front."""
    trap = problems.load("trap:n=100,k=5,shuffle,mask", seed=seed)
    study = of_bits(100, lambda x: {"a": -trap(x), "b": -trap(1 - x)}, ["a", "b"], 2000)
    return study, -np.array([(80 + k, 100 - k) for k in range(21)])


def landscapes(seed: int) -> tuple[Study, np.ndarray]:
    """Three unrelated NK landscapes, whose front is not convex, by enumeration."""
    spec = "nk:n=18,k=2,neighbours=adjacent,mask"
    models = {
        name: problems.load(spec, seed=3 * seed + k).true_model() for k, name in enumerate("abc")
    }
    every = np.indices([2] * 18, np.uint8).reshape(18, -1).T
    values = np.column_stack([model.at(every) for model in models.values()])
    study = of_bits(18, lambda x: {k: own.at(x) for k, own in models.items()}, [*models], 500)
    return study, moocore.filter_dominated(values)


def knapsack(seed: int) -> tuple[Study, np.ndarray]:
    """The most profit, with a weight that is measured and not declared, by dynamic programming."""
    profits, weights = np.random.default_rng(seed).integers(1, 100, (2, 50))
    best = np.zeros(1 + weights.sum() // 3)
    for profit, weight in zip(profits, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)

    def f(x: np.ndarray) -> dict:
        return {"loss": -profits @ x, "weight": weights @ x}

    return of_bits(50, f, ["loss"], 400, weight=len(best) - 1), -best[-1:, None]


def found(method: str, study: Study, front: np.ndarray, seed: int) -> tuple[float, float]:
    """The share of the front that a run finds, and its seconds for each point."""
    outcomes, seconds = run(method, study, seed)
    values = np.reshape(study.allowed(outcomes), (-1, 1, front.shape[1]))
    return np.isclose(values, front, rtol=1e-9).all(axis=2).any(axis=0).mean(), seconds


def seconds_on_a_large_front(objectives: int, seed: int) -> float:
    """The time of a point, fits included, when every row of the data is on the front."""
    space = {f"x{i}": eda.real(0.1, 1) for i in range(objectives + 3)}

    def f(point: dict) -> dict:
        x = np.array(list(point.values()))
        radius = 1 + np.sum((x[objectives:] - 0.5) ** 2)
        return dict(
            zip("abcd", radius * x[:objectives] / np.hypot.reduce(x[:objectives]), strict=False)
        )

    rows = np.random.default_rng(seed).uniform(0.1, 1, (LARGE_FRONT, len(space)))
    rows[:, objectives:] = 0.5
    points = [dict(zip(space, row, strict=True)) for row in rows.tolist()]
    data, goal = (points, list(map(f, points))), dict.fromkeys("abcd"[:objectives], "min")
    optimizer = eda.Optimizer(space, objectives=goal, data=data, seed=seed)
    start = time.process_time()
    for _ in range(TIMED):
        optimizer.tell(asked := optimizer.ask(1), [f(asked[0])])
    return (time.process_time() - start) / TIMED


TASKS = {"traps": traps, "landscapes": landscapes, "knapsack": knapsack, "large-front": None}


def main() -> None:
    """Print each method's mean share with its standard error, and its milliseconds."""
    given = command_line(__doc__, TASKS, METHODS, ["walsh-eda", "nsga-ii"])
    for method in given.methods:  # loads its code, so that no run is charged for that
        run(method, knapsack(0)[0]._replace(budget=12), 0)
    for name in filter(TASKS.get, given.tasks):
        made = [(*TASKS[name](seed), seed + 1000) for seed in given.seeds]
        runs = [[found(method, *each) for each in made] for method in given.methods]
        show(f"{name}, {made[0][0].budget} / 1", *np.moveaxis(runs, 2, 0))
    for objectives in (2, 4) * ("large-front" in given.tasks):
        seconds = np.mean([seconds_on_a_large_front(objectives, seed) for seed in given.seeds])
        print(f"large-front, {objectives} objectives: {1000 * seconds:.0f} ms a point", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
