"""Increasing maps of the values. They keep the optimum, and may make the function simpler."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from eda.arrays import Floats

POWERS = (0.5, 2.0)
"""Beside the logarithm and the exponential, these undo the links that people apply."""

QUANTILES = np.array([0, 0.05, 0.15, 0.3, 0.5])
"""Normal scores are exact at these ranks, and linear between, so that they are not jagged."""

MAX_EXPONENT = 30.0
"""Values that span more than this are not the logarithm of anything worth fitting."""


@dataclass(frozen=True)
class Scale:
    """A piecewise linear map from values to scores of mean 0 and variance 1."""

    name: str
    values: Floats
    scores: Floats

    @classmethod
    def through(cls, name: str, knots: Floats, scores: Floats, values: Floats) -> "Scale":
        """The map through these knots, standardised on the values."""
        mapped = np.interp(values, knots, scores := scores / np.abs(scores).max())
        return cls(name, knots, (scores - mapped.mean()) / (mapped.std() or 1.0))

    def __call__(self, values: Floats) -> Floats:
        """The scores. A value past the knots goes on at their mean slope, for one more span."""
        shares = (values / 2 - self.values[0] / 2) / (self.values[-1] / 2 - self.values[0] / 2)
        beyond = np.clip(shares, -1, 2) - np.clip(shares, 0, 1)
        scores: Floats = np.interp(values, self.values, self.scores) + beyond * np.ptp(self.scores)
        return scores

    def inverse(self, scores: Floats) -> Floats:
        """The values that have these scores."""
        return Scale(self.name, self.scores, self.values)(scores)

    def log_slope(self, values: Floats) -> float:
        """The log of the Jacobian, which makes likelihoods on different scales comparable."""
        with np.errstate(divide="ignore", over="ignore"):
            slopes = np.log(np.diff(self.scores)) - np.log(np.diff(self.values))
        return float(slopes[np.maximum(self.values.searchsorted(values), 1) - 1].sum())


def linear(values: Floats) -> Scale:
    """The values as they are, standardised."""
    low, high = float(values.min()), float(values.max())
    knots = np.array([low, high if high > low else low + max(abs(low), 1.0)])
    return Scale.through("linear", knots, np.array([0.0, 1.0]), values)


def candidates(values: Floats) -> Iterator[Scale]:
    """The scales worth trying, the linear one first."""
    yield linear(values)
    knots = np.unique(values)
    if len(knots) < len(QUANTILES):
        return
    yield lower_ranks(values)
    if knots[0] > 0 or knots[-1] < 0:
        sign, sizes = np.sign(knots[0]), np.abs(knots) / np.abs(knots).max()
        yield Scale.through("logarithm", knots, sign * np.log(np.abs(knots)), values)
        for power in POWERS:
            yield Scale.through(f"power {power}", knots, sign * sizes**power, values)
    if knots[-1] - knots[0] < MAX_EXPONENT:
        yield Scale.through("exponential", knots, np.exp(knots - knots[-1]), values)


def lower_ranks(values: Floats) -> Scale:
    """Normal scores below the median and the values above it: how bad a bad point is, is moot."""
    knots, first = np.unique(np.quantile(values, QUANTILES), return_index=True)
    median, top = knots[-1], values.max()
    if top == median:
        return linear(values)
    scores = ndtri(np.maximum(QUANTILES[first], 0.5 / len(values)))
    if not (np.diff(scores) > 0).all():
        scores = np.linspace(scores[0], 0, len(scores))
    deviation = np.sqrt(np.mean(((values[values >= median] - median) / (top - median)) ** 2))
    return Scale.through(
        "ranks", np.append(knots, top), np.append(scores, scores[-1] + 1 / deviation), values
    )
