"""How well the models have predicted points that came after them."""

from collections import deque

import numpy as np

from eda.arrays import Floats, Indices
from eda.search.archive import Archive
from eda.space.feasible import FeasibleSet

WINDOW = 1000
"""R² is taken over this many recent predictions, so that early models are forgotten."""

FEWEST = 10
"""Fewer predictions than this give no R²."""

ENOUGH_CHECKS = 128
"""One rare cell of a table can make a model wrong, so fewer checks do not show it to be exact."""

WIDEST_ERROR, WIDEST_IF_CHOSEN = 0.15, 0.06
"""Nor is a positive R² given with a larger standard error than this.

The second is for points that were not drawn at random, whose R² tends to be too high.
"""

COMPARED, MOST_CELLS = 64, 2**24
"""A row's isolation is compared with that of so many random points, in arrays up to this size."""


def r_squared(values: Floats, predictions: Floats) -> float | None:
    """The share of the variance that is explained, or None where there is none to explain."""
    if len(values) < FEWEST or values.min() == values.max():
        return None
    scale = np.abs(values).max()  # squares of very large values would overflow
    with np.errstate(over="ignore"):
        return float(1 - np.mean(((values - predictions) / scale) ** 2) / np.var(values / scale))


def sure_r_squared(values: Floats, predictions: Floats, *, random: bool) -> float | None:
    """R², unless the points are so few that it may flatter the model by luck."""
    if (r2 := r_squared(values, predictions)) is None:
        return None
    # The relative error of a ratio of two variances, each from so many normal values.
    error = min(1 - r2, 1) * 2 / len(values) ** 0.5
    return r2 if error <= (WIDEST_ERROR if random else WIDEST_IF_CHOSEN) or r2 <= 0 else None


def isolated(archive: Archive, rows: Indices, feasible: FeasibleSet) -> Indices:
    """The rows that have no more of the others near them than random points have, loneliest first.

    A search crowds its points together, and how well a model predicts within a crowd says nothing
    of the rest of the space.
    """
    space, most = archive.space, int((MOST_CELLS / archive.n) ** 0.5)
    rows = rows[:: 1 + len(rows) // most]
    known = archive.points(rows)
    points = np.vstack([known, feasible.random_points(np.random.default_rng(0), COMPARED)])
    distances = np.zeros((len(points), len(known)))
    for variable, levels in zip(space.variables, space.marked(points).T, strict=True):
        distances += variable.distances(levels, levels[: len(known)])
    np.fill_diagonal(distances, np.inf)
    crowding = np.exp(distances.min() - distances).sum(axis=1)
    order = np.argsort(crowding[: len(rows)], kind="stable")
    return np.asarray(rows[order[crowding[order] <= crowding[len(rows) :].max()]])


class Forecasts:
    """Recent predictions, each made before its point was evaluated."""

    def __init__(self) -> None:
        self._pairs: deque[tuple[float, float]] = deque(maxlen=WINDOW)

    def record(self, values: Floats, predictions: Floats) -> None:
        """Note what was predicted and what came out."""
        self._pairs.extend(zip(values.tolist(), predictions.tolist(), strict=True))

    def pairs(self) -> Floats:
        """A row for each: the value, and its prediction."""
        return np.array(self._pairs).reshape(-1, 2)
