"""One weighted sum of a goal's outcomes, on which exact growth finds the edges of them all."""

import math
from collections.abc import Sequence

import numpy as np

from eda.arrays import Floats, Indices, Points
from eda.search.archive import Archive
from eda.search.protocol import Batch, Context, Probing, T
from eda.walsh.precision import is_single_precision

LEAST_SPREAD = 1e-9
"""An outcome that varies by less than this share of its size is not magnified any further."""

SINGLE_ROUNDING = 2.0**30
"""How many times coarser a sum of float32 values is than one of float64."""


class WeightedSum(Archive):
    """The rows of a run's archive, each valued by a sum of its standardised outcomes.

    The weights are random, so that no term of one outcome cancels a term of another.
    """

    def __init__(self, source: Archive, rng: np.random.Generator) -> None:
        super().__init__(source.space)
        self.source, self.baseline = source, source.baseline
        self._columns = [source.of(name) for name in source.goal.signs]
        known = [column.values[column.usable()] for column in self._columns]
        spreads, sizes = np.array([_spread_and_size(values) for values in known]).T
        self.weights = rng.uniform(1, 2, len(known)) / spreads
        # Rounding is judged by a value's size, so the sum must be as large as its parts.
        self._offset = 2 * float(self.weights @ sizes)
        self.follow()

    def parts(self, rows: Indices | slice) -> Floats:
        """A column for each of the goal's outcomes, in the sign in which it is good."""
        return np.column_stack([column.values[rows] for column in self._columns])

    def follow(self) -> None:
        """Take in the source's new rows. One that lacks an outcome has failed."""
        source, rows = self.source, slice(len(self), len(self.source))
        with np.errstate(all="ignore"):
            sums = (self.parts(rows) * self.weights).sum(axis=1) + self._offset
        sums[sums == math.inf] = math.nan
        for row, value in enumerate(sums.tolist(), rows.start):
            self.add(source.points(row), value, feasible=row not in source.infeasible_rows)
        self.improved_at = source.improved_at

    def values_at(self, points: Sequence[Points] | Points) -> Floats:
        """The value of each point, or NaN for one that has none yet."""
        return np.array([self.values[r[-1]] if r else math.nan for r in map(self.rows_of, points)])


def on_the_sum(search: Probing[T], inner: Context, outer: Context) -> Probing[T]:
    """Run a search whose context has the `WeightedSum` of the outer context's archive."""
    archive, values = inner.archive, None
    assert isinstance(archive, WeightedSum)
    archive.follow()
    while True:
        inner.batch_size = outer.batch_size
        try:
            asked = next(search) if values is None else search.send(values)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        yield asked
        archive.follow()
        points = asked.points if isinstance(asked, Batch) else asked
        values = archive.values_at(np.asarray(points, dtype=inner.space.dtype))


def _spread_and_size(values: Floats) -> tuple[float, float]:
    size = float(np.abs(values).max(initial=0.0)) or 1.0
    spread = size * float(np.std(values / size)) if len(values) else 0.0
    coarseness = SINGLE_ROUNDING if is_single_precision(values) else 1.0
    return max(spread, LEAST_SPREAD * size) if spread else size, size * coarseness
