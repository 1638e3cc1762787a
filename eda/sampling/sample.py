"""The best points of a model: exactly where its network is narrow, by annealing where wide."""

import numpy as np

from eda.arrays import Bits, Flags
from eda.sampling.crossover import merge
from eda.sampling.elimination import eliminate
from eda.sampling.gibbs import random_spins
from eda.sampling.network import Network, Spins, build_network, clusters, restrict
from eda.sampling.ordering import interaction_graph, plan_elimination
from eda.sampling.wide import WideSearch
from eda.walsh.model import WalshModel

DEFAULT_SWEEPS = 1000
"""A few milliseconds on a model of some hundred variables."""

CELLS_PER_UPDATE = 1.0
"""A component is solved exactly if its tables have at most this many cells for each update that
annealing would make."""

MAX_CELLS = 1 << 23
"""The most cells in all tables together, which bounds their memory at about 200 MB."""


def sample_optima(
    model: WalshModel,
    rng: np.random.Generator,
    *,
    count: int = 1,
    starts: Bits | None = None,
    sweeps: int = DEFAULT_SWEEPS,
) -> Bits:
    """`count` points of high value under the model, one a row. Row 0 is the best.

    Row i is no worse than its start, starts[i % len(starts)]. Row 0 keeps its start's values
    wherever the model is tied or indifferent. The other rows break ties at random and share
    another `sweeps` sweeps, so they vary, but they coincide where the optimum is clear.
    """
    rows = random_spins((count, model.n), rng)
    incumbents = rows.copy() if starts is None else np.resize(2.0 * starts - 1.0, rows.shape)
    rows[0] = incumbents[0]
    network = build_network(model.n, *model.flat)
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


def solve_narrow(network: Network, rows: Spins, sweeps: int, rng: np.random.Generator) -> Flags:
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
