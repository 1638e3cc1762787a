"""Which of a file's lines and cells are its table, and why each of the others is not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, groupby, islice
from statistics import mode, multimode

from eda.tables.cells import SAMPLED_ROWS, TextCell
from eda.tables.files import Line
from eda.tables.notation import COMMA, POINT, is_missing, number

PREDICTIONS = ("predicted", "predicted_low", "predicted_high")
"""The columns that `suggest` adds. Rows may bring them along to a table that lacks them."""

CHANCE = "chance_of_meeting"
"""The column that it adds after those, where there are requirements."""

TOTALS = re.compile(r"(grand )?total|sum|mean|average|avg|median|(max|min)(imum)?|best|sd|stdev")
"""What a row of statistics under a table is called."""

Skipped = dict[str, list[int]]
"""Line numbers, by the reason why the lines are no rows."""


def find_table(lines: Iterable[Line]) -> tuple[Line, list[Line], Skipped] | None:
    """The header, the rows and what was skipped, or None if there is no table."""
    lines = (line for line in lines if any(line.words))
    start = list(islice(lines, SAMPLED_ROWS))
    if not any(_filled(line.words) > 1 and not _is_comment(line) for line in start):
        return None
    skipped: Skipped = defaultdict(list)
    if beside := _columns_beside([line for line in start if not _is_comment(line)]):
        start, lines = list(_without(beside, start, skipped)), _without(beside, lines, skipped)
    header, start = _find_header(start, skipped)
    while _holds_units(header, start):
        skipped["a second row of the header"].append(start.pop(0).number)
    rows = list(_rows(header, start, lines, skipped))
    while len(rows) > 1 and ((total := _is_total(rows)) or _is_footnote(rows)):
        skipped["totals" if total else "notes under the table"].insert(0, rows.pop().number)
    return header, rows, skipped


def _columns_beside(lines: list[Line]) -> set[int]:
    """The columns of summaries: blocks that an empty column parts from a taller one."""
    used = {c for line in lines for c, cell in enumerate(line.words) if cell}
    runs = [list(run) for filled, run in groupby(range(max(used) + 1), used.__contains__) if filled]
    blocks = [
        [cells for line in lines if any(cells := line.words[run[0] : run[-1] + 1])] for run in runs
    ]
    tallest = max(map(len, blocks))

    def is_summary(block: list[list[str]]) -> bool:
        if len(block) == 1:  # unless it heads columns that are still empty
            return any(number(cell) is not None for cell in block[0])
        numbers = all(number(cells[0]) is not None or is_missing(cells[0]) for cells in block[1:])
        first = [cells[0] for cells in block if cells[0]]
        complete = len(block) == tallest or (
            len(block) > tallest / 2 and len(set(first)) < len(first)
        )
        return not complete and not (numbers and len(block) > 2)

    return {c for run, block in zip(runs, blocks, strict=True) if is_summary(block) for c in run}


def _without(columns: set[int], lines: Iterable[Line], skipped: Skipped) -> Iterator[Line]:
    for line in lines:
        words = ["" if c in columns else cell for c, cell in enumerate(line.words)]
        if words != line.words:
            skipped["cells beside the table"].append(line.number)
        if any(words):
            yield line._replace(words=words)


def _holds_units(header: Line, lines: list[Line]) -> bool:
    """Whether the first line has no number, and more units than levels: words above numbers."""
    if len(lines) < 2 or _has_number(lines[0]) or _is_comment(lines[0]):
        return False
    units = levels = 0
    for index, cell in enumerate(lines[0].words):
        below = [
            c for line in lines[1:] for c in line.words[index : index + 1] if not is_missing(c)
        ]
        if cell and [cell] != header.words[index : index + 1]:
            levels += cell in below or (is_missing(cell) and cell != "-")
            units += 2 * sum(number(c) is not None for c in below) > len(below)
    return units > levels


def _is_total(rows: list[Line]) -> bool:
    """Whether the last row is named as a statistic, and lacks a cell that the first row has."""
    words = rows[-1].words
    at = next(index for index, cell in enumerate(words) if cell or index == len(words) - 1)
    return (
        TOTALS.fullmatch(words[at].lower().rstrip(":")) is not None
        and all(row.words[at] != words[at] for row in rows[:-1])
        and any(
            first and not last
            for first, last in zip(rows[0].words[: _width(words)], words, strict=False)
        )
    )


def _is_footnote(rows: list[Line]) -> bool:
    """Whether the last row holds only a phrase in its first cell, which is no level."""
    first, *rest = rows[-1].words
    alone = " " in first and not any(rest) and _filled(rows[0].words) > 2
    return alone and all(row.words[0] != first for row in rows[:-1])


def _find_header(lines: list[Line], skipped: Skipped) -> tuple[Line, list[Line]]:
    """The header and the lines below it. It is the last full line before the data."""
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
    if _marked(header.words[0]):
        header.words[0] = header.words[0][1:].strip() or header.words[0]
    if above:
        skipped["titles"] = [line.number for line in above]
    return header, rest


def _rows(
    header: Line, start: list[Line], rest: Iterable[Line], skipped: Skipped
) -> Iterator[Line]:
    """The lines that are rows, cut or padded to the header's width."""
    width, names = len(header.words), header.words[: _width(header.words)]
    first_cells = Counter(line.words[0] for line in start)
    for line in chain(start, rest):
        words = line.words
        commented_out = _marked(words[0]) and first_cells[words[0][1:]] > 1
        if commented_out or _is_comment(line):
            skipped["comments"].append(line.number)
        elif (names and words[: len(names)] == names) or PREDICTIONS[-1] in words:
            skipped["copies of the header"].append(line.number)
        else:
            words = _own_cells(words, len(names) or width)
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
    below = list(dropwhile(lambda other: not _has_number(other), below)) or below  # units
    for index, cell in enumerate(line.words):
        column = [other.words[index] for other in below if any(other.words[index : index + 1])]
        levels = {c.lower() if (value := number(c)) is None else value for c in column}
        value = number(cell)
        words = {level for level in levels if isinstance(level, str) and not is_missing(level)}
        if levels and not words and value is None and not is_missing(cell):
            return False
        if index < width - 1 and 0 < len(levels) <= max(2, len(column) / 2):
            alike.append((cell.lower() if value is None else value) in levels)
    fraction = (number(line.words[width - 1]) or 0) % 1  # is no name, as 600 may be
    return 2 * sum(alike) > len(alike) if alike and not fraction else _has_number(line)


