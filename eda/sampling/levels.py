"""The search on variables of many levels, and within bounds: annealing, and elimination."""

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.sampling.buckets import Buckets, as_tables
from eda.sampling.knapsack import best_packing
from eda.sampling.local import LocalSearch
from eda.space.feasible import FeasibleSet
from eda.space.linear import wide
from eda.space.walk import MAX_REPAIRS, walk
from eda.walsh.model import WalshModel

WORK_PER_VARIABLE, WORK_PER_SLOT = 32, 4
"""A sweep's steps of arithmetic, for each variable and for each place that it has in a table."""

CELLS_PER_WORK, MAX_CELLS = 0.5, 2**23
"""Elimination may fill so many cells for each step that annealing would take, up to a limit."""

SWEEPS_PER_RUN = 60
"""A search makes sqrt(sweeps / this) runs: both more runs, and longer."""

SURVEYED_MOVES = 128
HOT, COLD = 0.25, 0.25
HOT_QUANTILE, COLD_QUANTILE = 0.75, 0.1
"""The first and last temperatures are these shares of these quantiles of random moves' effects."""

MAX_KNAPSACKS = 4
"""Among more inequalities than this, one alone seldom decides the optimum."""

STAGES = 64
"""How many temperatures a run has."""


class LevelSearch:
    """Anneals within the bounds, and solves exactly what they leave free. It ignores tests."""

    def __init__(
        self, model: WalshModel, feasible: FeasibleSet, fixed: Flags, rng: np.random.Generator
    ) -> None:
        self.model, self.fixed, self.rng = model, fixed, rng
        self.region = feasible.region
        self.tables = as_tables(model)
        unbounded = np.diff(self.region.rows.row_starts) == 0
        self.buckets = Buckets(self.tables, model.space.sizes, unbounded & ~fixed)
        self.sweep = WORK_PER_VARIABLE * model.n + WORK_PER_SLOT * len(self.tables.members)
        self.local = LocalSearch(model, feasible, fixed, rng)

    def improve(self, starts: Points, sweeps: int) -> Points:
        """A point for each start, as `sample_optima` describes. The starts meet the bounds."""
        cells = min(CELLS_PER_WORK * sweeps * self.sweep + len(self.tables.cells), MAX_CELLS)
        order = self.buckets.order(cells, self.rng)
        if len(order) == np.count_nonzero(~self.fixed):
            rows = np.where(
                self.fixed, starts, self.model.space.random_points(self.rng, len(starts))
            )
            rows[0] = starts[0]
            self.buckets.solve(order, rows)
            return rows
        temperatures = self._temperatures(starts[0])
        runs = max(1, int((sweeps / SWEEPS_PER_RUN) ** 0.5))
        firsts = self._packed(starts[0], int(cells))
        if firsts is None:
            firsts = self._annealed(np.tile(starts[0], (runs, 1)), temperatures, sweeps, cells)
        others = self._annealed(starts[1:], temperatures, sweeps, cells)
        found = np.concatenate([firsts, others])
        best = self.local.nearest(starts[0], found[self.model.at(found).argmax()])
        return np.concatenate([best[np.newaxis], others])

    def _packed(self, start: Points, cells: int) -> Points | None:
        """The optimum as one row, if nothing interacts and one inequality decides it."""
        loads, limits = self.region.rows.loads, self.region.rows.limits
        if len(limits) > MAX_KNAPSACKS or (np.diff(self.tables.bounds) > 1).any():
            return None
        for row, limit in zip(loads, limits, strict=True):
            point = best_packing(self.model, row, limit, start, self.fixed, cells)
            if point is not None and self.region.within_bounds(point[np.newaxis])[0]:
                return point[np.newaxis]
        return None

    def _temperatures(self, start: Points) -> Floats:
        """Falling through the effects of feasible moves, in which large terms may cancel."""
        points = np.tile(start, (min(SURVEYED_MOVES, self.region.batch), 1))
        effects = np.abs(
            self.model.at(self.region.proposed(self.rng, points)) - self.model.at(start)
        )
        if not effects.any():  # a plateau, so only the tables can tell
            effects = np.append(np.abs(self.tables.cells), not self.tables.cells.any())
        hot, cold = np.quantile(effects[effects > 0], [HOT_QUANTILE, COLD_QUANTILE])
        return np.append(np.geomspace(HOT * hot, COLD * cold, STAGES - 1), 0.0)

    def _annealed(self, starts: Points, temperatures: Floats, sweeps: int, cells: float) -> Points:
        """One run from each start, with the sweeps and the cells shared among them."""
        shares = max(len(starts), 1)
        work = -(-sweeps * self.sweep // shares)
        rows, tables, seed = self.region.rows, self.tables, int(self.rng.integers(2**63))
        found = walk(
            rows, tables, wide(starts), self.fixed, temperatures, work, work, MAX_REPAIRS, seed
        )
        points = found.astype(starts.dtype)
        for point in points if self.buckets.free.any() else ():
            self.buckets.solve(self.buckets.order(cells / shares, self.rng), point[np.newaxis])
        return points
