"""A column's cells as the levels of a variable."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eda.arrays import Indices
from eda.space.levels import Level, text
from eda.space.space import Space
from eda.tables.files import quoted
from eda.tables.notation import number, unit
from eda.tables.sheet import Sheet

LOW_WORDS = {"false", "no", "n", "off", "low", "lo", "-", "absent", "without", "wt", "wild type"}
"""Of two levels, these come first. Otherwise the smaller does, or the first in the alphabet."""

SWITCHES = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))
"""Pairs of levels that need no saying which is on."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A column, or one position of the strings in a column."""

    name: str
    column: int
    levels: tuple[Level, ...]
    spellings: tuple[str, ...]
    """Each level as the table writes it."""
    codes: Indices
    """Each row's level, by its number."""
    position: int | None = None

    @property
    def is_switch(self) -> bool:
        """Whether its levels are off and on."""
        return tuple(text(level).lower() for level in self.levels) in SWITCHES

    @property
    def bit_name(self) -> str:
        """Its name as a bit, which says what 1 means unless that is plain: `heat=high`."""
        level, cell = self.levels[-1], self.spellings[-1]
        one = cell if isinstance(level, str) or unit(cell) else f"{level:g}"
        return self.name if self.is_switch else f"{self.name}={one}"


def from_cells(sheet: Sheet, column: int) -> Variable:
    """A column with the levels that it holds. 1 and 1.0 are one level."""
    cells, notation = sheet.column(column), sheet.notation
    meanings: dict[str, Level] = {}
    for cell, _ in Counter(cells).most_common():
        value = number(cell, notation)
        meanings[cell] = cell if value is None else int(value) if value.is_integer() else value
    # Case tells levels apart, as in Co and CO, unless it leaves only two, as in Yes, yes and no.
    usual = {str(level).lower(): level for level in reversed(meanings.values())}
    if len(usual.keys() - {""}) == 2:
        meanings = {cell: usual[str(level).lower()] for cell, level in meanings.items()}
    spellings = {level: cell for cell, level in reversed(meanings.items())}
    levels = sorted(
        spellings,
        key=lambda level: (
            (level.lower() not in LOW_WORDS, True, level.lower(), level)
            if isinstance(level, str)
            else (True, False, level)
        ),
    )
    if amounts := _amounts(levels):
        levels.sort(key=amounts.__getitem__)
    numbers = {level: code for code, level in enumerate(levels)}
    codes = np.array([numbers[meanings[cell]] for cell in cells], dtype=np.int64)
    return Variable(
        sheet.name(column), column, tuple(levels), tuple(map(spellings.__getitem__, levels)), codes
    )


def from_strings(sheet: Sheet, column: int) -> list[Variable]:
    """A column of strings such as 01101 or VDGV, as a variable for each position."""
    strings = sheet.column(column)
    length, bits = max(map(len, strings)), set("".join(strings)) <= {"0", "1"}
    for row, string in zip(sheet.rows, strings, strict=True):
        if len(string) < length:
            hint = "; were leading zeros lost?" * bits
            raise row.error(f"{quoted(string)} is not {length} characters long{hint}")
    variables = []
    for position, letters in enumerate(zip(*strings, strict=True)):
        spellings = ("0", "1") if bits else tuple(sorted(set(letters)))
        name, codes = f"{sheet.name(column)}[{position}]", np.searchsorted(spellings, letters)
        if len(spellings) > 1:
            levels = (0, 1) if bits else spellings
            variables.append(Variable(name, column, levels, spellings, codes, position))
    return variables


def from_space(sheet: Sheet, space: Space, i: int) -> Variable:
    """The column that is named as variable i, with the space's levels."""
    label, levels, notation = space.labels[i], space.levels[i], sheet.notation
    name, position = label, None
    if sheet.find(label) is None and (parts := re.fullmatch(r"(.+)\[(\d+)\]", label)):
        name, position = parts[1], int(parts[2])
    column = sheet.index(name)
    cells = sheet.column(column)
    if position is not None:
        cells = [cell[position : position + 1] for cell in cells]
    spellings = [
        text(level).replace(".", notation.decimal) if isinstance(level, float) else text(level)
        for level in levels
    ]
    folded = [spelling.lower() for spelling in spellings]
    numbers = {}
    for cell, _ in reversed(Counter(cells).most_common()):
        readings = [cell, number(cell, notation) if number(cell) is not None else cell]
        if folded.count(cell.lower()) == 1:
            readings.append(levels[folded.index(cell.lower())])
        readings += [pair.index(cell.lower()) for pair in SWITCHES if cell.lower() in pair]
        found = (space.level_numbers(i).find(reading) for reading in readings)
        if (code := next((code for code in found if code is not None), None)) is None:
            raise sheet.rows[cells.index(cell)].error(
                f"{quoted(cell)} in the column {quoted(name)} is not among its levels: "
                + quoted(", ".join(map(text, levels)))
            )
        numbers[cell], spellings[code] = code, cell
    codes = np.array([numbers[cell] for cell in cells], dtype=np.int64)
    return Variable(label, column, levels, tuple(spellings), codes, position)


def space_of(variables: list[Variable]) -> Space:
    """The space of these variables, with their levels in this order."""
    unchecked = Space.of({variable.name: list(variable.levels) for variable in variables})
    levels = tuple(variable.levels for variable in variables)
    ordered = unchecked.ordered | [bool(_amounts(own)) for own in levels]
    return Space(len(levels), unchecked.names, levels, ordered.tolist())


def _amounts(levels: Sequence[Level]) -> dict[Level, float]:
    """The number in each of three or more levels with one unit, such as 5 mM. Else nothing."""
    parts = {level: str(level).replace("°", " ").partition(" ") for level in levels}
    amounts = {level: x for level, own in parts.items() if (x := number(own[0])) is not None}
    one_unit = len({own[2] for own in parts.values()}) == 1
    return amounts if one_unit and len(amounts) == len(levels) > 2 else {}
