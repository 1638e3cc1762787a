"""Contamination control of a food supply chain (Hu and others, 2010), in the penalised form of
Baptista and Poloczek (2018)."""

from dataclasses import dataclass

import numpy as np

from eda.arrays import Floats, Indices
from eda.limits import MAX_TABLE_CELLS
from problems.families.checks import check_range
from problems.problem import Problem

INITIAL_BETA, SPREAD_BETA, PREVENTION_BETA = 30, 17 / 3, 3 / 7
"""The first contaminated fraction and the two rates are Beta(1, b) draws with these b."""

SAFE_FRACTION = 0.1
"""A stage is in violation when a larger fraction than this is contaminated."""


@dataclass(frozen=True, eq=False)
class SupplyChain:
    """Fixed random scenarios, one a column, so that a point always has the same value."""

    initial: Floats
    spread: Floats
    prevention: Floats
    price: float

    def __call__(self, x: Indices) -> float:
        fractions, violations = self.initial, 0
        for prevented, spread, prevention in zip(x, self.spread, self.prevention, strict=True):
            fractions = fractions + (
                -prevention * fractions if prevented else spread * (1 - fractions)
            )
            violations += int(np.count_nonzero(fractions > SAFE_FRACTION))
        return float(self.price * np.sum(x) + violations / len(fractions))


def contamination_control(
    rng: np.random.Generator, /, *, n: int = 25, scenarios: int = 100, price: float = 1.0
) -> Problem:
    """At which stages of a food supply chain to pay for prevention.

    The cost is the price of each prevention, plus each stage's chance of a violation.
    """
    check_range("n", n, 1)
    check_range("scenarios", scenarios, 1, MAX_TABLE_CELLS // n)
    check_range("price", price, 0)
    chain = SupplyChain(
        rng.beta(1, INITIAL_BETA, scenarios),
        rng.beta(1, SPREAD_BETA, (n, scenarios)),
        rng.beta(1, PREVENTION_BETA, (n, scenarios)),
        price,
    )
    return Problem("contamination-control", n, chain, minimize=True, quantity="cost")
