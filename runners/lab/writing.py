"""New rows in the columns and the dialect of the table that they will join."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eda.arrays import Indices, Points
from eda.space.variable import INACTIVE
from eda.tables.cells import ESCAPED, Dialect, TextCell
from eda.tables.escaping import escaped
from eda.tables.matching import numbers_of
from eda.tables.measurements import Measurements
from eda.tables.notation import Notation, NumberCell, is_missing, number
from eda.tables.relations import line_through
from eda.tables.roles import Role
from eda.tables.settings import from_cells
from eda.tables.spans import typed_step
from eda.tables.workbook import WORKBOOKS
from runners.lab.state import State, blank_row

SUFFIXES = (".csv", ".tsv", ".txt", WORKBOOKS[0])
"""The kinds of file that are written."""

PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?(e[-+]\d+)?%?")
"""Text that a workbook may hold as a number. 0110 and 1E5 would not come back as they were."""

FRACTION = re.compile(r"-?\d+[.,]\d+")


class Plate:
    """A header and rows of text, with empty results and some further columns."""

    def __init__(self, state: State, points: Points, added: Mapping[str, Sequence[str]]) -> None:
        """The `added` columns hold numbers with decimal points, or no cells at all."""
        table, sheet = state.table, state.table.sheet
        self.dialect, usual = sheet.dialect, _usual_notation(table)
        self.header = sheet.header.words[: sheet.used[-1] + 1]
        self._notations = {
            c: sheet.notation(c) if any(map(FRACTION.match, sheet.column(c))) else usual
            for c in range(len(self.header))
        }
        offered = {
            table.points[k].tobytes(): sheet.rows[k].words for k in np.flatnonzero(state.offered)
        }
        blank, width = blank_row(table), len(self.header)
        self.rows = [offered.get(point.tobytes(), blank)[:width] for point in points]
        self._fill_settings(table, points)
        for name, cells in added.items():
            place = sheet.find(name)
            if place is None or table.roles.get(place, Role.SETTING) is Role.SETTING:
                place = len(self.header)
                self.header = [*self.header, name]
            self._notations[place] = usual
            for k, row in enumerate(self.rows):
                row[place : place + 1] = [cells[k].replace(".", usual.decimal) if cells else ""]

    def _fill_settings(self, table: Measurements, points: Points) -> None:
        """Write each variable as the table does, and the columns that follow from it."""
        space, marked = table.space, table.space.marked(points)
        for i, own in enumerate(table.settings):
            own = replace(own, notation=self._notations[own.column])
            numbers = numbers_of(own, space.variables[i]).tolist()
            commonest_last = np.argsort(np.bincount(own.codes, minlength=len(numbers)))
            spellings = {INACTIVE: ""} | {numbers[k]: own.spellings[k] for k in commonest_last}
            for column in [c for c, source in table.sources.items() if source == own.column]:
                cells = _descriptions(table, i, column, marked[:, i], self._notations[column])
                for row, cell in zip(self.rows, cells, strict=True):
                    row[column] = row[column] or cell
            for row, k in zip(self.rows, marked[:, i].tolist(), strict=True):
                cell = spellings[k] if k in spellings else own.spell(space.levels[i][k])
                if (at := own.position) is not None:
                    cell = TextCell(row[own.column][:at] + cell + row[own.column][at + 1 :])
                elif k != INACTIVE and isinstance(space.levels[i][k], str):
                    cell = TextCell(cell)
                row[own.column] = cell

    def save(self, path: Path) -> None:
        """Write the kind of file that the extension means."""
        suffix, dialect = path.suffix.lower(), self.dialect
        if suffix in WORKBOOKS:
            path.write_bytes(self._workbook())
            return
        if suffix == ".tsv":
            dialect = dialect._replace(delimiter="\t")
        text = self.text(dialect)
        try:
            path.write_bytes(text.encode(dialect.encoding))
        except UnicodeEncodeError:
            # Without a byte-order mark, Excel takes UTF-8 for the system's own encoding.
            path.write_bytes(text.encode("utf-8-sig"))

    def text(self, dialect: Dialect) -> str:
        """Delimited text, in which nothing can be taken for a formula or a comment."""
        buffer = io.StringIO()
        csv.writer(
            buffer,
            delimiter=dialect.delimiter,
            lineterminator=dialect.newline,
            quoting=csv.QUOTE_ALL if dialect.delimiter == " " else csv.QUOTE_MINIMAL,
        ).writerows(
            [escaped(cell, first=c == 0) for c, cell in enumerate(row)]
            for row in [self.header, *self.rows]
        )
        return buffer.getvalue()

    def _workbook(self) -> bytes:
        from openpyxl import Workbook

        book, buffer = Workbook(), io.BytesIO()
        header: list[str] = list(map(TextCell, self.header))
        for line, row in enumerate([header, *self.rows], 1):
            for column, text in enumerate(row):
                if text:
                    _store(book.active.cell(line, column + 1), text, self._notations[column])
        for cells in book.active.columns:
            width = max(len(str(cell.value or "")) for cell in cells)
            book.active.column_dimensions[cells[0].column_letter].width = min(max(width + 2, 9), 40)
        book.save(buffer)
        return buffer.getvalue()


def _usual_notation(table: Measurements) -> Notation:
    """That of the table's fractions, for a column that has none of its own."""
    sheet = table.sheet
    fractional = [c for c in sheet.used if any(map(FRACTION.fullmatch, sheet.column(c)))]
    votes = Counter(map(sheet.notation, fractional or [sheet.index(table.quantity)]))
    return max(votes, key=votes.__getitem__)


def _descriptions(
    table: Measurements, i: int, column: int, numbers: Indices, notation: Notation
) -> list[str]:
    """A column's cells at these levels of variable i, which determines it."""
    pairs = zip(table.points[:, i].tolist(), table.sheet.column(column), strict=True)
    cells = {
        k: cell for (k, cell), _ in reversed(Counter(pairs).most_common()) if not is_missing(cell)
    }
    own = replace(from_cells(table.sheet, column), notation=notation)
    if table.space.ranges[i] and (line := line_through(table.settings[i], own)):
        values = np.polyval(line, table.space.variables[i].values(numbers))
        places = -math.floor(math.log10(typed_step(own.amounts, 1.0) or 1e-9))
        spelt = (own.spell(round(x, places) if places > 0 else round(x)) for x in values.tolist())
        cells = dict(zip(numbers.tolist(), spelt, strict=True)) | cells
    return [cells.get(number, "") for number in numbers.tolist()]


def _store(cell: Any, text: str, notation: Notation) -> None:
    plain = not isinstance(text, TextCell) and PLAIN_NUMBER.fullmatch(text)
    value = number(text, notation) if plain or isinstance(text, NumberCell) else None
    if text in ("True", "False"):
        cell.value = text == "True"
    elif value is None:
        cell.value = "'" * bool(ESCAPED.match(text)) + text
        cell.data_type, cell.number_format = "s", "@"  # never a formula, also once it is edited
    elif text.endswith("%"):
        places = len(f"{value:.15g}".partition(".")[2])
        cell.value, cell.number_format = value / 100, f"{0:.{places}f}%"
    else:
        cell.value = value
