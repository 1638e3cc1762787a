"""Increasing maps of the values. They keep the optimum, and may make the function sparse."""

import numpy as np
from scipy.special import ndtri

from eda.arrays import Floats


def standardised(values: Floats) -> Floats:
    """The values with mean 0 and, unless they are all equal, variance 1."""
    values = values / (np.abs(values).max() or 1.0)  # squares of very large values would overflow
    centred: Floats = values - values.mean()
    return centred / (centred.std() or 1.0)


def normal_scores(values: Floats) -> Floats:
    """The normal quantile of each value's rank.

    A sum of many small parts is nearly normal over random points. So this undoes any increasing
    link that was applied to such a sum, and it tames outliers too.
    """
    ordered = np.sort(values)
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
    scores: Floats = ndtri(ranks / len(values))
    return scores
