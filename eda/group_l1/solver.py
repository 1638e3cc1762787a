"""Minimise loss(w) + strength · Σ_g ‖w_g‖ for any differentiable loss.

The method is ZeroFPR (Themelis, Stella and Patrinos, 2018). A proximal gradient step gives exact
zeros and sure descent; an L-BFGS jump towards the fixed point of that step gives the speed.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eda.arrays import Floats
from eda.group_l1.path import check_stopping, warn_unconverged
from eda.group_l1.penalty import GroupPenalty
from eda.heartbeat import beat

Loss = Callable[[Floats], tuple[float, Floats]]
"""Takes the weights, and returns the value and its gradient."""

MEMORY = 20
"""How many past jumps L-BFGS learns the curvature from."""

MARGIN = 0.05
"""A step uses at most 1 - MARGIN of the curvature it allows; a jump keeps a fifth of that gain."""

ROUNDING = 1e-13
"""A loss that rises by less than this share of itself has not risen."""

STEP_HALVINGS, JUMP_HALVINGS = 30, 12
"""A step that needs more has met a cliff or a wrong gradient. A jump that does is given up."""

FIRST_STEP_TRIALS = 30
"""The first step is lengthened tenfold, at most this often, until it is too long."""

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


class Point(NamedTuple):
    """Weights, with the loss and its gradient there. Outside the domain the loss is infinite."""

    weights: Floats
    value: float
    gradient: Floats


class Solver:
    """Holds the current weights, so that each solution is the warm start of the next."""

    def __init__(
        self, loss: Loss, start: Floats, penalty: GroupPenalty, tol: float, max_iter: int
    ) -> None:
        check_stopping(tol, max_iter)
        self.loss, self.penalty, self.tol, self.max_iter = loss, penalty, tol, max_iter
        self.weights = start
        point = self._evaluate(start)
        if point.value == math.inf:
            raise ValueError("the loss or its gradient is not finite at the start")
        self._steepest = float(np.abs(point.gradient).max(initial=0))
        self._step = self._strength = 0.0
        self._secants: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)

    def critical_strength(self) -> float:
        """Move to the best point at which every group is zero, and return the largest pull."""
        members = self.penalty.members

        def restricted(weights: Floats) -> tuple[float, Floats]:
            _, value, gradient = self._evaluate(weights)
            gradient[members] = 0
            return value, gradient

        start = self.weights.copy()
        start[members] = 0
        unpenalised = Solver(restricted, start, self.penalty, self.tol, self.max_iter)
        self.weights = unpenalised.solve(0).weights
        return float(self.penalty.dual_norms(self._evaluate(self.weights).gradient).max(initial=0))

    def solve(self, strength: float, *, warn: bool = True) -> Solution:
        """Minimise at one strength."""
        self._strength, allowed = strength, self.tol * self._scale(strength)
        answer = point = self._evaluate(self.weights)
        self._step = self._first_step(point)
        self._secants.clear()
        iterations, shortest = 0, self._step / 2**STEP_HALVINGS
        while (violation := self._violation(answer)) > allowed and iterations < self.max_iter:
            if iterations:
                point = self._jump(point, answer)
            stepped = self._proximal_step(point, shortest)
            if stepped is None or np.array_equal(stepped.weights, answer.weights):
                break
            answer, iterations = stepped, iterations + 1
        if warn and violation > allowed:
            warn_unconverged(strength, iterations, violation, stuck=iterations < self.max_iter)
        self.weights = answer.weights
        objective = answer.value + self._penalty(answer.weights)
        return Solution(answer.weights, objective, iterations, violation, violation <= allowed)

    def _scale(self, strength: float) -> float:
        """What `tol` is relative to. A huge strength must not excuse the unpenalised weights."""
        if strength and len(self.penalty.members):
            return min(strength, self._steepest or strength)
        return UNPENALISED_SCALE * self._steepest

    def _violation(self, point: Point) -> float:
        groups = self.penalty.violations(point.weights, point.gradient, self._strength)
        return float(np.append(groups, np.abs(point.gradient[self.penalty.free])).max(initial=0))

    def _first_step(self, point: Point) -> float:
        step = 1 / (float(np.abs(point.gradient).sum()) or 1)
        for _ in range(FIRST_STEP_TRIALS if point.gradient.any() else 0):
            if not _is_safe(point, self._evaluate(point.weights - step * point.gradient), step):
                break
            step *= 10
        return step

    def _proximal_step(self, point: Point, shortest: float) -> Point | None:
        """Halve the step until it is safe. None if it never is."""
        while self._step > shortest:
            stepped = self._evaluate(self._forward_backward(point))
            if _is_safe(point, stepped, self._step):
                return stepped
            self._step /= 2
            self._secants.clear()
        return None

    def _jump(self, before: Point, stepped: Point) -> Point:
        """Go as far towards L-BFGS's guess at the fixed point as keeps the envelope falling."""
        move = stepped.weights - before.weights
        gain = MARGIN / 5 * (move @ move) / self._step - ROUNDING * abs(before.value)
        ceiling = self._envelope(before, stepped.weights) - gain
        residual = stepped.weights - self._forward_backward(stepped)
        jump = -_inverse_product(self._secants, residual)
        for _ in range(JUMP_HALVINGS):
            landed = self._evaluate(stepped.weights + jump)
            if landed.value < math.inf:
                onward = self._forward_backward(landed)
                if self._envelope(landed, onward) <= ceiling:
                    change = landed.weights - onward - residual
                    if jump @ change > ROUNDING * (jump @ jump):
                        self._secants.append((jump, change))
                    return landed
            jump /= 2
        self._secants.clear()
        return stepped

    def _forward_backward(self, point: Point) -> Floats:
        descended = point.weights - self._step * point.gradient
        return self.penalty.shrink(descended, self._step * self._strength)

    def _envelope(self, point: Point, onward: Floats) -> float:
        """The least value of the step's quadratic model plus the penalty, which is at `onward`."""
        move = onward - point.weights
        model = point.value + point.gradient @ move + move @ move / (2 * self._step)
        return float(model) + self._penalty(onward)

    def _penalty(self, weights: Floats) -> float:
        return self._strength * float(self.penalty.norms(weights).sum())

    def _evaluate(self, weights: Floats) -> Point:
        beat()
        with np.errstate(all="ignore"):  # a trial point may overflow, or leave the domain
            answer = self.loss(weights.copy())
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise TypeError("the loss must return two things: its value and its gradient")
        value, gradient = float(answer[0]), np.array(answer[1], dtype=np.float64)
        if gradient.shape != weights.shape:
            raise ValueError(f"the gradient has shape {gradient.shape}, not {weights.shape}")
        finite = math.isfinite(value) and np.isfinite(gradient).all()
        return Point(weights, value if finite else math.inf, gradient)


def _is_safe(start: Point, end: Point, step: float) -> bool:
    """Whether the loss curves less between two points than a step of this length assumes."""
    move = end.weights - start.weights
    bound = start.value + start.gradient @ move + (1 - MARGIN) * (move @ move) / (2 * step)
    return bool(end.value <= bound + ROUNDING * abs(start.value))


def _inverse_product(secants: deque[tuple[Floats, Floats]], vector: Floats) -> Floats:
    """L-BFGS's two loops: the inverse Jacobian that fits the secants, times the vector."""
    result, shares = vector.copy(), []
    for move, change in reversed(secants):
        shares.append(move @ result / (move @ change))
        result -= shares[-1] * change
    if secants:
        move, change = secants[-1]
        result *= move @ change / (change @ change)
    for move, change in secants:
        result += (shares.pop() - change @ result / (move @ change)) * move
    return result
