"""Tables of measurements, as data to fit and as a function to look up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eda.arrays import Floats, Indices, Points
from eda.space.feasible import FeasibleSet
from eda.space.space import Point, Space
from eda.tables.measurements import Measurements, measurements
from eda.tables.roles import Role, may_be_setting
from eda.tables.settings import combinations
from eda.tables.sheet import read_sheet
from eda.walsh.model import WalshModel
from problems.factors import Factor, model_of
from problems.formats.source import Source
from problems.problem import Problem
from problems.space_file import Declared


@dataclass(frozen=True, eq=False)
class Table:
    """The measured rows of a table. Rows may be missing or repeated."""

    X: NDArray[Any]
    """Bits if every variable has two levels, and otherwise the levels themselves."""
    y: Floats
    names: tuple[str, ...]
    """The variables' columns. A bit whose levels are not 0 and 1 says what 1 means: `heat=high`."""
    column: str
    """The name of the fitness column."""
    notes: tuple[str, ...]
    """What was left out or is in doubt."""


class Lookup:
    """The function whose values at some points are given."""

    def __init__(self, space: Space, points: Points, values: Floats) -> None:
        self.space = space
        self.values = dict(zip(map(np.ndarray.tobytes, points), values.tolist(), strict=True))

    def __contains__(self, point: Any) -> bool:
        return point.tobytes() in self.values

    def __call__(self, x: Point) -> float:
        if (point := self.space.encode([x])[0]) not in self:
            raise ValueError(f"the table has no row for {self.space.show(point)}")
        return float(self.values[point.tobytes()])

    def model(self) -> WalshModel:
        """The function's true terms, if all points were given in order."""
        edge = tuple(range(self.space.n))
        values = np.reshape(list(self.values.values()), self.space.sizes)
        if self.space.named:
            return WalshModel(self.space, tables={edge: values})
        return model_of(self.space.n, [Factor(edge, values.T.ravel())])


@dataclass(frozen=True)
class OutcomesLookup:
    """The function that gives several columns of a table."""

    lookups: Mapping[str, Lookup]

    def __call__(self, x: Point) -> dict[str, float]:
        return {name: lookup(x) for name, lookup in self.lookups.items()}


def working_space(table: Measurements, declared: Declared) -> Space:
    """Bits if all variables have two levels, unless the user has spoken of them in other words."""
    if declared.space or not table.space.binary:
        return table.space
    names = tuple(own.bit_name for own in table.settings)
    by_name = declared.constraints or isinstance(declared.baseline, dict)
    if by_name and names != table.space.names:
        return table.space
    return Space.of(len(names), names)


def as_table(table: Measurements) -> Table:
    """The rows that have a value."""
    measured, space = table.measured(), working_space(table, Declared())
    X: NDArray[Any] = table.points[measured]
    if space.named:
        X = np.array(
            [list(map(row.get, space.labels)) for row in space.decode_all(X)], dtype=object
        )
    notes = (*table.notes, *table.unmeasured_note)
    return Table(X, table.values[measured], space.labels, table.quantity, notes)


def read_complete_table(
    source: Source,
    /,
    *,
    column: str | None = None,
    include: Sequence[str] = (),
    ignore: Sequence[str] = (),
    sheet: str | None = None,
    declared: Declared,
    maximize: bool = True,
) -> Problem:
    """A table of variables and a fitness: maximise the fitness."""
    cells = read_sheet(source.path, encoding=source.encoding, sheet=sheet)
    names = list(goal.signs) if (goal := declared.goal()) else []
    roles: dict[str, Any] = {"column": column, "include": include, "ignore": ignore}
    table = measurements(cells, declared.space, outcomes=names, lookup=True, **roles)
    space, measured = working_space(table, declared), table.measured()
    points, group = np.unique(table.points[measured], axis=0, return_inverse=True)
    means = _means(group, table.values[measured])
    function = Lookup(space, points, means)
    others = {n: Lookup(space, points, _means(group, table.outcomes[n][measured])) for n in names}
    baseline = None if declared.baseline is None else space.encode(declared.baseline, "baseline")
    feasible = FeasibleSet(space, declared.constraints, baseline, hints=points)
    allowed = means[feasible.contains(points)]
    for missing in feasible.unseen(np.random.default_rng(0), 1, function):
        needed = f"2^{space.n}" if space.binary else " × ".join(map(str, space.sizes))
        raise source.error(
            f"has {len(allowed):,} of the {'feasible' if feasible.constrained else needed} rows "
            f"that a run needs, and none for {table.space.show(missing)}; use `walsh-eda learn` "
            "to fit a model, or `walsh-eda suggest` to choose the next rows"
        )
    notes = [*table.notes, *table.unmeasured_note]
    notes += ["repeated rows are averaged"] * (len(group) > len(points))
    if hidden := _hidden_settings(table):
        notes.append(f"no optimum is claimed, since those rows differ in {', '.join(hidden)}")
    known = len(points) == space.size and np.isfinite(means).all()
    return Problem(
        source.path.name,
        space.n,
        OutcomesLookup(others) if names else function,
        minimize=not maximize,
        optimum=None if hidden else float(allowed.max() if maximize else allowed.min()),
        true_model=function.model if known else None,
        names=space.labels,
        quantity=table.quantity,
        notes=tuple(notes),
        space=space if space.named else None,
        constraints=declared.constraints,
    )


def _means(group: Indices, values: Floats) -> Floats:
    """The mean of each group's measured values, or NaN."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(group, np.where(known, values, 0)) / np.bincount(group, known)


def _hidden_settings(table: Measurements) -> list[str]:
    """The left-out columns that tell apart rows which are averaged."""
    groups = combinations(table.settings, len(table.values)).tolist()
    return [
        table.sheet.name(column)
        for column, role in sorted(table.roles.items())
        if role is not Role.SETTING
        and may_be_setting(table.sheet, column)
        and len(set(zip(groups, table.sheet.column(column), strict=True))) > len(set(groups))
    ]
