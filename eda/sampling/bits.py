"""The best bits of a model: exactly where its network is narrow, by annealing where wide."""

import numpy as np

from eda.arrays import Flags, Points
from eda.sampling.crossover import merge
from eda.sampling.elimination import eliminate
from eda.sampling.gibbs import random_spins
from eda.sampling.network import Spins, TermIndex, build_network, clusters, given, restrict
from eda.sampling.ordering import interaction_graph, plan_elimination
from eda.sampling.wide import WideSearch
from eda.walsh.model import WalshModel

CELLS_PER_UPDATE = 1.0
"""A component is solved exactly if its tables have at most this many cells for each update that
annealing would make."""

MAX_CELLS = 1 << 23
"""The most cells in all tables together, which bounds their memory at about 200 MB."""


def best_bits(
    model: WalshModel, starts: Points, fixed: Flags, sweeps: int, rng: np.random.Generator
) -> Points:
    """`sample_optima` on two-level variables, for starts that agree on the fixed ones."""
    count, incumbents = len(starts), 2.0 * starts - 1.0
    rows = np.where(fixed, incumbents, random_spins(starts.shape, rng))
    rows[0] = incumbents[0]
    network = build_network(model.n, *given(model.flat, fixed, rows[0]))
    wide = solve_narrow(network, rows, sweeps, rng)
    if wide.any():
        search = WideSearch(restrict(network, wide), rng)
        best = search.improve(rows[0, wide], sweeps)
        for row, incumbent in zip(rows[1:], incumbents[1:], strict=True):
            row[wide] = merge(
                search.network, search.run(-(-sweeps // (count - 1))), incumbent[wide]
            )
            best = merge(search.network, best, row[wide])
        rows[0, wide] = search.nearest(rows[0, wide], best) if count > 1 else best
    return (rows > 0).astype(np.uint8)


def solve_narrow(network: TermIndex, rows: Spins, sweeps: int, rng: np.random.Generator) -> Flags:
    """Solve in every row the components that are no dearer to solve than to anneal.

    Return which variables are left.
    """
    n = network.n
    labels = clusters(network, np.ones(n, dtype=np.int64))
    updates = sweeps * np.bincount(labels, 1 + np.diff(network.offsets) / 16, n)
    allowed = np.minimum(CELLS_PER_UPDATE * updates, MAX_CELLS)
    max_width = int(np.log2(allowed.max()))
    plan = plan_elimination(interaction_graph(network), max_width, rng, hold=False)
    cells = np.full(n, np.inf)  # for the variables that were too wide to eliminate
    cells[plan.order] = 2.0 ** plan.widths[plan.order]
    costs = np.bincount(labels, cells, n)
    affordable = np.flatnonzero(costs <= allowed)
    cheapest = affordable[np.argsort(costs[affordable], kind="stable")]
    narrow = np.zeros(n, dtype=bool)
    narrow[cheapest[np.cumsum(costs[cheapest]) <= MAX_CELLS]] = True
    eliminate(network, plan._replace(order=plan.order[narrow[labels[plan.order]]]), rows)
    return ~np.take(narrow, labels)
