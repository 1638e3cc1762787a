"""What the measured rows show: a model of each outcome, the best rows, and predictions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from eda.arrays import Flags, Floats, Indices, Points
from eda.network.calibration import UNBOUNDED, Bounds
from eda.search.goal import Goal
from eda.search.outcomes import OutcomeArchive
from eda.search.trust import FEWEST
from eda.space.feasible import FeasibleSet
from eda.table_model import TableFit, fit_outcome
from eda.tables.headings import PERCENTAGES, Heading
from eda.tables.layout import CHANCE, PREDICTIONS
from eda.tables.measurements import Measurements

LEVEL = 0.9
"""The share of new measurements that should fall in their intervals."""

SCORES = ndtri((np.arange(200) + 0.5) / 200) / ndtri((1 + LEVEL) / 2)
"""Equally likely errors, in half widths of an interval."""

SHARES = ("score", "auc", "f1")
"""Results that stop at 1, if they come near it."""


@dataclass(frozen=True, eq=False)
class TableFindings:
    """Each outcome is fitted once, and that fit both chooses the new rows and predicts them."""

    table: Measurements
    goal: Goal
    fits: dict[str, TableFit]
    """Of the outcomes that have a value."""
    suspects: dict[str, Indices]
    """For each of those, the table's rows whose values were left out."""
    archive: OutcomeArchive
    """Each measured point once, with the mean of each outcome."""
    rows: list[Indices]
    """The table's rows for each of the archive's."""

    @property
    def telling(self) -> dict[str, TableFit]:
        """The fits that can predict, since they were given two different values."""
        return {name: fit for name, fit in self.fits.items() if fit.model.posterior is not None}

    def columns(self, points: Points) -> dict[str, list[str]]:
        """Predictions and their intervals, and the chance of meeting the requirements."""
        columns: dict[str, list[str]] = {}
        for name in self.goal.signs:
            named = "predicted" if self.goal.simple else f"predicted_{name}"
            headings = [heading.replace("predicted", named) for heading in PREDICTIONS]
            columns |= {heading: [] for heading in headings}
            if name in self.telling and len(points):
                values = self._draws(name, points, np.array([0.0, -1.0, 1.0]))
                columns |= dict(zip(headings, _rounded(values), strict=True))
        if self.goal.requirements:
            chances = self._chances(points)
            columns[CHANCE] = [f"{chance:.0%}" for chance in chances if not np.isnan(chance)]
        return columns

    def _draws(self, name: str, points: Points, errors: Floats) -> Floats:
        """A row of values for each error."""
        model, _, (measured, predicted) = self.fits[name]
        assert model.posterior is not None
        widths = model.posterior.half_widths(points, LEVEL)
        if len(measured):
            # New rows lie near the best, where the fit has followed their luck and is too sure.
            best = np.argsort(-self.goal.signs[name] * predicted)[: max(len(measured) // 3, FEWEST)]
            widths = np.hypot(widths, np.median(np.abs(measured - predicted)[best]))
        return np.clip(model.at(points) + errors[:, np.newaxis] * widths, *model.bounds)

    def _chances(self, points: Points) -> Floats:
        """Outcomes count as independent. NaN while an outcome has no model or no bound."""
        bounds, met = self.archive.bounds(), dict[str, Flags]()
        for requirement, bound in zip(self.goal.requirements, bounds.tolist(), strict=True):
            if (
                (name := requirement.outcome) not in self.telling
                or np.isnan(bound)
                or not len(points)
            ):
                return np.full(len(points), np.nan)
            margins = requirement.sign * (self._draws(name, points, SCORES) - bound)
            met[name] = (margins >= 0) & met.get(name, True)
        chances: Floats = np.prod([own.mean(axis=0) for own in met.values()], axis=0)
        return chances.clip(0.01, 0.99)  # the errors' tails are not known better


def examine(
    table: Measurements, measured: Flags, goal: Goal, declared: FeasibleSet, seed: int
) -> TableFindings:
    """Fit the `measured` rows. Only those in the `declared` set can be the best, if any are."""
    rows, space = np.flatnonzero(measured), table.space
    points, fits, suspects, columns = table.points[rows], {}, {}, {}
    for name, sign in goal.signs.items():
        values = columns[name] = table.outcomes[name][rows]
        if (values == sign * np.inf).any() and name in goal.objectives:
            line = table.sheet.rows[rows[np.argmax(values == sign * np.inf)]]
            raise line.error(f"{sign * np.inf} would beat every value of {name}")
        if np.isfinite(values).any():
            rng, natural = np.random.default_rng(seed), natural_bounds(table, name)
            fit = fit_outcome(space, points, values, rng, minimize=sign < 0, natural=natural)
            fits[name], suspects[name] = fit, rows[fit.model.suspects]
            values[fit.model.suspects] = np.nan

    archive = OutcomeArchive(space, goal)
    archive.baseline = declared.baseline
    _, first, point_of = np.unique(points, axis=0, return_index=True, return_inverse=True)
    groups = np.split(np.argsort(point_of, kind="stable"), np.bincount(point_of).cumsum()[:-1])
    groups = [groups[k] for k in np.argsort(first)]
    allowed = space.holds(points)
    if declared.constraints:
        allowed[allowed] = declared.region.contains(points[allowed])
    for group in groups:
        means = {name: _mean(values[group]) for name, values in columns.items()}
        archive.add(points[group[0]], means, feasible=bool(allowed[group[0]] or not allowed.any()))
    return TableFindings(table, goal, fits, suspects, archive, [rows[group] for group in groups])


def natural_bounds(table: Measurements, name: str) -> Bounds:
    """Most results cannot be negative, and a percentage cannot pass 100. The values may differ."""
    values, cells = table.outcomes[name], table.sheet.column(table.sheet.index(name))
    heading = Heading.of(name)
    percentage = PERCENTAGES.search(heading.words) or "%" in "".join([name, *cells])
    if (percentage or heading.result in SHARES) and 0.5 < np.nanmax(values) <= 1:
        return 0.0, 1.0
    return 0.0, 100.0 if percentage else UNBOUNDED[1]


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _rounded(values: Floats) -> list[list[str]]:
    """Predictions and their ends, to about a hundredth of the widest interval or of their span."""
    width = max(np.ptp(values, axis=0).max(), np.ptp(values) / 10) or np.abs(values).max() or 1.0
    places = 2 - int(np.floor(np.log10(width)))
    return [[f"{round(x, places) + 0.0:.10g}" for x in own] for own in values.tolist()]
