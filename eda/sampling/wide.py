"""The search of a network that is too wide to solve exactly."""

from collections.abc import Callable

import numpy as np

from eda.sampling.crossover import merge, recombine
from eda.sampling.elimination import eliminate
from eda.sampling.gibbs import Gibbs, random_spins
from eda.sampling.network import Spins, TermIndex
from eda.sampling.ordering import interaction_graph, plan_elimination

RUNS_PER_ROUND = 6
"""How many short runs are recombined at once. More give finer clusters, and wider networks."""

RECOMBINING_WIDTH, POLISHING_WIDTH = 10, 8
"""The widest tables used on clusters, and on single variables with the rest held."""

SHORTEST_RUN = 8
"""With fewer sweeps, a run is mostly set-up."""

LONG_RUN = 100
"""The sweeps for long runs make sqrt(sweeps / this) of them: both more runs, and longer."""

SPARSE, DENSE = 0.2, 0.8
"""Between these shares of variables that a polish must hold, effort moves to long runs."""


class WideSearch:
    """One chain: runs of Gibbs with cooling, and exact elimination among what they find.

    On a sparse network each short run gets some regions right, and recombining many of them
    beats one long run. On a dense one there are no regions, and only slow cooling helps.
    """

    def __init__(self, network: TermIndex, rng: np.random.Generator) -> None:
        self.network = network
        self.rng = rng
        self.gibbs = Gibbs(network, rng)
        self.graph = interaction_graph(network)
        freed = plan_elimination(self.graph, POLISHING_WIDTH, rng).order
        self.density = float(np.interp(1 - len(freed) / network.n, (SPARSE, DENSE), (0.0, 1.0)))

    def improve(
        self, start: Spins, sweeps: int, *, stop: Callable[[], bool] = lambda: False
    ) -> Spins:
        """Spend about so many sweeps, or fewer if `stop` turns true between two runs.

        The result differs from the start only where that gains.
        """
        short_run = max(SHORTEST_RUN, int(sweeps**0.5))
        rounds = round(sweeps * (1 - self.density) / (short_run * RUNS_PER_ROUND))
        long_sweeps = sweeps - rounds * short_run * RUNS_PER_ROUND

        best = start
        if long_sweeps > short_run or not rounds:
            runs = max(1, int((long_sweeps / LONG_RUN) ** 0.5))
            for _ in range(runs):
                if stop():
                    break
                best = merge(self.network, self.run(long_sweeps // runs), best)
        schedule = self.gibbs.schedule(short_run)
        for _ in range(rounds):
            if stop():
                break
            points = np.array([self.gibbs.cool(schedule) for _ in range(RUNS_PER_ROUND)])
            for point in points:  # ties go to the newcomer, so that the best point drifts
                best = merge(self.network, point, best)
            best = self._polished(
                recombine(self.network, best, points, RECOMBINING_WIDTH, self.rng)
            )
        return self.nearest(start, best)

    def run(self, sweeps: int) -> Spins:
        """Cool a random point, and polish it unless nearly all of it would be held."""
        spins = self.gibbs.cool(self.gibbs.schedule(sweeps))
        return self._polished(spins) if self.density < 1 else spins

    def nearest(self, start: Spins, found: Spins) -> Spins:
        """A point as good as both, with the start's value wherever that loses nothing."""
        spins = merge(self.network, start, found)
        previous = start
        while (spins != previous).any():
            previous = spins.copy()
            self.gibbs.flip_where_free(spins, spins != start)
        return spins

    def _polished(self, spins: Spins) -> Spins:
        """Solve a random narrow part exactly, given the rest, breaking ties at random."""
        plan = plan_elimination(self.graph, POLISHING_WIDTH, self.rng)
        spins[plan.order] = random_spins(len(plan.order), self.rng)
        eliminate(self.network, plan, spins[np.newaxis])
        return spins
