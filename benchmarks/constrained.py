"""How often the sampler finds a model's proven optimum under constraints, and in what CPU time.

python benchmarks/constrained.py [first seed]
"""

import itertools
import sys
import time

import numpy as np
from scipy import optimize

import eda

INSTANCES = 20


def additive(values):
    return eda.WalshModel(len(values), {(i,): v / 2 for i, v in enumerate(values)}, sum(values) / 2)


def proven(values, rows, low, high):
    constraint = optimize.LinearConstraint(rows, low, high)
    options = {"mip_rel_gap": 0}
    return -optimize.milp(
        -values, integrality=1, bounds=(0, 1), constraints=constraint, options=options
    ).fun


def knapsack(rng, *, n=40, spread=None, limits=1, as_test=False):
    weights = rng.integers(1, 100, size=(limits, n))
    values = rng.uniform(1, 100, n) if spread is None else weights[0] + rng.uniform(0, spread, n)
    room = weights.sum(axis=1) // 2
    bounds = [eda.at_most(r, weights=w) for r, w in zip(room, weights, strict=True)]
    constraints = (lambda x: weights[0] @ x <= room[0]) if as_test else bounds
    return additive(values), constraints, proven(values, weights, 0, room)


def assignment(rng, side=8):
    values, grid = rng.random(side**2), np.arange(side**2).reshape(side, side)
    best = values[grid[optimize.linear_sum_assignment(values[grid], maximize=True)]].sum()
    return additive(values), [eda.exactly(1, of=line) for line in [*grid, *grid.T]], best


def subset(rng, n=30, k=5, *, as_test=False):
    pairs = itertools.combinations(range(n), 2)
    model = eda.WalshModel(n, {pair: rng.normal() for pair in pairs})
    every = np.eye(n, dtype=np.uint8)[list(itertools.combinations(range(n), k))].sum(axis=1)
    return model, (lambda x: x.sum() == k) if as_test else eda.exactly(k), model.at(every).max()


def chain(rng, n=20, levels=5):
    tables = {(i, i + 1): rng.normal(size=(levels, levels)) for i in range(n - 1)}
    best = np.zeros(levels)
    for table in tables.values():
        best = (best[:, np.newaxis] + table).max(axis=0)
    model = eda.WalshModel({f"v{i}": range(levels) for i in range(n)}, tables=tables)
    return model, [], best.max()


CASES = {
    "knapsack, 40 items": knapsack,
    "the same, values near weights": lambda rng: knapsack(rng, spread=20),
    "the same, three limits": lambda rng: knapsack(rng, limits=3),
    "the same, limit as a test": lambda rng: knapsack(rng, as_test=True),
    "knapsack, 200 items": lambda rng: knapsack(rng, n=200),
    "assignment, 8 by 8": assignment,
    "all pairs, exactly 5 of 30": subset,
    "the same, count as a test": lambda rng: subset(rng, as_test=True),
    "chain, 20 of 5 levels": chain,
}


def main(first=0):
    for name, case in CASES.items():
        solved, seconds = 0, []
        for seed in range(first, first + INSTANCES):
            model, constraints, best = case(np.random.default_rng(seed))
            start = time.process_time()
            rows = eda.anneal(model, constraints=constraints, seed=seed)
            seconds.append(time.process_time() - start)
            solved += model.predict(rows)[0] >= best - 1e-6
        print(f"{name:32} {solved:2} of {INSTANCES}  {1000 * np.median(seconds):5.0f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
