"""The uncapacitated facility location problem, on random places in the unit square."""

import math
from dataclasses import dataclass

import numpy as np

from eda.arrays import Floats, Indices
from eda.limits import MAX_TABLE_CELLS
from problems.factors import on_grid
from problems.families.checks import check_range
from problems.problem import Problem

UNSERVED = 2.0
"""What a customer costs when nothing is open: more than any distance in the square."""

MAX_SOLVED_PAIRS = 20_000
"""With more pairs of a site and a customer, proving the optimum takes more than a second or two."""


@dataclass(frozen=True, eq=False)
class Facilities:
    """The cost of opening each site, and its distance to each customer."""

    opening: Floats
    distances: Floats

    def __call__(self, x: Indices) -> float:
        is_open = np.asarray(x, dtype=bool)
        nearest = self.distances[is_open].min(axis=0, initial=UNSERVED)
        return float(self.opening[is_open].sum() + nearest.sum())

    def optimum(self) -> float:
        """The least cost, from the usual integer programme with an assignment for each pair."""
        from scipy import optimize, sparse

        n, customers = self.distances.shape
        sites = sparse.kron(sparse.eye(n), np.ones((customers, 1)))
        only_if_open = sparse.hstack([-sites, sparse.eye(n * customers)])
        served = sparse.hstack([np.zeros((customers, n)), *[sparse.eye(customers)] * n])
        solution = optimize.milp(
            np.append(self.opening, self.distances),
            integrality=np.arange(n + n * customers) < n,
            bounds=(0, 1),
            constraints=[(only_if_open, -math.inf, 0), (served, 1, 1)],
            options={"mip_rel_gap": 0, "presolve": False},
        )
        return min(self(solution.x[:n].round()), UNSERVED * customers)


def facility_location(rng: np.random.Generator, /, *, n: int = 60, customers: int = 150) -> Problem:
    """Which of n sites to open: their costs, plus each customer's distance to the nearest.

    Opening a site costs from 0 to 1, uniformly.
    """
    check_range("n", n, 1)
    check_range("customers", customers, 1, MAX_TABLE_CELLS // n)
    offsets = rng.random((n, 1, 2)) - rng.random((customers, 2))
    cost = Facilities(on_grid(rng.random(n)), on_grid(np.linalg.norm(offsets, axis=2)))
    optimum = cost.optimum() if n * customers <= MAX_SOLVED_PAIRS else None
    return Problem("facility-location", n, cost, minimize=True, optimum=optimum, quantity="cost")
