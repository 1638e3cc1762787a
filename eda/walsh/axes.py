"""A table's axis for one variable: the functions that span it, and its value at any level.

An axis has an entry for each level. In a fitted table, that of a continuous variable has one for
each knot instead, and between the knots the table follows the one cosine series through them.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.chebyshev import chebvander

from eda.arrays import Floats, Indices
from eda.space.variable import INACTIVE, KNOTS, Variable

MAX_COSINES = 12
"""An ordered variable with more levels is described by its smoothest contrasts alone."""


def cosines(positions: Floats, count: int) -> Floats:
    """cos(π k position) for k below `count`, on a new last axis. It is flat beyond 0 and 1."""
    waves: Floats = chebvander(np.cos(np.pi * positions.clip(0, 1)), count - 1)
    return waves


def curve_contrasts(positions: Floats) -> Floats:
    """A continuous variable's contrasts at these positions, on a new last axis."""
    amplitudes = 1 / np.arange(1, MAX_COSINES + 1)
    amplitudes /= np.sqrt(amplitudes @ amplitudes / 2)
    return cosines(positions, MAX_COSINES + 1)[..., 1:] * amplitudes


def contrasts(variable: Variable) -> Floats:
    """A row for each level or knot and a column for each contrast. A row's squares average 1."""
    if variable.continuous:
        return curve_contrasts((np.arange(KNOTS) + 0.5) / KNOTS)
    uneven = variable.ordered and not variable.scale.is_even
    positions = tuple(variable.scale.positions.tolist()) if uneven else None
    return _contrasts(variable.size, variable.ordered, positions)


@cache
def _contrasts(size: int, ordered: bool, positions: tuple[float, ...] | None) -> Floats:
    if size <= 2:
        return np.array([[-1.0], [1.0]]) if size == 2 else np.zeros((1, 0))
    if not ordered:  # the centred identity matrix, as a view that takes no size² of memory
        band = (np.eye(1, 2 * size - 1, size - 1)[0] - 1 / size) / np.sqrt(1 - 1 / size)
        return sliding_window_view(band, size)[::-1]
    frequencies = np.arange(1, min(size, MAX_COSINES + 1))
    angles = np.pi * frequencies / size
    waves = np.cos(np.outer(np.arange(size) + 0.5, angles))
    if positions:
        # The principal components of a random walk over the positions. On even ones they are
        # those cosines, each with the deviation 1 / sin(angle / 2).
        centring = np.eye(size) - 1 / size
        walk = -centring @ np.abs(np.subtract.outer(positions, positions)) @ centring
        variances, components = np.linalg.eigh(walk)
        waves = (components * np.sqrt(variances.clip(0)))[:, -frequencies] * np.sin(angles / 2)
    table = waves / frequencies
    scaled: Floats = table / np.sqrt((table**2).sum() / size)
    return scaled


def along_axis(variable: Variable, table: Floats, levels: Indices) -> Floats:
    """A table whose first axis is the variable's, with a row for each of these levels instead.

    The row is zero where the variable is inactive, and for an unlisted level of an unordered one.
    """
    length, rows = len(table), table[levels.clip(0, len(table) - 1)]
    if length != variable.size:
        waves = cosines((np.arange(length) + 0.5) / length, length)
        weights = cosines(variable.positions(levels), length) @ (waves / (waves**2).sum(axis=0)).T
        rows = np.tensordot(weights, table, 1)
    elif len(between := np.flatnonzero(levels >= length)) and variable.ordered:
        positions = variable.positions(levels[between])
        places = np.interp(positions, variable.scale.positions, np.arange(length))
        below = places.astype(np.int64).clip(max=length - 2)
        rise = (table[below + 1] - table[below]).T * (places - below)
        rows[between] = table[below] + rise.T
    else:
        rows[between] = 0
    rows[levels == INACTIVE] = 0
    return np.asarray(rows)
