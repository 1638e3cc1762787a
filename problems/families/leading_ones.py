"""Leading ones: an easy function with no sparse model, since all 2^n terms are non-zero."""

from functools import partial

import numpy as np

from eda.arrays import Indices
from eda.walsh.model import WalshModel
from problems.factors import Factor, expandable, model_of
from problems.families.checks import check_range
from problems.problem import Problem


def leading_ones(rng: np.random.Generator, /, *, n: int = 20) -> Problem:
    """The number of ones before the first zero."""
    check_range("n", n, 1)
    model = partial(_model, n) if expandable([n] * n) else None
    return Problem("leading-ones", n, _count, optimum=n, true_model=model)


def _count(x: Indices) -> float:
    return float(np.logical_and.accumulate(x).sum())


def _model(n: int) -> WalshModel:
    index = np.arange(1 << n)
    low_ones = index & ~(index + 1)
    return model_of(n, [Factor(tuple(range(n)), np.bitwise_count(low_ones).astype(np.float64))])
