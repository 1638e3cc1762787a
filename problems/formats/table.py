"""Fitness tables: a column for each two-level variable, and one of measured values."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np

from eda.arrays import Bits, Floats
from problems.factors import Factor, FactorSum
from problems.formats.cells import COMMA, MISSING, POINT, UNIT, Cells, read_cells
from problems.formats.source import Line, Source, quoted
from problems.problem import Problem

LOW_WORDS = {"false", "no", "n", "off", "low", "lo", "-", "absent", "without", "wt", "wild type"}
"""Levels that are coded 0. Otherwise it is the smaller number, or the first in the alphabet."""

STRAY_SHARE = 0.1
"""A column with two levels in all but this share of its rows is a variable with a slip in it."""

Level = float | str


@dataclass(frozen=True, eq=False)
class Table:
    """The measured rows of a table. Rows may be missing or repeated."""

    X: Bits
    y: Floats
    names: tuple[str, ...]
    """The variables' columns. One whose levels are not 0 and 1 says what 1 means: `heat=high`."""
    column: str
    """The name of the fitness column."""
    notes: tuple[str, ...]
    """What was left out or is in doubt."""


def read_table(source: Source, /, *, column: str | None = None) -> Table:
    """Read a table whose fitness is in `column`, or the one named fitness, or else the last."""
    header, cells = _split_header(read_cells(source))
    if not cells.rows:
        raise header.error("no rows follow the header")
    fitness = _fitness_column(header, cells.rows, column)
    y = np.array(cells.numbers(fitness, header.words[fitness]))
    variables, unused = _find_variables(header, cells.rows, fitness)
    measured = ~np.isnan(y)
    if not measured.any():
        raise header.error(f"the column {quoted(header.words[fitness])} has no values")
    notes = []
    if column is None and header.words[fitness].lower() != "fitness" and len(set(y[measured])) == 2:
        notes.append(f"{header.words[fitness]} has two levels; if it is a variable, use --column")
    if unused:
        notes.append(f"columns without two levels are left out: {', '.join(unused)}")
    if not measured.all():
        notes.append(f"rows without a value are left out: {np.count_nonzero(~measured):,}")
    X = np.array(list(variables.values()), dtype=np.uint8).T
    return Table(X[measured], y[measured], tuple(variables), header.words[fitness], tuple(notes))


def read_complete_table(
    source: Source, /, *, column: str | None = None, maximize: bool = True
) -> Problem:
    """A table of two-level columns and a fitness: maximise the fitness."""
    table = read_table(source, column=column)
    n = len(table.names)
    present = len(np.unique(table.X, axis=0))
    if present < 2**n:
        raise source.error(
            f"has {present:,} of the 2^{n} rows that a run needs; "
            "use `walsh-eda learn` to fit a model and see the most promising of the others"
        )
    cells = table.X @ (1 << np.arange(n))
    means = np.bincount(cells, table.y) / np.bincount(cells)
    function = FactorSum(n, [Factor(tuple(range(n)), means)])
    averaged = ("repeated rows are averaged",) if len(cells) > present else ()
    return Problem(
        source.path.name,
        n,
        function,
        minimize=not maximize,
        optimum=float(means.max() if maximize else means.min()),
        true_model=function.model if np.isfinite(means).all() else None,
        names=table.names,
        quantity=table.column,
        notes=table.notes + averaged,
    )


def _split_header(cells: Cells) -> tuple[Line, Cells]:
    """The first row is the header, unless it reads like the data: then columns are numbered."""
    first, *rest = cells.rows
    columns = [set(map(_level, {row.words[i] for row in rest})) for i in range(len(first.words))]
    alike = [
        _level(word) in levels
        for word, levels in zip(first.words, columns, strict=True)
        if len(levels) == 2
    ]
    is_data = all(alike) and isinstance(_level(first.words[-1]), float)
    names = [
        f"column {index}" if is_data or not word else word
        for index, word in enumerate(first.words, 1)
    ]
    return first._replace(words=names), cells if is_data else cells._replace(rows=rest)


