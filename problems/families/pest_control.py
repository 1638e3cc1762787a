"""Pest control (Oh and others, 2019): contamination control with a choice of pesticides."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eda.arrays import Floats
from eda.limits import MAX_TABLE_CELLS
from eda.space.space import Space
from problems.families.checks import check_range
from problems.families.contamination import INITIAL_BETA, SAFE_FRACTION, SPREAD_BETA
from problems.problem import Problem


class Pesticide(NamedTuple):
    """It kills a Beta(1, tolerance) fraction of the pests. Use makes it cheaper and weaker."""

    price: float
    discount: float
    """The share of the price that is saved if every station uses it."""
    tolerance: float
    adaptation: float
    """What the tolerance gains if every station uses it."""


PESTICIDES = {
    "A": Pesticide(price=1.0, discount=0.2, tolerance=2 / 7, adaptation=1 / 7),
    "B": Pesticide(price=0.8, discount=0.3, tolerance=3 / 7, adaptation=2.5 / 7),
    "C": Pesticide(price=0.7, discount=0.3, tolerance=3 / 7, adaptation=2 / 7),
    "D": Pesticide(price=0.5, discount=0.0, tolerance=5 / 7, adaptation=0.5 / 7),
}


@dataclass(frozen=True, eq=False)
class Stations:
    """Fixed random scenarios, so that a point always has the same value."""

    initial: Floats
    quantiles: dict[str, Floats]
    """For each station, in order, a uniform draw for each scenario."""

    def __call__(self, choices: Mapping[str, str]) -> float:
        n, uses = len(self.quantiles), Counter[str]()
        fractions, infested = self.initial, 0
        for station, quantiles in self.quantiles.items():
            infested += int(np.count_nonzero(fractions > SAFE_FRACTION))
            # For a uniform u, 1 - u^(1/b) is a Beta(1, b) draw.
            if pesticide := PESTICIDES.get(choices[station]):
                tolerance = pesticide.tolerance + pesticide.adaptation * uses[choices[station]] / n
                fractions = fractions * quantiles ** (1 / tolerance)
            else:
                fractions = 1 - (1 - fractions) * quantiles ** (1 / SPREAD_BETA)
            uses[choices[station]] += 1
        bill = sum(
            uses[name] * pesticide.price * (1 - pesticide.discount * uses[name] / n)
            for name, pesticide in PESTICIDES.items()
        )
        return float(bill + infested / len(fractions))


def pest_control(rng: np.random.Generator, /, *, n: int = 25, scenarios: int = 100) -> Problem:
    """Which of four pesticides, or none, to use at each of n stations.

    The cost is the price of the pesticides, plus each station's chance of being infested.
    """
    check_range("n", n, 1)
    check_range("scenarios", scenarios, 1, MAX_TABLE_CELLS // n)
    quantiles = {f"station{i}": rng.random(scenarios) for i in range(n)}
    stations = Stations(rng.beta(1, INITIAL_BETA, scenarios), quantiles)
    space = Space.of(dict.fromkeys(quantiles, ("none", *PESTICIDES)))
    return Problem("pest-control", n, stations, minimize=True, quantity="cost", space=space)
