"""Learning where the function has no value, so that the network's choices avoid that."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, log_expit

from eda.arrays import Floats, Points
from eda.search.protocol import Context

RIDGE = 0.05
"""Weak, because a rule that is broken or kept has a sharp boundary."""

MAX_ROWS = 2000
"""The fit reads the newest so many rows."""


def log_chance_of_value(context: Context) -> Callable[[Points], Floats]:
    """Logistic regression on the variables, which can tell a limit on a sum or a banned pair."""
    archive, basis = context.archive, context.network.basis
    rows = slice(-min(MAX_ROWS, context.network.most_rows), None)
    signs = np.where(np.isfinite(archive.values[rows]), 1.0, -1.0)
    if (signs > 0).all():
        return lambda points: np.zeros(len(points))

    def features(points: Points) -> Floats:
        spins = basis.spins(points)  # their sum too, since most limits are on a count
        return np.vstack([np.full(len(points), 10.0), spins.sum(axis=0), spins])

    signed = features(archive.points(rows)) * signs

    def cost(weights: Floats) -> tuple[float, Floats]:
        margins = weights @ signed
        total = RIDGE * (weights @ weights) / 2 - log_expit(margins).sum()
        return float(total), RIDGE * weights - signed @ expit(-margins)

    from scipy.optimize import minimize  # slow to import, and many runs need none

    options = {"maxiter": 50}
    weights = minimize(cost, np.zeros(len(signed)), jac=True, method="L-BFGS-B", options=options).x
    return lambda points: log_expit(weights @ features(points))
