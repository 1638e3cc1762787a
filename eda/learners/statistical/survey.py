"""Uniformly random points: the sample on which signals are tested and the model is judged."""

import numpy as np

from eda.arrays import Floats, Indices
from eda.search.fresh import topped_up
from eda.search.protocol import Batch, Context, Probing
from eda.walsh.model import WalshModel

SQUARES = 16
"""How many random points get three neighbours each, to show how rough the function is."""

SQUARE_EVERY = 20
"""One random point in this many gets them, so that a short run pays little."""

FEWEST_SQUARES = 6
"""Fewer squares than this say nothing."""

ROUGH = 0.1
"""Noise is suspected when two flips fail to add up by this share of one flip's effect."""


class Survey:
    """The rows of the archive that were drawn uniformly, and a few squares of neighbours."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.drawn = 0
        self.rows: Indices = np.empty(0, dtype=np.int64)
        """Those with a finite value."""
        self._squares: list[Indices] = []

    def extend(self, count: int) -> Probing[None]:
        """Evaluate so many more random points."""
        context, archive = self.context, self.context.archive
        points = context.random_points(count) if context.noisy else topped_up(context, [], count)
        if not len(points):
            return
        values = yield Batch(points, "surveying")
        rows = np.array([archive.rows_of(point)[-1] for point in points])[np.isfinite(values)]
        self.drawn += len(points)
        self.rows = np.concatenate([self.rows, rows])
        due = min(len(self.rows) // SQUARE_EVERY, SQUARES) - len(self._squares)
        if due > 0 and not context.noisy:
            yield from self._add_squares(self.rows[-due:])

    def looks_noisy(self, model: WalshModel, values: Floats) -> bool:
        """Whether two random flips seldom add up, even after the model has had its say.

        In a smooth or sparse function they nearly always do, so this finds noise without
        repeating a point. `values` holds every row's value on the model's scale.
        """
        archive = self.context.archive
        squares = [rows for rows in self._squares if np.isfinite(values[rows]).all()]
        if len(squares) < FEWEST_SQUARES:
            return False
        corners = values[np.array(squares)]
        residuals = corners - [model.predict(archive.points(rows)) for rows in squares]
        one_flip = np.abs(corners[:, 1:3] - corners[:, :1]).mean()
        return bool(np.quantile(np.abs(residuals @ [1, -1, -1, 1]), 0.25) > ROUGH * one_flip)

    def _add_squares(self, rows: Indices) -> Probing[None]:
        archive, rng = self.context.archive, self.context.rng
        squares = np.repeat(archive.points(rows)[:, None], 4, axis=1)
        for square in squares:
            first, second = rng.choice(self.context.n, 2, replace=False)
            square[[1, 3], first] ^= 1
            square[[2, 3], second] ^= 1
        yield Batch(squares.reshape(-1, self.context.n), "surveying")
        self._squares += [np.array([archive.rows_of(x)[0] for x in square]) for square in squares]
