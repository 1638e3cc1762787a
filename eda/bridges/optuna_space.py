"""An Optuna study's parameters as a space of levels."""

from decimal import Decimal
from typing import Any

import numpy as np

from eda.limits import MAX_LEVELS
from eda.space.levels import Level
from eda.space.space import Space

Distribution = Any
"""One of Optuna's distributions, which are read here without importing it."""

LOG_LEVELS = 256
"""An integer on a logarithmic scale takes at most this many values, evenly spaced on that scale."""


def levels_of(distribution: Distribution) -> list[Level]:
    """The values that the search may give a parameter. Empty if they cannot be listed."""
    if hasattr(distribution, "choices"):
        choices = enumerate(distribution.choices)  # Optuna takes equal ones, as 1 and True, for one
        return [each for i, each in choices if distribution.to_internal_repr(each) == i]
    if distribution.step is None:
        return []
    if distribution.log:
        spaced = np.geomspace(distribution.low, distribution.high, LOG_LEVELS)
        return sorted({min(round(value), distribution.high) for value in spaced.tolist()})
    low, high, step = (
        Decimal(str(value)) for value in (distribution.low, distribution.high, distribution.step)
    )
    count, kind = round((high - low) / step) + 1, type(distribution.low)
    return [kind(low + i * step) for i in range(count)] if count <= MAX_LEVELS else []


class StudySpace:
    """Every parameter with levels that a trial has had, with every level that it could take.

    A conditional parameter is thus an ordinary variable, which has no effect in some trials.
    """

    def __init__(self) -> None:
        self.distributions: dict[str, Distribution] = {}
        self.has_others = False
        """Whether some parameter has no levels, so that one point may have several values."""
        self._levels: dict[str, list[Level]] = {}
        self._seen: set[tuple[str, str]] = set()

    def include(self, distributions: dict[str, Distribution]) -> bool:
        """Take in one trial's parameters. Return whether any was new, or had a new range."""
        before = self._levels.copy(), self.has_others
        for name, distribution in distributions.items():
            if (key := (name, repr(distribution))) in self._seen or distribution.single():
                continue
            self._seen.add(key)
            levels = levels_of(distribution)
            self.has_others |= not levels
            if levels and not hasattr(distribution, "choices"):
                levels = sorted({*levels, *self._levels.get(name, ())})
            if 0 < len(levels) <= MAX_LEVELS:
                self.distributions[name], self._levels[name] = distribution, levels
        return before != (self._levels, self.has_others)

    def space(self) -> Space:
        """As in Optuna, the choices of a categorical parameter have no order, even as numbers."""
        levels = {name: tuple(own) for name, own in self._levels.items()}
        ordered = [
            len(own) > 2 and not hasattr(self.distributions[name], "choices")
            for name, own in levels.items()
        ]
        return Space(len(levels), tuple(levels), tuple(levels.values()), ordered)

    def point(self, params: dict[str, Any]) -> dict[str, Level]:
        """The levels that a trial's parameters have. A number between levels takes the nearest."""
        return {
            name: self._level(name, value) for name, value in params.items() if name in self._levels
        }

    def _level(self, name: str, value: Any) -> Level:
        if hasattr(self.distributions[name], "choices"):
            return value
        levels = self._levels[name]
        return levels[np.abs(np.subtract(levels, value)).argmin()]
