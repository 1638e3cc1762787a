"""What may pass between a user and a run: points and values."""

import reprlib
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Bits
from eda.text import shown

REAL_SCALARS = (float, int, np.integer, Real, Decimal)
"""The common types come first, because a check against `Real` is slow."""


class NotANumberError(TypeError):
    """The function returned something other than one real number a point."""


def as_value(value: object, point: Bits) -> float:
    """Any real scalar, or an array of one, as a float."""
    if isinstance(value, REAL_SCALARS):
        try:
            return float(value)
        except OverflowError:
            raise NotANumberError(
                f"{reprlib.repr(value)} for x = {shown(point)} is too large for a float"
            ) from None
    if hasattr(value, "__array__"):
        array = np.asanyarray(value)
        if array.size == 1 and array.dtype.kind in "biuf":
            return np.nan if np.ma.is_masked(array) else float(array.item())
    raise NotANumberError(
        f"a value must be one real number, but got {reprlib.repr(value)} for x = {shown(point)}"
    )


def as_values(values: object, points: Bits) -> list[float]:
    """One real scalar for each row of `points`."""
    listed = np.atleast_1d(values) if hasattr(values, "__array__") else values
    listed = list(listed) if isinstance(listed, Iterable) else [listed]
    if len(listed) != len(points):
        raise NotANumberError(
            f"expected one value for each of {len(points)} points, but got {reprlib.repr(values)}"
        )
    return [as_value(value, point) for value, point in zip(listed, points, strict=True)]


def as_points(points: ArrayLike, n: int, name: str) -> Bits:
    """One point or several, as rows of 0s and 1s or as strings of them, as a new matrix."""
    wanted = f"{name} must be one or more points of {n} bits, each 0 or 1"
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
    return array.astype(np.uint8).reshape(-1, n)
