"""Data frames and lists of dicts, read as the tables that they would be saved as."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eda.arrays import Points
from eda.space.levels import is_number, text
from eda.space.space import Space
from eda.tables.cells import tidy
from eda.tables.files import Line
from eda.tables.sheet import Sheet
from eda.tables.variables import LOW_WORDS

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
    """A data frame's cells as text."""
    columns = frame_columns(frame)
    rows = [
        Line(FRAME, number, ["" if cell is None else tidy(text(cell)) for cell in cells])
        for number, cells in enumerate(zip(*columns.values(), strict=True), 2)
    ]
    return Sheet(Line(FRAME, 1, list(map(tidy, columns))), rows)


def frame_points(frame: Any) -> tuple[Space, Points]:
    """Every column as a variable with the levels that it holds. 0s and 1s alone are bits."""
    columns = frame_columns(frame)
    levels = {name: list(dict.fromkeys(cells)) for name, cells in columns.items()}
    for name, own in levels.items():
        if None in own and all(is_number(level) for level in own if level is not None):
            row = columns[name].index(None)
            raise ValueError(f"the column {name!r} has no value in row {row}, counting from 0")
        own.sort(key=lambda level: (text(level).lower() not in LOW_WORDS, text(level)))
    bits = all(level in (0, 1) for own in levels.values() for level in own)
    space = Space.of(len(levels), levels) if bits else Space.of(levels)
    return space, space.encode(columns)


def _or_none(cell: Any) -> Any:
    return None if not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT") else cell
