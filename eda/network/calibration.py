"""Intervals that are sized by the errors on rows that a model was not shown."""

import math

import numpy as np

from eda.arrays import Floats, Points
from eda.network.posterior import Uncertainty
from eda.walsh.model import WalshModel

Bounds = tuple[float, float]
"""The least and the greatest value that a measurement can have."""

UNBOUNDED: Bounds = (-math.inf, math.inf)

PILE, NEAR = 0.05, 0.01
"""Values pile up at a bound if this share of them lies within this share of their range from it."""

WINDOWS, WINDOW_SHARE = 20, 1 / 3
"""So many overlapping windows, each of this share of the errors, follow them from low predictions
to high ones. A window grows until one of its errors lies beyond the quantile."""


def bounds_of(values: Floats, natural: Bounds = UNBOUNDED) -> Bounds:
    """The `natural` bounds that the values keep to, and 0, 1 or 100 where they pile up there."""
    low, high = float(values.min()), float(values.max())

    def piled(bound: float) -> bool:
        near = np.count_nonzero(np.abs(values - bound) <= NEAR * (high - low))
        return bool(max(PILE * len(values), 2) <= near < len(values))

    floors = [bound for bound in [natural[0], *filter(piled, [0.0])] if bound <= low]
    ceilings = [bound for bound in [natural[1], *filter(piled, [1.0, 100.0])] if bound >= high]
    return max(floors, default=-math.inf), min(ceilings, default=math.inf)


class HeldOutErrors:
    """A model's uncertainty, scaled by its errors at predictions of a similar size.

    Low yields are often easier to predict than high ones, and it is the high ones that are tried.
    """

    def __init__(self, model: WalshModel, rows: Floats, bounds: Bounds) -> None:
        """`rows` are the measured values, their held-out predictions, and those's deviations."""
        assert isinstance(model.posterior, Uncertainty)
        self._model, self._uncertainty = model, model.posterior
        measured, self._predicted, deviations = rows[:, np.argsort(rows[1])]
        # A prediction beyond a bound is right if the value lies on it.
        right = measured == self._predicted.clip(*bounds)
        self._errors = np.where(right, 0.0, np.abs(measured - self._predicted) / deviations)

    def covariance(self, points: Points) -> Floats:
        """The covariance of the function's values at these points."""
        return self._uncertainty.covariance(points)

    def half_widths(self, points: Points, level: float) -> Floats:
        """Half the width of an interval that holds this share of new measurements."""
        from scipy.stats import t

        count, deviations = len(self._errors), self._uncertainty.deviations(points)
        size = min(round(max(1 / (1 - level), WINDOW_SHARE * count)), count)
        if (share := level * (size + 1) / size) > 1:  # too few errors to reach that far
            return deviations * max(float(t.ppf((1 + level) / 2, count)), float(self._errors.max()))
        windows = np.linspace(0, count - size, WINDOWS).astype(int)[:, None] + np.arange(size)
        factors = np.quantile(self._errors[windows], share, axis=1)
        centres = self._predicted[windows].mean(axis=1)
        return np.asarray(deviations * np.interp(self._model.at(points), centres, factors))
