"""One sweep of block coordinate descent on ‖residual‖² + strength · Σ_g ‖w_g‖.

Both sweeps take the design with one column a row, the columns' squared lengths, and each visited
group's first and last row. They update `weights` and `residual` in place, and return the largest
change in a group's pull, which is what that group violated when it was visited.
"""

import numpy as np

from eda.arrays import Floats, Indices
from eda.compiled import compiled

NEWTON_STEPS, NEWTON_TOLERANCE = 50, 1e-13
"""The limits of the search for a group's length. It converges from below, in a few steps."""


@compiled
def sweep_euclidean(
    columns: Floats,
    squares: Floats,
    bounds: Indices,
    strength: float,
    weights: Floats,
    residual: Floats,
) -> float:
    """Minimise over each group exactly, under the 2-norm. Its columns must be orthogonal."""
    largest = 0.0
    scratch = np.empty(len(weights))
    for start, stop in bounds:
        pulls = scratch[start:stop]
        for j in range(start, stop):
            scratch[j] = np.dot(columns[j], residual) + squares[j] * weights[j]
        length = _best_length(pulls, squares[start:stop], strength / 2)
        change = 0.0
        for j in range(start, stop):
            best = length * scratch[j] / (length * squares[j] + strength / 2)
            change += (squares[j] * (best - weights[j])) ** 2
            _move(columns, j, best, weights, residual)
        largest = max(largest, 2 * change**0.5)
    return largest


@compiled
def _best_length(pulls: Floats, squares: Floats, threshold: float) -> float:
    """The root t of Σ (pull / (t · square + threshold))² = 1, or 0 where there is none."""
    length = 0.0
    for _ in range(NEWTON_STEPS):
        total = slope = 0.0
        for j in range(len(pulls)):
            divisor = length * squares[j] + threshold
            share = (pulls[j] / divisor) ** 2
            total += share
            slope += share * squares[j] / divisor
        if total <= 1 + NEWTON_TOLERANCE:
            break
        length += (total**1.5 - total) / slope  # Newton on total^(-1/2), which is nearly linear
    return length


@compiled
def sweep_maximum(
    columns: Floats,
    squares: Floats,
    bounds: Indices,
    strength: float,
    weights: Floats,
    residual: Floats,
) -> float:
    """Under the ∞-norm: move each group's level, and then each member within that level."""
    largest = 0.0
    for start, stop in bounds:
        level, change = _move_level(columns[start:stop], strength, weights[start:stop], residual)
        for j in range(start, stop):
            if level and squares[j]:
                best = weights[j] + np.dot(columns[j], residual) / squares[j]
                best = min(max(best, -level), level)
                change += squares[j] * abs(best - weights[j])
                _move(columns, j, best, weights, residual)
        largest = max(largest, 2 * change)
    return largest


@compiled
def _move_level(
    columns: Floats, strength: float, weights: Floats, residual: Floats
) -> tuple[float, float]:
    """Move the largest members together. Return the new level, and the change in their pull."""
    level = np.abs(weights).max()
    if level:
        direction = np.sign(weights) * (np.abs(weights) == level)
    else:
        pulls = columns @ residual
        if np.abs(pulls).sum() <= strength / 2:
            return 0.0, 0.0
        direction = np.sign(pulls)
    image = direction @ columns
    square, slope = np.dot(image, image), np.dot(image, residual) - strength / 2
    runner_up = np.abs(weights * (direction == 0)).max()
    new_level = max(level + slope / square, runner_up) if square else runner_up
    residual -= (new_level - level) * image
    for j in np.flatnonzero(direction):
        weights[j] = direction[j] * new_level
    return new_level, square * abs(new_level - level)


@compiled
def _move(columns: Floats, j: int, value: float, weights: Floats, residual: Floats) -> None:
    step = value - weights[j]
    if step:
        weights[j] = value
        column = columns[j]
        for case in range(len(residual)):
            residual[case] -= step * column[case]
