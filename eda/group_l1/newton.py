"""Newton's method on the active groups, for designs on which coordinate descent crawls.

The objective is smooth for as long as no group reaches zero and, under the ∞-norm, no member
reaches its group's level. A step stops at the first such event, and the next goes on from there.
"""

import numpy as np
from scipy.sparse import csr_array

from eda.arrays import Floats
from eda.group_l1.penalty import GroupPenalty
from eda.heartbeat import beat

MAX_COLUMNS = 2000
"""With more active columns than this, the Hessian costs more than it saves."""

STEPS, HALVINGS = 30, 10
"""The most steps between two rounds of sweeps, and the most halvings of one."""

ROUNDING = 1e-14
"""A very short step to an event may raise the objective by this share, and is still taken."""

DAMPING = 1e-12
"""This share of the diagonal is added to it, as there may be more active columns than cases."""


def newton_descent(
    columns: Floats, target: Floats, penalty: GroupPenalty, weights: Floats, strength: float
) -> Floats:
    """Weights that are at least as good. `penalty` is packed, and `columns` has one a row."""

    def objective(trial: Floats) -> float:
        residual = target - csr_array(trial) @ columns
        return float(residual @ residual + strength * penalty.norms(trial).sum())

    value = objective(weights)
    for _ in range(STEPS):
        beat()
        active = penalty.norms(weights) > 0
        rows = np.repeat(active, penalty.sizes)
        if not 0 < rows.sum() <= MAX_COLUMNS:
            break
        step = NewtonStep(columns[rows], target, penalty.packed(active), weights[rows], strength)
        trial = weights.copy()
        for length in step.longest / 2.0 ** np.arange(HALVINGS):
            trial[rows] = step.taken(length)
            if (trial_value := objective(trial)) <= value * (1 + ROUNDING):
                break
        else:
            break
        weights, value = trial, trial_value
        if length == 1:
            break
    return weights


class NewtonStep:
    """Newton's direction from weights with no zero group, and how far it can be followed."""

    def __init__(
        self,
        columns: Floats,
        target: Floats,
        penalty: GroupPenalty,
        weights: Floats,
        strength: float,
    ) -> None:
        self.weights, self.by_maximum = weights, penalty.by_maximum
        self.levels = penalty.spread(penalty.norms(weights))
        units, size = weights / self.levels, len(weights)
        leaders = np.repeat(penalty.starts, penalty.sizes)
        if self.by_maximum:  # the members at a group's level move as one
            self.tied = np.abs(units) == 1
            slopes = units * self.tied / penalty.spread(penalty.sums(self.tied * 1.0))
            movers = np.where(self.tied, size + leaders, np.arange(size))
            places = np.unique(movers, return_inverse=True)[1], np.arange(size)
            basis, curvature = csr_array((np.where(self.tied, units, 1), places)), 0
        else:
            slopes, basis = units, csr_array(np.eye(size))
            same_group = leaders[:, None] == leaders
            curvature = same_group * (np.eye(size) - np.outer(units, units)) / self.levels
        images = basis @ columns
        hessian = 2 * images @ images.T + strength * curvature
        hessian += np.diag(np.where(hessian.diagonal() > 0, DAMPING * hessian.diagonal(), 1))
        pull = 2 * images @ (target - weights @ columns) - strength * (basis @ slopes)
        self.direction = np.linalg.solve(hessian, pull) @ basis
        self.level_rates = penalty.spread(penalty.sums(slopes * self.direction))
        self.vanishes_at = _time_to_close(self.levels, -self.level_rates)
        self.ties_at = np.full(size, np.inf)
        for side in (-1, 1) if self.by_maximum else ():
            closing = (side * self.direction - self.level_rates) * ~self.tied
            times = _time_to_close(self.levels - side * weights, closing)
            self.ties_at = np.minimum(self.ties_at, times)
        self.longest = min(1.0, self.vanishes_at.min(), self.ties_at.min())

    def taken(self, length: float) -> Floats:
        """The weights after a step of this length, with its events made exact."""
        moved = self.weights + length * self.direction
        if self.by_maximum:
            at_level = np.sign(moved) * (self.levels + length * self.level_rates)
            moved = np.where(self.tied | (self.ties_at <= length), at_level, moved)
        return np.where(self.vanishes_at <= length, 0, moved)


def _time_to_close(gaps: Floats, rates: Floats) -> Floats:
    times: Floats = np.divide(gaps, rates, out=np.full(len(gaps), np.inf), where=rates > 0)
    return times
