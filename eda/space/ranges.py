"""Ranges of real numbers and of integers: ordered variables on a grid too fine to matter."""

import math
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.space.levels import MATCHED_DIGITS, as_amount, is_number, native, plain
from eda.space.scale import Spacing
from eda.space.variable import MOST_TRIED, Variable

STEPS = 2000
"""A grid has at least so many steps, and under ten times as many, since each is a round number."""

LARGEST = 1e150
"""The largest size of a range's values. Sizes below its inverse count as zero."""

EXPONENT_SHIFT, SIGN_BIT, LEAST_OFF_GRID = -511, 1 << 62, 1 << 52
"""A value off the grid has its own 64 bits as its level number, so a space never has to change.
The value is first scaled by a power of two, which frees a bit for its sign. The level number is
then positive, and beyond those of every grid."""


@dataclass(frozen=True, repr=False)
class Range:
    """What `real` and `integer` declare. A space checks it, so that errors have its name."""

    low: Any
    high: Any
    log: bool = False
    step: Any = None
    whole: bool = False

    def __repr__(self) -> str:
        options = ", log=True" * bool(self.log) + f", step={self.step!r}" * (self.step is not None)
        return f"{'integer' if self.whole else 'real'}({self.low!r}, {self.high!r}{options})"


def real(low: float, high: float, *, log: bool = False, step: float | None = None) -> Range:
    """A variable that takes any number from `low` to `high`.

    With `log`, ratios matter rather than differences, as for a learning rate. With `step`, only
    its multiples are proposed, but any number is learned from.
    """
    return Range(native(low), native(high), log, native(step))


def integer(low: int, high: int, *, log: bool = False, step: int | None = None) -> Range:
    """A variable that takes whole numbers from `low` to `high`, both included. See `real`."""
    return Range(native(low), native(high), log, native(step), whole=True)


def range_variable(name: str, declared: Range) -> Variable:
    """The variable of a range, or a constant if it holds one number."""
    try:
        variable = RangeVariable(_checked(declared))
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name!r} is {declared}, but {error}") from None
    return variable if variable.size > 1 else Variable((variable.levels[0],))


class RangeVariable(Variable):
    """The grid's values have the level numbers below `size`. Every other value has one too."""

    is_range = True

    def __init__(self, declared: Range) -> None:
        self.declared = declared
        self.amounts = _grid(declared)
        self.size = len(self.amounts)
        self.levels = RangeLevels(declared, self.amounts)
        self.ordered, self.continuous = True, self.size > MOST_TRIED

    @cached_property
    def scale(self) -> Spacing:
        """The map from values to their positions."""
        return Spacing("log" if self.declared.log else "linear", self.amounts)

    @cached_property
    def shares(self) -> Floats:
        """Each level is drawn as often as the part of the scale that is nearest to it."""
        own = self.scale.positions
        padded = np.concatenate([[-own[1]], own, [2 - own[-2]]])
        bounds = padded[1:] + padded[:-1]
        shares: Floats = (bounds - bounds[0]) / (bounds[-1] - bounds[0])
        return shares

    def find(self, value: object) -> int | None:
        """The level number of any number, in the range or not. None if the value is no number."""
        amount = as_amount(value)
        if not abs(amount) <= LARGEST:
            return None
        amount = amount if abs(amount) >= 1 / LARGEST else 0.0
        # With a step, 0.1 + 0.2 is the multiple 0.3. Without one, every digit is kept.
        slack = abs(amount) * 10.0**-MATCHED_DIGITS if self.declared.step else 0.0
        k = int(self.amounts.searchsorted(amount - slack))
        if k < self.size and self.amounts[k] <= amount + slack:
            return k
        bits = np.float64(math.ldexp(abs(amount), EXPONENT_SHIFT)).view(np.int64)
        return int(bits) | (SIGN_BIT if amount <= 0 else 0)

    def including(self, values: Iterable[object]) -> Variable:
        """Itself, since every number has a level number already."""
        return self

    def holds(self, numbers: Indices) -> Flags:
        """Whether each value is in the range, and whole if it must be, whatever the step."""
        declared, values = self.declared, self.values(numbers)
        inside: Flags = (float(declared.low) <= values) & (values <= float(declared.high))
        return inside & (values == np.round(values)) if declared.whole else inside

    def allows(self, numbers: Indices) -> Flags:
        """Whether each value is in the range and a multiple of its step."""
        allowed = self.holds(numbers)
        if self.declared.step:
            steps = self.values(numbers) / self.declared.step
            allowed &= np.isclose(steps, np.round(steps), 10.0**-MATCHED_DIGITS, 0)
        return allowed

    def values(self, numbers: Indices) -> Floats:
        """The value of each level number."""
        on_grid = self.amounts.take(numbers, mode="clip")
        return np.where(numbers < self.size, on_grid, _off_grid(numbers))

    def to_json(self) -> dict[str, Any]:
        """The declaration as plain data, in the form that a space file has."""
        declared = self.declared
        stored = {"integer" if declared.whole else "real": plain([declared.low, declared.high])}
        options = {"log": declared.log, "step": declared.step}
        return stored | {key: value for key, value in options.items() if value}

    def wanted(self) -> str:
        """The end of a message about a value that is not the variable's."""
        kind = "whole number" if self.declared.whole else "number"
        return f"not a {kind} from {self.declared.low} to {self.declared.high}"

    def __repr__(self) -> str:
        return repr(self.declared)


