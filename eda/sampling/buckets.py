"""A model as a sum of tables, and bucket elimination on variables of any number of levels."""

from collections import defaultdict

import numpy as np

from eda.arrays import Edge, Flags, Floats, Indices, Points
from eda.sampling.network import ROUNDING, build_network, given
from eda.sampling.ordering import interaction_graph, plan_elimination
from eda.space.walk import TableSum
from eda.walsh.model import WalshModel
from eda.walsh.terms import FlatTerms

MAX_WIDTH = 12
"""The most variables in a message."""


def as_tables(model: WalshModel) -> TableSum:
    """The explicit part. A Walsh term is a table indexed by how many of its bits are on."""
    bounds, members, coefficients = model.flat
    orders = np.diff(bounds)
    ends = np.cumsum(orders + 1)
    bits_off = np.repeat(ends - 1, orders + 1) - np.arange(len(members) + len(orders))
    cells = [np.repeat(coefficients, orders + 1) * (-1.0) ** bits_off]
    strides = [np.ones(len(members), dtype=np.int64)]
    for table in model.tables.values():
        cells.append(table.ravel())
        strides.append(table.size // np.cumprod(table.shape))
    origins = np.cumsum(
        np.concatenate([[0], orders + 1, list(map(len, cells[1:]))]), dtype=np.int64
    )
    orders = np.concatenate([orders, list(map(len, model.tables))]).astype(np.int64)
    members = np.concatenate([members, *model.tables])
    slots = np.argsort(members, kind="stable")
    return TableSum(
        origins=origins[:-1],
        cells=np.concatenate(cells),
        bounds=np.append(0, np.cumsum(orders)),
        members=members,
        slot_starts=np.append(0, np.cumsum(np.bincount(members, minlength=model.n))),
        slot_tables=np.repeat(np.arange(len(orders)), orders)[slots],
        slot_strides=np.concatenate(strides)[slots],
    )


class Buckets:
    """Solves exactly as many of the free variables as the tables' size allows, given the rest."""

    def __init__(self, tables: TableSum, sizes: Indices, free: Flags) -> None:
        self.tables, self.sizes, self.free = tables, sizes, free
        edges = FlatTerms(tables.bounds, tables.members, np.ones(len(tables.origins)))
        network = build_network(len(free), *given(edges, ~free, np.ones(len(free))))
        self._graph = interaction_graph(network)
        self._strides = np.empty_like(tables.slot_strides)
        self._strides[np.argsort(tables.members, kind="stable")] = tables.slot_strides

    def order(self, most_cells: float, rng: np.random.Generator) -> Indices:
        """The variables to eliminate, in turn. Each call may leave out others."""
        order = np.empty(0, dtype=np.int64)
        for width in range(MAX_WIDTH, 0, -1):
            order, scopes, widths = plan_elimination(self._graph, width, rng)
            order = order[self.free[order]]
            sizes = np.ones(len(self.sizes))
            sizes[order] = self.sizes[order]
            inside = np.arange(width) < widths[order, np.newaxis]
            messages = sizes[scopes[order] * inside].prod(axis=1, where=inside)
            if messages @ sizes[order] <= most_cells:
                break
        return order

    def solve(self, order: Indices, rows: Points) -> None:
        """Set these variables to an optimum in rows that agree on the others. A tie is kept."""
        buckets = self._filled(order, rows[0])
        joined = []
        for rank, variable in enumerate(order):
            scope = sorted({rank}.union(*(ranks for ranks, _ in buckets[rank])))
            total, scale = np.zeros(self.sizes[order[scope]]), 0.0
            for ranks, table in buckets.pop(rank):
                total += table.reshape([self.sizes[order[r]] if r in ranks else 1 for r in scope])
                scale += np.abs(table).max()
            joined.append((variable, order[scope[1:]], total, ROUNDING * scale))
            if len(scope) > 1:
                message = total.max(axis=0)
                buckets[scope[1]].append((tuple(scope[1:]), message - message.max()))
        every = np.arange(len(rows))
        for variable, others, total, tie in reversed(joined):
            scores = total[:, *rows[:, others].T].reshape(len(total), -1) + np.zeros(len(rows))
            worse = scores[rows[:, variable], every] < scores.max(axis=0) - tie
            rows[worse, variable] = scores.argmax(axis=0)[worse]

    def _filled(self, order: Indices, point: Points) -> dict[int, list[tuple[Edge, Floats]]]:
        """Each table on its variables' ranks in the order, in the bucket of the first."""
        origins, cells, bounds, members, *_ = self.tables
        ranks = np.full(len(point), -1)
        ranks[order] = np.arange(len(order))
        held = ranks[members] < 0
        origins = origins + np.add.reduceat(held * self._strides * point[members], bounds[:-1])
        axes = defaultdict(list)
        owners = np.repeat(np.arange(len(origins)), np.diff(bounds))
        for place in np.flatnonzero(~held):
            axes[owners[place]].append((int(ranks[members[place]]), self._strides[place]))
        buckets = defaultdict(list)
        for table, own in axes.items():
            scope, strides = zip(*sorted(own), strict=True)
            steps = [
                np.arange(self.sizes[order[r]]) * s for r, s in zip(scope, strides, strict=True)
            ]
            buckets[scope[0]].append((scope, cells[sum(np.ix_(*steps), origins[table])]))
        return buckets
