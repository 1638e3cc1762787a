"""Group-L1 least squares, by block coordinate descent on a working set of groups."""

import numpy as np
from scipy.linalg import orth
from scipy.sparse import csr_array

from eda.arrays import Flags, Floats
from eda.group_l1.newton import newton_descent
from eda.group_l1.path import warn_unconverged
from eda.group_l1.penalty import GroupPenalty
from eda.group_l1.screening import Screen
from eda.group_l1.sweeps import sweep_euclidean, sweep_maximum
from eda.heartbeat import beat

EXTRAPOLATE_EVERY = 5
"""Anderson acceleration combines this many sweeps (Bertrand and Massias, 2021)."""

FEWEST_SWEEPS = 30
"""Coordinate descent gets at least this many sweeps before Newton's method is tried."""

FEWEST_NEW_GROUPS = 50
"""The working set takes in this many groups at a time, or as many as it has."""

STAGE_RATIO, STAGE_TOLERANCE = 4, 0.1
"""A far lower strength is reached in rough stages, so that few groups enter only to leave again."""

ROUNDING = 1e-13
"""A violation below this share of the critical strength cannot be told from zero."""


class LeastSquares:
    """Minimises ‖y − Xw‖² + strength · Σ_g ‖w_g‖, at falling strengths, each from the last.

    The unpenalised columns are projected out first. Under the 2-norm, which no rotation changes,
    each group is rotated so that its columns are orthogonal.
    """

    def __init__(self, X: Floats, y: Floats, penalty: GroupPenalty) -> None:
        self.X, self.y, self.penalty = X, y, penalty
        self.iterations = 0
        """The sweeps that the last solution took."""
        self._bounds = np.column_stack([penalty.starts, penalty.starts + penalty.sizes])
        self._packed = penalty.packed()
        self._columns, self._target = np.ascontiguousarray(X.T[penalty.members]), y.copy()
        if len(penalty.free):
            basis = orth(_unit_columns(X[:, penalty.free])[0])
            self._columns -= self._columns @ basis @ basis.T
            self._target -= basis @ (basis.T @ y)
        self._rotations = [] if penalty.by_maximum else self._rotate()
        self._squares = np.einsum("jc,jc->j", self._columns, self._columns)
        self._weights = np.zeros(len(self._columns))
        self._residual = self._target.copy()
        self._screen = Screen(self._columns, self._squares, self._packed)
        self._gradient = self._screen.full_gradient(self._residual)
        self.critical_strength = float(self._packed.dual_norms(self._gradient).max(initial=0))
        """The least strength at which every group is zero."""
        self._strength = self.critical_strength

    def solve(self, strength: float, tol: float, max_iter: int) -> Floats:
        """The weights, with the optimality conditions met to `tol` times the strength."""
        self.iterations = 0
        if not strength:
            return _ordinary(self.X, self.y)
        floor = ROUNDING * self.critical_strength
        while (stage := self._strength / STAGE_RATIO) > max(strength, floor):
            self._converge(stage, max(STAGE_TOLERANCE * stage, floor), max_iter)
        allowed = max(tol * strength, floor)
        if (worst := self._converge(strength, allowed, max_iter)) > allowed:
            warn_unconverged(strength, self.iterations, worst)
        return self._original_weights()

    def _converge(self, strength: float, allowed: float, max_iter: int) -> float:
        """Descend until no violation is above `allowed`, and return the worst."""
        self._strength = strength
        while strength < self.critical_strength:
            working, left_out = self._working_set(strength)
            self._descend(working, strength, max(allowed, left_out), max_iter)
            # Extrapolation magnifies the residual's rounding, so optimality is judged afresh.
            self._residual = self._target - csr_array(self._weights) @ self._columns
            self._gradient = self._screen.gradient(self._residual, self._weights, strength)
            worst = float(self._packed.violations(self._weights, self._gradient, strength).max())
            if worst <= allowed or self.iterations >= max_iter:
                return worst
        return 0.0

    def _working_set(self, strength: float) -> tuple[Flags, float]:
        """The active groups and the likeliest others, and the worst violation among the rest."""
        working = self._packed.norms(self._weights) > 0
        pulls = np.where(working, 0, self._packed.dual_norms(self._gradient))
        working[np.argsort(-pulls)[: max(FEWEST_NEW_GROUPS, working.sum())]] = True
        return working, pulls[~working].max(initial=0) - strength

    def _descend(self, working: Flags, strength: float, allowed: float, max_iter: int) -> None:
        """Sweep over the working set until it has settled, or is so slow that Newton takes over."""
        sweep = sweep_maximum if self.penalty.by_maximum else sweep_euclidean
        bounds, history = self._bounds[working], [self._state()]
        patience = max(FEWEST_SWEEPS, int(np.count_nonzero(self._weights)) // 2)  # Newton's cost
        for _ in range(min(patience, max_iter - self.iterations)):
            beat()
            if len(history) > EXTRAPOLATE_EVERY:
                self._extrapolate(np.array(history), strength)
                history = [self._state()]
            change = sweep(
                self._columns, self._squares, bounds, strength, self._weights, self._residual
            )
            self.iterations += 1
            if change <= allowed:
                return
            history.append(self._state())
        if self.iterations < max_iter:
            self._weights = newton_descent(
                self._columns, self._target, self._packed, self._weights, strength
            )

    def _state(self) -> Floats:
        return np.concatenate([self._weights, self._residual])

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
