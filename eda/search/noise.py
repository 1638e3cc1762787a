"""The best point of a noisy run: the best by estimate, not the luckiest draw."""

import numpy as np

from eda.arrays import Bits, Floats, Indices
from eda.search.archive import Archive
from eda.search.protocol import Batch, Context, Probing
from eda.search.report import Estimate

CAUTION = 3.0
"""The answer has the highest mean less this many standard errors, so few draws cannot win."""

HOPE = 1.0
"""The challengers have the highest mean plus this many standard errors."""

OWN_SPREAD = 8
"""With this many draws a point's own spread is used, since noise may differ from point to point."""

RACE_SHARE, SHORTEST_RACE = 0.1, 4
"""After each generation, this share as many evaluations goes on repeats, and at least so many."""

HEATS = 4
"""A race is run in this many parts, so that challengers that were only lucky leave it early."""


class Estimates:
    """The mean and standard error of each point in an archive."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._first_rows: list[int] = []

    def best(self) -> Estimate | None:
        """The point with the highest cautious estimate, once there are two values."""
        if len(self.archive.usable()) < 2:
            return None
        rows, means, errors = self._table()
        best = int(np.argmax(means - CAUTION * errors))
        return Estimate(int(rows[best]), float(means[best]), float(errors[best]))

    def race(self, context: Context, generation: int) -> Probing[None]:
        """Evaluate the leader and its challengers again, after a generation of the given size."""
        if len(self.archive.usable()) < 2:
            return
        count = max(int(RACE_SHARE * generation), SHORTEST_RACE)
        size = max(-(-count // HEATS), context.batch_size, 2)
        for _ in range(-(-count // size)):
            yield Batch(self._contenders(size), "repeating")

    def _contenders(self, count: int) -> Bits:
        rows, means, errors = self._table()
        leader = np.argmax(means - CAUTION * errors)
        challengers = np.argsort(-(means + HOPE * errors), kind="stable")[: max(count // 2, 1)]
        return self.archive.points(rows[np.resize([leader, *challengers], count)])

    def _table(self) -> tuple[Indices, Floats, Floats]:
        """For each point: one of its rows, its mean, and the standard error of that."""
        archive, usable = self.archive, self.archive.usable()
        new = archive.points(slice(len(self._first_rows), None))
        self._first_rows += [archive.rows_of(point)[0] for point in new]
        _, first, point = np.unique(
            np.array(self._first_rows)[usable], return_index=True, return_inverse=True
        )
        values, draws = archive.values[usable], np.bincount(point)
        means = np.bincount(point, values) / draws
        squares = np.bincount(point, (values - means[point]) ** 2)
        repeats = len(values) - len(draws)
        pooled = squares.sum() / repeats if repeats else values.var(ddof=1)
        variances = np.where(draws >= OWN_SPREAD, squares / np.maximum(draws - 1, 1), pooled)
        return usable[first], means, np.sqrt(variances / draws)
