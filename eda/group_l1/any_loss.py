"""Group-L1 regularisation of a loss that the user supplies."""

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Floats
from eda.group_l1.path import MAX_ITERATIONS, PATH_LENGTH, TOLERANCE, Path, path_strengths
from eda.group_l1.penalty import GroupPenalty, checked_amount
from eda.group_l1.solver import Loss, Solution, Solver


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