class RangeLevels(Sequence[Any]):
    """A range's value for each level number, as a Python number."""

    def __init__(self, declared: Range, amounts: Floats) -> None:
        self._declared, self._amounts = declared, amounts

    def __len__(self) -> int:
        return len(self._amounts)

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return tuple(map(self.__getitem__, range(len(self))[number]))
        declared, off_grid = self._declared, number >= LEAST_OFF_GRID
        value = float(_off_grid(number) if off_grid else self._amounts[number])
        if not (declared.whole and value.is_integer()):
            return value
        # The nearest float to a very large end may lie beyond it.
        return int(value) if off_grid else min(max(int(value), declared.low), declared.high)


def _off_grid(numbers: Indices) -> Floats:
    """The values that `RangeVariable.find` wrote into these level numbers."""
    numbers = np.asarray(numbers, dtype=np.int64)
    sizes = np.ldexp((numbers & (SIGN_BIT - 1)).view(np.float64), -EXPONENT_SHIFT)
    return np.where(numbers & SIGN_BIT, 0.0 - sizes, sizes)


def _checked(declared: Range) -> Range:
    """The range with numbers of its own type. Errors continue a sentence that names it."""
    numbers = [declared.low, declared.high, *([] if declared.step is None else [declared.step])]
    for number in numbers:
        if not is_number(number):
            raise TypeError(f"{reprlib.repr(number)} is not a number")
        if not (number == 0 or 1 / LARGEST <= abs(as_amount(number)) <= LARGEST):
            raise ValueError(f"its numbers must be 0, or of a size from 1e-150 to {LARGEST:g}")
        if declared.whole and number != int(number):
            raise ValueError(f"{number} is not a whole number; use eda.real")
    if not isinstance(declared.log, bool | np.bool_):
        raise TypeError("log must be True or False")
    low, high, *steps = map(int if declared.whole else float, numbers)
    if low > high:
        raise ValueError("that range is empty; give the lower end first")
    if low == high and not declared.whole:
        raise ValueError(f"that range is empty; for a constant, give the list [{low}]")
    if declared.log and low <= 0:
        raise ValueError("a logarithmic range must stay above zero")
    if steps and steps[0] <= 0:
        raise ValueError("the step must be above zero")
    return Range(low, high, bool(declared.log), steps[0] if steps else None, declared.whole)


def _grid(declared: Range) -> Floats:
    """Round numbers along the range: multiples of its step, or of 1, times a power of ten."""
    low, high = Fraction(str(declared.low)), Fraction(str(declared.high))
    step = Fraction(f"{declared.step or 1:.{MATCHED_DIGITS}g}")
    stepped = bool(declared.whole or declared.step)
    if stepped:
        low, high = math.ceil(low / step) * step, math.floor(high / step) * step
        if low > high:
            raise ValueError("no multiple of the step lies in that range")
    if low == high:
        return np.array([float(low)])

    def powers(gaps: Any) -> Any:
        return np.floor(np.log10(gaps / float(step)) + 1e-9).clip(0 if stepped else -np.inf)

    if declared.log:
        targets = np.geomspace(float(low), float(high), 2 * STEPS + 1)
        own = powers(targets * max(math.log(high / low), 1e-15) / (2 * STEPS))
        units = {power: step * Fraction(10) ** int(power) for power in np.unique(own)}
        parts = [_times(np.round(targets[own == p] / float(u)), u) for p, u in units.items()]
    else:
        unit = step * Fraction(10) ** int(powers(float(high - low) / STEPS))
        first, last = math.ceil(low / unit), math.floor(high / unit)
        parts = [_times(first + np.arange(last - first + 1.0), unit)]
    ends = float(low), float(high)
    return np.unique(np.concatenate([*parts, ends]).clip(*ends))


def _times(counts: Floats, unit: Fraction) -> Floats:
    """Multiples of a decimal unit, rounded once, so that three tenths are 0.3."""
    return counts * float(unit.numerator) / float(unit.denominator)
