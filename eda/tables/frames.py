"""Data frames and lists of dicts, read as the tables that they would be saved as."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eda.arrays import Points
from eda.space.levels import is_number, native, text
from eda.space.space import Space
from eda.tables.cells import tidy
from eda.tables.files import Line
from eda.tables.notation import NumberCell
from eda.tables.relations import with_conditions
from eda.tables.settings import Setting, distinct_rows, with_levels
from eda.tables.sheet import Sheet
from eda.tables.spans import FEWEST_VALUES, as_range, is_free

FRAME = Path("the data frame")
"""What errors call it. Its header is line 1, as it would be in a file."""


def frame_columns(frame: Any) -> dict[str, list[Any]]:
    """The columns of a data frame, a dict of columns or a list of dicts. Missing is None."""
    if isinstance(frame, Sequence) and frame and all(isinstance(row, Mapping) for row in frame):
        keys = list(dict.fromkeys(key for row in frame for key in row))
        frame = {key: [row.get(key) for row in frame] for key in keys}
    if not isinstance(frame, Mapping) and not hasattr(frame, "columns"):
        raise TypeError(f"expected a data frame or a list of dicts, not {type(frame).__name__}")
    keys = list(getattr(frame, "columns", frame))
    if len(set(map(str, keys))) < len(keys):
        raise ValueError("two columns of the data frame have the same name")
    return {str(key): list(map(_or_none, frame[key])) for key in keys}


def frame_sheet(frame: Any) -> Sheet:
    """A data frame's cells, as a workbook would hold them."""
    columns = frame_columns(frame)
    rows = [
        Line(FRAME, number, list(map(_cell, cells)))
        for number, cells in enumerate(zip(*columns.values(), strict=True), 2)
    ]
    return Sheet(Line(FRAME, 1, list(map(tidy, columns))), rows)


def frame_points(frame: Any) -> tuple[Space, Points]:
    """Every column as a variable: of the levels that it holds, a range, or conditional.

    0s and 1s alone are bits.
    """
    columns = frame_columns(frame)
    settings = [
        with_levels(name, k, cells, {level: _cell(level) for level in dict.fromkeys(cells)})
        for k, (name, cells) in enumerate(columns.items())
    ]
    if all(level in (0, 1) for own in settings for level in own.levels):
        space = Space.of(len(columns), columns)
    else:
        rows = distinct_rows(settings, len(settings[0].codes))
        free = {
            own.column
            for own in settings
            if len(own.levels) >= FEWEST_VALUES and is_free(own, rows)
        }
        settings = with_conditions(settings, rows, lambda own: own.column not in free, zeros=False)
        space = Space.of({own.name: _declared(own, free=own.column in free) for own in settings})
    return space, space.encode(columns)


def _declared(own: Setting, *, free: bool) -> object:
    kept = [level for code, level in enumerate(own.levels) if code not in own.absent]
    if None in kept and all(is_number(level) for level in kept if level is not None):
        row = np.argmax(own.codes == own.levels.index(None))
        raise ValueError(f"the column {own.name!r} has no value in row {row}, counting from 0")
    return (as_range(own) if free and all(map(is_number, kept)) else own).declared


def _cell(value: Any) -> str:
    if type(value := native(value)) in (int, float):
        return NumberCell.of(value)
    return "" if value is None else tidy(text(value))


def _or_none(cell: Any) -> Any:
    return None if not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT") else cell
