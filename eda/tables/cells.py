"""The rows of a text file or a workbook, split into cells."""

import csv
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from eda.limits import MAX_FILE_BYTES
from eda.tables.files import FormatError, Line, TextFile, extension
from eda.tables.notation import COMMA

WORKBOOKS = (".xlsx", ".xlsm")
OTHER_WORKBOOKS = (".xls", ".ods", ".numbers")
"""Spreadsheets' own formats: those that are read, and those that are not."""

DELIMITERS = "\t;|,"
"""A table with none of these is split at spaces."""

SAMPLED_ROWS = 200
"""How many rows decide the delimiter and the header."""

ESCAPED = re.compile(r"^'(?=[-+=@])")
"""The apostrophe that keeps a spreadsheet from taking text for a formula."""


class Dialect(NamedTuple):
    """How a table is written. The default suits one that was not read from text."""

    delimiter: str = ","
    newline: str = "\n"
    encoding: str = "ascii"


@lru_cache(maxsize=2**12, typed=True)  # levels repeat
def tidy(cell: object) -> str:
    """A cell as text, without differences that cannot be seen."""
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    return ESCAPED.sub("", " ".join(text.split()))


def text_rows(file: TextFile) -> tuple[Iterator[Line], Dialect]:
    """The rows of a delimited file, and its dialect."""
    lines = file.text_lines()
    start = list(islice(lines, SAMPLED_ROWS))
    sample = [line[: csv.field_size_limit() - 1].strip() for line in start]
    sample = [line for line in sample if line[:2].strip() not in "#"]

    def whole_cells(delimiter: str) -> int:
        cells = (
            c.strip() for line in sample for c in next(csv.reader([line], delimiter=delimiter))
        )
        return sum(COMMA.parse(c) is not None or set(c).isdisjoint(DELIMITERS) for c in cells)

    # csv.Sniffer is misled by titles and by decimal commas.
    common = [d for d in DELIMITERS if 2 * sum(d in line for line in sample) > len(sample)]
    delimiter = max(common, key=whole_cells, default=" ")
    usual = mode([line.count(delimiter) for line in sample] or [0])
    newline = "\r\n" if start and start[0].endswith("\r\n") else "\n"
    dialect = Dialect(delimiter, newline, file.encoding or "utf-8")
    return _split(file.path, chain(start, lines), delimiter, max(usual, 1)), dialect


def _split(path: Path, lines: Iterable[str], delimiter: str, usual: int) -> Iterator[Line]:
    """A quoted cell may span lines, but not one with the `usual` count of delimiters: a row."""
    row, inside_row = Line(path, 1, []), False

    def checked() -> Iterator[str]:
        nonlocal inside_row
        for line in lines:
            if inside_row and line.rsplit('"', 1)[0].count(delimiter) >= usual:
                raise row.error("a quotation mark is left open, and takes in the rows below")
            inside_row = True
            yield line.strip() if delimiter == " " else line

    reader = csv.reader(checked(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if delimiter == " " and cells[:1] == ["#"]:
                cells[:2] = [" ".join(cells[:2])]
            yield Line(path, row.number, list(map(tidy, cells)))
            row, inside_row = Line(path, reader.line_num + 1, []), False
    except csv.Error as cause:
        raise row.error(str(cause)) from None


def workbook_rows(path: Path, name: str | None) -> tuple[Iterator[Line], list[str]]:
    """The rows of the named sheet or else the first with a table, and a note on the others."""
    from openpyxl import load_workbook  # only when a workbook is read

    if extension(path) not in WORKBOOKS:
        raise FormatError(f"{path} is a workbook; save its sheet as CSV or xlsx")
    sheets = {}
    try:
        with ZipFile(path) as parts, warnings.catch_warnings(action="ignore"):  # of lost styles
            if sum(part.file_size for part in parts.infolist()) > MAX_FILE_BYTES:
                raise ValueError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MiB, unpacked")
            book = load_workbook(path, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs store a wrong size
                sheets[sheet.title] = [list(map(tidy, row)) for row in sheet.values]
            book.close()
    except (BadZipFile, LookupError, SyntaxError, TypeError, ValueError) as cause:
        raise FormatError(f"{path} is a workbook; save its sheet as CSV ({cause})") from None
    if name is not None and name not in sheets:
        raise FormatError(f"{path}: there is no sheet {name!r}; choose from {', '.join(sheets)}")
    tables = [key for key, rows in sheets.items() if any(sum(map(bool, r)) > 1 for r in rows)]
    chosen = name or next(iter(tables or sheets))
    notes = [f"of the sheets {', '.join(tables)}, {chosen} is read; --sheet names another"]
    blank = [""] * max(map(len, sheets[chosen]), default=0)
    rows = (Line(path, k, row + blank[len(row) :]) for k, row in enumerate(sheets[chosen], 1))
    return rows, notes if name is None and len(tables) > 1 else []
