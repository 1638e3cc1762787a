"""Random Max-k-SAT."""

from dataclasses import replace

import numpy as np

from eda.limits import MAX_TABLE_CELLS
from problems.clauses import satisfiability
from problems.families.checks import check_range
from problems.problem import Problem

THRESHOLD_RATIO = 4.27
"""The clauses per variable at which random 3-SAT is hardest."""


def maxsat(
    rng: np.random.Generator,
    /,
    *,
    n: int = 20,
    k: int = 3,
    ratio: float = THRESHOLD_RATIO,
    planted: bool = True,
) -> Problem:
    """How many of ratio·n random clauses of k literals are satisfied.

    With `planted`, only clauses that a hidden random point satisfies are drawn.
    """
    check_range("n", n, 1)
    check_range("k", k, 1, n)
    check_range("ratio × n × k", ratio * n * k, k, MAX_TABLE_CELLS)
    hidden = rng.choice([-1, 1], size=n)
    clauses: list[list[int]] = []
    while len(clauses) < round(ratio * n):
        variables, signs = rng.choice(n, k, replace=False), rng.choice([-1, 1], size=k)
        if not planted or (signs == hidden[variables]).any():
            clauses.append((signs * (variables + 1)).tolist())
    return replace(satisfiability("maxsat", n, clauses), optimum=len(clauses) if planted else None)
