"""Every evaluation of a run, in order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eda.arrays import Floats, Indices, Points
from eda.space.space import Space


class Archive:
    """The points evaluated so far and their values, in the sign that is maximised.

    A row is one evaluation, so a point has several rows only in a noisy run. The value of a
    failed point is NaN, and that of an infeasible one -inf.
    """

    def __init__(self, space: Space | int) -> None:
        self.space = Space.of(space)
        self.n = self.space.n
        self.best_row: int | None = None
        """The first row with the highest finite value."""
        self._packed = np.tile(self._pack(np.zeros(self.n, dtype=self.space.dtype)), (64, 1))
        self._values = np.empty(64)
        self._size = 0
        self.infeasible_rows: list[int] = []
        """Given rows that break a constraint. They are usable, but never among the best."""
        self._infeasible: set[bytes] = set()
        self._rows: dict[bytes, list[int]] = {}

    def _pack(self, point: Points) -> Points:
        """A point as it is stored: bits go eight to a byte."""
        return np.packbits(point) if self.space.binary else np.asarray(point, self.space.dtype)

    def __len__(self) -> int:
        return self._size

    def __contains__(self, point: Points) -> bool:
        return self._pack(point).tobytes() in self._rows

    @property
    def distinct(self) -> int:
        """How many different feasible points have been evaluated."""
        return len(self._rows) - len(self._infeasible)

    @property
    def values(self) -> Floats:
        """The value of every row."""
        return self._values[: self._size]

    def points(self, rows: int | slice | Indices = slice(None)) -> Points:
        """The points of the given rows, all by default, as a new array."""
        packed: NDArray[Any] = self._packed[: self._size][rows]
        return np.unpackbits(packed, axis=-1, count=self.n) if self.space.binary else packed.copy()

    def rows_of(self, point: Points) -> list[int]:
        """The rows in which this point was evaluated."""
        return self._rows.get(self._pack(point).tobytes(), [])

    def usable(self) -> Indices:
        """The rows with a finite value: the only ones that a model may be fitted to."""
        return np.flatnonzero(np.isfinite(self.values))

    def fittest(self, count: int) -> Indices:
        """Truncation selection: the `count` best usable rows, best first."""
        rows = np.setdiff1d(self.usable(), np.array(self.infeasible_rows, int), assume_unique=True)
        return rows[np.argsort(-self.values[rows], kind="stable")[:count]]

    def add(self, point: Points, value: float, *, feasible: bool = True) -> None:
        """Record one evaluation. Only the driver calls this."""
        row = self._size
        if row == len(self._values):
            self._packed = np.concatenate([self._packed, np.empty_like(self._packed)])
            self._values = np.concatenate([self._values, np.empty_like(self._values)])
        self._packed[row] = self._pack(point)
        self._values[row] = value
        self._rows.setdefault(self._packed[row].tobytes(), []).append(row)
        self._size += 1
        if not feasible:
            self.infeasible_rows.append(row)
            self._infeasible.add(self._packed[row].tobytes())
        elif value > (-np.inf if self.best_row is None else self._values[self.best_row]):
            self.best_row = row
