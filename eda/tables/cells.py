"""The rows of a text file, split into cells, and the text of one cell."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from eda.tables.files import Line, TextFile
from eda.tables.notation import COMMA

DELIMITERS = "\t;|,"
"""A table with none of these is split at spaces."""

SAMPLED_ROWS = 200
"""How many rows decide the delimiter and the header."""

ESCAPED = re.compile(r"'+[-+=@#`]")
"""An apostrophe keeps text from being taken for a formula or a comment, and is no part of it."""

UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\ufffe\uffff]")
"""Characters that take no room. Most of them cannot be stored in a workbook."""


class TextCell(str):
    """A cell that is known to be data, even if it begins as a comment does."""


class Dialect(NamedTuple):
    """How a table is written. The default suits one that was not read from text."""

    delimiter: str = ","
    newline: str = "\n"
    encoding: str = "ascii"


def tidy(text: str) -> str:
    """Text without differences that cannot be seen."""
    return " ".join(unicodedata.normalize("NFC", UNSEEN.sub("", text)).split())


@lru_cache(maxsize=2**12)  # levels repeat
def read_cell(text: str) -> str:
    """What a file's cell stands for."""
    text = tidy(text)
    return TextCell(text[1:]) if ESCAPED.match(text) else text


def text_rows(file: TextFile) -> tuple[Iterator[Line], Dialect]:
    """The rows of a delimited file, and its dialect."""
    lines = file.text_lines()
    start = list(islice(lines, SAMPLED_ROWS))
    sample = [line[: csv.field_size_limit() - 1].strip(" \r\n") for line in start]
    sample = [line for line in sample if line.lstrip()[:2].strip() not in "#"]

    def fit(delimiter: str) -> tuple[bool, int]:
        """Whether it makes all lines alike, and how many cells it leaves whole."""
        rows = [next(csv.reader([line], delimiter=delimiter)) for line in sample]
        cells = (cell.strip() for row in rows for cell in row)
        whole = sum(COMMA.parse(c) is not None or set(c).isdisjoint(DELIMITERS) for c in cells)
        return len(set(map(len, rows))) == 1 and len(rows[0]) > 2, whole

    # csv.Sniffer is misled by titles and by decimal commas.
    common = [d for d in DELIMITERS if 2 * sum(d in line for line in sample) > len(sample)]
    delimiter = max(common, key=fit, default=" ")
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
            yield Line(path, row.number, list(map(read_cell, cells)))
            row, inside_row = Line(path, reader.line_num + 1, []), False
    except csv.Error as cause:
        raise row.error(str(cause)) from None
