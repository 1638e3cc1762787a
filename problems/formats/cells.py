"""The cells of a table, as spreadsheets and people save them."""

import csv
import math
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import pairwise
from typing import NamedTuple

from problems.formats.source import Line, Source, quoted

DELIMITERS = "\t;|,"
"""A table with none of these is split at spaces."""

SAMPLED_ROWS = 200
"""How many rows decide the delimiter."""

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
"""Ways to say that a value was not measured."""

GROUPED = re.compile(r"[-+]?[1-9]\d?\d?([., ']\d\d\d)+")
"""A whole number with its thousands set apart."""

UNIT = re.compile(r"(?<![\d.,])[$€£¥] ?| ?[%$€£¥]$")
"""What a spreadsheet writes beside a number that is formatted as a percentage or as money."""


class Notation(NamedTuple):
    """A way to write numbers."""

    decimal: str
    grouping: str

    def parse(self, cell: str) -> float | None:
        """The cell's value, or None if it is no number in this notation."""
        text = UNIT.sub("", cell, count=1).replace("−", "-")
        whole, mark, fraction = text.partition(self.decimal)
        if GROUPED.fullmatch(whole):
            text = re.sub(r"[., ']", "", whole) + mark + fraction
        if self.grouping in text or "_" in text:
            return None
        try:
            return float(text.replace(self.decimal, "."))
        except ValueError:
            return None


POINT = Notation(".", ",")
COMMA = Notation(",", ".")
"""The two notations, by their decimal mark."""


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
        units = [_unit(cell) for cell in cells if cell.lower() not in MISSING]
        usual = statistics.mode(units or [""])
        for row, cell, value in zip(self.rows, cells, values, strict=True):
            if value is None or (_unit(cell) != usual and cell.lower() not in MISSING):
                raise row.error(
                    f"{quoted(cell)} in the column {quoted(name)} is not a number like "
                    "the others; mend it, or name the fitness with --column"
                )
        return [value for value in values if value is not None]

    def _has_decimal_commas(self, column: int) -> bool:
        """Settle a column, such as 1,234 and 5,678, that reads in either notation."""
        semicolons = self.delimiter == ";"
        bare = (UNIT.sub("", row.words[column]) for row in self.rows)
        some_whole = any(number.lstrip("-").isdecimal() for number in bare)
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
    delimiter = _delimiter(source.text)
    rows = list(_rows(source, delimiter))
    body = [row for row in rows if not _is_comment(row)]
    if _commonest(len(row.words) for row in body) < 2:
        raise source.error("is not a table: it needs columns for the variables and the fitness")
    first = _first_full_row(rows, _commonest(map(_filled, body)))
    rows = [first, *(row for row in body if row.number > first.number)]
    width = max(len(first.words), _commonest(len(row.words) for row in rows))
    for row in rows:
        if len(row.words) > width:
            raise row.error(f"this row has {len(row.words)} cells, but the table has {width}")
        row.words.extend([""] * (width - len(row.words)))
    used = [column for column in range(width) if any(row.words[column] for row in rows)]
    for row in rows:
        row.words[:] = [row.words[column] for column in used]
    first.words[0] = first.words[0].removeprefix("#").strip()
    return Cells(rows, delimiter)


def _delimiter(text: str) -> str:
    """Of the delimiters that most lines have, the one that leaves most cells whole.

    `csv.Sniffer` is misled by titles and by decimal commas.
    """
    sample = text[: csv.field_size_limit() - 1].splitlines()
    lines = [line.strip() for line in sample if line.strip()[:1] not in "#"][:SAMPLED_ROWS]

    def whole_cells(delimiter: str) -> int:
        cells = [cell.strip() for row in csv.reader(lines, delimiter=delimiter) for cell in row]
        return sum(COMMA.parse(c) is not None or set(c).isdisjoint(DELIMITERS) for c in cells)

    common = [d for d in DELIMITERS if 2 * sum(d in line for line in lines) > len(lines)]
    return max(common, key=whole_cells, default=" ")


def _rows(source: Source, delimiter: str) -> Iterator[Line]:
    """The rows that are not blank, each up to its last cell that is not."""
    text = StringIO(unicodedata.normalize("NFC", source.text), newline=None)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            words = [" ".join(cell.split()) for cell in cells]
            if delimiter == " " and words[:1] == ["#"] and words[1:]:
                words[:2] = ["#" + words[1]]
            while words and not words[-1]:
                words.pop()
            if words:
                yield Line(source.path, reader.line_num, words)
    except csv.Error as cause:
        raise Line(source.path, reader.line_num, []).error(str(cause)) from None


def _first_full_row(rows: list[Line], usual: int) -> Line:
    """Skip titles, which fill fewer cells than the data. An index column may lack its name."""
    for row, following in pairwise(rows):
        if _is_comment(row):
            # numpy.savetxt writes the header as a comment, just above the numbers.
            if _filled(row) == usual and all(POINT.parse(c) is not None for c in following.words):
                return row
        elif _filled(row) + (not row.words[0]) >= usual:
            return row
    return rows[-1]


def _unit(cell: str) -> str:
    return match[0].strip() if (match := UNIT.search(cell)) else ""


def _commonest(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count), default=0)


def _filled(row: Line) -> int:
    return sum(map(bool, row.words))


def _is_comment(row: Line) -> bool:
    """A # alone in its cell is no comment: it heads a column of row numbers."""
    return row.words[0].startswith(("#", "```")) and (row.words[0] != "#" or len(row.words) == 1)