def _own_cells(words: list[str], fewest: int = 2) -> list[str]:
    """A row without the predictions, intervals and chance that it may end in."""
    end = _width(words)
    for own in (end - len(PREDICTIONS), end - len(PREDICTIONS) - 1):
        for notation in (
            (POINT, COMMA)
            if own >= fewest and _may_follow(words[own + len(PREDICTIONS) : end])
            else ()
        ):
            match [notation.parse(word) for word in words[own : own + len(PREDICTIONS)]]:
                case [float(predicted), float(low), float(high)] if low <= predicted <= high:
                    return _own_cells(words[:own], fewest)
    return words


def _may_follow(cells: list[str]) -> bool:
    """Whether these are no cells, or a chance: as a percentage, or pasted without its format."""
    return all(cell.endswith("%") or 0 < (number(cell) or 0) < 1 for cell in cells)


def _width(words: list[str]) -> int:
    """How many cells there are, up to the last that is not empty."""
    return next((count for count in range(len(words), 0, -1) if words[count - 1]), 0)


def _filled(words: list[str]) -> int:
    return sum(map(bool, words))


def _is_comment(line: Line) -> bool:
    """A row may begin with a cell such as #6 or #N/A, and a header with a lone #."""
    first = line.words[0]
    if isinstance(first, TextCell):
        return first[:1] == "#" and _filled(line.words) == 1
    return first.startswith(("# ", "##", "```")) or (_marked(first) and _filled(line.words) == 1)


def _marked(cell: str) -> bool:
    return cell[:1] == "#" and not isinstance(cell, TextCell)
