"""New rows in the columns and the dialect of the table that they will join."""

import csv
import io
from pathlib import Path

import numpy as np

from eda.arrays import Floats, Points
from eda.tables.cells import WORKBOOKS, Dialect
from eda.tables.notation import number, unit
from eda.tables.sheet import PREDICTIONS
from runners.lab.state import State, blank_row

SUFFIXES = (".csv", ".tsv", ".txt", WORKBOOKS[0])
"""The kinds of file that are written."""


class Plate:
    """A header and rows of text, with an empty result and, if there is a model, predictions."""

    def __init__(self, state: State, points: Points, predictions: Floats | None) -> None:
        table, sheet = state.table, state.table.sheet
        self.dialect, self.notation = sheet.dialect, sheet.notation
        self.text_columns = {v.column for v in table.variables if v.position is not None}
        self.header = sheet.header.words[: sheet.used[-1] + 1]
        taken = {table.fitness, *(variable.column for variable in table.variables)}
        places = []
        for name in PREDICTIONS:
            if (place := sheet.find(name)) is None or place in taken:
                place = len(self.header)
                self.header.append(name)
            places.append(place)

        known = table.points
        offered = {known[k].tobytes(): sheet.rows[k].words for k in np.flatnonzero(state.offered)}
        blank = blank_row(table)
        self.rows = []
        for k, point in enumerate(points):
            row = (offered.get(point.tobytes(), blank) + [""] * len(places))[: len(self.header)]
            for variable, code in zip(table.variables, point.tolist(), strict=True):
                cell, at = variable.spellings[code], variable.position
                old = row[variable.column]
                row[variable.column] = cell if at is None else old[:at] + cell + old[at + 1 :]
            for j, place in enumerate(places):
                value = "" if predictions is None else f"{predictions[k, j]:.6g}"
                row[place] = value.replace(".", self.notation.decimal)
            self.rows.append(row)

    def save(self, path: Path) -> None:
        """Write the kind of file that the extension means."""
        suffix, dialect = path.suffix.lower(), self.dialect
        if suffix in WORKBOOKS:
            path.write_bytes(self._workbook())
            return
        if suffix == ".tsv":
            dialect = dialect._replace(delimiter="\t")
        text = self.text(dialect)
        # Without a byte-order mark, Excel takes UTF-8 for the system's own encoding.
        outgrown = dialect.encoding == "ascii" and not text.isascii()
        path.write_bytes(text.encode("utf-8-sig" if outgrown else dialect.encoding))

    def text(self, dialect: Dialect) -> str:
        """Delimited text, in which nothing can be taken for a formula."""
        buffer = io.StringIO()
        csv.writer(
            buffer,
            delimiter=dialect.delimiter,
            lineterminator=dialect.newline,
            quoting=csv.QUOTE_ALL if dialect.delimiter == " " else csv.QUOTE_MINIMAL,
        ).writerows(map(_escaped, row) for row in [self.header, *self.rows])
        return buffer.getvalue()

    def _workbook(self) -> bytes:
        from openpyxl import Workbook

        book, buffer = Workbook(), io.BytesIO()
        for line, row in enumerate([self.header, *self.rows], 1):
            for column, text in enumerate(row):
                value = number(text, self.notation)
                if value is not None and not (unit(text) or column in self.text_columns):
                    book.active.cell(line, column + 1, value)
                elif text:
                    book.active.cell(line, column + 1, text).data_type = "s"  # never a formula
        book.save(buffer)
        return buffer.getvalue()


def _escaped(cell: str) -> str:
    """An apostrophe keeps text such as -O2 or =A1 from being computed. The reader drops it."""
    formula = cell.startswith(tuple("=+-@")) and cell not in "+-" and number(cell) is None
    return "'" + cell if formula else cell
