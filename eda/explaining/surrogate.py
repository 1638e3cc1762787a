"""The model behind `eda.explain` where the function is not exactly sparse.

A probability is often a steep function of something much simpler, its log odds. Then those are
fitted, and the fit supplies further points for a model in the function's own units.
"""

import numpy as np
from scipy.special import expit, logit

from eda.arrays import Floats, Points
from eda.explaining.coalitions import paired_points
from eda.network.fit import TABLE_ROWS, fitted_model
from eda.search.report import Trust
from eda.search.trust import FEWEST, r_squared
from eda.space.space import Space
from eda.walsh.model import WalshModel

HELD_OUT_EVERY = 5
"""One row in so many judges the fit, and is then fitted too."""


def surrogate(
    space: Space, points: Points, values: Floats, rng: np.random.Generator, *, noisy: bool
) -> tuple[WalshModel, Trust]:
    """The better of the two fits on rows that were held out, and how well it did there."""

    def direct(points: Points, values: Floats) -> WalshModel:
        return fitted_model(space, points, values, rng, noisy=noisy)

    def by_log_odds(points: Points, values: Floats) -> WalshModel:
        odds = direct(points, logit(np.clip(values, inner.min(), inner.max())))
        further = paired_points(rng, space.n, (TABLE_ROWS - len(points)) // 2)
        rows, first = np.unique(np.vstack([points, further]), axis=0, return_index=True)
        model = direct(rows, np.append(values, expit(odds.at(further)))[first])
        model.posterior = None  # it would take the further points for measurements
        return model

    held = rng.permutation(len(values)) % HELD_OUT_EVERY == 0
    if np.count_nonzero(held) < FEWEST:
        return direct(points, values), Trust()
    inner = values[(values > 0) & (values < 1)]
    probabilities = values.min() >= 0 and values.max() <= 1 and len(inner) > 1
    fits = [direct, by_log_odds] if probabilities and len(values) < TABLE_ROWS else [direct]
    scores = [
        r_squared(values[held], f(points[~held], values[~held]).at(points[held])) for f in fits
    ]
    best = int(np.argmax([score or 0.0 for score in scores]))
    return fits[best](points, values), Trust(checks=int(held.sum()), r2=scores[best])
