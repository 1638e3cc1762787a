"""What a fitted model knows of its own uncertainty."""

from typing import Protocol

from eda.arrays import Floats, Points

SIGNIFICANT_Z = 2.0
"""A quantity is told from zero when it is this many standard deviations away: a 95% level."""


class ModelUncertainty(Protocol):
    """The uncertainty about the function, in its own units. It is the same for f and for -f."""

    def covariance(self, points: Points) -> Floats:
        """The covariance of the function's values at each two of these points."""

    def half_widths(self, points: Points, level: float) -> Floats:
        """How far a new measurement may fall from the prediction, with this probability."""
