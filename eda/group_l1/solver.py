"""Minimise loss(w) + strength · Σ_g ‖w_g‖ for any differentiable loss.

The method is spectral proximal gradient (Wright, Nowak and Figueiredo, 2009): UGMlearn's steps
and non-monotone line search, with the penalty's proximal step in place of its projection on cones.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Floats
from eda.group_l1.path import (
    MAX_ITERATIONS,
    PATH_LENGTH,
    TOLERANCE,
    Path,
    check_stopping,
    path_strengths,
    warn_unconverged,
)
from eda.group_l1.penalty import GroupPenalty, checked_amount

Loss = Callable[[Floats], tuple[float, Floats]]
"""Takes the weights, and returns the value and its gradient."""

MEMORY, SUFFICIENT_DECREASE = 10, 1e-4
"""A step must improve, by this share of what it promised, on the worst of this many before it."""

ROUNDING = 1e-14
"""An objective that rises by less than this share of itself has not risen."""

MAX_HALVINGS = 60
"""A line search that needs more has met a wrong gradient or a jump in the loss."""

ALIGNED, SHORT_STEPS = 0.6, 5
"""Unless the two spectral steps are within this ratio, take the least of this many short ones."""

UNPENALISED_SCALE = 1e-3
"""With no strength to measure by, `tol` is relative to this share of the first gradient."""


class Solution(NamedTuple):
    """The end of one minimisation."""

    weights: Floats
    objective: float
    """The loss plus the penalty."""
    iterations: int
    violation: float
    """The largest breach of the optimality conditions, in the units of the gradient."""
    converged: bool


def minimize_group_l1(
    loss: Loss,
    start: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    strength: float = 1.0,
    norm: float = 2,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITERATIONS,
) -> Solution:
    """Minimise loss(w) + strength · Σ_g ‖w_g‖ from `start`. Dropped groups are exactly zero.

    `loss(w)` returns the value and the gradient. `groups` labels each weight: a negative label is
    unpenalised, and None gives each weight its own group. `norm` is 1, 2 or `numpy.inf`. The
    optimality conditions hold to `tol` times the strength, or a `ConvergenceWarning` says so.
    """
    weights = _checked_start(start)
    solver = Solver(loss, weights, GroupPenalty(groups, norm, len(weights)), tol, max_iter)
    return solver.solve(checked_amount("strength", strength))


def group_l1_path(
    loss: Loss,
    start: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    strengths: int | ArrayLike = PATH_LENGTH,
    norm: float = 2,
    tol: float = TOLERANCE,
    max_iter: int = MAX_ITERATIONS,
) -> Path:
    """Solve as `minimize_group_l1` does at falling strengths, each from the solution before.

    `strengths` lists them, or counts them: they then run from the critical strength, the least at
    which every group is zero, down to a hundredth of it.
    """
    weights = _checked_start(start)
    solver = Solver(loss, weights, GroupPenalty(groups, norm, len(weights)), tol, max_iter)
    falling = path_strengths(strengths, solver.critical_strength())
    return Path(falling, np.array([solver.solve(strength).weights for strength in falling]))


def _checked_start(start: ArrayLike) -> Floats:
    weights = np.array(start, dtype=np.float64)
    if weights.ndim != 1 or not np.isfinite(weights).all():
        raise ValueError("start must be a vector of finite weights, such as numpy.zeros(size)")
    return weights


class Solver:
    """Holds the current weights, so that each solution is the warm start of the next."""

    def __init__(
        self, loss: Loss, start: Floats, penalty: GroupPenalty, tol: float, max_iter: int
    ) -> None:
        check_stopping(tol, max_iter)
        self.loss, self.penalty, self.tol, self.max_iter = loss, penalty, tol, max_iter
        self.weights = start
        value, gradient = self._evaluate(start)
        if not np.isfinite(value) or not np.isfinite(gradient).all():
            raise ValueError("the loss or its gradient is not finite at the start")
        self._first_pull = float(np.abs(gradient).sum())
        self._step = 1 / self._first_pull if self._first_pull else 1.0
        self._steepest = float(np.abs(gradient).max(initial=0))

    def critical_strength(self) -> float:
        """Move to the best point at which every group is zero, and return the largest pull."""
        members = self.penalty.members

        def restricted(weights: Floats) -> tuple[float, Floats]:
            value, gradient = self._evaluate(weights)
            gradient[members] = 0
            return value, gradient

        start = self.weights.copy()
        start[members] = 0
        self.weights = (
            Solver(restricted, start, self.penalty, self.tol, self.max_iter).solve(0).weights
        )
        return float(self.penalty.dual_norms(self._evaluate(self.weights)[1]).max(initial=0))

    def solve(self, strength: float, *, warn: bool = True) -> Solution:
        """Minimise at one strength."""
        allowed = self.tol * self._scale(strength)
        objective, gradient = self._objective(self.weights, strength)
        recent = deque([objective], maxlen=MEMORY)
        short_steps: deque[float] = deque(maxlen=SHORT_STEPS)
        iterations = 0
        while (violation := self._violation(gradient, strength)) > allowed:
            if iterations == self.max_iter:
                break
            if (found := self._line_search(gradient, strength, max(recent))) is None:
                break
            weights, objective, new_gradient = found
            self._adapt_step(weights - self.weights, new_gradient - gradient, short_steps)
            self.weights, gradient = weights, new_gradient
            recent.append(objective)
            iterations += 1
        if warn and violation > allowed:
            warn_unconverged(strength, iterations, violation)
        return Solution(self.weights, objective, iterations, violation, violation <= allowed)

    def _scale(self, strength: float) -> float:
        """What `tol` is relative to. A huge strength must not excuse the unpenalised weights."""
        if strength and len(self.penalty.members):
            return min(strength, self._steepest or strength)
        return UNPENALISED_SCALE * self._steepest

    def _violation(self, gradient: Floats, strength: float) -> float:
        groups = self.penalty.violations(self.weights, gradient, strength)
        return float(np.append(groups, np.abs(gradient[self.penalty.free])).max(initial=0))

    def _line_search(
        self, gradient: Floats, strength: float, reference: float
    ) -> tuple[Floats, float, Floats] | None:
        """Halve the step until it descends. A loss that is NaN or infinite there does not."""
        step = self._step
        for _ in range(MAX_HALVINGS):
            weights = self.penalty.shrink(self.weights - step * gradient, step * strength)
            move = weights - self.weights
            if not move.any():
                break
            objective, new_gradient = self._objective(weights, strength)
            needed = SUFFICIENT_DECREASE * (move @ move) / step - ROUNDING * abs(reference)
            if objective <= reference - needed and np.isfinite(new_gradient).all():
                self._step = step
                return weights, objective, new_gradient
            step /= 2
        return None

    def _adapt_step(self, move: Floats, change: Floats, short_steps: deque[float]) -> None:
        """Choose between Barzilai and Borwein's two steps (Frassoldati et al., 2008)."""
        curvature = float(move @ change)
        if curvature <= 0:
            self._step *= 2
            return
        moved = change[move != 0]  # weights that are held at zero say nothing about the step
        long, short = float(move @ move) / curvature, curvature / float(moved @ moved)
        short_steps.append(short)
        self._step = long if short > ALIGNED * long else min(short_steps)

    def _objective(self, weights: Floats, strength: float) -> tuple[float, Floats]:
        value, gradient = self._evaluate(weights)
        if not math.isfinite(value):
            return math.inf, gradient
        return value + strength * float(self.penalty.norms(weights).sum()), gradient

    def _evaluate(self, weights: Floats) -> tuple[float, Floats]:
        answer = self.loss(weights.copy())
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError("the loss must return two things: its value and its gradient")
        gradient = np.array(answer[1], dtype=np.float64)
        if gradient.shape != weights.shape:
            raise ValueError(f"the gradient has shape {gradient.shape}, not {weights.shape}")
        return float(answer[0]), gradient
