"""What a spreadsheet says about a campaign: the rows measured, pending and on offer."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eda.arrays import Flags
from eda.space.space import Space
from eda.tables.files import Line
from eda.tables.measurements import Measurements, measurements
from eda.tables.sheet import Sheet, read_sheet


@dataclass(frozen=True, eq=False)
class State:
    """The user's rows, followed by any candidates, so that both are read with the same levels."""

    table: Measurements
    offered: Flags
    """Which rows are candidates."""

    @property
    def measured(self) -> Flags:
        """Which rows have a value."""
        return ~np.isnan(self.table.values)

    @property
    def pending(self) -> Flags:
        """Which of the user's rows have none yet."""
        return ~self.measured & ~self.offered


def read_state(
    path: Path | None,
    space: Space | None,
    candidates: Path | None,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    **columns: Any,
) -> State:
    """Read the table, if there is one yet. `columns` are the options of `measurements`."""
    offer = None if candidates is None else read_sheet(candidates, encoding=encoding)
    if path is not None:
        own = read_sheet(path, encoding=encoding, sheet=sheet)
    else:
        names = list(space.labels) if space else offer.header.words if offer else []
        columns["column"] = result = columns.get("column") or "fitness"
        own = Sheet(Line(Path("the new table"), 1, list(dict.fromkeys([*names, result]))), [])
    rows = [] if offer is None else _in_columns_of(own, offer, space, columns)
    table = measurements(replace(own, rows=own.rows + rows), space, **columns)
    if table.rivals:
        raise own.header.error(
            f"the result may be {', '.join(table.rivals)} or {table.quantity}; "
            "name it with --column"
        )
    offered = {id(row) for row in rows}
    return State(table, np.array([id(row) in offered for row in table.sheet.rows], dtype=bool))


def _in_columns_of(
    own: Sheet, offer: Sheet, space: Space | None, columns: dict[str, Any]
) -> list[Line]:
    """The candidates as further rows of the table, without any values that they may have."""
    if not offer.rows:
        raise offer.header.error("no candidates follow the header")
    usual, fitness = [""] * len(own.header.words), own.find(columns.get("column") or "fitness")
    if own.rows or space:
        table = measurements(own, space, **columns)
        usual, fitness = blank_row(table), table.fitness
        for variable in table.variables:
            offer.index(own.name(variable.column))  # refuses a list that lacks it
    sources = [None if c == fitness else offer.find(own.name(c)) for c in range(len(usual))]
    return [
        row._replace(
            words=[c if i is None else row.words[i] for c, i in zip(usual, sources, strict=True)]
        )
        for row in offer.rows
    ]


def blank_row(table: Measurements) -> list[str]:
    """The cells that a new row starts with: those of the columns that never vary."""
    words = [""] * len(table.sheet.header.words)
    strings = {variable.column for variable in table.variables if variable.position is not None}
    for column in [*table.others.get("constant", ()), *strings]:
        words[column] = next(iter(table.sheet.column(column)), "")
    return words
