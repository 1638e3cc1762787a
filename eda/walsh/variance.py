"""How a model's variance over all points is split among its edges and its variables.

Centred tables are orthogonal, so the variance is the sum of their mean squares: Σ α_K² on bits.
Squares are taken in a unit that keeps them from overflowing.
"""

import numpy as np

from eda.arrays import Edge, Floats
from eda.walsh.series import WalshSeries
from eda.walsh.tables import strength


def unit_of(model: WalshSeries) -> float:
    """The size of the model's largest term."""
    return max(map(abs, model.terms.values()), default=0.0) or 1.0


def explicit_squares(model: WalshSeries, unit: float) -> dict[Edge, float]:
    """What each explicit edge adds to the variance that the dense part has by itself."""
    dense = model.dense
    return {
        edge: (model.terms[edge] / unit) ** 2
        - (0.0 if dense is None else (strength(dense.table(edge)) / unit) ** 2)
        for edge in model.explicit_terms
    }


def variance_shares(model: WalshSeries) -> Floats:
    """The share of the variance in edges that hold each variable: its total Sobol index."""
    unit = unit_of(model)
    squares = explicit_squares(model, unit)
    involving, total = np.zeros(model.n), sum(squares.values())
    for edge, square in squares.items():
        involving[list(edge)] += square
    if (dense := model.dense) is not None:
        weights, means = dense.weights / unit, dense.means / unit
        covariances = np.outer(weights, weights) * dense.covariances()
        total += covariances.sum()
        products = covariances + np.outer(means, means)
        for i in np.flatnonzero(dense.rates).tolist():
            # Two summands meet variable i only through their levels of it, so sum by level first.
            _, first, levels = np.unique(dense.marked[:, i], return_index=True, return_inverse=True)
            members, factors = np.eye(len(first))[levels], dense.factors(i)[:, first]
            whole = factors.T @ factors / len(factors)
            varying = whole - np.outer(factors.mean(axis=0), factors.mean(axis=0))
            shares = np.divide(varying, whole, out=np.zeros_like(whole), where=whole > 0)
            involving[i] += np.vdot(shares, members.T @ products @ members)
    return np.clip(involving / total, 0, 1) if total > 0 else np.zeros(model.n)
