"""The cells of a table, as spreadsheets and people save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from typing import NamedTuple

from problems.formats.source import Line, Source, quoted

DELIMITERS = "\t;|, "
"""In order of preference: a comma beside semicolons is a decimal comma."""

SAMPLED_ROWS = 200
"""How many rows decide the delimiter and the width."""

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
"""Ways to say that a value was not measured."""


class Notation(NamedTuple):
    """A way to write numbers."""

    decimal: str
    grouping: str

    def parse(self, cell: str) -> float | None:
        """The cell's value, or None if it is no number in this notation."""
        text = cell.replace("−", "-")
        if re.match(rf"[-+]?[1-9]\d?\d?([{self.grouping}\s']\d\d\d)+(?!\d)", text):
            whole, mark, fraction = text.partition(self.decimal)
            text = re.sub(rf"[{self.grouping}\s'](?=\d\d\d(?!\d))", "", whole) + mark + fraction
        if self.grouping in text or "_" in text:
            return None
        try:
            return float(text.replace(self.decimal, "."))
        except ValueError:
            return None


POINT = Notation(".", ",")
COMMA = Notation(",", ".")


class Cells(NamedTuple):
    """A table's rows, all of one width, from its header on."""

    rows: list[Line]
    delimiter: str

    def numbers(self, column: int, name: str) -> list[float]:
        """A column's values, NaN where missing. The column as a whole decides its notation."""
        cells = [row.words[column] for row in self.rows]
        point, comma = (
            [math.nan if cell.lower() in MISSING else notation.parse(cell) for cell in cells]
            for notation in (POINT, COMMA)
        )
        if None not in point and None not in comma:
            values = comma if self._has_decimal_commas(column) else point
        else:
            values = min(point, comma, key=lambda reading: reading.count(None))
        if None in values:
            row = self.rows[values.index(None)]
            raise row.error(
                f"{quoted(row.words[column])} in the column {quoted(name)} is not a number like "
                "the others; mend it, or name the fitness with --column"
            )
        return [value for value in values if value is not None]

    def _has_decimal_commas(self, column: int) -> bool:
        """Settle a column, such as 1,234 and 5,678, that reads in either notation."""
        semicolons = self.delimiter == ";"
        some_whole = any(row.words[column].lstrip("-").isdecimal() for row in self.rows)
        for row in self.rows:
            cell = row.words[column]
            if ("," in cell and not semicolons) or ("." in cell and semicolons and some_whole):
                raise row.error(
                    f"{quoted(cell)} may have decimals or thousands; save the numbers "
                    "without separators of thousands, or with more decimal places"
                )
            if "," in cell:
                return True
        return False


def read_cells(source: Source) -> Cells:
    """Split a table, leaving out titles, comments, blank rows and blank columns."""
    delimiter = max(DELIMITERS, key=lambda candidate: _regularity(source, candidate))
    rows = list(_rows(source, delimiter))
    width, _ = _usual_width(rows[:SAMPLED_ROWS])
    if width < 2:
        raise source.error("is not a table: it needs columns for the variables and the fitness")
    start = _first_full_row(rows)
    rows = [rows[start], *(row for row in rows[start + 1 :] if not _is_comment(row))]
    width = max(width, len(rows[0].words))
    for row in rows:
        if len(row.words) > width:
            raise row.error(f"this row has {len(row.words)} cells, but the table has {width}")
        row.words.extend([""] * (width - len(row.words)))
    used = [column for column in range(width) if any(row.words[column] for row in rows[1:])]
    named = [column for column in range(width) if column in used or rows[0].words[column]]
    for row in rows:
        row.words[:] = [row.words[column] for column in named]
    rows[0].words[0] = rows[0].words[0].removeprefix("#").strip()  # as numpy.savetxt writes it
    return Cells(rows, delimiter)


def _rows(source: Source, delimiter: str) -> Iterator[Line]:
    """The rows that are not blank, each up to its last cell that is not."""
    text = StringIO(source.text, newline=None)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            words = [" ".join(cell.split()) for cell in cells]
            while words and not words[-1]:
                words.pop()
            if words:
                yield Line(source.path, reader.line_num, words)
    except csv.Error as cause:
        raise Line(source.path, reader.line_num, []).error(str(cause)) from None


def _regularity(source: Source, delimiter: str) -> bool:
    """Whether a delimiter splits most of the first rows."""
    sample = source.text[: csv.field_size_limit()].splitlines()
    lines = list(
        islice((line for line in sample if line.strip(" \t")[:1] not in "#"), SAMPLED_ROWS)
    )
    return 2 * sum(delimiter in line.strip() for line in lines) > len(lines)


def _usual_width(rows: list[Line]) -> tuple[int, int]:
    widths = Counter(len(row.words) for row in rows if not _is_comment(row))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _first_full_row(rows: list[Line]) -> int:
    """Skip titles, which fill fewer cells than the data. An index column may lack a name."""
    filled = [sum(map(bool, row.words)) for row in rows[:SAMPLED_ROWS]]
    data = Counter(count for count, row in zip(filled, rows, strict=False) if not _is_comment(row))
    usual = max(data, key=lambda count: (data[count], count))
    for index, (count, row) in enumerate(zip(filled, rows, strict=False)):
        if _is_comment(row) and (count != usual or _is_comment(rows[index + 1])):
            continue
        if count + (not row.words[0]) >= usual:
            return index
    return 0


def _is_comment(row: Line) -> bool:
    return row.words[0].startswith("#")
