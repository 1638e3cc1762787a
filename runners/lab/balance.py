"""A first plate that uses each level as evenly as its constraints and the pending rows allow."""

import numpy as np

from eda.arrays import Points
from eda.space.feasible import FeasibleSet

ALTERNATIVES = 2000
"""How many random feasible points a row may be exchanged for."""


def balanced(plate: Points, kept: Points, feasible: FeasibleSet, seed: int) -> Points:
    """Exchange rows while that lowers the levels' squared counts, which include `kept` rows."""
    space, rng = feasible.space, np.random.default_rng(seed)
    taken = {point.tobytes() for point in (*plate, *kept)}
    others = np.unique(feasible.random_points(rng, ALTERNATIVES), axis=0)
    points = np.stack([*plate, *(point for point in others if point.tobytes() not in taken)])
    levels, count = points + space.offsets[:-1], len(plate)
    used = np.concatenate([levels[:count], kept + space.offsets[:-1]])
    counts = np.bincount(used.ravel(), minlength=space.offsets[-1])
    improved = len(points) > count
    while improved:
        improved = False
        for row in range(count):
            counts[levels[row]] -= 1
            best = count + np.argmin(counts[levels[count:]].sum(axis=1))
            if counts[levels[best]].sum() < counts[levels[row]].sum():
                levels[[row, best]], improved = levels[[best, row]], True
            counts[levels[row]] += 1
    return np.asarray(levels[:count] - space.offsets[:-1], dtype=space.dtype)
