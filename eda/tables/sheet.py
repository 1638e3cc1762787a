"""A table's header and rows. Every other line is reported with the reason why it is not one."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from statistics import mode, multimode

from eda.tables import cells
from eda.tables.files import FormatError, Line, TextFile, extension, quoted
from eda.tables.notation import COMMA, MISSING, POINT, UNIT, Notation, number, unit

PREDICTIONS = ("predicted", "predicted_low", "predicted_high")
"""The columns that `suggest` adds. Rows may bring them along to a table that lacks them."""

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
    def notation(self) -> Notation:
        """How the table writes fractions."""
        written = (cell for row in self.rows[: cells.SAMPLED_ROWS] for cell in row.words)
        votes = [POINT.parse(c) is None for c in written if re.fullmatch(r"-?\d+[.,]\d+", c)]
        return COMMA if any(votes) or (not votes and self.dialect.delimiter == ";") else POINT

    @property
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
            names = ", ".join(filter(None, self.header.words))
            raise self.header.error(f"there is no column {name!r}; choose from {names}")
        return index

    def numbers(self, index: int) -> list[float]:
        """A column's values, NaN where missing. The column as a whole decides its notation."""
        texts = self.column(index)
        written = [cell for cell in texts if cell.lower() not in MISSING]
        point, comma = ({c: own.parse(c) for c in set(written)} for own in (POINT, COMMA))
        values = min(point, comma, key=lambda reading: sum(reading[c] is None for c in written))
        if point != comma and None not in [*point.values(), *comma.values()]:
            values = comma if self._has_decimal_commas(texts) else point
        usual = mode(list(map(unit, written)) or [""])
        for row, cell in zip(self.rows, texts, strict=True):
            if cell in values and (values[cell] is None or unit(cell) != usual):
                raise row.error(
                    f"{quoted(cell)} in the column {quoted(self.name(index))} is not a number "
                    "like the others; mend or empty it, or name the fitness with --column"
                )
        return [math.nan if (value := values.get(cell)) is None else value for cell in texts]

    def _has_decimal_commas(self, texts: list[str]) -> bool:
        """Settle a column, such as 1,234 and 5,678, that reads in either notation."""
        semicolons = self.dialect.delimiter == ";"
        some_whole = any(UNIT.sub("", cell).lstrip("-").isdecimal() for cell in texts)
        for row, cell in zip(self.rows, texts, strict=True):
            if ("," in cell and not semicolons) or ("." in cell and semicolons and some_whole):
                raise row.error(
                    f"{quoted(cell)} may have decimals or thousands; save the numbers "
                    "without separators of thousands, or with more decimal places"
                )
            if "," in cell:
                return True
        return False


def on_lines(numbers: Sequence[int]) -> str:
    """Line numbers, for a note."""
    more = f" and {len(numbers) - SHOWN_LINES:,} more" * (len(numbers) > SHOWN_LINES)
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:SHOWN_LINES]))}{more}"


def read_sheet(
    path: str | PathLike[str], *, encoding: str | None = None, sheet: str | None = None
) -> Sheet:
    """Read a text file in its `encoding`, or one `sheet` of a workbook."""
    path, dialect, notes = Path(path), cells.Dialect(), list[str]()
    if extension(path) in cells.WORKBOOKS + cells.OTHER_WORKBOOKS:
        lines, notes = cells.workbook_rows(path, sheet)
    elif sheet is not None:
        raise FormatError(f"{path}: --sheet is for a workbook")
    else:
        lines, dialect = cells.text_rows(TextFile(path, encoding))
        if encoding is None and "1252" in dialect.encoding:
            notes = ["the text is read as Windows-1252; if letters look wrong, add --encoding"]
    lines = (line for line in lines if any(line.words))
    start = list(islice(lines, cells.SAMPLED_ROWS))
    if not any(_filled(line.words) > 1 and not _is_comment(line) for line in start):
        raise FormatError(f"{path}: is not a table with columns for the variables and the fitness")
    header, start, skipped = _find_header(start)
    rows = list(_rows(header, start, lines, skipped))
    notes += [f"skipped as {why}: {on_lines(numbers)}" for why, numbers in skipped.items()]
    return Sheet(header, rows, dialect, notes)


