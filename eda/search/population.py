"""DEUM as published: a population that is sampled from the fitted model."""

import numpy as np

from eda.sampling.sample import sample_optima
from eda.search.fresh import Taken, mutants, stacked, topped_up
from eda.search.protocol import Batch, Context, Probing
from eda.search.strategy import Ending, ModelKind, Strategy
from eda.walsh.fitting import with_singles
from eda.walsh.model import WalshModel

SMALLEST_POPULATION = 32
"""A population has n points, but at least this many."""

GROWTH = 0.05
"""It is also at least this share of the archive, so that a long run refits ever more rarely."""

CHAINS = 16
"""How many of the fittest points start a Gibbs chain."""

SWEEPS = 30
"""Short chains end in different places, and an approximate model deserves no more."""


class PlainDeum(Strategy):
    """Samples a least-squares model of f or of ln f, with no other proposer."""

    def generation(self, last: Ending) -> Probing[Ending]:
        """Learn, and evaluate one population."""
        context, structure = self.context, (yield from self.learning.learn())
        if (kind := self._kind_of(structure)) is not ModelKind.PUBLISHED:
            return Ending(kind)
        model = structure.model
        if model is None or structure.logarithm:
            edges = with_singles(context.n, structure.edges)
            model = context.model.least_squares(edges, logarithm=structure.logarithm)
        yield from _population(context, model)
        self.learning.find_surprises()
        return Ending(kind, structure.settled and self._has_stalled())


def _population(context: Context, model: WalshModel) -> Probing[None]:
    """Evaluate samples of the network, mutants of them, and as many uniformly random points.

    The random half keeps the next fit well posed and the next selection diverse.
    """
    archive = context.archive
    size = max(context.n, SMALLEST_POPULATION, context.batch_size, int(GROWTH * len(archive)))
    selected = archive.points(archive.fittest(CHAINS))
    if context.optimising and len(selected):
        samples = sample_optima(
            model,
            context.rng,
            count=len(selected),
            starts=selected,
            sweeps=SWEEPS,
            feasible=context.feasible,
        )
        parents = context.rng.choice(np.concatenate([samples, selected]), size // 2)
        taken, points = Taken(context), np.concatenate([samples, mutants(context, parents)])
        taken.choose(points[context.feasible.contains(points)], size // 2)
        points = stacked(context, taken.chosen.values())
        if len(points):
            yield Batch(points, "sampling")
        size -= len(points)
    if len(points := topped_up(context, [], size)):
        yield Batch(points, "checking")
