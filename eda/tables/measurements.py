"""A table as points of a space and their values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.space.space import Space
from eda.tables import columns
from eda.tables.files import quoted
from eda.tables.frames import frame_sheet
from eda.tables.notation import MISSING
from eda.tables.sheet import PREDICTIONS, Sheet, on_lines, read_sheet
from eda.tables.variables import Variable, from_space, space_of


@dataclass(frozen=True, eq=False)
class Measurements:
    """A point and a value for each row of `sheet`. The value is NaN where there is none."""

    sheet: Sheet
    space: Space
    variables: list[Variable]
    values: Floats
    fitness: int
    """The column of the values."""
    rivals: list[str]
    """Other columns that could have been the fitness, if nothing said which it is."""
    others: dict[str, list[int]]
    """The remaining columns, by the reason why they are no variables."""

    @property
    def points(self) -> Points:
        """Each row's level numbers."""
        return points_of(self.variables, self.space)

    @property
    def quantity(self) -> str:
        """The name of the fitness."""
        return self.sheet.name(self.fitness)

    def measured(self) -> Flags:
        """Which rows have a value. Some must."""
        if np.isnan(self.values).all():
            raise self.sheet.header.error(
                f"the column {quoted(self.quantity)} has no values; --column names another"
            )
        return ~np.isnan(self.values)

    @property
    def unmeasured_note(self) -> list[str]:
        """A note on the rows without a value, if there are any."""
        rows = np.flatnonzero(np.isnan(self.values))
        note = f"rows without a value ({self.lines(rows)}) are left out: {len(rows):,}"
        return [note] if len(rows) else []

    @property
    def notes(self) -> list[str]:
        """What was left out or is in doubt, apart from the rows without a value."""
        notes = list(self.sheet.notes)
        if self.rivals:
            rivals = " or ".join(self.rivals)
            notes.append(f"the fitness is taken to be {self.quantity}; for {rivals}, use --column")
        for reason, others in self.others.items():
            option = " (--include makes one a variable)" * (reason in columns.JUDGED)
            names = [
                name for c in sorted(others) if (name := self.sheet.name(c)) not in PREDICTIONS
            ]
            notes += [f"columns left out as {reason}{option}: {', '.join(names)}"] * bool(names)
        return notes

    def lines(self, rows: Iterable[int]) -> str:
        """Where some rows are in the file."""
        return on_lines([self.sheet.rows[row].number for row in rows])


def read_measurements(
    source: Any,
    space: Space,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    **choices: Any,
) -> tuple[Points, Floats]:
    """The rows that have a value, from a table's path or a data frame, in a given space."""
    is_path = isinstance(source, str | PathLike)
    cells = read_sheet(source, encoding=encoding, sheet=sheet) if is_path else frame_sheet(source)
    table = measurements(cells, space, **choices)
    if table.rivals:
        raise cells.header.error(
            f"the values may be in {', '.join(table.rivals)} or {table.quantity}; "
            "name that column fitness, or leave out the others"
        )
    measured = ~np.isnan(table.values)
    return table.points[measured], table.values[measured]


def measurements(
    sheet: Sheet,
    space: Space | None = None,
    *,
    column: str | None = None,
    include: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
) -> Measurements:
    """Read a sheet's variables and values. The arguments settle what its content leaves open."""
    if space is None and not sheet.rows:
        raise sheet.header.error("no rows follow the header")
    by_name = space is not None and (space.named or None not in map(sheet.find, space.labels))
    if space is not None and by_name:
        include = [v.partition("[")[0] if sheet.find(v) is None else v for v in space.labels]
    included, ignored = _listed(sheet, include or ()), _listed(sheet, ignore or ())
    free = [c for c in sheet.used if c not in included + ignored]
    stated = sheet.find("fitness") if column is None else sheet.index(column)
    possible = columns.could_be_fitness(sheet, free) if stated is None else [stated]
    if not possible or possible[-1] not in free:
        raise sheet.header.error("no column is left for the fitness; name it with --column")
    fitness = possible.pop()
    free.remove(fitness)
    sheet = _without_empty_rows(sheet, included + free, fitness)
    values = np.array(sheet.numbers(fitness))

    if space is not None and by_name:
        found = [from_space(sheet, space, i) for i in range(space.n)]
        others = {"not in the space": free}
    else:
        found, others = columns.find_variables(sheet, included, free, fitness)
    others["asked"] = ignored
    if not found:
        raise sheet.header.error(
            f"no column but {quoted(sheet.name(fitness))} has levels that repeat; "
            "name the variables with --include"
        )
    for variable in found:
        sheet.find(variable.name)  # refuses a name that two columns have
    if space is None:
        space = space_of(found)
    elif not by_name:
        found = _as_bits(sheet, found, space)

    possible = [c for c in possible if c not in {variable.column for variable in found}]
    two_levels = len(set(sheet.column(fitness))) == 2  # more like a variable than a result
    rivals = [sheet.name(c) for c in possible if two_levels or columns.could_be_result(sheet, c)]
    return Measurements(sheet, space, found, values, fitness, rivals, others)


def points_of(variables: Sequence[Variable], space: Space) -> Points:
    """The variables' level numbers, one row for each row of their table."""
    return np.stack([variable.codes for variable in variables], axis=1).astype(space.dtype)


def _listed(sheet: Sheet, names: Sequence[str]) -> list[int]:
    """The columns that some names mean. One text may list several, with commas between."""
    names = [names] if isinstance(names, str) else names
    lists = (name.split(",") if sheet.find(name) is None else [name] for name in names)
    return sorted({sheet.index(name) for own in lists for name in own})


def _without_empty_rows(sheet: Sheet, settings: Sequence[int], fitness: int) -> Sheet:
    """Drop the rows that hold no more than a label, such as the unused wells of a plate."""
    settings = [c for c in settings if not columns.is_bookkeeping(sheet, c)] or settings
    empty = {
        row.number
        for row in sheet.rows
        if row.words[fitness].lower() in MISSING and not any(row.words[c] for c in settings)
    }
    note = [f"skipped as having no settings and no value: {on_lines(sorted(empty))}"] * bool(empty)
    rows = [row for row in sheet.rows if row.number not in empty]
    return replace(sheet, rows=rows, notes=sheet.notes + note)


def _as_bits(sheet: Sheet, found: list[Variable], space: Space) -> list[Variable]:
    """A table's own variables as n bits: by such names as `heat=high`, or else in their order."""
    bits = {variable.bit_name: variable for variable in found if len(variable.levels) == 2}
    if space.names is None and len(bits) == len(found) == space.n:
        return found
    if space.names is None or not bits.keys() >= set(space.names):
        wanted = ", ".join(space.names) if space.names else f"{space.n:,} columns of two levels"
        names = ", ".join(variable.name for variable in found)
        raise sheet.header.error(f"expected {wanted}, but the table's variables are {names}")
    return [bits[name] for name in space.names]
