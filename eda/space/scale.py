"""Where the values of an ordered variable lie, from 0 at its first level to 1 at its last."""

import numpy as np

from eda.arrays import Floats

NAMES = ("linear", "log", "rank")

FARTHEST = 10.0
"""A value outside the variable's ends is put at most so many of its lengths away."""


class Spacing:
    """A linear or a logarithmic scale, or the ranks of levels that are not finite numbers."""

    def __init__(self, name: str, amounts: Floats) -> None:
        if name not in NAMES or not (name == "rank" or _are_measurable(amounts)):
            raise ValueError(f"these levels cannot be put on the scale {name!r}")
        self.name, self._amounts = name, amounts
        self._ranks = np.linspace(0, 1, len(amounts))
        self.positions = self._ranks if name == "rank" else self(amounts)
        """The position of each level."""

    @property
    def is_even(self) -> bool:
        """Whether this is only the ranks, or a linear scale on which the levels are even."""
        return self.name != "log" and bool(np.allclose(self.positions, self._ranks, 0, 1e-9))

    def __call__(self, values: Floats) -> Floats:
        """The position of each value, or NaN if it has none."""
        if self.name == "rank":
            finite = np.isfinite(self._amounts)
            if not finite.any():
                return np.full(len(values), np.nan)
            return np.interp(values, self._amounts[finite], self._ranks[finite])
        low, high = self._stretched(self._amounts[[0, -1]])
        positions: Floats = (self._stretched(values) - low) / (high - low)
        return positions.clip(-FARTHEST, 1 + FARTHEST)

    def _stretched(self, values: Floats) -> Floats:
        if self.name == "linear":
            return values / 2  # so that no difference overflows
        if self._amounts[0] > 0:
            return np.log(np.maximum(values, np.finfo(np.float64).tiny))
        # Zero lies a little below the smallest other level, as in 0, 0.001, 0.01, 0.1.
        smallest = np.abs(self._amounts[self._amounts != 0]).min()
        return np.asarray(
            np.sign(values) * (np.log(np.abs(values) + smallest / 2) - np.log(smallest / 2))
        )


def evenest_scale(amounts: Floats) -> Spacing:
    """The scale on which a list is most evenly spaced: 1, 2, 4, 8 is logarithmic."""
    if not _are_measurable(amounts):
        return Spacing("rank", amounts)
    scales = Spacing("linear", amounts), Spacing("log", amounts)
    return min(scales, key=lambda scale: round(float(np.diff(scale.positions).std()), 12))


def _are_measurable(amounts: Floats) -> bool:
    return bool(np.isfinite(amounts).all() and (amounts[1:] > amounts[:-1]).all())
