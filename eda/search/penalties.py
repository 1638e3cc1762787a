"""Telling a penalty, such as -1e20 for "not allowed", from a value that was measured."""

import numpy as np

from eda.arrays import Floats

LEAST_PENALTY, LEAST_RATIO = 999_999.0, 1e4
"""A penalty is at least this large, and this many times larger than every other value."""

ABSORBING_RATIO = 1e13
"""A number this many times larger than another leaves under three of its digits in their sum."""

FLOOR_SHARE, FEWEST_OTHERS = 0.25, 4
"""A worst value of any size looks like a penalty if a search keeps meeting it this often."""


class Penalties:
    """Watches the values for huge negative ones that say nothing but "avoid this point".

    They say nothing else if they are all the same, or if they have swallowed the rest of the value.
    """

    def __init__(self) -> None:
        self.ceiling = -np.inf
        """Values up to this one are penalties."""
        self._floor = -np.inf
        self._huge = self._others = (np.inf, -np.inf)  # the least and the greatest

    def note(self, value: float) -> None:
        """Take in a finite value."""
        if value <= -LEAST_PENALTY:
            self._huge = (min(self._huge[0], value), max(self._huge[1], value))
        else:
            self._others = (min(self._others[0], value), max(self._others[1], value))
        (lowest, mildest), (least, greatest) = self._huge, self._others
        ratio = LEAST_RATIO if lowest == mildest else ABSORBING_RATIO
        apart = least < greatest and -mildest / ratio >= max(-least, greatest)
        self.ceiling = max(mildest if apart else -np.inf, self._floor)

    def suspect_floor(self, values: Floats) -> bool:
        """From the next value on, take the worst of these for a penalty, if it looks like one.

        Returns whether there is such a value.
        """
        levels, later = np.unique(values[np.isfinite(values)]), values[len(values) // 2 :]
        if len(levels) > FEWEST_OTHERS and np.mean(later == levels[0]) >= FLOOR_SHARE:
            self._floor = float(levels[0])
        return self._floor > -np.inf
