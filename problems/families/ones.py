"""Ones, also called OneMax: no interactions at all."""

import numpy as np

from problems.factors import Factor, factor_problem
from problems.families.checks import check_range
from problems.problem import Problem


def ones(rng: np.random.Generator, /, *, n: int = 20) -> Problem:
    """The number of ones."""
    check_range("n", n, 1)
    is_one = np.array([0.0, 1.0])
    return factor_problem("ones", n, [Factor((i,), is_one) for i in range(n)], optimum=n)
