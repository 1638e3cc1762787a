"""The best points of a model: exactly where its network is narrow, by annealing where wide."""

import numpy as np

from eda.arrays import Bits, Flags
from eda.sampling.crossover import merge
from eda.sampling.elimination import eliminate
from eda.sampling.gibbs import cool, cooling_schedule, random_spins
from eda.sampling.network import Network, Spins, build_network, components, restrict
from eda.sampling.ordering import interaction_graph, plan_elimination
from eda.walsh.model import WalshModel

DEFAULT_SWEEPS = 1000
"""A few milliseconds on a model of some hundred variables."""

CELLS_PER_UPDATE = 1.0
"""A component is solved exactly if its tables have at most this many cells for each update that
annealing would make."""

MAX_CELLS = 1 << 23
"""The most cells in all tables together, which bounds their memory at about 200 MB."""

SHORTEST_RUN = 100
"""Annealing is split into sqrt(sweeps / this) runs, so that runs get both more and longer."""

POLISH_WIDTH = 5
"""The width of the parts of a wide component that are solved exactly, given the rest."""

SWEEPS_PER_POLISH = 200
"""Solving one such part takes about as long as this many sweeps."""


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
    wherever the model is tied or indifferent. The other rows break ties at random and come from
    one short run each, so they vary, but they coincide where the optimum is clear.
    """
    rows = random_spins((count, model.n), rng)
    incumbents = rows.copy() if starts is None else np.resize(2.0 * starts - 1.0, rows.shape)
    rows[0] = incumbents[0]
    network = build_network(model.n, *model.flat)
    wide = solve_narrow(network, rows, sweeps, rng)
    if wide.any():
        annealer = Annealer(restrict(network, wide), sweeps)
        best = annealer.improve(rows[0, wide], rng)
        for row, incumbent in zip(rows[1:], incumbents[1:], strict=True):
            row[wide] = merge(annealer.network, annealer.run(rng), incumbent[wide])
            best = merge(annealer.network, best, row[wide])
        rows[0, wide] = best
    return (rows > 0).astype(np.uint8)


def solve_narrow(network: Network, rows: Spins, sweeps: int, rng: np.random.Generator) -> Flags:
    """Solve in every row the components that are no dearer to solve than to anneal.

    Return which variables are left.
    """
    n = network.n
    labels = components(network, np.ones(n, dtype=bool))
    updates = sweeps * np.bincount(labels, 1 + np.diff(network.offsets) / 16, n)
    allowed = np.minimum(CELLS_PER_UPDATE * updates, MAX_CELLS)
    plan = plan_elimination(interaction_graph(network), int(np.log2(allowed.max())), rng)
    cells = np.full(n, np.inf)  # a component with a held variable cannot be solved
    cells[plan.order] = 2.0 ** plan.widths[plan.order]
    costs = np.bincount(labels, cells, n)
    affordable = np.flatnonzero(costs <= allowed)
    cheapest = affordable[np.argsort(costs[affordable], kind="stable")]
    narrow = np.zeros(n, dtype=bool)
    narrow[cheapest[np.cumsum(costs[cheapest]) <= MAX_CELLS]] = True
    eliminate(network, plan._replace(order=plan.order[narrow[labels[plan.order]]]), rows)
    return ~narrow[labels]


class Annealer:
    """Searches a wide network with about `sweeps` sweeps. Threads may share one."""

    def __init__(self, network: Network, sweeps: int) -> None:
        self.network = network
        self.graph = interaction_graph(network)
        self.runs = max(1, int((sweeps / SHORTEST_RUN) ** 0.5))
        self.run_length = sweeps // self.runs

    def improve(self, spins: Spins, rng: np.random.Generator) -> Spins:
        """Merge the best pieces of several runs into this point."""
        for _ in range(self.runs):
            spins = merge(self.network, spins, self.run(rng))
        return merge(self.network, spins, self._polished(spins, rng))

    def run(self, rng: np.random.Generator) -> Spins:
        """Cool a random point."""
        spins = random_spins(self.network.n, rng)
        cool(self.network, spins, cooling_schedule(self.network, self.run_length, rng), rng)
        return self._polished(spins, rng)

    def _polished(self, spins: Spins, rng: np.random.Generator) -> Spins:
        """Solve random narrow parts exactly, drifting across ties."""
        spins = spins.copy()
        for _ in range(self.run_length // SWEEPS_PER_POLISH):
            plan = plan_elimination(self.graph, POLISH_WIDTH, rng)
            spins[plan.order] = random_spins(len(plan.order), rng)
            eliminate(self.network, plan, spins[np.newaxis])
        return spins
