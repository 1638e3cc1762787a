"""Fitness tables: a column for each two-level variable, and one of measured values."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from eda.arrays import Bits, Floats
from problems.factors import Factor, FactorSum
from problems.formats.cells import COMMA, POINT, Cells, read_cells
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
    """What was left out."""


def read_table(source: Source, /, *, column: str | None = None) -> Table:
    """Read a table whose fitness is in `column`, or the one named fitness, or else the last."""
    header, cells = _split_header(read_cells(source))
    if not cells.rows:
        raise header.error("no rows follow the header")
    fitness = _fitness_column(header, column)
    y = np.array(cells.numbers(fitness, header.words[fitness]))
    others = [index for index in range(len(header.words)) if index != fitness]
    found = {index: _variables(header.words[index], index, cells.rows) for index in others}
    if not any(found.values()):
        found = {index: _positions(header.words[index], index, cells.rows) for index in others}
    variables = [variable for each in found.values() for variable in each]
    if not variables:
        raise header.error(f"no column but {quoted(header.words[fitness])} has exactly two levels")
    names = [name for name, _ in variables]
    if len(set(names)) < len(names):
        raise header.error(f"two columns are named {quoted(Counter(names).most_common()[0][0])}")
    measured = ~np.isnan(y)
    if not measured.any():
        raise header.error(f"the column {quoted(header.words[fitness])} has no values")
    notes = []
    if unused := [header.words[index] for index in others if not found[index]]:
        notes.append(f"columns without two levels are left out: {', '.join(unused)}")
    if not measured.all():
        notes.append(f"rows without a value are left out: {np.count_nonzero(~measured):,}")
    X = np.array([bits for _, bits in variables], dtype=np.uint8).T
    return Table(X[measured], y[measured], tuple(names), header.words[fitness], tuple(notes))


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
    columns = [{_level(row.words[i]) for row in rest} for i in range(len(first.words))]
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


def _fitness_column(header: Line, column: str | None) -> int:
    wanted = "fitness" if column is None else column.strip()
    matches = [i for i, name in enumerate(header.words) if name == wanted]
    matches = matches or [
        i for i, name in enumerate(header.words) if name.lower() == wanted.lower()
    ]
    if len(matches) > 1:
        raise header.error(f"two columns are named {quoted(wanted)}")
    if not matches and column is not None:
        raise header.error(f"there is no column {column!r}; choose from {', '.join(header.words)}")
    return matches[0] if matches else len(header.words) - 1


def _level(cell: str) -> Level:
    """What a cell means, so that 1 and 1.0, or Yes and yes, are one level."""
    for notation in (POINT, COMMA):
        number = notation.parse(cell)
        if number is not None and np.isfinite(number):
            return number
    return cell.lower()


def _variables(name: str, index: int, rows: list[Line]) -> list[tuple[str, list[bool]]]:
    """The column as one variable with its bits, or as none if it does not have two levels."""
    meanings = {cell: _level(cell) for cell in {row.words[index] for row in rows}}
    levels = [meanings[row.words[index]] for row in rows]
    common = dict(Counter(level for level in levels if level != "").most_common(2))
    strays = [row for row, level in zip(rows, levels, strict=True) if level not in common]
    if len(common) < 2 or len(strays) > max(STRAY_SHARE * len(rows), min(common.values()) > 1):
        return []
    low, high = sorted(
        common, key=lambda level: (level not in LOW_WORDS, type(level) is str, level)
    )
    if strays:
        raise strays[0].error(
            f"the column {quoted(name)} holds {_shown(low)} or {_shown(high)} in other rows, "
            f"but {quoted(strays[0].words[index])} here"
        )
    plain = (low, high) in ((0, 1), ("false", "true"), ("no", "yes"))
    return [(name if plain else f"{name}={_shown(high)}", [level == high for level in levels])]


def _shown(level: Level) -> str:
    return level if isinstance(level, str) else f"{level:g}"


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
