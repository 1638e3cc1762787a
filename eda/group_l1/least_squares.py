"""Group-L1 least squares, by block coordinate descent on a working set of groups."""

import numpy as np
from scipy.linalg import orth

from eda.arrays import Flags, Floats
from eda.group_l1.path import warn_unconverged
from eda.group_l1.penalty import GroupPenalty
from eda.group_l1.sweeps import sweep_euclidean, sweep_maximum

EXTRAPOLATE_EVERY = 5
"""Anderson acceleration combines this many sweeps (Bertrand and Massias, 2021)."""

FEWEST_NEW_GROUPS = 50
"""The working set takes in this many groups at a time, or as many as it has."""

ROUNDING = 1e-13
"""A violation below this share of the critical strength cannot be told from zero."""


class LeastSquares:
    """Minimises ‖y − Xw‖² + strength · Σ_g ‖w_g‖, each time from the solution before.

    The unpenalised columns are projected out first. Under the 2-norm, which no rotation changes,
    each group is rotated so that its columns are orthogonal.
    """

    def __init__(self, X: Floats, y: Floats, penalty: GroupPenalty) -> None:
        self.X, self.y, self.penalty = X, y, penalty
        self.iterations = 0
        """The sweeps that the last solution took."""
        sizes = penalty.sizes
        self._bounds = np.column_stack([penalty.starts, penalty.starts + sizes])
        self._packed = GroupPenalty(
            np.repeat(np.arange(len(sizes)), sizes), np.inf if penalty.by_maximum else 2, sum(sizes)
        )
        self._columns, self._target = X.T[penalty.members], y.copy()
        self._columns = np.ascontiguousarray(self._columns)
        if len(penalty.free):
            basis = orth(_unit_columns(X[:, penalty.free])[0])
            self._columns -= self._columns @ basis @ basis.T
            self._target -= basis @ (basis.T @ y)
        self._rotations = [] if penalty.by_maximum else self._rotate()
        self._squares = np.einsum("jc,jc->j", self._columns, self._columns)
        self._weights = np.zeros(len(self._columns))
        self._residual = self._target.copy()
        self._gradient = -2 * (self._columns @ self._residual)
        self.critical_strength = float(self._packed.dual_norms(self._gradient).max(initial=0))
        """The least strength at which every group is zero."""

    def solve(self, strength: float, tol: float, max_iter: int) -> Floats:
        """The weights, with the optimality conditions met to `tol` times the strength."""
        self.iterations = 0
        if not strength:
            return _ordinary(self.X, self.y)
        allowed = max(tol * strength, ROUNDING * self.critical_strength)
        while True:
            violations = self._packed.violations(self._weights, self._gradient, strength)
            worst = violations.max(initial=0)
            if worst <= allowed:
                break
            if self.iterations >= max_iter:
                warn_unconverged(strength, self.iterations, worst)
                break
            working, complete = self._working_set(violations, strength)
            self._descend(working, strength, allowed if complete else worst / 10, max_iter)
            self._gradient = -2 * (self._columns @ self._residual)
        return self._original_weights()

    def _working_set(self, violations: Floats, strength: float) -> tuple[Flags, bool]:
        """The active groups and the likeliest others, and whether that is every violator."""
        working = self._packed.norms(self._weights) > 0
        pulls = np.where(working, 0, self._packed.dual_norms(self._gradient))
        working[np.argsort(-pulls)[: max(FEWEST_NEW_GROUPS, working.sum())]] = True
        return working, not violations[~working].any()

    def _descend(self, working: Flags, strength: float, allowed: float, max_iter: int) -> None:
        """Sweep over the working set until it has settled."""
        sweep = sweep_maximum if self.penalty.by_maximum else sweep_euclidean
        bounds = self._bounds[working]
        history = [np.concatenate([self._weights, self._residual])]
        while self.iterations < max_iter:
            if len(history) > EXTRAPOLATE_EVERY:
                self._extrapolate(np.array(history), strength)
                history = [np.concatenate([self._weights, self._residual])]
            change = sweep(
                self._columns, self._squares, bounds, strength, self._weights, self._residual
            )
            self.iterations += 1
            if change <= allowed:
                return
            history.append(np.concatenate([self._weights, self._residual]))

    def _extrapolate(self, history: Floats, strength: float) -> None:
        """Jump to where the last sweeps are heading, if the objective is lower there."""
        size = len(self._weights)
        moves = np.diff(history[:, size:], axis=0)
        mix = np.linalg.lstsq((moves[-1] - moves[:-1]).T, moves[-1])[0]
        weights, residual = np.split(history[-1] + mix @ (history[1:-1] - history[-1]), [size])
        growth = (self._packed.norms(weights) - self._packed.norms(self._weights)).sum()
        if (residual - self._residual) @ (residual + self._residual) + strength * growth < 0:
            self._weights, self._residual = weights, residual

    def _rotate(self) -> list[tuple[slice, Floats]]:
        rotations = []
        for start, stop in self._bounds[self.penalty.sizes > 1]:
            block = self._columns[start:stop]
            if len(block) <= len(self._target):
                axes = np.linalg.eigh(block @ block.T).eigenvectors
            else:  # more columns than cases: the rest of the rotated ones are zero
                axes = np.linalg.svd(block, full_matrices=False).U
            rank = axes.shape[1]
            block[:rank], block[rank:] = axes.T @ block, 0
            rotations.append((slice(start, stop), axes))
        return rotations

    def _original_weights(self) -> Floats:
        grouped = self._weights + 0.0
        active = self._packed.norms(grouped)[self.penalty.sizes > 1] > 0
        for index in np.flatnonzero(active) if self._rotations else ():
            rows, axes = self._rotations[index]
            grouped[rows] = axes @ grouped[rows][: axes.shape[1]]
        weights = np.zeros(self.X.shape[1])
        weights[self.penalty.members] = grouped
        if len(free := self.penalty.free):
            weights[free] = _ordinary(self.X[:, free], self.y - self.X @ weights)
        return weights


def _unit_columns(X: Floats) -> tuple[Floats, Floats]:
    """X with columns of length 1, so that a small one is not taken for rounding, and the scales."""
    lengths = np.linalg.norm(X, axis=0)
    lengths[lengths == 0] = 1
    return X / lengths, lengths


def _ordinary(X: Floats, y: Floats) -> Floats:
    scaled, lengths = _unit_columns(X)
    weights: Floats = np.linalg.lstsq(scaled, y)[0] / lengths
    return weights
