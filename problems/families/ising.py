"""Ising spin glasses on a square grid."""

from math import isqrt
from typing import Literal

import numpy as np

from problems.factors import Factor, factor_problem, on_grid
from problems.families.checks import check_range
from problems.optimum import exact_maximum
from problems.problem import Problem


def ising(
    rng: np.random.Generator,
    /,
    *,
    n: int = 100,
    couplings: Literal["sign", "gaussian"] = "sign",
    torus: bool = True,
) -> Problem:
    """A 2D spin glass: the sum of J·W_i·W_j over neighbours, with random J.

    This is minus the energy. J is ±1 or standard normal, and the grid's edges wrap on a torus.
    """
    check_range("n", n, 4)
    side = isqrt(n)
    if side * side != n:
        raise ValueError(f"n must be a square, such as {side**2} or {(side + 1) ** 2}, not {n}")
    grid = np.arange(n).reshape(side, side)
    bonds = [
        (int(line[i]), int(line[(i + 1) % side]))
        for line in (*grid, *grid.T)
        for i in range(side if torus else side - 1)
    ]
    normal = rng.standard_normal(len(bonds))
    strengths = np.copysign(1.0, normal) if couplings == "sign" else on_grid(normal)
    agree = np.array([1.0, -1.0, -1.0, 1.0])
    factors = [Factor(bond, j * agree) for bond, j in zip(bonds, strengths, strict=True)]
    return factor_problem("ising", n, factors, optimum=exact_maximum(n, factors))
