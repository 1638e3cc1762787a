"""Reaching a target under noise, where one good draw proves nothing."""

import numpy as np
from scipy.special import ndtr

from eda.arrays import Points
from eda.search.archive import Archive
from eda.search.comparison import mean_of
from eda.search.noise import Estimates
from eda.search.outcomes import OutcomeArchive
from eda.search.protocol import Batch, Probing
from eda.search.report import Estimate, Mean
from eda.search.selection import chances_of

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
        rows = np.intersect1d(rows, archive.eligible()) if len(rows) else rows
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
        draws = draws[~np.isnan(draws)]
        if draws.mean() < target or not np.isin(rows, archive.eligible()).any():
            return None
        if len(draws) >= FEWEST_DRAWS:
            mean = mean_of(draws)
            if mean.value - MARGIN * mean.error >= target:
                estimate = yield from _beside_baseline(rows[0], mean, archive)
                if _chance(rows[0], archive) >= ndtr(MARGIN):
                    return estimate
        if len(rows) >= MOST_DRAWS:
            return None
        yield Batch(np.tile(point, (min(len(rows), MOST_DRAWS - len(rows)), 1)), "confirming")


def _beside_baseline(row: int, mean: Mean, archive: Archive) -> Probing[Estimate]:
    """The estimate of a confirmed point, after fresh draws of any baseline."""
    if archive.baseline is not None and archive.baseline in archive:
        yield Batch(np.tile(archive.baseline, (FEWEST_DRAWS // 2, 1)), "confirming")
    fresh = len(archive.rows_of(archive.points(row))) - 1
    return Estimates(archive).of(row)._replace(mean=mean, fresh=fresh)


def _chance(row: int, archive: Archive) -> float:
    """That of a point's meeting the requirements, by its own draws."""
    if not isinstance(archive, OutcomeArchive):
        return 1.0
    fresh = {name: Estimates(archive.view(name)).of(row) for name in archive.goal.signs}
    return float(chances_of(archive.goal, fresh, len(archive.rows_of(archive.points(row)))).prod())
