"""A model of the selected points, as in DEUM, for where no sparse model fits the whole space."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve

from eda.arrays import Bits, Edge, Floats
from eda.walsh.fitting import walsh_columns
from eda.walsh.model import WalshModel

SHRINKAGE = 10.0
"""The ridge: a coefficient that so many points have varied is believed by half."""


def ridge_model(points: Bits, values: Floats, terms: Sequence[Edge]) -> WalshModel:
    """A shrunken fit, whose cost is set by the points, so that there may be far more terms."""
    columns = walsh_columns(points, terms).astype(np.float64)
    means = columns.mean(axis=1)
    columns -= means[:, None]
    kernel = columns.T @ columns + SHRINKAGE * np.eye(len(points))
    coefficients = columns @ solve(kernel, values - values.mean(), assume_a="pos")
    constant = float(values.mean() - means @ coefficients)
    found = {term: c for term, c in zip(terms, coefficients.tolist(), strict=True) if c}
    return WalshModel(points.shape[1], found, constant)
