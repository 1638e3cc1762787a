"""How well the models have predicted points that came after them."""

from collections import deque

import numpy as np

from eda.arrays import Floats

WINDOW = 1000
"""R² is taken over this many recent predictions, so that early models are forgotten."""

FEWEST = 10
"""Fewer predictions than this give no R²."""


def r_squared(values: Floats, predictions: Floats) -> float | None:
    """The share of the variance that is explained, or None where there is none to explain."""
    if len(values) < FEWEST or values.min() == values.max():
        return None
    scale = np.abs(values).max()  # squares of very large values would overflow
    with np.errstate(over="ignore"):
        return float(1 - np.mean(((values - predictions) / scale) ** 2) / np.var(values / scale))


class Forecasts:
    """Recent predictions, each made before its point was evaluated."""

    def __init__(self) -> None:
        self._pairs: deque[tuple[float, float]] = deque(maxlen=WINDOW)

    def record(self, values: Floats, predictions: Floats) -> None:
        """Note what was predicted and what came out."""
        self._pairs.extend(zip(values.tolist(), predictions.tolist(), strict=True))

    def pairs(self) -> Floats:
        """A row for each: the value, and its prediction."""
        return np.array(self._pairs).reshape(-1, 2)
