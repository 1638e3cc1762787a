"""The one definition of an outlying value."""

import numpy as np

from eda.arrays import Flags, Floats

GAP, SHARE = 4.0, 0.08
"""Up to this share of the values are outliers, if they miss by this factor more than any other."""


def outlying(residuals: Floats, negligible: float = 0.0) -> Flags:
    """Which residuals stand apart from all the rest, by more than a `negligible` amount."""
    worst = np.argsort(-np.abs(residuals))[: int(SHARE * len(residuals)) + 1]
    misses = np.abs(residuals[worst])
    gaps = np.flatnonzero(misses[:-1] > GAP * misses[1:] + negligible)
    return np.isin(np.arange(len(residuals)), worst[: gaps.max(initial=-1) + 1])
