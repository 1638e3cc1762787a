"""The best point of a noisy run: the best by estimate, not the luckiest draw."""

import numpy as np

from eda.arrays import Floats, Indices, Points
from eda.search.archive import Archive
from eda.search.protocol import Batch, Context, Probing
from eda.search.report import Estimate

LOWER_BOUND_Z = 3.0
"""The answer has the highest mean less this many standard errors."""

UPPER_BOUND_Z = 1.0
"""The challengers have the highest mean plus this many standard errors."""

TRUSTED_DRAWS = 8
"""A point with fewer draws can be neither cleaned of a wild one nor judged by its own spread."""

WILD_Z, MAD_TO_DEVIATION = 5.0, 1.4826
"""A draw is wild if it is this many robust deviations from its point's median."""

RESAMPLING_SHARE, FEWEST_RESAMPLES = 0.15, 1
"""After each generation, this share as many evaluations goes on repeats, and at least so many."""

RESAMPLING_ROUNDS = 8
"""Repeats come in this many rounds, so that challengers that were only lucky leave early."""


def without_wild(draws: Floats) -> Floats:
    """The draws of one point, less any that are far from the rest."""
    distances = np.abs(draws - np.median(draws))
    # Draws of a few distinct values, such as wins and losses, are noise and not errors.
    limit = WILD_Z * MAD_TO_DEVIATION * np.median(distances) or np.inf
    kept: Floats = draws[distances <= limit] if len(draws) > 2 else draws
    return kept


class Estimates:
    """The mean and standard error of each point in an archive."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._first_rows: list[int] = []

    def best(self) -> Estimate | None:
        """The point with the highest cautious estimate, among those drawn often enough."""
        if len(self.archive.eligible()) < 2:
            return None
        rows, means, errors, draws = self._table()
        best = _leader(means, errors, draws)
        return Estimate(int(rows[best]), float(means[best]), float(errors[best]))

    def resample(self, context: Context, generation: int) -> Probing[None]:
        """Evaluate the leader and its challengers again, after a generation of the given size."""
        if len(self.archive.eligible()) < 2:
            return
        count = max(int(RESAMPLING_SHARE * generation), FEWEST_RESAMPLES)
        size = max(-(-count // RESAMPLING_ROUNDS), context.batch_size)
        for _ in range(-(-count // size)):
            yield Batch(self._contenders(size, context.rng), "repeating")

    def _contenders(self, count: int, rng: np.random.Generator) -> Points:
        rows, means, errors, draws = self._table()
        challengers = np.argsort(-(means + UPPER_BOUND_Z * errors), kind="stable")[: count // 2 + 1]
        turns = np.resize([*challengers, _leader(means, errors, draws)], count + 1)
        return self.archive.points(rows[np.delete(turns, 0 if rng.random() < 1 / 4 else -1)])

    def _table(self) -> tuple[Indices, Floats, Floats, Indices]:
        """For each point: one of its rows, its mean, the standard error of that, and its draws."""
        archive, eligible = self.archive, self.archive.eligible()
        new = archive.points(slice(len(self._first_rows), None))
        self._first_rows += [archive.rows_of(point)[0] for point in new]
        _, first, point = np.unique(
            np.array(self._first_rows)[eligible], return_index=True, return_inverse=True
        )
        values, draws = archive.values[eligible], np.bincount(point)
        means, variances = values[first], np.zeros(len(first))
        grouped, ends = values[np.argsort(point, kind="stable")], draws.cumsum()
        for index in (repeated := np.flatnonzero(draws > 1)):
            own = without_wild(grouped[ends[index] - draws[index] : ends[index]])
            means[index], variances[index], draws[index] = own.mean(), own.var(ddof=1), len(own)
        usual = (
            np.median(np.repeat(variances[repeated], draws[repeated] - 1))
            if len(repeated)
            else values.var(ddof=1)
        )
        variances = np.where(draws >= TRUSTED_DRAWS, variances, np.maximum(variances, usual))
        return eligible[first], means, np.sqrt(variances / draws), draws


def _leader(means: Floats, errors: Floats, draws: Indices) -> int:
    """A point with few draws cannot lead while another has many, since it may only be lucky."""
    enough = draws >= min(draws.max() // 2 + 1, TRUSTED_DRAWS)
    return int(np.argmax(np.where(enough, means - LOWER_BOUND_Z * errors, -np.inf)))
