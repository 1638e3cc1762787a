"""The paper's Odd-Zeros (eq. 9): parities, which no smaller set of variables betrays."""

from collections.abc import Sequence

import numpy as np

from eda.arrays import Edge
from problems.factors import Factor, factor_problem, ones_in_each_index
from problems.families.checks import check_range, check_storage
from problems.optimum import exact_maximum
from problems.problem import Problem

PAPER_N = 20
PAPER_CLIQUES = (
    (0, 4, 5),
    (5, 6, 7),
    (0, 1, 8, 9, 10),
    (2, 10, 11),
    (12, 13, 14, 15, 16),
    (17, 18),
    (19,),
)
"""The instance of eq. 10."""

DEFAULT_LARGEST = 6
"""The most variables in a random clique, unless k says otherwise."""


def odd_zeros(
    rng: np.random.Generator,
    /,
    *,
    n: int = PAPER_N,
    cliques: int | None = None,
    k: int | None = None,
) -> Problem:
    """+1 for each clique with an odd number of zeros, else -1.

    With n = 20 and no other option this is the paper's instance. Otherwise there are `cliques`
    random ones (by default n / 2), each of 2 to `k` variables (by default 6).
    """
    check_range("n", n, 2)
    scopes: Sequence[Edge] = PAPER_CLIQUES
    if (n, cliques, k) != (PAPER_N, None, None):
        count = n // 2 if cliques is None else cliques
        largest = min(n, DEFAULT_LARGEST) if k is None else k
        check_range("cliques", count, 1)
        check_range("k", largest, 2, n)
        check_storage(count, largest)
        sizes = rng.integers(2, largest + 1, size=count)
        scopes = [tuple(rng.choice(n, size, replace=False).tolist()) for size in sizes]
    factors = [
        Factor(scope, (len(scope) - ones_in_each_index(len(scope))) % 2 * 2.0 - 1.0)
        for scope in scopes
    ]
    optimum = len(scopes) if _all_can_be_odd(scopes) else exact_maximum(n, factors)
    return factor_problem("odd-zeros", n, factors, optimum=optimum, bound=len(scopes))


def _all_can_be_odd(scopes: Sequence[Edge]) -> bool:
    """Gaussian elimination modulo 2. Bit 0 of an equation is its right-hand side."""
    pivots: dict[int, int] = {}
    for scope in scopes:
        equation = 1 + sum(2 << variable for variable in scope)
        while equation.bit_length() in pivots:
            equation ^= pivots[equation.bit_length()]
        if equation == 1:
            return False
        if equation:
            pivots[equation.bit_length()] = equation
    return True
