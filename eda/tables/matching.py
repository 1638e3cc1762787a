"""A table's columns as the variables of a space that the user has declared."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from eda.arrays import Indices, Points
from eda.space.levels import Level, is_number, text
from eda.space.space import Space
from eda.space.variable import INACTIVE, Variable
from eda.tables.cells import tidy
from eda.tables.files import quoted
from eda.tables.notation import COMMA, POINT, is_missing, number
from eda.tables.settings import SWITCHES, Setting, folded, with_levels
from eda.tables.sheet import Sheet, on_lines
from eda.tables.trials import PREFIXES


def place_of(sheet: Sheet, label: str) -> tuple[int | None, int | None]:
    """A variable's column, if the table has it, and its position if that holds strings."""
    for name in (label, *(prefix + label for prefix in PREFIXES)):
        if (column := sheet.find(name)) is not None:
            return column, None
    parts = re.fullmatch(r"(.+)\[(\d+)\]", label)
    return (sheet.find(parts[1]), int(parts[2])) if parts else (None, None)


def with_new_variables(sheet: Sheet, space: Space, baseline: Mapping[str, Level]) -> Sheet:
    """The table with a column for each variable. Rows from before it get the baseline's level."""
    for i, (label, own) in enumerate(zip(space.labels, space.variables, strict=True)):
        known = {label: own.levels[0]} if own.size == 1 else baseline
        column, position = place_of(sheet, label)
        if column is None:
            if label not in known and i not in space.conditions:
                raise sheet.header.error(
                    f"there is no column {label!r}; choose from {sheet.names}. If the variable is "
                    "new, give a baseline that says what the old rows had"
                )
            sheet, column = sheet.widened(label), len(sheet.header.words)
        elif position is not None or i in space.conditions or own.find("") is not None:
            continue  # an empty cell means something there
        old = next((k for k, row in enumerate(sheet.rows) if row.words[column]), len(sheet.rows))
        if old and label in known:
            cell = tidy(text(known[label]))
            rows = [row.with_cell(column, cell) for row in sheet.rows[:old]]
            note = f"{label} is taken to be {cell} on {on_lines([row.number for row in rows])}"
            sheet = replace(sheet, rows=rows + sheet.rows[old:], notes=[*sheet.notes, note])
    return sheet


def match(sheet: Sheet, space: Space, *, unlisted: bool) -> tuple[list[Setting], Space]:
    """Each variable's column, and a space that knows their `unlisted` levels, if those may be."""
    found = [
        _from_space(sheet, space, i, unlisted=unlisted and space.named) for i in range(space.n)
    ]
    held = {own.name: [x for k, x in enumerate(own.levels) if k not in own.absent] for own in found}
    return found, space.including(held)


def _from_space(sheet: Sheet, space: Space, i: int, *, unlisted: bool) -> Setting:
    label, variable = space.labels[i], space.variables[i]
    column, position = place_of(sheet, label)
    assert column is not None
    cells = sheet.column(column)
    if position is not None:
        cells = [cell[position : position + 1] for cell in cells]
    spellings = {cell: cell for cell, _ in Counter(cells).most_common()}
    notation = sheet.notation(column, sure=variable.is_range)
    own = with_levels(label, column, cells, spellings, notation)
    own = replace(own, position=position, factor=_factor(own, variable))
    listed = _by_spelling(label, variable)
    levels, absent = [], []
    numeric = variable.is_range or all(map(is_number, variable.levels))
    for code, cell in enumerate(own.spellings):
        value = _value(cell, own)
        found = _number_of(cell, value, variable, listed)
        level: Level = (
            cell if value is None or not numeric else int(value) if value % 1 == 0 else value
        )
        if found is None and is_missing(cell) and i in space.conditions:
            absent.append(code)
        elif found is None and not (unlisted and cell and numeric == is_number(level)):
            raise sheet.rows[cells.index(cell)].error(
                f"{quoted(cell)} in the column {quoted(label)} is {variable.wanted()}"
            )
        levels.append(level if found is None else variable.levels[found])
    return replace(own, levels=tuple(levels), absent=tuple(absent))


