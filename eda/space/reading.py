"""Points in the forms that users give them, as a column of cells for each variable."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from eda.arrays import Points
from eda.space.variable import Variable

ABSENT = object()
"""The cell of a variable that a point does not mention."""


class Labelled(Protocol):
    """What reading needs to know of a space."""

    n: int
    named: bool
    names: tuple[str, ...] | None
    variables: tuple[Variable, ...]

    @property
    def labels(self) -> tuple[str, ...]:
        """The name of each variable."""


def read_cells(space: Labelled, points: Any, what: str) -> list[Any] | None:
    """Each variable's cells, or None if the points are plain bits. `what` names them in errors."""
    columns = _named_columns(space, points, what)
    if columns is None and not space.named:
        return None
    if columns is None:
        return _positional_columns(space, points, what)
    lengths = {len(cells) for cells in columns if cells is not ABSENT}
    if len(lengths) > 1:
        raise ValueError(f"the columns of {what} differ in length")
    count = max(lengths, default=1)
    return [[ABSENT] * count if cells is ABSENT else cells for cells in columns]


def other_names(space: Labelled, points: Any) -> list[str]:
    """The names that the points have and the space has not."""
    first = points[0] if isinstance(points, Sequence) and points else points
    return [key for key in map(str, _headings(first)) if key not in space.labels]


def _headings(source: Any) -> Any:
    fields = getattr(getattr(source, "dtype", None), "names", None) or ()
    return getattr(source, "columns", source.keys() if hasattr(source, "keys") else fields)


def _named_columns(space: Labelled, points: Any, what: str) -> list[Any] | None:
    """Each variable's cells from a data frame, a dict or dicts. None if no names are given."""
    if _is_row(space, points):
        cells = _by_name(space, points, points.keys(), what)
        whole_columns = all(
            cell is ABSENT or (isinstance(cell, list | np.ndarray) and own.find(cell) is None)
            for own, cell in zip(space.variables, cells, strict=True)
        )
        return cells if whole_columns else [[cell] for cell in cells]
    if isinstance(points, Sequence) and points and all(_is_row(space, row) for row in points):
        rows = [_by_name(space, row, row.keys(), what) for row in points]
        return list(zip(*rows, strict=True))
    headings = _headings(points)
    if not len(headings) or not _are_names(space, headings):
        return None
    columns = _by_name(space, points, headings, what)
    return [column if column is ABSENT else np.atleast_1d(column) for column in columns]


def _is_row(space: Labelled, point: Any) -> bool:
    """Whether this is a dict, or a data frame's row with names."""
    if isinstance(point, Mapping):
        return True
    return hasattr(point, "keys") and np.ndim(point) == 1 and _are_names(space, point.keys())


def _are_names(space: Labelled, headings: Iterable[object]) -> bool:
    """A frame is read by position only if it, or the space, has no names to match."""
    headings = list(headings)
    if set(space.labels) <= set(map(str, headings)):
        return True
    return space.names is not None and any(isinstance(heading, str) for heading in headings)


def _by_name(space: Labelled, source: Any, keys: Iterable[object], what: str) -> list[Any]:
    """The entry for each variable. Other entries, such as measured values, are left."""
    keys = list(keys)
    found = {str(key): key for key in keys}
    if len(found) < len(keys):
        for label in space.labels:
            if keys.count(label) > 1:
                raise ValueError(f"{what} has more than one column named {label!r}")
    return [source[found[label]] if label in found else ABSENT for label in space.labels]


def _positional_columns(space: Labelled, points: Any, what: str) -> list[Any]:
    """Each variable's cells from rows that list the levels in the variables' order."""
    rows = np.asarray(points, dtype=object).tolist() if hasattr(points, "__array__") else points
    if isinstance(rows, list | tuple):
        if all(isinstance(row, list | tuple | np.ndarray) and len(row) == space.n for row in rows):
            return [[row[i] for row in rows] for i in range(space.n)]
        if len(rows) == space.n:
            return [[cell] for cell in rows]
    raise ValueError(
        f"{what} must be a dict with a level for each of {reprlib.repr(list(space.labels))[1:-1]}, "
        f"a list of such dicts or a data frame, not {reprlib.repr(points)}"
    )


def read_bits(points: Any, n: int, what: str) -> Points:
    """Rows of 0s and 1s, or strings of them."""
    wanted = f"{what} must be one or more points of {n} bits, each 0 or 1"
    try:
        array = np.asarray(points)
        if array.dtype.kind == "U" and array.ndim <= 1:
            array = np.array([[int(bit) for bit in text] for text in array.ravel()])
    except ValueError as error:
        raise ValueError(f"{wanted}, not {reprlib.repr(points)}") from error
    if array.shape == (0,):
        array = array.reshape(0, n)
    if array.ndim not in (1, 2) or array.shape[-1] != n:
        raise ValueError(f"{wanted}, but has shape {array.shape}")
    if (wrong := array[(array != 0) & (array != 1)]).size:
        raise ValueError(f"{wanted}, but holds {wrong.tolist()[0]!r}")
    return array.astype(np.uint8, order="C").reshape(-1, n)
