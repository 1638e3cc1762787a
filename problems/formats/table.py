"""Tables of measurements, as data to fit and as a function to look up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eda.arrays import Floats
from eda.space.space import Point, Space
from eda.tables.columns import combinations, may_be_setting
from eda.tables.measurements import Measurements, measurements
from eda.tables.sheet import read_sheet
from eda.walsh.model import WalshModel
from problems.factors import Factor, model_of
from problems.formats.source import Source
from problems.problem import Problem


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


@dataclass(frozen=True, eq=False)
class Lookup:
    """The function whose values are in an array, with an axis for each variable."""

    space: Space
    values: Floats

    def __call__(self, x: Point) -> float:
        return float(self.values[tuple(self.space.encode([x])[0])])

    def model(self) -> WalshModel:
        """The function's true terms."""
        edge = tuple(range(self.space.n))
        if self.space.named:
            return WalshModel(self.space, tables={edge: self.values})
        return model_of(self.space.n, [Factor(edge, self.values.T.ravel())])


def as_table(table: Measurements) -> Table:
    """The rows that have a value."""
    measured, space = table.measured(), table.fitted_space
    X: NDArray[Any] = table.points[measured]
    if space.named:
        X = np.array([list(row.values()) for row in space.decode_all(X)], dtype=object)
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
    maximize: bool = True,
) -> Problem:
    """A table of variables and a fitness: maximise the fitness."""
    cells = read_sheet(source.path, encoding=source.encoding, sheet=sheet)
    table = measurements(cells, column=column, include=include, ignore=ignore)
    space, measured = table.fitted_space, table.measured()
    points, group = np.unique(table.points[measured], axis=0, return_inverse=True)
    if len(points) < space.size:
        needed = f"2^{space.n}" if space.binary else " × ".join(map(str, space.sizes))
        raise source.error(
            f"has {len(points):,} of the {needed} rows that a run needs; use `walsh-eda learn` "
            "to fit a model, or `walsh-eda suggest` to choose the next rows"
        )
    means = np.bincount(group, table.values[measured]) / np.bincount(group)
    notes = [*table.notes, *table.unmeasured_note]
    notes += ["repeated rows are averaged"] * (len(group) > len(points))
    if hidden := _hidden_settings(table):
        notes.append(f"no optimum is claimed, since those rows differ in {', '.join(hidden)}")
    function = Lookup(space, means.reshape(space.sizes))
    return Problem(
        source.path.name,
        space.n,
        function,
        minimize=not maximize,
        optimum=None if hidden else float(means.max() if maximize else means.min()),
        true_model=function.model if np.isfinite(means).all() else None,
        names=space.labels,
        quantity=table.quantity,
        notes=tuple(notes),
        space=space if space.named else None,
    )


def _hidden_settings(table: Measurements) -> list[str]:
    """The left-out columns that tell apart rows which are averaged."""
    groups = combinations(table.variables, len(table.values)).tolist()
    return [
        table.sheet.name(column)
        for columns in table.others.values()
        for column in columns
        if may_be_setting(table.sheet, column)
        and len(set(zip(groups, table.sheet.column(column), strict=True))) > len(set(groups))
    ]
