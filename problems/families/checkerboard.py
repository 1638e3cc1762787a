"""The paper's 1D checkerboard: a chain of pairs, with two optima."""

import numpy as np

from problems.factors import Factor, factor_problem
from problems.families.checks import check_range
from problems.problem import Problem


def checkerboard(rng: np.random.Generator, /, *, n: int = 20) -> Problem:
    """The number of neighbouring bits that differ."""
    check_range("n", n, 2)
    differ = np.array([0.0, 1.0, 1.0, 0.0])
    pairs = [Factor((i, i + 1), differ) for i in range(n - 1)]
    return factor_problem("checkerboard", n, pairs, optimum=n - 1)
