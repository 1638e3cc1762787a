"""Uniformly random points, which show the whole function, and whether they still pay."""

import numpy as np

from eda.arrays import Indices, Points
from eda.search.fresh import topped_up
from eda.search.protocol import Batch, Context
from eda.search.trust import r_squared

TRIAL = 40
"""A survey gets this many points a contrast to show that a sparse model exists."""

BETTER_FIT, PERFECT_FIT = 0.85, 1e-3
"""It goes on while the unexplained variance keeps falling by this factor, down to this share."""

LEAST_TELLING = 0.2
"""It is given up when fewer than this share of its points have a value, other than the usual."""

JUDGED = 50
"""A fit is judged on at least this many points that came after it."""


class Survey:
    """Draws the points, and scores each fit on those that came after it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._drawn: list[Points] = []
        self._rows: list[int] = []
        self._finished = self._judged = self._better_after = 0
        self._unexplained = 1.0
        self._pairs: list[tuple[float, float]] = []
        self.improved_at = 0
        """How many rows the archive had when the fit last got better."""

    @property
    def rows(self) -> Indices:
        """The archive's rows that were drawn here and have a finite value."""
        archive = self._context.archive
        found = [archive.rows_of(point) for point in self._drawn]
        self._drawn = [point for point, rows in zip(self._drawn, found, strict=True) if not rows]
        self._finished += len(found) - len(self._drawn)
        self._rows += [rows[-1] for rows in found if rows]
        rows = np.array(self._rows, dtype=np.int64)
        return rows[np.isfinite(archive.values[rows])]

    @property
    def promising(self) -> bool:
        """Whether more random points may still improve the model."""
        network, values = self._context.network, self._context.archive.values[self.rows]
        telling = len(values) - np.unique(values, return_counts=True)[1].max(initial=0) + JUDGED
        patience = max(TRIAL * len(network.basis.singles), 2 * self._better_after)
        return (
            network.can_grow
            and self._finished < min(patience, network.most_rows)
            and self._unexplained > PERFECT_FIT
            and telling >= LEAST_TELLING * self._finished
        )

    def draw(self, count: int) -> Batch:
        """So many more points, or all that are left."""
        context = self._context
        points = context.random_points(count) if context.noisy else topped_up(context, [], count)
        self._drawn.extend(points)
        return Batch(points, "surveying", partial=True)

    def judge(self) -> None:
        """Score the network on the newest points. Call this before it is told their values."""
        archive, network, rows = self._context.archive, self._context.network, self.rows
        if network.posterior is None:
            return
        means = network.posterior.means(archive.points(new := rows[self._judged :]))[0]
        self._pairs += zip(network.scale(archive.values[new]), means, strict=True)
        self._judged = len(rows)
        if len(self._pairs) >= JUDGED:
            r2, self._pairs = r_squared(*np.array(self._pairs).T), []
            if r2 is not None and 1 - r2 < BETTER_FIT * self._unexplained:
                self._unexplained, self._better_after = 1 - r2, self._finished
                self.improved_at = len(archive)
