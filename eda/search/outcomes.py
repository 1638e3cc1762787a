"""The archive of a function that returns several outcomes, and which of its rows are best."""

import math
from collections.abc import Callable

import moocore
import numpy as np

from eda.arrays import Floats, Indices, Points
from eda.search.archive import Archive
from eda.search.goal import Goal, Measurement, Outcomes
from eda.space.space import Space


class OutcomeArchive(Archive):
    """Keeps every outcome as it was measured. `values` are those of the first objective.

    A point is judged by the mean of each outcome over its rows. `best_row` is the balanced point of
    the front or, while no point meets the requirements, the one that comes nearest.
    """

    def __init__(self, space: Space, goal: Goal) -> None:
        super().__init__(space, goal)
        self.columns: dict[str, list[float]] = {}
        """Each outcome that was ever named, with its value in each row."""
        self._views: dict[str, OutcomeView] = {}
        self._front: Indices = np.empty(0, dtype=np.int64)
        self._means = np.full((64, len(goal.signs)), np.nan)  # in one row of each eligible point

    @property
    def front(self) -> Indices:
        """The rows that meet the requirements and are not dominated, one for each set of values."""
        return super().front if self.goal.simple else self._front

    def of(self, name: str) -> Archive:
        """The same rows with one outcome as their values, in the sign in which it is good."""
        return self if name == self.goal.first else self.view(name)

    def view(self, name: str) -> Archive:
        """The same, but blind to the requirements also for the first objective."""
        if name not in self._views:
            self._views[name] = OutcomeView(self, name, self.goal.signs.get(name, 1.0))
        return self._views[name]

    def outcomes(self, row: int) -> Outcomes:
        """What one row measured, in the function's own sign."""
        return {name: column[row] for name, column in self.columns.items()}

    def outcomes_at(self, point: Points, before: float = math.inf) -> Outcomes:
        """The mean of each outcome over a point's rows, or over those before some row."""
        rows = [row for row in self.rows_of(point) if row < before]
        return {name: _mean([own[row] for row in rows]) for name, own in self.columns.items()}

    def bounds(self) -> Floats:
        """The worst value that meets each requirement."""
        baseline = {} if self.baseline is None else self.outcomes_at(self.baseline)
        return np.array([requirement.bound(baseline) for requirement in self.goal.requirements])

    def shortfalls(self, outcomes: Callable[[str], Floats]) -> Floats:
        """A row for each requirement: by what share of its bound some outcomes miss it, or 0."""
        bounds = self.bounds()
        units = np.where(np.abs(bounds) > np.finfo(float).tiny, np.abs(bounds), 1.0)
        triples = zip(self.goal.requirements, bounds, units, strict=True)
        misses = [each.sign * (b - outcomes(each.outcome)) / unit for each, b, unit in triples]
        return np.asarray(np.nan_to_num(misses, nan=math.inf, posinf=math.inf).clip(min=0))

    def eligible(self) -> Indices:
        """The allowed rows that meet the requirements, or all of them while none does."""
        rows = self.allowed()
        if not (self.goal.requirements and len(self._front)):
            return rows
        judged = np.flatnonzero(~np.isnan(self._means[: len(self), 0]))
        meeting = self.points(judged[self._misses(judged) == 0])
        return np.intersect1d(rows, [row for point in meeting for row in self.rows_of(point)])

    def add(self, point: Points, value: Measurement, *, feasible: bool = True) -> None:
        """Record one evaluation. A number in place of outcomes says only that it had none."""
        outcomes = value if isinstance(value, dict) else {}
        new = [name for name in outcomes if name not in self.columns]
        self.columns |= {name: [math.nan] * len(self) for name in new}
        for name, column in self.columns.items():
            column.append(outcomes.get(name, math.nan))
        super().add(point, outcomes, feasible=feasible)
        for view in self._views.values():
            view.follow()

    def _rank(self, point: Points) -> None:
        if self.goal.simple:
            super()._rank(point)
            return
        rows, outcomes = self.rows_of(point), self.outcomes_at(point)
        while len(self._means) < len(self):
            self._means = np.concatenate([self._means, np.full_like(self._means, np.nan)])
        means = np.array([outcomes.get(name, math.nan) for name in self.goal.signs])
        usable = [row for row in rows if math.isfinite(self.values[row])]
        self._means[rows] = np.nan
        if usable and np.isfinite(means[: len(self.goal.objectives)]).all():
            self._means[usable[0]] = means
        leaders = self._front if len(self._front) else super().front
        before = self._means[leaders]
        moved = len(rows) > 1 or (self.baseline is not None and (point == self.baseline).all())
        rivals = np.arange(len(self)) if moved else np.append(np.sort(leaders), rows)
        self._choose(rivals[~np.isnan(self._means[rivals, 0])])
        entered = rows[0] in self._front or rows[0] == self.best_row
        if entered and len(rows) == 1 and not (before == means).all(axis=1).any():
            self.improved_at = len(self)

    def _choose(self, rows: Indices) -> None:
        """Make the front and the answer of these rows."""
        misses = self._misses(rows)
        met = rows[misses == 0]
        if not len(met):
            self._front, self.best_row = met, int(rows[misses.argmin()]) if len(rows) else None
            return
        signs = list(self.goal.objectives.values())
        if self.baseline is not None:  # of equals, the first is kept
            met = met[np.argsort((self.points(met) != self.baseline).sum(axis=1), kind="stable")]
        gains, first = np.unique(self._means[met, : len(signs)] * signs, axis=0, return_index=True)
        kept = undominated(gains)
        self._front, gains = met[first[kept]][::-1], gains[kept][::-1]
        self.best_row = int(self._front[balanced(gains)])

    def _misses(self, rows: Indices) -> Floats:
        names = list(self.goal.signs)
        shortfalls = self.shortfalls(lambda name: self._means[rows, names.index(name)])
        return np.asarray(np.zeros(len(rows)) + shortfalls.sum(axis=0))


class OutcomeView(Archive):
    """One outcome of another archive, whose answer it shares."""

    def __init__(self, source: OutcomeArchive, name: str, sign: float) -> None:
        super().__init__(source.space, Goal({name: sign}))
        self._source, self.baseline = source, source.baseline
        self.follow()

    def follow(self) -> None:
        """Take in the source's new rows."""
        source, infeasible = self._source, set(self._source.infeasible_rows)
        column = source.columns.get(self.goal.first)
        for row in range(len(self), len(source)):
            value = math.nan if column is None else self.goal.sign * column[row]
            self.add(source.points(row), value, feasible=row not in infeasible)
        self.best_row, self.improved_at = source.best_row, source.improved_at


def undominated(gains: Floats) -> Indices:
    """The rows that no other beats or equals in every column, with one of each set of equals."""
    if gains.shape[1] == 1:
        return np.argsort(-gains[:, 0], kind="stable")[:1]
    return np.flatnonzero(moocore.is_nondominated(gains, maximise=True))


def balanced(gains: Floats) -> int:
    """The row of a front whose worst objective, as a share of the front's extent, is best."""
    shares = (gains - gains.min(axis=0)) / np.where(np.ptp(gains, axis=0), np.ptp(gains, axis=0), 1)
    return int(np.lexsort((-shares.sum(axis=1), -shares.min(axis=1)))[0])


def _mean(draws: list[float]) -> float:
    known = [draw for draw in draws if not math.isnan(draw)]
    return sum(known) / len(known) if known else math.nan
