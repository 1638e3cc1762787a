"""One parameter of an Optuna study as a variable."""

import math
from decimal import Decimal
from typing import Any

from eda.limits import MAX_LEVELS
from eda.space.ranges import integer, range_variable, real
from eda.space.variable import Variable

Distribution = Any
"""One of Optuna's distributions, which are read here without importing it."""

STEP_TOLERANCE = 1e-8
"""How far from a whole number of steps Optuna lets a value lie."""


class Parameter:
    """Which values the search should propose for a parameter, as far as the trials show.

    They are those of the distribution that was last asked for. One that changes from trial to
    trial depends on other parameters, and the search then takes the range that covers them all.
    """

    def __init__(self, distribution: Distribution) -> None:
        self.distribution = distribution
        self._imposed: list[Any] = []
        """The values that the last two trials got, if the sampler was not asked for them."""
        self._seen = {repr(distribution): distribution}
        self._asked = self._just_changed = self._varies = False

    def note_stored(self, distribution: Distribution) -> None:
        """Take in the distribution of a trial that has ended, which may be an old one."""
        self._seen.setdefault(repr(distribution), distribution)
        if not self._asked:
            self.distribution = distribution

    def note_asked(self, distribution: Distribution) -> None:
        """Take in the distribution from which the sampler is to draw now."""
        self._seen.setdefault(repr(distribution), distribution)
        changed = distribution != self.distribution
        self._varies |= changed and self._just_changed and not is_categorical(distribution)
        self.distribution, self._imposed = distribution, []
        self._asked, self._just_changed = True, changed

    def note_imposed(self, value: Any) -> None:
        """Take in a value that was enqueued or fixed. Twice the same makes it a constant."""
        self._imposed = [*self._imposed[-1:], as_level(value)]

    @property
    def domain(self) -> tuple[Any, ...]:
        """What the variable is made from, which is cheap to compare."""
        own = self.distribution
        if self._imposed and self._imposed[:1] == self._imposed[1:] and not self._varies:
            return "choices", self._imposed[0]
        if is_categorical(own):
            return "choices", *map(as_level, own.choices)
        ranges = [d for d in self._seen.values() if type(d) is type(own)] if self._varies else [own]
        return "range", min(d.low for d in ranges), max(d.high for d in ranges), own.log, own.step

    def variable(self, name: str) -> Variable | None:
        """None if it is past a limit. As in Optuna, choices have no order, even as numbers."""
        kind, *given = self.domain
        if kind == "choices":
            if len(given) > MAX_LEVELS:
                return None
            # Optuna takes equal choices, such as 1 and True, for the first of them.
            return Variable([c for i, c in enumerate(given) if given.index(c) == i], ordered=False)
        low, high, log, step = given
        if low == high:
            return Variable([low])
        if step and Decimal(str(low)) % Decimal(str(step)):
            return Variable(_steps(low, high, step))
        declared = (integer if isinstance(low, int) else real)(low, high, log=log, step=step)
        try:
            return range_variable(name, declared)
        except ValueError:  # its ends are too large or too small
            return None


def as_level(value: Any) -> Any:
    """A parameter's value, with one object for every NaN so that it can be looked up."""
    return math.nan if isinstance(value, float) and math.isnan(value) else value


def allows(distribution: Distribution, value: Any) -> bool:
    """Whether a distribution can give this value."""
    if is_categorical(distribution):
        return value in map(as_level, distribution.choices)
    if not (isinstance(value, int | float) and distribution.low <= value <= distribution.high):
        return False
    if isinstance(distribution.low, int):
        return isinstance(value, int) and not (value - distribution.low) % distribution.step
    steps = (value - distribution.low) / distribution.step if distribution.step else 0
    return bool(abs(steps - round(steps)) < STEP_TOLERANCE)


def is_categorical(distribution: Distribution) -> bool:
    """Whether it lists choices, and is not a range."""
    return hasattr(distribution, "choices")


def _steps(low: float, high: float, step: float) -> list[float]:
    """Steps that are not multiples of their size, such as 3, 5, 7. A long run is thinned evenly."""
    start, end, size = (Decimal(str(number)) for number in (low, high, step))
    last = round((end - start) / size)
    count = min(last, MAX_LEVELS - 1)
    return [type(low)(start + size * (k * last // max(count, 1))) for k in range(count + 1)]
