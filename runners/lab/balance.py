"""A first plate that uses each level as evenly as its constraints and the pending rows allow."""

import numpy as np

from eda.arrays import Indices, Points
from eda.space.feasible import FeasibleSet
from eda.space.space import Space

ALTERNATIVES = 2000
"""How many random feasible points a row may be exchanged for."""


def balanced(plate: Points, kept: Points, feasible: FeasibleSet, seed: int) -> Points:
    """Exchange rows while that lowers the levels' squared counts, which include `kept` rows."""
    space, rng = feasible.space, np.random.default_rng(seed)
    taken = {point.tobytes() for point in (*plate, *kept)}
    others = np.unique(feasible.random_points(rng, ALTERNATIVES), axis=0)
    points = np.stack([*plate, *(point for point in others if point.tobytes() not in taken)])
    count, parts = len(plate), len(plate) + len(kept)
    levels = _cells(space, points, parts)
    used = np.concatenate([levels[:count], _cells(space, kept, parts)])
    counts = np.bincount(used.ravel(), minlength=levels.max() + 1)
    improved = len(points) > count
    while improved:
        improved = False
        for row in range(count):
            counts[levels[row]] -= 1
            best = count + int(np.argmin(counts[levels[count:]].sum(axis=1)))
            if counts[levels[best]].sum() < counts[levels[row]].sum():
                levels[[row, best]], points[[row, best]] = levels[[best, row]], points[[best, row]]
                improved = True
            counts[levels[row]] += 1
    return points[:count]


def _cells(space: Space, points: Points, parts: int) -> Indices:
    """A number for each variable's level. A long range is cut into so many equal parts."""
    levels, sizes = space.snapped(points).astype(np.int64), space.sizes.copy()
    for i in np.flatnonzero(space.ordered & (sizes > parts)).tolist():
        levels[:, i], sizes[i] = space.variables[i].shares[levels[:, i]] * parts, parts
    return np.asarray(levels + sizes.cumsum() - sizes)
