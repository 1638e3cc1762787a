"""The 0/1 knapsack problem, whose weight limit is a declared constraint."""

import numpy as np

from eda.space.constraints import at_most
from problems.factors import Factor, FactorSum
from problems.families.checks import check_range
from problems.problem import Problem

LARGEST = 100
"""Values and weights are independent whole numbers from 1 to this."""

MAX_ITEMS = 5000
"""Dynamic programming takes items × capacity steps, which is about a second at this size."""


def knapsack(rng: np.random.Generator, /, *, n: int = 40, capacity: float = 0.3) -> Problem:
    """The value of the chosen items, which may weigh at most `capacity` of all n together."""
    check_range("n", n, 1, MAX_ITEMS)
    check_range("capacity", capacity, 0, 1)
    values, weights = rng.integers(1, LARGEST + 1, size=(2, n)).tolist()
    limit = int(capacity * sum(weights))
    best = np.zeros(limit + 1)  # the most value within each weight, of the items so far
    for value, weight in zip(values, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    total = FactorSum(n, [Factor((i,), np.array([0.0, value])) for i, value in enumerate(values)])
    return Problem(
        "knapsack",
        n,
        total,
        optimum=float(best[-1]),
        true_model=total.model,
        quantity="value",
        constraints=(at_most(limit, weights=weights),),
    )
