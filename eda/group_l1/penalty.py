"""The penalty Σ_g ‖w_g‖, with its proximal step and its optimality conditions."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Flags, Floats, Indices

NORMS = (1, 2, math.inf)


def checked_amount(name: str, value: object) -> float:
    """A strength or a tolerance as a float, refused unless it is finite and not negative."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}")
    return float(value)


def checked_norm(norm: float) -> float:
    """The norm, refused unless it is one of the three."""
    if norm not in NORMS:
        raise ValueError(f"norm must be 1, 2 or numpy.inf, not {norm!r}")
    return norm


class GroupPenalty:
    """The sum of the groups' norms. `groups` labels each weight; a negative label is exempt."""

    def __init__(self, groups: ArrayLike | None, norm: float, size: int) -> None:
        labels = np.arange(size) if groups is None else np.asarray(groups)
        if labels.shape != (size,):
            raise ValueError(f"groups needs one label for each of {size}, not shape {labels.shape}")
        numeric = labels.dtype.kind in "if"
        if numeric and np.isnan(labels).any():
            raise ValueError("groups holds NaN; an unpenalised weight takes a negative label")
        exempt = labels < 0 if numeric else np.zeros(size, dtype=bool)
        if checked_norm(norm) == 1:  # the 1-norm of a group is the 2-norm of each member alone
            labels = np.arange(size)
        penalised = np.flatnonzero(~exempt)
        self.by_maximum = norm == math.inf
        self.free: Indices = np.flatnonzero(exempt)
        self.members: Indices = penalised[np.argsort(labels[penalised], kind="stable")]
        """The penalised weights, group after group."""
        _, self.starts, self.sizes = np.unique(
            labels[self.members], return_index=True, return_counts=True
        )

    def packed(self, kept: Flags | slice = slice(None)) -> "GroupPenalty":
        """The same penalty on a vector that holds only these groups, one after another."""
        sizes = self.sizes[kept]
        norm = math.inf if self.by_maximum else 2
        return GroupPenalty(np.repeat(np.arange(len(sizes)), sizes), norm, int(sizes.sum()))

    def norms(self, weights: Floats) -> Floats:
        """Each group's norm."""
        grouped = weights[self.members]
        if self.by_maximum:
            return np.maximum.reduceat(np.abs(grouped), self.starts)
        return np.sqrt(self.sums(grouped**2))

    def dual_norms(self, gradient: Floats) -> Floats:
        """How hard the loss pulls on each group. A group stays at zero up to the strength."""
        if self.by_maximum:
            return self.sums(np.abs(gradient[self.members]))
        return self.norms(gradient)

    def shrink(self, weights: Floats, amount: float) -> Floats:
        """The proximal step: the v that minimises ½‖v − weights‖² + amount · Σ_g ‖v_g‖."""
        shrunk = weights.copy()
        if amount and self.by_maximum:
            levels = self.spread(self._clipping_levels(weights, amount))
            shrunk[self.members] = np.clip(weights[self.members], -levels, levels)
        elif amount:
            kept = 1 - amount / np.maximum(self.norms(weights), amount)
            shrunk[self.members] *= self.spread(kept)
        return shrunk + 0.0  # -0.0 becomes 0.0

    def violations(self, weights: Floats, gradient: Floats, strength: float) -> Floats:
        """How far each group's pull is, in the dual norm, from one that the penalty balances."""
        norms = self.norms(weights)
        directions = weights[self.members] / self.spread(np.where(norms > 0, norms, 1))
        pull = -gradient[self.members]
        if self.by_maximum:  # all of the pull must be outward, on the largest members
            outward = np.maximum(pull * directions, 0) * (np.abs(directions) == 1)
            active = self.sums(np.abs(pull) - outward) + np.abs(self.sums(outward) - strength)
        else:
            active = np.sqrt(self.sums((pull - strength * directions) ** 2))
        return np.where(norms > 0, active, np.maximum(self.dual_norms(gradient) - strength, 0))

    def _clipping_levels(self, weights: Floats, amount: float) -> Floats:
        """The level in each group above which the magnitudes sum to `amount` (Michelot, 1986)."""
        magnitudes = np.abs(weights[self.members])
        above = np.ones(len(magnitudes), dtype=bool)
        while True:
            counts = np.maximum(self.sums(above.astype(np.float64)), 1)
            levels = (self.sums(magnitudes * above) - amount) / counts
            # The largest member always stays, even where `amount` is lost in rounding.
            levels = np.clip(levels, 0, np.maximum.reduceat(magnitudes, self.starts))
            still_above = above & (magnitudes >= self.spread(levels))
            if np.array_equal(still_above, above):
                return levels
            above = still_above

    def sums(self, grouped: Floats) -> Floats:
        """From one number for each of `members` to their sum in each group."""
        return np.add.reduceat(grouped, self.starts)

    def spread(self, per_group: Floats) -> Floats:
        """From one number for each group to one for each of `members`."""
        return np.repeat(per_group, self.sizes)
