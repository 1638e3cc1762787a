"""Reaching a target under noise, where one good draw proves nothing."""

import math

import numpy as np

from eda.arrays import Points
from eda.search.archive import Archive
from eda.search.noise import without_wild
from eda.search.protocol import Batch, Probing
from eda.search.report import Estimate

FEWEST_DRAWS, MOST_DRAWS = 16, 64
"""A point needs this many draws to count, and is not measured further past that many."""

MARGIN = 3.0
"""By how many standard errors its mean must clear the target. Many points get a try."""


def until_confirmed(search: Probing[None], archive: Archive, target: float) -> Probing[Estimate]:
    """Pass a search's requests on, until repeats show that some point reaches the target."""
    asked, first = next(search), 0
    while True:
        values = yield asked
        # From the archive, because the reply lacks the points that were told or filled a batch.
        rows = first + np.flatnonzero(archive.values[first:] >= target)
        rows = rows[~np.isin(rows, archive.infeasible_rows)]
        if len(rows):
            best = archive.points(int(rows[np.argmax(archive.values[rows])]))
            if (estimate := (yield from _confirm(best, archive, target))) is not None:
                return estimate
        first = len(archive)
        asked = search.send(values)


def _confirm(point: Points, archive: Archive, target: float) -> Probing[Estimate | None]:
    """Repeat a point for as long as its mean stays at the target or above."""
    while True:
        rows = archive.rows_of(point)
        draws = archive.values[rows]
        draws = without_wild(draws[~np.isnan(draws)])
        if (mean := float(draws.mean())) < target:
            return None
        if len(draws) >= FEWEST_DRAWS:
            error = float(draws.std(ddof=1)) / math.sqrt(len(draws))
            if mean - MARGIN * error >= target:
                return Estimate(rows[0], mean, error)
        if len(rows) >= MOST_DRAWS:
            return None
        yield Batch(np.tile(point, (min(len(rows), MOST_DRAWS - len(rows)), 1)), "confirming")
