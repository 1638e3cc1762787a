"""Every evaluation of a run, in order."""

import numpy as np

from eda.arrays import Bits, Floats, Indices


class Archive:
    """The points evaluated so far and their values, in the sign that is maximised.

    A row is one evaluation, so a point has several rows only in a noisy run. The value of a
    failed point is NaN, and that of an infeasible one -inf.
    """

    def __init__(self, n: int) -> None:
        self.n = n
        self.best_row: int | None = None
        """The first row with the highest finite value."""
        self._packed = np.empty((64, (n + 7) // 8), dtype=np.uint8)
        self._values = np.empty(64)
        self._size = 0
        self._rows: dict[bytes, list[int]] = {}

    def __len__(self) -> int:
        return self._size

    def __contains__(self, point: Bits) -> bool:
        return np.packbits(point).tobytes() in self._rows

    @property
    def distinct(self) -> int:
        """How many different points have been evaluated."""
        return len(self._rows)

    @property
    def values(self) -> Floats:
        """The value of every row."""
        return self._values[: self._size]

    def points(self, rows: int | slice | Indices = slice(None)) -> Bits:
        """The points of the given rows, all by default, as a new array."""
        return np.unpackbits(self._packed[: self._size][rows], axis=-1, count=self.n)

    def rows_of(self, point: Bits) -> list[int]:
        """The rows in which this point was evaluated."""
        return self._rows.get(np.packbits(point).tobytes(), [])

    def usable(self) -> Indices:
        """The rows with a finite value: the only ones that a model may be fitted to."""
        return np.flatnonzero(np.isfinite(self.values))

    def fittest(self, count: int) -> Indices:
        """Truncation selection: the `count` best usable rows, best first."""
        rows = self.usable()
        return rows[np.argsort(-self.values[rows], kind="stable")[:count]]

    def add(self, point: Bits, value: float) -> None:
        """Record one evaluation. Only the driver calls this."""
        row = self._size
        if row == len(self._values):
            self._packed = np.concatenate([self._packed, np.empty_like(self._packed)])
            self._values = np.concatenate([self._values, np.empty_like(self._values)])
        self._packed[row] = np.packbits(point)
        self._values[row] = value
        self._rows.setdefault(self._packed[row].tobytes(), []).append(row)
        self._size += 1
        if value > (-np.inf if self.best_row is None else self._values[self.best_row]):
            self.best_row = row
