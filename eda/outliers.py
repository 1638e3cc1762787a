"""The one definition of an outlying value."""

import numpy as np

from eda.arrays import Flags, Floats

GAP, SHARE = 2.0, 0.08
"""One value, or up to this share of them, may be outliers. They miss by this factor more than any
other."""

CHANCE, FEWEST_COMPARED = 1e-3, 20
"""The gap must also be this unlikely, beside at least so many of the gaps below it."""


def outlying(residuals: Floats, negligible: float = 0.0) -> Flags:
    """Which residuals stand apart from all the rest, by more than a `negligible` amount.

    In an exponential tail, k times the gap below the k-th largest miss has the same distribution
    for every k (Rényi, 1953). So the gaps further down say how large one may be, however few or
    many the values are.
    """
    most = max(int(SHARE * len(residuals)), 1)
    worst = np.argsort(-np.abs(residuals))[: most + max(most, FEWEST_COMPARED) + 1]
    if len(worst) < 3:
        return np.zeros(len(residuals), dtype=bool)
    misses = np.abs(residuals[worst])
    if len(worst) == len(residuals) and misses[-1]:  # the smallest has a gap below it too
        misses = np.append(misses, 0.0)
    gaps = -np.diff(misses) * np.arange(1, len(misses))
    below = len(gaps) - 1 - np.arange(most)
    limits = np.cumsum(gaps[::-1])[::-1][1 : most + 1] * (CHANCE ** (-1 / below) - 1)
    apart = (gaps[:most] > limits) & (misses[:most] > GAP * misses[1 : most + 1] + negligible)
    return np.isin(np.arange(len(residuals)), worst[: np.flatnonzero(apart).max(initial=-1) + 1])
