"""The points of a space that may be evaluated."""

import numpy as np

from eda.arrays import Points
from eda.space.space import Space


class FeasibleSet:
    """The points of a space that may be evaluated."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.constrained = False

    def random_points(self, rng: np.random.Generator, count: int) -> Points:
        """Random feasible points, one a row."""
        return self.space.random_points(rng, count)
