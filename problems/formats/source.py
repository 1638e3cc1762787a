"""The words of a problem file's lines, checked as numbers."""

import math
import re
from collections.abc import Iterator

from eda.limits import MAX_FILE_BYTES, MAX_VARIABLES
from eda.tables import files
from eda.tables.files import FormatError, quoted

MAX_COUNT = MAX_FILE_BYTES // 4
"""The most clauses or entries that a header may promise: no more would fit."""

COMMENT = re.compile(r"^\s*c.*|(?:\sc\b|#|//|%).*")
"""A line that starts with c, or the rest of one from the word c or from a comment sign."""


class SourceLine(files.Line):
    """The words of one line."""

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

    def surplus(self, promised: int, counted: str) -> FormatError:
        """The error for a line that follows all that the header promised."""
        return self.error(f"the header promises {promised:,} {counted}, but more follow from here")


class Source(files.TextFile):
    """A problem's file."""

    def lines(self) -> Iterator[SourceLine]:
        """The lines that say something, as words in lower case. There is at least one."""
        empty = True
        # Only comments hold letters that can be misread.
        for number, text in enumerate(self.text_lines(errors="replace"), 1):
            if words := COMMENT.sub("", text.lower()).split():
                empty = False
                yield SourceLine(self.path, number, words)
        if empty:
            raise self.error("is empty, apart from any comments")
