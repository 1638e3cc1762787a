"""One variable: its levels, how far apart they are, and which of them may be proposed."""

import reprlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.space.levels import Level, LevelNumbers, as_amount, is_number, plain, unlisted
from eda.space.scale import Spacing, evenest_scale

INACTIVE = -1
"""Stands for a level number where a variable's condition is not met. See `Space.marked`."""

MOST_TRIED = 64
"""An ordered variable with more levels is continuous: it is modelled by a smooth curve."""

KNOTS = 16
"""A continuous variable's curve is kept as its values at so many evenly spread positions."""


class Variable:
    """A list of levels, of which a bit's is the shortest.

    The level numbers below `size` may be proposed. Higher ones stand for values that only earlier
    data have. An ordered variable gives each level a position, from 0 at its first to 1 at its
    last, on a scale that is linear, logarithmic or by rank.
    """

    is_range = False

    def __init__(
        self,
        levels: Sequence[Level],
        *,
        ordered: bool | None = None,
        scale: str | None = None,
        unlisted: Sequence[Level] = (),
    ) -> None:
        self.size = len(levels)
        self.levels: Sequence[Level] = (*levels, *unlisted) if unlisted else levels
        """The value of each level number."""
        self._has_order = all(map(is_number, levels)) if ordered is None else ordered
        self.ordered = self._has_order and self.size > 1 and len(self.levels) > 2
        self.continuous = self.ordered and self.size > MOST_TRIED
        self._scale_name = scale
        if self.ordered and scale is not None:
            self.scale = Spacing(scale, self.amounts)

    @property
    def resting(self) -> int:
        """The level that it is pinned to while it is inactive."""
        return int(self.at(np.array(0.5))) if self.ordered and self.size > 2 else 0

    @cached_property
    def amounts(self) -> Floats:
        """The listed levels as numbers, with NaN for any that is none."""
        return np.array([as_amount(level) for level in self.levels[: self.size]])

    @cached_property
    def scale(self) -> Spacing:
        """The map from an ordered variable's values to their positions."""
        return evenest_scale(self.amounts)

    @cached_property
    def knots(self) -> Indices:
        """The levels that stand for all in a mean: every one, unless the variable is continuous."""
        if not self.continuous:
            return np.arange(self.size)
        return self.nearest((np.arange(KNOTS) + 0.5) / KNOTS)

    @cached_property
    def _numbers(self) -> LevelNumbers:
        return LevelNumbers(self.levels)

    def find(self, value: object) -> int | None:
        """The number of a level, also from what a file made of it. None if it is no level."""
        return self._numbers.find(value)

    def including(self, values: Iterable[object]) -> "Variable":
        """A variable that also has numbers for these values, but never proposes the new ones."""
        new = unlisted(value for value in values if self.find(value) is None)
        if not new:
            return self
        listed, known = self.levels[: self.size], self.levels[self.size :]
        ordered, scale = self._has_order, self._scale_name
        return Variable(listed, ordered=ordered, scale=scale, unlisted=[*known, *new])

    def holds(self, numbers: Indices) -> Flags:
        """Whether each level is one that a baseline may have."""
        return numbers < self.size

    def allows(self, numbers: Indices) -> Flags:
        """Whether each level may be proposed, or be the answer."""
        return self.holds(numbers)

    def values(self, numbers: Indices) -> Floats:
        """The levels as numbers, with NaN for any that is none."""
        values = self.amounts.take(numbers, mode="clip")
        if (beyond := numbers >= self.size).any():
            values[beyond] = [as_amount(self.levels[k]) for k in numbers[beyond].tolist()]
        return values

    def positions(self, numbers: Indices) -> Floats:
        """Where an ordered variable's levels lie. One without a place is put in the middle."""
        positions = self.scale.positions.take(numbers, mode="clip")
        if (beyond := numbers >= self.size).any():
            positions[beyond] = self.scale(self.values(numbers[beyond]))
        return np.where(np.isnan(positions) | (numbers == INACTIVE), 0.5, positions)

    def nearest(self, positions: Floats) -> Indices:
        """The listed levels of an ordered variable that are nearest to these positions."""
        own = self.scale.positions
        return np.searchsorted((own[1:] + own[:-1]) / 2, positions)

    @cached_property
    def shares(self) -> Floats:
        """Level k is drawn for a uniform number between shares[k] and shares[k + 1]."""
        return np.arange(self.size + 1) / self.size

    def at(self, shares: Floats) -> Indices:
        """The levels so far along the variable, from 0 to 1."""
        return np.searchsorted(self.shares[1:-1], shares, side="right")

    @property
    def span(self) -> float:
        """The gap between an ordered variable's ends, in the unit of the kernel."""
        return 2.0 if self.size > 2 else 1.0

    def distances(self, first: Indices, second: Indices) -> Floats:
        """How unlike each of the first levels, in rows, is from each of the second."""
        if not self.ordered:
            return unordered_distance(first[:, np.newaxis], second)
        gaps = self.positions(first)[:, np.newaxis] - self.positions(second)
        distances: Floats = ordered_distance(self.span * gaps)
        return distances

    def to_json(self) -> dict[str, Any]:
        """The variable as plain data. A level that JSON cannot hold is stored as its text."""
        stored = {"levels": plain(self.levels[: self.size]), "ordered": self.ordered}
        if len(self.levels) > self.size:
            stored["unlisted"] = plain(self.levels[self.size :])
        return stored

    def wanted(self) -> str:
        """The end of a message about a value that is not the variable's."""
        listed = [plain(level) for level in self.levels[: self.size]]
        return f"not among its levels: {reprlib.repr(listed)[1:-1]}"

    def __repr__(self) -> str:
        return reprlib.repr(self.levels[: self.size])


BIT = Variable((0, 1))


def unordered_distance(first: Indices, second: Indices) -> Floats:
    """1 between two levels, and half of that between a level and being inactive."""
    distances: Floats = (first != second).astype(np.float64)
    if (first == INACTIVE).any() or (second == INACTIVE).any():
        distances -= 0.5 * ((first == INACTIVE) != (second == INACTIVE))
    return distances


def ordered_distance(gap: Any) -> Any:
    """|gap| to the power 1.5: between 1, which suits a rough response, and 2, a smooth one."""
    return np.abs(gap) * np.sqrt(np.abs(gap))
