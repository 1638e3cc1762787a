"""The fair comparison that ends a noisy run.

The draws that choose a winner cannot also estimate it. So the answer is frozen, and then drawn
afresh in turn with the baseline, which removes luck, drift and a cold first run together.
"""

import math
from typing import NamedTuple

import numpy as np

from eda.arrays import Floats, Indices, Points
from eda.search.archive import Archive
from eda.search.report import Mean

FEWEST_DRAWS = 2
"""A comparison has at least so many draws of each point, beside any that is its first."""

DRAWS_PER_ROOT, LARGEST_SHARE = 2.0, 1 / 3
"""A comparison takes this many times the square root of a run's length, up to this share of it."""

OUTDATED = 1.25
"""A comparison no longer gives the answer when the run has grown by this factor since."""


class FreshDraws(NamedTuple):
    """The rows from which an answer, and any baseline, are estimated."""

    answer: Indices
    baseline: Indices


def draws_wanted(length: float, *, baseline: bool) -> int:
    """How many evaluations the comparison of a run of this length takes. Too few are none."""
    each = int(min(DRAWS_PER_ROOT * math.sqrt(length), LARGEST_SHARE * length) / 2 + 0.5)
    return each * (1 + baseline) * (each > FEWEST_DRAWS)


def in_turns(answer: Points, baseline: Points | None, count: int) -> Points:
    """So many draws, in the order baseline, answer, answer, baseline, which cancels a drift."""
    if baseline is None:
        return np.tile(answer, (count, 1))
    return np.array([baseline, answer, answer, baseline])[np.arange(count) % 4]


def last_comparison(archive: Archive) -> FreshDraws | None:
    """The latest comparison, unless the search has gone on far beyond it.

    It is a long stretch in which no point is repeated but the answer and the baseline. Other
    points may be drawn for the first time within it, as when they fill a batch.
    """
    eligible, oldest = archive.eligible(), len(archive) / OUTDATED
    own = [] if archive.baseline is None else archive.rows_of(archive.baseline)
    compared = bool(np.isin(own, eligible).any())
    rows = eligible[eligible >= oldest - 2 * draws_wanted(oldest, baseline=True)]
    firsts = np.array([archive.rows_of(point)[0] for point in archive.points(rows)], dtype=np.int64)
    rows, firsts = rows[firsts < rows], firsts[firsts < rows]
    at_baseline = np.isin(firsts, own)
    others, redrawn = rows[~at_baseline], rows[at_baseline]
    stretches = np.split(others, np.flatnonzero(np.diff(firsts[~at_baseline])) + 1)
    ends = (
        [-1, *(row for each in stretches for row in each[[0, -1]]), len(archive)]
        if len(others)
        else []
    )
    for place in reversed(range(len(ends) // 2 - 1)):
        answer = stretches[place]
        baseline = redrawn[(ends[2 * place] < redrawn) & (redrawn < ends[2 * place + 3])]
        if compared:  # the baseline opens it, and earlier repeats helped to choose the answer
            answer = answer[answer > baseline.min(initial=len(archive))]
        least = max(FEWEST_DRAWS, draws_wanted(oldest, baseline=False) // 2)
        if len(answer) >= least and len(baseline) >= least * compared and answer[-1] >= oldest:
            return FreshDraws(answer, baseline)
    return None


def mean_of(draws: Floats) -> Mean:
    """The mean of some draws, and its standard error."""
    unit = float(np.abs(draws).max()) or 1.0  # squares of very large values would overflow
    error = (draws / unit).std(ddof=1) / math.sqrt(len(draws)) if len(draws) > 1 else math.inf
    return Mean(unit * float((draws / unit).mean()), unit * float(error))
