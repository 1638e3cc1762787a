"""Kauffman's NK landscapes."""

from typing import Literal

import numpy as np

from problems.factors import Factor, factor_problem, on_grid
from problems.families.checks import check_range, check_storage
from problems.optimum import exact_maximum
from problems.problem import Problem


def nk(
    rng: np.random.Generator,
    /,
    *,
    n: int = 20,
    k: int = 3,
    neighbours: Literal["adjacent", "random"] = "adjacent",
) -> Problem:
    """A random table, uniform in 0..1, for each bit and its k neighbours.

    The neighbours are the next k bits round a ring, or any k others.
    """
    check_range("n", n, 1)
    check_range("k", k, 0, n - 1)
    check_storage(n, k + 1)
    factors = []
    for i in range(n):
        gaps = np.arange(k) if neighbours == "adjacent" else rng.choice(n - 1, k, replace=False)
        scope = (i, *((i + 1 + gaps) % n).tolist())
        factors.append(Factor(scope, on_grid(rng.random(2 << k))))
    return factor_problem("nk", n, factors, optimum=exact_maximum(n, factors))
