"""The text of a file, plain or compressed, and errors that say where in it they are."""

import bz2
import gzip
import lzma
import math
import re
import zlib
from collections.abc import Callable, Iterator
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from eda.limits import MAX_FILE_BYTES, MAX_VARIABLES

MAX_COUNT = MAX_FILE_BYTES // 4
"""The most clauses or entries that a header may promise: no more would fit."""

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
"""How a packed file is opened, by its last extension."""

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
"""Spreadsheets' own formats, which are not read."""

ENCODINGS = ["utf-8", "cp1252"]
"""What editors and spreadsheets save without a byte-order mark, in order of preference."""

COMMENT = re.compile(r"^\s*c.*|(?:\sc\b|#|//|%).*")
"""A line that starts with c, or the rest of one from the word c or from a comment sign."""

SHOWN_CHARACTERS = 40
"""How much of a file's text a message quotes."""


class FormatError(ValueError):
    """A file is broken or ambiguous."""


def extension(path: Path) -> str:
    """The extension in lower case, looking past that of any compression."""
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def refuse_workbook(path: Path) -> None:
    """Say what to do with a spreadsheet's own file."""
    if extension(path) in WORKBOOKS:
        raise FormatError(f"{path} is a workbook; save its sheet as CSV")


def quoted(text: str) -> str:
    """A file's text as it is shown in a message: short, and on one line."""
    return repr(text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "...")


class Line(NamedTuple):
    """The words or cells of one line."""

    path: Path
    number: int
    words: list[str]

    def error(self, cause: str) -> FormatError:
        """An error that names the file and this line."""
        return FormatError(f"{self.path}, line {self.number}: {cause}")

    def unexpected(self, wanted: str) -> FormatError:
        """An error that sets what should be on this line against what is."""
        return self.error(f"expected {wanted}, but found {quoted(' '.join(self.words))}")

    def integer(self, word: str, what: str, least: int, most: int) -> int:
        """A word as a whole number from least to most."""
        try:
            value = int(word)
        except ValueError:
            raise self.error(f"{what} must be a whole number, not {quoted(word)}") from None
        if not least <= value <= most:
            raise self.error(f"{what} must be from {least:,} to {most:,}, not {quoted(word)}")
        return value

    def real(self, word: str, what: str) -> float:
        """A word as a finite number."""
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{what} must be a finite number, such as 1.5, not {quoted(word)}")
        return value

    def sizes(self, variables: str, count: str, counted: str) -> tuple[int, int]:
        """A header's number of variables, and its number of whatever is `counted`."""
        return (
            self.integer(variables, "the number of variables", 1, MAX_VARIABLES),
            self.integer(count, f"the number of {counted}", 0, MAX_COUNT),
        )

    def check_count(self, promised: int, found: int, counted: str) -> None:
        """Refuse a file that does not hold what this header says: it may have been cut short."""
        if found != promised:
            raise self.error(f"the header promises {promised:,} {counted}, but {found:,} follow")


class Source:
    """A file that has been read into memory."""

    def __init__(self, path: Path) -> None:
        from bs4 import UnicodeDammit  # only when a file is read

        refuse_workbook(path)
        self.path = path
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            try:
                data = file.read(MAX_FILE_BYTES + 1)
            except (OSError, EOFError, lzma.LZMAError, zlib.error) as cause:
                raise self.error(f"cannot be unpacked: {cause}") from None
        if len(data) > MAX_FILE_BYTES:
            raise self.error(f"holds more than the limit of {MAX_FILE_BYTES >> 20} MiB of text")
        self.text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup or ""
        if "\0" in self.text:
            raise self.error(f"is not plain text; a packed file must end in {', '.join(OPENERS)}")

    def error(self, cause: str) -> FormatError:
        """An error that names the file."""
        return FormatError(f"{self.path}: {cause}")

    def lines(self) -> Iterator[Line]:
        """The lines that say something, as words in lower case. There is at least one."""
        empty = True
        for number, text in enumerate(StringIO(self.text, newline=None), 1):
            if words := COMMENT.sub("", text.lower()).split():
                empty = False
                yield Line(self.path, number, words)
        if empty:
            raise self.error("is empty, apart from any comments")
