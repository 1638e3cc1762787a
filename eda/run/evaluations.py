"""The evaluations of a run, as its result lists them."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from eda.arrays import Floats, Points
from eda.run.snapshot import Snapshot
from eda.search.goal import VALUE


class Improvement(NamedTuple):
    """A new best value, and how many evaluations had been made with it."""

    evaluations: int
    fitness: float


def improvements(values: Floats, *, minimize: bool) -> list[Improvement]:
    """Each value that beats all before it. A failed or infeasible one never does."""
    best = np.fmax.accumulate(np.concatenate([[-np.inf], -values if minimize else values]))
    rows = np.flatnonzero(best[1:] > best[:-1])
    return [Improvement(int(row) + 1, float(values[row])) for row in rows]


class Evaluations:
    """Every point and value up to a snapshot, in the function's own sign."""

    def __init__(self, run: Snapshot) -> None:
        self._archive, self._rows, self._held = run.archive, run.rows, run.held
        self.space, self._sign = run.archive.space, run.archive.goal.sign
        self.evaluations, self.phases = run.evaluations, run.phases
        self.data_rows = self._rows + len(self._held) - self.evaluations

    @property
    def points(self) -> Any:
        """Every evaluated point: a matrix with one a row, or a list of dicts."""
        return self.space.decode_all(self._codes) if self.space.named else self._codes

    @property
    def values(self) -> Floats:
        """The value of each of `points`, NaN where it failed."""
        archived = self._archive.measured[self.data_rows : self._rows]
        return self._sign * np.append(archived, [each.value for each in self._held])

    @property
    def outcomes(self) -> dict[str, Floats]:
        """Each outcome at each of `points`, NaN if it was not measured.

        A function that returns one number has the one outcome "value".
        """
        return {VALUE: self.values}

    @property
    def failures(self) -> int:
        """How many evaluations failed and were skipped."""
        return int(np.isnan(self.values).sum())

    @property
    def infeasible(self) -> int:
        """How many evaluations gave an infinitely bad value, or a penalty."""
        archived = self._archive.values[self.data_rows : self._rows]
        return int(np.isinf(np.append(archived, [each.value for each in self._held])).sum())

    @cached_property
    def history(self) -> list[Improvement]:
        """Each value that beat all before it, with its number of evaluations.

        The best of the data comes first. Under noise, these are single draws.
        """
        held = [each.value for each in self._held]
        return self._improvements(np.append(self._archive.measured[: self._rows], held))

    def _improvements(self, values: Floats) -> list[Improvement]:
        values[[row for row in self._archive.infeasible_rows if row < self._rows]] = np.nan
        start = np.fmax.reduce(values[: self.data_rows], initial=-np.inf)
        steps = improvements(np.append(start, values[self.data_rows :]), minimize=False)
        return [Improvement(count - 1, self._sign * value) for count, value in steps]

    @property
    def _codes(self) -> Points:
        """`points` as level numbers."""
        archived = self._archive.points(slice(self.data_rows, self._rows))
        return np.vstack([archived, *(each.point for each in self._held)])
