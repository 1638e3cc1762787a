"""Where to measure a Gaussian random field with exactly k sensors (A-optimal design)."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from eda.arrays import Floats, Indices
from eda.limits import MAX_TABLE_CELLS
from eda.space.constraints import exactly
from problems.families.checks import check_range
from problems.problem import Problem

LENGTH_SCALE = 0.2
"""Of the field's squared-exponential covariance, on places in the unit square."""

NOISE_VARIANCE = 0.05
"""Of one reading, where the field's own variance is 1."""


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of the field between each two places."""

    covariance: Floats

    def __call__(self, x: Indices) -> float:
        """The trace of K_·S (K_SS + noise)⁻¹ K_S·, which the readings at S take off the prior's."""
        chosen = np.flatnonzero(x)
        readings = self.covariance[np.ix_(chosen, chosen)] + NOISE_VARIANCE * np.eye(len(chosen))
        whitened = np.linalg.solve(np.linalg.cholesky(readings), self.covariance[chosen])
        return float(np.square(whitened).sum())


def sensor_choice(rng: np.random.Generator, /, *, n: int = 60, k: int = 6) -> Problem:
    """Exactly k of n places for sensors, to explain the most variance of a random field."""
    check_range("n", n, 1, isqrt(MAX_TABLE_CELLS))
    check_range("k", k, 1, n)
    places = rng.random((n, 2))
    distances = np.linalg.norm(places[:, np.newaxis] - places, axis=2)
    field = Covariance(np.exp(-((distances / LENGTH_SCALE) ** 2) / 2))
    return Problem(
        "sensor-choice", n, field, quantity="explained variance", constraints=(exactly(k),)
    )
