"""When a search last gained something that matters, and which variables gain it nothing."""

import numpy as np

from eda.arrays import Flags
from eda.search.archive import Archive
from eda.search.fresh import FIRST_POINTS

MATTERS = 0.05
"""On ranges tiny gains go on for ever, so one matters only if it is this share of all so far."""

TIES = 2
"""A variable is idle once so many of its levels have given the very same outcomes."""


def last_gain(archive: Archive) -> int:
    """How many rows there were once each point of the front had been nearly reached."""
    rows, share = archive.eligible(), MATTERS * archive.space.continuous.any()
    reached = np.ones((len(archive.front), len(rows)), dtype=bool)
    for own in map(archive.of, archive.goal.objectives):
        values, best = own.measured[rows] / 2, own.measured[archive.front, np.newaxis] / 2
        first = own.values[own.allowed()[:FIRST_POINTS]] / 2
        extent = max(np.ptp(best), abs(best.max() - np.median(first)))
        reached &= values >= best - share * extent
    return int(rows[reached.argmax(axis=1).max()]) + 1 if len(rows) else 0


def idle_variables(archive: Archive, row: int) -> Flags:
    """Which variables were changed alone from a row's point, and left every outcome as it was."""
    values = np.array([archive.of(name).values for name in archive.goal.signs])
    tied = np.flatnonzero((values == values[:, [row]]).all(axis=0))
    changed = archive.points(tied) != archive.points(row)
    return np.asarray(changed[changed.sum(axis=1) == 1].sum(axis=0) >= TIES)
