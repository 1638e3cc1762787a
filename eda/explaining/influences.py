"""Which variables help every outcome, which trade one against another, and which do nothing.

The evidence is steps: pairs of points that differ in one variable alone. Without noise they are
measured. Under noise, or where none was, they are read from the models and must pass a test.
"""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

import numpy as np

from eda.arrays import Floats, Points
from eda.explaining.findings import Findings
from eda.explaining.wording import is_exact
from eda.search.baseline import difference
from eda.search.report import Mean
from eda.walsh.posterior import SIGNIFICANT_Z
from eda.walsh.subset import rounding_error
from eda.walsh.variance import variance_shares

CLEAR_Z = 3.0
"""A predicted step must beat so many standard errors, since it is the largest of several."""

MOST_TESTED = 50
"""Only so many variables, with the largest predicted steps, are tested."""

HARMLESS = 0.1
"""A predicted step helps only if any harm is surely under this share of half an outcome's range."""


class Part(Enum):
    """The part that a variable plays."""

    TRADES = "trades"
    HELPS = "helps"
    MAY_TRADE = "may_trade"
    DEPENDS = "depends"
    NOTHING = "no_effect"
    UNKNOWN = "unknown"


class SingleChange(NamedTuple):
    """A change of one variable, and what it adds to each outcome that it is known to move."""

    before: int
    after: int
    changes: dict[str, Mean]
    size: float
    """Its largest change, as a share of half that outcome's range."""

    @property
    def is_predicted(self) -> bool:
        """Whether it was read from the models, and so has errors."""
        return any(own.error for own in self.changes.values())


class Influence(NamedTuple):
    """A variable's part, with a step that shows it."""

    variable: int
    part: Part
    step: SingleChange | None = None


class Influences:
    """The part of each variable among some outcomes of one run, which has a best point."""

    def __init__(self, outcomes: Mapping[str, Findings], signs: Mapping[str, float]) -> None:
        """`signs` say in which direction each outcome is good."""
        self._names, self._runs = list(outcomes), list(outcomes.values())
        self._signs = np.array([signs[name] for name in outcomes])
        first = self._runs[0]
        assert first.best is not None
        self._space, self._answer = first.model.space, first.best.code
        self._values = np.array([run.sign * run.archive.values for run in self._runs]).T
        known = [column[np.isfinite(column)] / 2 for column in self._values.T]
        self._units = np.array([np.ptp(own) if len(own) else 0.0 for own in known])
        self._units[self._units == 0] = 1.0
        self._rounding = np.array([4 * rounding_error(own) if len(own) else 0.0 for own in known])
        variables = np.flatnonzero(self._space.sizes > 1).tolist()
        noisy = any(run.noisy for run in self._runs)
        found = [] if noisy else self._measured(variables)
        found += self._tested(sorted({*variables} - {each.variable for each in found}))
        self.each = sorted(found, key=lambda each: -each.step.size if each.step else 0.0)
        """One for each variable that can vary, those with the largest steps first."""

    def of(self, part: Part) -> list[Influence]:
        """Those with one part."""
        return [own for own in self.each if own.part is part]

    def _measured(self, variables: list[int]) -> list[Influence]:
        first, found = self._runs[0], []
        if len(archive := first.archive) > archive.distinct:  # outcomes were told one by one
            self._values = self._values[[archive.rows_of(point)[-1] for point in archive.points()]]
        modelled = np.zeros(self._space.n, dtype=bool)
        for run in self._runs:
            modelled |= variance_shares(run.model) > 0 if is_exact(run.trust) else False
        for i in variables:
            rows = first.interactions.cubes.tested.get((i,), np.zeros((0, 2), dtype=np.int64))
            rows = rows[np.isfinite(self._values[rows]).all(axis=(1, 2))]
            changes = self._values[rows[:, 1]] - self._values[rows[:, 0]]
            changes[np.abs(changes) <= self._rounding] = 0.0
            if changes.any():
                ends = first.archive.points(rows.ravel()).reshape(len(rows), 2, -1)
                found.append(self._judged(i, ends, changes, np.zeros_like(changes)))
            elif len(rows) and not modelled[i]:
                found.append(Influence(i, Part.NOTHING))
        return found

    def _tested(self, variables: list[int]) -> list[Influence]:
        models, active = [run.model for run in self._runs], self._space.active(self._answer)
        steps = {i: self._largest_step(i) for i in variables if active[i]}
        found = {i: Influence(i, Part.UNKNOWN) for i in variables}
        for i in sorted(steps, key=lambda i: -steps[i][0])[:MOST_TESTED]:
            ends = np.array([steps[i][1], self._answer])
            changes, errors = np.array([difference(model, *ends[::-1]) for model in models]).T
            clear = np.where((np.abs(changes) > CLEAR_Z * errors) & (errors > 0), changes, 0.0)
            if clear.any():
                found[i] = self._judged(i, ends[None], clear[None], errors[None])
                gains = changes * self._signs * np.sign(clear @ self._signs)
                harms = (SIGNIFICANT_Z * errors - gains) / self._units
                if found[i].part is Part.HELPS and harms.max() > HARMLESS:
                    found[i] = found[i]._replace(part=Part.MAY_TRADE)
        return list(found.values())

    def _largest_step(self, i: int) -> tuple[float, Points]:
        """Its size and its end: the baseline's level, or else the one that changes most."""
        start, knots = self._runs[0].baseline, self._space.variables[i].knots
        changed = start is not None and i in self._runs[0].changed
        levels = start.code[[i]] if start and changed else knots[knots != self._answer[i]]
        points = np.tile(self._answer, (len(levels) + 1, 1))
        points[1:, i] = levels
        points = self._space.pinned(points)
        values = np.array([run.model.at(points) for run in self._runs]).T / self._units
        sizes = np.abs(values - values[0]).max(axis=1)
        return float(sizes.max()), points[sizes.argmax()]

    def _judged(self, i: int, ends: Points, changes: Floats, errors: Floats) -> Influence:
        """A variable's part by its steps, with one of them as the example.

        The answer's own change of the baseline comes first, then one at the answer, then size.
        """
        gains = changes * self._signs / self._units
        better, worse = (gains > 0).any(axis=1), (gains < 0).any(axis=1)
        levels = ends[:, :, i].tolist()
        up, down = ({tuple(levels[k]) for k in np.flatnonzero(own)} for own in (better, worse))
        part, fitting = Part.HELPS, changes.any(axis=1)
        if (better & worse).any():
            part, fitting = Part.TRADES, better & worse
        elif up & down:
            part = Part.DEPENDS
        sizes, at_answer = np.abs(changes / self._units).max(axis=1), (ends == self._answer).all(2)
        baseline = self._runs[0].baseline
        change = baseline and {int(baseline.code[i]), int(self._answer[i])}
        is_change = np.array([set(own) == change for own in levels])
        k = int(np.lexsort((sizes, at_answer.any(axis=1), is_change, fitting))[-1])
        backwards = worse[k] and (part is not Part.TRADES or not at_answer[k, 1])
        if part is Part.TRADES and not at_answer[k].any():
            backwards = gains[k][gains[k] != 0][0] < 0
        sign, order = (-1, levels[k][::-1]) if backwards else (1, levels[k])
        moved = {
            name: Mean(float(sign * change), float(error))
            for name, change, error in zip(self._names, changes[k], errors[k], strict=True)
            if change
        }
        return Influence(i, part, SingleChange(order[0], order[1], moved, float(sizes[k])))