def _fitness_column(header: Line, rows: list[Line], column: str | None) -> int:
    wanted = "fitness" if column is None else column.strip()
    matches = [i for i, name in enumerate(header.words) if name == wanted]
    matches = matches or [
        i for i, name in enumerate(header.words) if name.lower() == wanted.lower()
    ]
    if len(matches) > 1:
        raise header.error(f"two columns are named {quoted(wanted)}")
    if not matches and column is not None:
        raise header.error(f"there is no column {column!r}; choose from {', '.join(header.words)}")
    if matches:
        return matches[0]
    last = len(header.words) - 1
    while last > 0 and _holds_remarks([row.words[last] for row in rows]):
        last -= 1
    return last


def _holds_remarks(cells: list[str]) -> bool:
    """Whether a column has words and nothing like a number, so that it cannot be the fitness."""
    written = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(written) and all(cell[0].isalpha() for cell in written)


def _level(cell: str) -> Level:
    """What a cell means, so that 1 and 1.0, or Yes and yes, are one level."""
    for notation in (POINT, COMMA):
        number = notation.parse(cell)
        if number is not None and np.isfinite(number):
            return number
    return cell.lower()


def _find_variables(
    header: Line, rows: list[Line], fitness: int
) -> tuple[dict[str, list[bool]], list[str]]:
    """Each variable's bits by its name, and the names of the columns that gave none."""
    others = {index: name for index, name in enumerate(header.words) if index != fitness}
    found = {index: _variables(name, index, rows) for index, name in others.items()}
    if not any(found.values()):
        found = {index: _positions(name, index, rows) for index, name in others.items()}
    variables: dict[str, list[bool]] = {}
    for name, bits in chain(*found.values()):
        if name in variables:
            raise header.error(f"two columns are named {quoted(name)}")
        variables[name] = bits
    if not variables:
        raise header.error(f"no column but {quoted(header.words[fitness])} has exactly two levels")
    return variables, [name for index, name in others.items() if not found[index]]


def _variables(name: str, index: int, rows: list[Line]) -> list[tuple[str, list[bool]]]:
    """The column as one variable with its bits, or as none if it does not have two levels."""
    meanings = {cell: _level(cell) for cell in {row.words[index] for row in rows}}
    levels = [meanings[row.words[index]] for row in rows]
    common = dict(Counter(level for level in levels if level != "").most_common(2))
    strays = [row for row, level in zip(rows, levels, strict=True) if level not in common]
    if len(common) < 2:
        return []
    lone_slip = len(strays) == 1 and min(common.values()) > 1
    if len(strays) > STRAY_SHARE * len(rows) and not lone_slip:
        return []
    low, high = sorted(
        common, key=lambda level: (level not in LOW_WORDS, type(level) is str, level)
    )
    cells = {level: row.words[index] for row, level in zip(rows, levels, strict=True)}
    zero, one = (_shown(level, cells[level]) for level in (low, high))
    if strays:
        raise strays[0].error(
            f"the column {quoted(name)} holds {zero} or {one} in other rows, "
            f"but {quoted(strays[0].words[index])} here; mend the cell or delete the column"
        )
    plain = (low, high) in ((0, 1), ("false", "true"), ("no", "yes"), ("n", "y"))
    return [(name if plain else f"{name}={one}", [level == high for level in levels])]


def _shown(level: Level, cell: str) -> str:
    """A level as the table writes it, but a plain number in its shortest form."""
    return cell if isinstance(level, str) or UNIT.search(cell) else f"{level:g}"


def _positions(name: str, index: int, rows: list[Line]) -> list[tuple[str, list[bool]]]:
    """A column of bit strings, such as 01101, as a variable for each position."""
    strings = [row.words[index] for row in rows]
    if not all(string and set(string) <= {"0", "1"} for string in strings):
        return []
    length = max(map(len, strings))
    for row, string in zip(rows, strings, strict=True):
        if len(string) < length:
            raise row.error(f"{quoted(string)} is not {length} bits long; were leading zeros lost?")
    return [(f"{name}[{i}]", [string[i] == "1" for string in strings]) for i in range(length)]
