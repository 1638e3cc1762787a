"""Which levels of a variable are good, by a model's average over the table's own rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eda.arrays import Floats, Points
from eda.space.levels import text
from eda.space.space import Space
from eda.table_model import TableModel
from eda.tables.relations import Mixture
from eda.walsh.variance import variance_shares

AVERAGED_ROWS = 200
"""The average is over at most so many rows."""

RANGE_STEPS = 9
"""A range is shown at so many of the values that the table has."""

LEAST_SHARE = 0.01
"""A variable that is involved in less of the variation does not matter."""


class Profile(NamedTuple):
    """A variable's share of the variation, and the average outcome at each of its levels."""

    name: str
    share: float
    levels: list[str]
    averages: Floats
    ordered: bool

    def average(self, k: int) -> str:
        """One average, to the digits that tell it from the others."""
        places = 1 - int(np.floor(np.log10(np.ptp(self.averages) or 1.0)))
        return f"{round(float(self.averages[k]), places) + 0.0:.10g}"

    def verdict(self, sign: float) -> str:
        """Its best and worst levels, in words."""
        ranked = np.argsort(-sign * self.averages, kind="stable").tolist()
        best, *middle, worst = (f"{self.levels[k]} ({self.average(k)})" for k in ranked)
        runner_up = f", then {middle[0]}" if middle and not self.ordered else ""
        return f"best {best}{runner_up}; worst {worst}"


def profiles(
    model: TableModel, points: Points, most: int, mixtures: Sequence[Mixture]
) -> list[Profile]:
    """The variables that matter, the most important first."""
    space, shares, found = model.space, variance_shares(model), []
    active = space.active(points)
    for i in np.argsort(-shares, kind="stable")[
        : min(np.count_nonzero(shares >= LEAST_SHARE), most)
    ].tolist():
        own, rows = space.variables[i], points[active[:, i]]
        numbers = np.unique(rows[:, i]).astype(np.int64)
        if own.is_range and len(numbers):
            numbers = numbers[np.argsort(own.values(numbers))]
            numbers = numbers[
                np.unique(np.linspace(0, len(numbers) - 1, RANGE_STEPS).round().astype(int))
            ]
        if len(numbers) > 1:
            rows = rows[:: -(-len(rows) // AVERAGED_ROWS)]
            changed = (_with_level(space, rows, i, k, mixtures) for k in numbers.tolist())
            averages = [model.at(each).clip(*model.bounds).mean() for each in changed]
            levels = [text(own.levels[k]) or '""' for k in numbers.tolist()]
            found.append(
                Profile(space.labels[i], shares[i], levels, np.array(averages), own.ordered)
            )
    return found


def _with_level(
    space: Space, rows: Points, i: int, number: int, mixtures: Sequence[Mixture]
) -> Points:
    """The rows with a variable at one level. The rest of its mixture keeps its proportions."""
    rows = rows.copy()
    rows[:, i] = number
    for mixture in (each for each in mixtures if space.labels[i] in each.parts):
        others = [j for j, name in enumerate(space.labels) if name in mixture.parts and j != i]
        amounts = np.array([space.variables[j].values(rows[:, j]) for j in others])
        amounts[:, ~amounts.any(axis=0)] = 1
        amounts *= (mixture.total - space.variables[i].values(rows[:, i])) / amounts.sum(axis=0)
        for j, own in zip(others, amounts, strict=True):
            rows[:, j] = np.abs(space.variables[j].amounts - own[:, np.newaxis]).argmin(axis=1)
    return rows
