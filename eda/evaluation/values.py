"""What a user may give as the value of a point."""

import reprlib
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real

import numpy as np

from eda.arrays import Points
from eda.space.space import Space

REAL_SCALARS = (float, int, np.integer, Real, Decimal)
"""The common types come first, because a check against `Real` is slow."""


class NotANumberError(TypeError):
    """The function returned something other than one real number a point."""


def as_value(value: object, point: Points, space: Space) -> float:
    """Any real scalar, or an array of one, as a float."""
    if isinstance(value, REAL_SCALARS):
        try:
            return float(value)
        except OverflowError:
            raise NotANumberError(
                f"{reprlib.repr(value)} for x = {space.show(point)} is too large for a float"
            ) from None
    if hasattr(value, "__array__"):
        array = np.asanyarray(value)
        if array.size == 1 and array.dtype.kind in "biuf":
            return np.nan if np.ma.is_masked(array) else float(array.item())
    raise NotANumberError(
        "a value must be one real number, "
        f"but got {reprlib.repr(value)} for x = {space.show(point)}"
    )


def as_values(
    values: object, points: Points, space: Space, *, none_fails: bool = False
) -> list[float]:
    """One real scalar for each row of `points`. With `none_fails`, None is read as NaN."""
    listed = np.atleast_1d(values) if hasattr(values, "__array__") else values
    listed = list(listed) if isinstance(listed, Iterable) else [listed]
    if len(listed) != len(points):
        raise NotANumberError(
            f"expected one value for each of {len(points)} points, but got {reprlib.repr(values)}"
        )
    return [
        np.nan if none_fails and value is None else as_value(value, point, space)
        for value, point in zip(listed, points, strict=True)
    ]
