"""Every evaluation of a run, in order."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eda.arrays import Floats, Indices, Points
from eda.search.goal import Goal, Measurement, Outcomes
from eda.search.penalties import Penalties
from eda.space.space import Space
from eda.walsh.model import WalshModel

BLOCK_CELLS = 2**23
"""How much of the archive is unpacked at once: all of a long run would take gigabytes."""


class Archive:
    """The points evaluated so far and their values, in the sign that is maximised.

    A row is one evaluation, so a point has several rows only in a noisy run. The value of a
    failed point is NaN, and that of an infeasible one -inf.
    """

    def __init__(self, space: Space | int, goal: Goal | None = None) -> None:
        self.goal = goal or Goal.single()
        self.space = Space.of(space)
        self.n = self.space.n
        self.best_row: int | None = None
        """The row with the highest finite value: of equals, the nearest to the baseline."""
        self.baseline: Points | None = None
        self.improved_at = 0
        """How many rows there were once the highest value was in."""
        self.distinct = 0
        """How many different feasible points have been evaluated."""
        self.infeasible_rows: list[int] = []
        """Given rows that break a constraint. They are usable, but never among the best."""
        self.penalties = Penalties()
        self._packed = np.tile(self._pack(np.zeros(self.n, dtype=self.space.dtype)), (64, 1))
        self._values = np.empty((2, 64))
        self._size = 0
        self._rows: dict[bytes, list[int]] = {}

    def _pack(self, point: Points) -> Points:
        """A point as it is stored: bits go eight to a byte."""
        return np.packbits(point) if self.space.binary else np.asarray(point, self.space.dtype)

    def __len__(self) -> int:
        return self._size

    def __contains__(self, point: Any) -> bool:
        return self._pack(point).tobytes() in self._rows

    @property
    def values(self) -> Floats:
        """The value of every row, with -inf in place of a penalty."""
        return self._values[0, : self._size]

    @property
    def measured(self) -> Floats:
        """The value of every row as the function returned it."""
        return self._values[1, : self._size]

    @property
    def front(self) -> Indices:
        """The best rows, of which one objective has at most one."""
        return np.array([] if self.best_row is None else [self.best_row], dtype=np.int64)

    def of(self, name: str) -> "Archive":
        """The same rows with one outcome as their values, in the sign in which it is good."""
        return self

    def outcomes(self, row: int) -> Outcomes:
        """What one row measured, in the function's own sign."""
        return {self.goal.first: self.goal.sign * float(self.measured[row])}

    def points(self, rows: int | slice | Indices = slice(None)) -> Points:
        """The points of the given rows, all by default, as a new array."""
        packed: NDArray[Any] = self._packed[: self._size][rows]
        return np.unpackbits(packed, axis=-1, count=self.n) if self.space.binary else packed.copy()

    def predictions(self, model: WalshModel, rows: Indices) -> Floats:
        """The model's value at each of the given rows."""
        blocks = np.array_split(rows, 1 + len(rows) * self.n // BLOCK_CELLS)
        return np.concatenate([model.at(self.points(block)) for block in blocks])

    def rows_of(self, point: Points) -> list[int]:
        """The rows in which this point was evaluated."""
        return self._rows.get(self._pack(point).tobytes(), [])

    def usable(self) -> Indices:
        """The rows with a finite value: the only ones that a model may be fitted to."""
        return np.flatnonzero(np.isfinite(self.values))

    def allowed(self) -> Indices:
        """The usable rows that meet the declared constraints, which earlier data need not."""
        rows, broken = self.usable(), self.infeasible_rows
        return np.setdiff1d(rows, broken, assume_unique=True) if broken else rows

    def eligible(self) -> Indices:
        """The allowed rows that could be the answer, which without requirements are all."""
        return self.allowed()

    def fittest(self, count: int) -> Indices:
        """Truncation selection: the `count` best eligible rows, best first."""
        rows = self.eligible()
        return rows[np.argsort(-self.values[rows], kind="stable")[:count]]

    def add(self, point: Points, value: Measurement, *, feasible: bool = True) -> None:
        """Record one evaluation: outcomes, or a number in the sign that is maximised."""
        row = self._size
        if row == len(self._packed):
            self._packed = np.concatenate([self._packed, np.empty_like(self._packed)])
            self._values = np.concatenate([self._values, np.empty_like(self._values)], axis=1)
        self._packed[row] = self._pack(point)
        rows = self._rows.setdefault(self._packed[row].tobytes(), [])
        self.distinct += feasible and not rows
        rows.append(row)
        self._size += 1
        self._store(self.goal.value(value) if isinstance(value, dict) else float(value))
        if feasible:
            self._rank(point)
        else:
            self.infeasible_rows.append(row)

    def _rank(self, point: Points) -> None:
        """Bring the best rows up to date with the newest row, which has this point."""
        row, value = self._size - 1, self._values[1, self._size - 1]
        if value > (best := -np.inf if self.best_row is None else self.measured[self.best_row]):
            self.best_row, self.improved_at = row, self._size
        elif value == best > -np.inf and self._is_nearer_baseline(point):
            self.best_row = row

    def _store(self, value: float) -> None:
        ceiling = self.penalties.ceiling
        if math.isfinite(value):
            self.penalties.note(value)
        self._values[:, self._size - 1] = -math.inf if value <= ceiling else value, value
        if self.penalties.ceiling != ceiling:
            penalised = self.measured <= self.penalties.ceiling
            self.values[:] = np.where(penalised, -np.inf, self.measured)

    def _is_nearer_baseline(self, point: Points) -> bool:
        if self.baseline is None or self.best_row is None:
            return False
        changes = np.count_nonzero([point, self.points(self.best_row)] != self.baseline, axis=1)
        return bool(changes[0] < changes[1])
