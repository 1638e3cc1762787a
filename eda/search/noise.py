"""The best point of a noisy run: the best by estimate, not the luckiest draw."""

import math

import numpy as np

from eda import outliers
from eda.arrays import Flags, Floats, Indices, Points
from eda.search.archive import Archive
from eda.search.comparison import last_comparison, mean_of
from eda.search.protocol import Batch, Context, Probing
from eda.search.report import Estimate, Mean
from eda.walsh.posterior import SIGNIFICANT_Z

LOWER_BOUND_Z = 3.0
"""The answer has the highest mean less this many standard errors."""

UPPER_BOUND_Z = 1.0
"""The challengers have the highest mean plus this many standard errors."""

TRUSTED_DRAWS = 8
"""A point with fewer draws cannot be judged by its own spread."""

RESAMPLING_SHARE, FEWEST_RESAMPLES = 0.15, 1
"""After each generation, this share as many evaluations goes on repeats, and at least so many."""

RESAMPLING_ROUNDS = 8
"""Repeats come in this many rounds, so that challengers that were only lucky leave early."""

RATED = 2000
"""The network names its own challenger from among the newest so many points."""


class Estimates:
    """The mean and standard error of each point in an archive."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._first_rows: list[int] = []

    def best(self) -> Estimate | None:
        """The answer of the last comparison, or else the leader. A clearly better baseline wins."""
        if len(self.archive.eligible()) < 2:
            return None
        comparison = last_comparison(self.archive)
        found = self.of(self.leader()[0] if comparison is None else int(comparison.answer[0]))
        if (other := found.baseline) and self.archive.baseline is not None:
            error = math.hypot(other.error, found.mean.error)
            own = np.intersect1d(
                self.archive.rows_of(self.archive.baseline), self.archive.eligible()
            )
            if len(own) and other.value - found.mean.value > SIGNIFICANT_Z * error:
                return found._replace(row=int(own[0]), mean=other)
        return found

    def leader(self) -> tuple[int, int]:
        """A row of the point with the highest cautious estimate, and how often it was drawn."""
        rows, means, errors, draws = self.table()
        best = _leader(means, errors, draws)
        return int(rows[best]), int(draws[best])

    def of(self, row: int) -> Estimate:
        """The estimates of a row's point and of the baseline, from their comparison if any."""
        archive, comparison = self.archive, last_comparison(self.archive)
        rows = archive.rows_of(archive.points(row))
        others = [] if archive.baseline is None else archive.rows_of(archive.baseline)
        # A first draw is why a point was picked, or it was the run's first and may have been cold.
        chosen, fresh = (
            [np.array(each[len(each) > 2 :], dtype=np.int64) for each in (rows, others)],
            0,
        )
        if comparison is not None and comparison.answer[0] in rows:
            chosen, fresh = list(comparison), len(comparison.answer)
        draws = [own[np.isfinite(own)] for own in (archive.values[each] for each in chosen)]
        mean, baseline = (self._mean(own) if len(own) else None for own in draws)
        wild = [own[_are_wild(own)] for own in draws[: 1 + (rows != others)] if len(own)]
        mean = mean or Mean(float(archive.values[row]), math.inf)
        return Estimate(rows[0], mean, baseline, fresh, tuple(np.concatenate([[], *wild]).tolist()))

    def _mean(self, draws: Floats) -> Mean:
        value, error = mean_of(draws)
        if len(draws) >= TRUSTED_DRAWS:
            return Mean(value, error)
        usual = math.sqrt(self._usual_variance(*self._moments()[2:]) / len(draws))
        return Mean(value, max(error, usual) if len(draws) > 1 else usual)

    def resample(self, context: Context, generation: int) -> Probing[None]:
        """Evaluate the leader and its challengers again, after a generation of the given size."""
        if len(self.archive.eligible()) < 2:
            return
        count = max(int(RESAMPLING_SHARE * generation), FEWEST_RESAMPLES)
        size = max(-(-count // RESAMPLING_ROUNDS), context.batch_size)
        for _ in range(-(-count // size)):
            yield Batch(self._contenders(size, context), "repeating")

    def _contenders(self, count: int, context: Context) -> Points:
        rows, means, errors, draws = self.table()
        rng, posterior = context.rng, context.network.posterior
        challengers = np.argsort(-(means + UPPER_BOUND_Z * errors), kind="stable")[: count // 2 + 1]
        if posterior is not None:  # lucky draws alone would keep a steady good point from its turn
            newest = np.arange(len(rows))[-RATED:]
            challengers[-1] = newest[posterior.means(self.archive.points(rows[newest]))[0].argmax()]
        turns = np.resize([*challengers, _leader(means, errors, draws)], count + 1)
        return self.archive.points(rows[np.delete(turns, 0 if rng.random() < 1 / 4 else -1)])

    def table(self) -> tuple[Indices, Floats, Floats, Indices]:
        """For each point: one of its rows, its mean, the standard error of that, and its draws."""
        rows, means, variances, draws = self._moments()
        usual = self._usual_variance(variances, draws)
        variances = np.where(draws >= TRUSTED_DRAWS, variances, np.maximum(variances, usual))
        return rows, means, np.sqrt(variances / draws), draws

    def _moments(self) -> tuple[Indices, Floats, Floats, Indices]:
        """For each point: one of its rows, the mean and variance of its draws, and their count.

        These choose the answer, so a wild draw is left out. The mean that is reported has it.
        """
        archive, eligible = self.archive, self.archive.eligible()
        new = archive.points(slice(len(self._first_rows), None))
        self._first_rows += [archive.rows_of(point)[0] for point in new]
        _, first, point = np.unique(
            np.array(self._first_rows)[eligible], return_index=True, return_inverse=True
        )
        values, tame = archive.values[eligible], np.ones(len(point), dtype=bool)
        order, draws = np.argsort(point, kind="stable"), np.bincount(point)
        for end, count in zip(draws.cumsum()[draws > 2], draws[draws > 2], strict=True):
            tame[order[end - count : end]] = ~_are_wild(values[order[end - count : end]])
        values, point = values[tame], point[tame]
        draws = np.bincount(point)
        means = np.bincount(point, values) / draws
        variances = np.bincount(point, (values - means[point]) ** 2) / np.maximum(draws - 1, 1)
        return eligible[first], means, variances, draws

    def _usual_variance(self, variances: Floats, draws: Indices) -> float:
        """That of a typical repeated point or, before any is repeated, of all the values."""
        if (draws > 1).any():
            return float(np.median(np.repeat(variances, draws - 1)))
        values = self.archive.values[self.archive.eligible()]
        return float(values.var(ddof=1)) if len(values) > 1 else math.inf


def is_steady(archive: Archive) -> bool:
    """Whether many repeats have all given the same value, as a size does beside a noisy time."""
    rows = archive.usable()
    firsts = archive.values[[archive.rows_of(point)[0] for point in archive.points(rows)]]
    return len(rows) >= archive.distinct + TRUSTED_DRAWS and bool(
        (archive.values[rows] == firsts).all()
    )


def _are_wild(draws: Floats) -> Flags:
    distances = draws - np.median(draws)
    # Draws of a few distinct values, such as wins and losses, are noise and not errors.
    return np.asarray(outliers.outlying(distances) & (np.median(np.abs(distances)) > 0))


def _leader(means: Floats, errors: Floats, draws: Indices) -> int:
    """A point with few draws cannot lead while another has many, since it may only be lucky."""
    enough = draws >= min(draws.max() // 2 + 1, TRUSTED_DRAWS)
    return int(np.argmax(np.where(enough, means - LOWER_BOUND_Z * errors, -np.inf)))
