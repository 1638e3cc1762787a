"""Several models as one problem: some are to be maximised, and the others to reach a floor."""

import math
from collections import defaultdict
from collections.abc import Sequence

import moocore
import numpy as np

from eda.arrays import Edge, Floats, Indices, Points
from eda.walsh.anchored import merged
from eda.walsh.model import WalshModel

MOST_POINTS = 5000
"""A front with more points than this is thinned evenly."""

VALUE_BITS, GROUP_BITS = 34, 17
"""Values are compared to so many binary digits, which leaves a float the others for a group."""


class Criteria:
    """The models' values, each centred and in units of its standard deviation."""

    def __init__(self, models: Sequence[WalshModel], floors: Floats, tolerances: Floats) -> None:
        """The last models have the `floors`, and their values may be off by the `tolerances`."""
        self.models, self.space = models, models[0].space
        self.objectives = len(models) - len(floors)
        self._units = np.array([math.hypot(*model.terms.values()) or 1.0 for model in models])
        self._means = np.array([model.constant for model in models])
        axes = np.diag(1 / self._units)
        factors = [
            (edge, np.multiply.outer(table, axis))
            for model, axis in zip(models, axes, strict=True)
            for edge, table in model.factors()
        ]
        self.tables = merged(factors, self.space.sizes.tolist())
        """The sum's parts, each with a last axis for the models."""
        extent = sum(np.abs(table).max() for table in self.tables.values())
        self._step = max(extent, 1.0) / 2**VALUE_BITS
        required = slice(self.objectives, None)
        self.floors = (floors - self._means[required]) / self._units[required]
        self.slack = self._step + tolerances / self._units[required]
        """Rounding decides whether a value this near its floor reaches it."""

    def at(self, points: Points) -> Floats:
        """A row of values for each point."""
        values = np.column_stack([model.at(points) for model in self.models])
        return np.asarray((values - self._means) / self._units)

    def weighted(self, weights: Floats) -> WalshModel:
        """A weighted sum of the values."""
        terms, tables = defaultdict[Edge, float](float), dict[Edge, Floats]()
        for model, weight in zip(self.models, (weights / self._units).tolist(), strict=True):
            for edge, coefficient in model.terms.items():
                if edge in model.tables:
                    tables[edge] = tables.get(edge, 0.0) + weight * model.tables[edge]
                else:
                    terms[edge] += weight * coefficient
        return WalshModel(self.space, terms, tables=tables)

    def shortfalls(self, values: Floats, *, sure: bool = False) -> Floats:
        """By how much each row misses each floor. A near thing is a miss only if `sure`."""
        floors = self.floors + (self.slack if sure else -self.slack)
        return np.asarray((floors - values[:, self.objectives :]).clip(min=0))

    def undominated(self, values: Floats, groups: Indices | int = 0) -> Indices:
        """The rows that no other of their group beats, with the first of each set of equals."""
        return _undominated(np.rint(values / self._step), groups)

    def front(self, values: Floats, *, sure: bool = False) -> Indices:
        """The best rows that reach the floors, or else the one that comes nearest."""
        misses = self.shortfalls(values, sure=sure).sum(axis=1)
        if misses.all():
            return np.argsort(misses, kind="stable")[:1]
        rows = np.flatnonzero(misses == 0)
        rows = rows[self.undominated(values[rows, : self.objectives])]
        return rows[_thinned(values[rows, : self.objectives])]


def spread_order(gains: Floats) -> Indices:
    """The rows of a front, each as far as can be from those before it. The ends come first."""
    if len(gains) < 2:
        return np.arange(len(gains))
    shares = (gains - gains.min(axis=0)) / np.where(np.ptp(gains, axis=0), np.ptp(gains, axis=0), 1)
    first = dict.fromkeys([shares.min(axis=1).argmax(), *shares.argmax(axis=0)])
    order, distances = list(first), np.full(len(gains), np.inf)
    for done in range(len(gains)):
        if done == len(order):
            order.append(distances.argmax())
        distances = np.minimum(distances, sum((own - own[order[done]]) ** 2 for own in shares.T))
        distances[order[done]] = -1
    return np.array(order)


def _undominated(steps: Floats, groups: Indices | int = 0) -> Indices:
    # What a group adds to one column it takes from another, so that no two groups compare.
    steps = np.repeat(steps, 2, axis=1) if steps.shape[1] == 1 else steps
    steps[:, :2] += np.multiply.outer(groups, [1.0, -1.0]) * 2.0 ** (VALUE_BITS + 2)
    return np.flatnonzero(moocore.is_nondominated(steps, maximise=True))


def _thinned(gains: Floats) -> Indices:
    """Each objective's best row, and a row of each undominated cell of a grid that has few."""
    rows, cells = np.argsort(-gains.sum(axis=1), kind="stable"), float(MOST_POINTS)
    while len(rows) > MOST_POINTS - gains.shape[1]:
        rows = rows[_undominated(np.floor(gains[rows] * cells / np.ptp(gains, axis=0).max()))]
        cells *= 0.8
    return np.union1d(rows, gains.argmax(axis=0))