def _find_header(lines: list[Line]) -> tuple[Line, list[Line], dict[str, list[int]]]:
    """The header, the lines below it, and those above. It is the last full line before the data."""
    body = [line for line in lines if not _is_comment(line)]
    # Only an index column or a column of notes may lack its name.
    least = max(2, max(multimode(_filled(_own_cells(line.words)) for line in body)) - 1)
    at = next((at for at, line in enumerate(body) if _filled(line.words) >= least), 0)
    while body[at + 1 :] and _is_title(body[at], body[at + 1], body[at + 2 :]):
        at += 1
    at, below = lines.index(body[at]), body[at + 1 :]
    above, header, rest = lines[:at], lines[at], lines[at + 1 :]
    width = _width(header.words)
    if _is_data(header, below):
        rest, widest = [header, *rest], max(width, mode(len(line.words) for line in body))
        # numpy.savetxt writes the header as a comment.
        named = above and _is_comment(above[-1]) and _width(above[-1].words) == width
        header = above.pop() if named else header._replace(words=[""] * widest)
    elif below and min(len(line.words) for line in below) == len(header.words) + 1:
        row_names = [line.words[0] for line in below if line.words[0]]
        if len(set(row_names)) == len(row_names):  # R writes no name above its row names
            header.words.insert(0, "")
    header.words[0] = header.words[0].removeprefix("#").strip() or header.words[0]
    skipped = defaultdict(list, {"titles": [line.number for line in above]} if above else {})
    return header, rest, skipped


def _rows(
    header: Line, start: list[Line], rest: Iterable[Line], skipped: dict[str, list[int]]
) -> Iterator[Line]:
    """The lines that are rows, cut or padded to the header's width."""
    width, names = len(header.words), header.words[: _width(header.words)]
    first_cells = Counter(line.words[0] for line in start)
    for line in chain(start, rest):
        words = line.words
        commented_out = words[0][:1] == "#" and first_cells[words[0][1:]] > 1
        if commented_out or _is_comment(line):
            skipped["comments"].append(line.number)
        elif (names and words[: len(names)] == names) or PREDICTIONS[-1] in words:
            skipped["copies of the header"].append(line.number)
        else:
            if _width(words) >= (len(names) or width) + len(PREDICTIONS):
                words = _own_cells(words)
            if _width(words) > width:
                raise line.error(f"this row has {_width(words)} cells, but the header has {width}")
            yield Line(line.path, line.number, words[:width] + [""] * (width - len(words)))


def _is_title(line: Line, following: Line, below: list[Line]) -> bool:
    """Whether a line is shorter than the next, and is neither a row nor the header of that."""
    if _filled(line.words) >= _filled(following.words):
        return False
    if _has_number(following) or _is_data(following, below):
        return _has_number(line) and not _is_data(line, [following, *below])
    return True


def _has_number(line: Line) -> bool:
    return any(number(cell) is not None for cell in line.words)


def _is_data(line: Line, below: list[Line]) -> bool:
    """Whether a line has numbers where those below do, and mostly their levels."""
    alike, width = [], _width(line.words)
    below = [other for other in below if other.words[:width] != line.words[:width]]
    for index, cell in enumerate(line.words):
        column = [other.words[index] for other in below if any(other.words[index : index + 1])]
        levels = {c.lower() if (value := number(c)) is None else value for c in column}
        value = number(cell)
        words = {level for level in levels if isinstance(level, str)} - MISSING
        if levels and not words and value is None and cell.lower() not in MISSING:
            return False
        if index < width - 1 and 0 < len(levels) <= max(2, len(column) / 2):
            alike.append((cell.lower() if value is None else value) in levels)
    fraction = (number(line.words[width - 1]) or 0) % 1  # is no name, as 600 may be
    return 2 * sum(alike) > len(alike) if alike and not fraction else _has_number(line)


def _own_cells(words: list[str]) -> list[str]:
    """A row without the prediction and interval that it may end in."""
    own = _width(words) - len(PREDICTIONS)
    for notation in (POINT, COMMA) if own > 1 else ():
        match [notation.parse(word) for word in words[own : own + len(PREDICTIONS)]]:
            case [float(predicted), float(low), float(high)] if low <= predicted <= high:
                return words[:own]
    return words


def _width(words: list[str]) -> int:
    """How many cells there are, up to the last that is not empty."""
    return next((count for count in range(len(words), 0, -1) if words[count - 1]), 0)


def _filled(words: list[str]) -> int:
    return sum(map(bool, words))


def _is_comment(line: Line) -> bool:
    """A row may begin with a cell such as #6 or #N/A, and a header with a lone #."""
    first = line.words[0]
    return first.startswith(("# ", "##", "```")) or (first[:1] == "#" and _filled(line.words) == 1)
