"""A table's header and rows. Every other line is reported with the reason why it is not one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from statistics import mode

from eda.tables import cells
from eda.tables.files import FormatError, Line, TextFile, extension, quoted
from eda.tables.layout import find_table
from eda.tables.notation import COMMA, POINT, Notation, is_missing, notation_of, unit
from eda.tables.workbook import OTHER_WORKBOOKS, WORKBOOKS, workbook_rows

SHOWN_LINES = 10
"""How many line numbers a note lists."""


@dataclass(eq=False)
class Sheet:
    """Rows of text under a header, all of one width."""

    header: Line
    rows: list[Line]
    dialect: cells.Dialect = field(default_factory=cells.Dialect)
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> str:
        """The headings, for a message."""
        return ", ".join(filter(None, self.header.words))

    @cached_property
    def used(self) -> list[int]:
        """The columns that have a name or a cell."""
        return [c for c, name in enumerate(self.header.words) if name or any(self.column(c))]

    def name(self, index: int) -> str:
        """A column's name, or its number if it has none."""
        return self.header.words[index] or f"column {index + 1}"

    def column(self, index: int) -> list[str]:
        """A column's cells."""
        return [row.words[index] for row in self.rows]

    def find(self, name: str) -> int | None:
        """The column of that name, or else of that name in another letter case."""
        names, wanted = list(map(self.name, range(len(self.header.words)))), cells.tidy(name)
        matches = [i for i, own in enumerate(names) if own == wanted]
        matches = matches or [i for i, own in enumerate(names) if own.lower() == wanted.lower()]
        if len(matches) > 1:
            raise self.header.error(f"two columns are named {quoted(wanted)}")
        return matches[0] if matches else None

    def index(self, name: str) -> int:
        """The column of that name, which must be there."""
        if (index := self.find(name)) is None:
            raise self.header.error(f"there is no column {name!r}; choose from {self.names}")
        return index

    def columns(self, names: Sequence[str]) -> set[int]:
        """The columns that some names mean. One text may list several, with commas between."""
        names = [names] if isinstance(names, str) else names
        lists = (name.split(",") if self.find(name) is None else [name] for name in names)
        return {self.index(name) for own in lists for name in own}

    def without(self, unwanted: Callable[[list[str]], bool], why: str) -> "Sheet":
        """The table without some rows, and with a note on them."""
        if not (dropped := [row.number for row in self.rows if unwanted(row.words)]):
            return self
        rows = [row for row in self.rows if not unwanted(row.words)]
        return replace(
            self, rows=rows, notes=[*self.notes, f"skipped as {why}: {on_lines(dropped)}"]
        )

    def widened(self, name: str) -> "Sheet":
        """The table with one more column, which is empty."""
        width = len(self.header.words)
        rows = [row.with_cell(width, "") for row in self.rows]
        return replace(self, header=self.header.with_cell(width, name), rows=rows)

    def notation(self, index: int, *, sure: bool = False) -> Notation:
        """How a column writes fractions. To be `sure`, refuse one that reads in two ways."""
        texts = self.column(index)
        notation, doubt = notation_of(texts, COMMA if self.dialect.delimiter == ";" else POINT)
        if sure and doubt is not None:
            raise self.rows[texts.index(doubt)].error(
                f"{quoted(doubt)} may have decimals or thousands; save the numbers without "
                "separators of thousands, and with one decimal mark or more decimal places"
            )
        return notation

    def numbers(self, index: int) -> list[float]:
        """A column's values, NaN where missing."""
        texts, notation = self.column(index), self.notation(index, sure=True)
        values = {cell: notation.parse(cell) for cell in set(texts) if not is_missing(cell)}
        usual = mode([unit(cell) for cell in texts if cell in values] or [""])
        for row, cell in zip(self.rows, texts, strict=True):
            if cell in values and (values[cell] is None or unit(cell) != usual):
                raise row.error(
                    f"{quoted(cell)} in the column {quoted(self.name(index))} is not a number "
                    "like the others; mend it, empty it if there is no result, or name the "
                    "fitness with --column"
                )
        return [math.nan if (value := values.get(cell)) is None else value for cell in texts]


def on_lines(numbers: Sequence[int]) -> str:
    """Line numbers, for a note."""
    more = f" and {len(numbers) - SHOWN_LINES:,} more" * (len(numbers) > SHOWN_LINES)
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:SHOWN_LINES]))}{more}"


def read_sheet(
    path: str | PathLike[str], *, encoding: str | None = None, sheet: str | None = None
) -> Sheet:
    """Read a text file in its `encoding`, or one `sheet` of a workbook."""
    path, dialect, notes = Path(path), cells.Dialect(), list[str]()
    if extension(path) in WORKBOOKS + OTHER_WORKBOOKS:
        lines, notes = workbook_rows(path, sheet)
    elif sheet is not None:
        raise FormatError(f"{path}: --sheet is for a workbook")
    else:
        lines, dialect = cells.text_rows(TextFile(path, encoding))
        if encoding is None and "1252" in dialect.encoding:
            notes = ["the text is read as Windows-1252; if letters look wrong, add --encoding"]
    if (table := find_table(lines)) is None:
        raise FormatError(f"{path}: is not a table with columns for the variables and the fitness")
    header, rows, skipped = table
    notes += [f"skipped as {why}: {on_lines(numbers)}" for why, numbers in skipped.items()]
    return Sheet(header, rows, dialect, notes)