def level_number(typed: str, own: Setting, variable: Variable) -> int | None:
    """The number of a level that is typed as the table or the space has it."""
    cell = tidy(typed)
    return _number_of(cell, _value(cell, own), variable, _by_spelling(own.name, variable))


def _value(cell: str, own: Setting) -> float | None:
    """A cell's number, without the column's unit."""
    value = number(cell, own.notation)
    if value is None and own.suffix:
        value = number(cell.removesuffix(own.suffix), own.notation)
    return None if value is None else value / own.factor


def _factor(own: Setting, variable: Variable) -> float:
    """100 if the column shows as percentages what the space has as fractions."""
    if own.suffix.strip() != "%":
        return 1.0

    def allowed(factor: float) -> int:
        numbers = (variable.find(amount / factor) for amount in own.amounts.tolist())
        return int(variable.allows(np.array([k for k in numbers if k is not None], int)).sum())

    return max((1.0, 100.0), key=allowed)


def _by_spelling(label: str, variable: Variable) -> dict[str, int]:
    """The numbers of the listed levels by their text, and by its folded form if that is unique."""
    texts = [] if variable.is_range else [tidy(text(level)) for level in variable.levels]
    for twice, count in Counter(texts).most_common(1):
        if count > 1:
            raise ValueError(f"two levels of {label!r} look the same in a table: {quoted(twice)}")
    folds = Counter(map(folded, texts))
    loose = {folded(own): k for k, own in enumerate(texts) if folds[folded(own)] == 1}
    return loose | {own: k for k, own in enumerate(texts)}


def _number_of(
    cell: str, value: float | None, variable: Variable, listed: dict[str, int]
) -> int | None:
    if cell in listed:
        return listed[cell]
    readings: list[object] = [] if value is None else [value]
    if not variable.is_range:
        readings += [x for own in (POINT, COMMA) if (x := own.parse(cell)) is not None]
        readings += [cell, *(pair.index(cell.lower()) for pair in SWITCHES if cell.lower() in pair)]
    found = [listed.get(folded(cell))] * (value is None) + list(map(variable.find, readings))
    return next((k for k in found if k is not None), None)


def points_of(sheet: Sheet, settings: Sequence[Setting], space: Space) -> Points:
    """Each row's level numbers. A variable that applies must have a level."""
    columns = [numbers_of(own, space.variables[i])[own.codes] for i, own in enumerate(settings)]
    points = np.stack(columns, axis=1)
    gaps, points = points < 0, space.pinned(points.clip(0).astype(space.dtype))
    for row, i in np.argwhere(gaps & space.active(points))[:1] if gaps.any() else ():
        raise sheet.rows[row].error(f"{quoted(settings[i].name)} applies here, but has no level")
    return points


def numbers_of(own: Setting, variable: Variable) -> Indices:
    """The level number of each of a setting's codes, or INACTIVE where it does not apply."""
    found = (
        INACTIVE if k in own.absent else variable.find(level) for k, level in enumerate(own.levels)
    )
    return np.array(list(found), dtype=np.int64)


def as_bits(sheet: Sheet, found: list[Setting], space: Space) -> list[Setting]:
    """A table's own variables as n bits: by such names as `heat=high`, or else in their order."""
    bits = {own.bit_name: replace(own, levels=(0, 1)) for own in found if len(own.levels) == 2}
    if space.names is None and len(bits) == len(found) == space.n:
        return list(bits.values())
    if space.names is None or not bits.keys() >= set(space.names):
        wanted = ", ".join(space.names) if space.names else f"{space.n:,} columns of two levels"
        names = ", ".join(own.name for own in found)
        raise sheet.header.error(f"expected {wanted}, but the table's variables are {names}")
    return [bits[name] for name in space.names]
