"""The least-squares gradient, without reading the columns that are sure to stay at zero.

The gradient is linear in the residual, and along a path each residual is nearly a combination of
earlier ones. The same combination of their gradients is off by at most a group's largest singular
value times the rest of the residual, which clears most groups for certain.
"""

from collections import deque

import numpy as np

from eda.arrays import Floats
from eda.group_l1.penalty import GroupPenalty

REMEMBERED = 4
"""How many full gradients are combined."""

FULL_SHARE = 0.15
"""With more than this share of the columns in doubt, it is quicker to read them all."""

INDEPENDENT = 1e-6
"""Residuals are combined only along directions in which they differ by this share."""


class Screen:
    """Gradients that are exact for every group that is active or could become so."""

    def __init__(self, columns: Floats, squares: Floats, penalty: GroupPenalty) -> None:
        self._columns, self._penalty = columns, penalty
        lengths = np.sqrt(squares)
        if penalty.by_maximum:
            self._reach = 2 * penalty.sums(lengths)
        else:  # a group's columns are orthogonal
            self._reach = 2 * np.maximum.reduceat(lengths, penalty.starts)
        self._known: deque[tuple[Floats, Floats]] = deque(maxlen=REMEMBERED)

    def full_gradient(self, residual: Floats) -> Floats:
        """The exact gradient of every group."""
        gradient = -2 * (self._columns @ residual)
        self._known.append((residual.copy(), gradient))
        return gradient

    def gradient(self, residual: Floats, weights: Floats, strength: float) -> Floats:
        """The gradient, estimated for the zero groups whose pull is surely below the strength."""
        penalty = self._penalty
        residuals, gradients = map(np.array, zip(*self._known, strict=True))
        mix = np.linalg.lstsq(residuals.T, residual, rcond=INDEPENDENT)[0]
        estimate: Floats = mix @ gradients
        error = self._reach * np.linalg.norm(residual - mix @ residuals)
        doubtful = (penalty.dual_norms(estimate) + error > strength) | (penalty.norms(weights) > 0)
        rows = np.repeat(doubtful, penalty.sizes)
        if rows.sum() > FULL_SHARE * len(rows):
            return self.full_gradient(residual)
        estimate[rows] = -2 * (self._columns[rows] @ residual)
        return estimate
