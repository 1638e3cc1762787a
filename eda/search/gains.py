"""When a search last gained something that matters. On ranges, tiny gains go on for ever."""

import numpy as np

from eda.search.archive import Archive
from eda.search.fresh import FIRST_POINTS

MATTERS = 0.05
"""A gain matters if it is this share of what the search has gained since its first points."""


def last_gain(archive: Archive) -> int:
    """How many rows there were once each point of the front had been nearly reached."""
    rows = archive.eligible()
    reached = np.ones((len(archive.front), len(rows)), dtype=bool)
    for own in map(archive.of, archive.goal.objectives):
        values, best = own.measured[rows] / 2, own.measured[archive.front, np.newaxis] / 2
        first = own.values[np.setdiff1d(own.usable(), own.infeasible_rows)[:FIRST_POINTS]] / 2
        extent = max(np.ptp(best), abs(best.max() - np.median(first)))
        reached &= values >= best - MATTERS * extent
    return int(rows[reached.argmax(axis=1).max()]) + 1 if len(rows) else 0
