"""What a user may give as the value of a point."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from eda.arrays import Points
from eda.evaluation.backend import EvaluationError
from eda.search.goal import Goal, Measurement, Outcomes
from eda.space.space import Space

REAL_SCALARS = (float, int, np.integer, Real, Decimal)
"""The common types come first, because a check against `Real` is slow."""


class NotANumberError(TypeError):
    """The function returned something other than one real number a point."""


class PrintedObject(dict[str, Any]):
    """A program's JSON. In place of a number it may report an error, so that point has failed."""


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
    raise (EvaluationError if isinstance(value, PrintedObject) else NotANumberError)(
        "a value must be one real number, "
        f"but got {reprlib.repr(value)} for x = {space.show(point)}"
        + "; for named outcomes, give objectives (--objective), as in eda.optimize"
        * isinstance(value, Mapping)
    )


def as_measurement(given: Any, point: Points, space: Space, goal: Goal) -> Measurement:
    """What the goal expects of one point: a number, or outcomes by name.

    None is an outcome that was not measured. Other entries that are no numbers are left out.
    """
    if not goal.named:
        return as_value(given, point, space)
    given = given._asdict() if hasattr(given, "_asdict") else given
    if not hasattr(given, "items"):
        if len(goal.signs) == 1 or (isinstance(given, float) and not math.isfinite(given)):
            value = as_value(given, point, space)  # infinity says that the point is infeasible
            infinite = {name: -sign * math.inf for name, sign in goal.signs.items()}
            return infinite if math.isinf(value) else dict.fromkeys(goal.signs, value)
        raise NotANumberError(
            f"expected a dict with {' and '.join(map(repr, goal.signs))}, "
            f"but got {reprlib.repr(given)} for x = {space.show(point)}"
        )
    outcomes: Outcomes = {}
    for name, value in given.items():
        try:
            absent = value is None or str(value) == "<NA>"
            outcomes[str(name)] = math.nan if absent else as_value(value, point, space)
        except NotANumberError as error:
            if name in goal.signs:
                raise NotANumberError(f"the outcome {name!r}: {error}") from None
    return outcomes


def as_measurements(
    given: Any, points: Points, space: Space, goal: Goal, *, none_fails: bool = False
) -> list[Measurement]:
    """One for each row of `points`. With `none_fails`, None is read as NaN."""
    listed = _rows(given, space, goal) if goal.named else given
    listed = np.atleast_1d(listed) if hasattr(listed, "__array__") else listed
    listed = (
        list(listed)
        if isinstance(listed, Iterable) and not isinstance(listed, Mapping)
        else [listed]
    )
    if len(listed) != len(points):
        raise NotANumberError(
            f"expected one value for each of {len(points)} points, but got {reprlib.repr(given)}"
        )
    return [
        math.nan
        if each is None and (none_fails or goal.named)
        else as_measurement(each, point, space, goal)
        for each, point in zip(listed, points, strict=True)
    ]


def _rows(given: Any, space: Space, goal: Goal) -> Any:
    """The rows of a data frame or a dict of columns. A frame may hold the variables too."""
    if hasattr(given, "columns"):
        names = [name for name in given.columns if name in goal.signs or name not in space.labels]
        given = {name: list(given[name]) for name in names}
    if not hasattr(given, "items"):
        return [given] if hasattr(given, "_asdict") else given
    given = dict(given.items())
    named = [cells for name, cells in given.items() if name in goal.signs] or given.values()
    if not all(np.ndim(cells) == 1 for cells in named):
        return [given]
    if len({len(cells) for cells in given.values()}) > 1:
        raise NotANumberError("the columns of outcomes differ in length")
    return [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]
