"""What the baselines share: rounds of finding edges, each followed by DEUM's fit."""

import math
from itertools import islice

import numpy as np

from eda.arrays import Bits, Edge, Floats
from eda.search.exact import mispredicted
from eda.search.fitter import SPARE_POINTS
from eda.search.fresh import topped_up
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.walsh.fitting import MAX_TERMS, fit_model, with_singles
from eda.walsh.model import WalshModel

PAUSE = 1.1
"""Between two rounds the loop samples the model, until the archive has grown by this factor."""

GROWTH = 1.3
"""The factor by which a population grows when it has not been enough."""

SELECTED_SHARE = 0.27
"""Truncation at this share shows a small term most clearly (Kelley, 1939)."""

FIRST_POINTS_PER_VARIABLE = 20
"""A learner that selects starts with this many times n points."""

FALSE_NEIGHBOURS, LOOSEST_LEVEL = 4, 0.1
"""By default each variable gets about this many false neighbours, at a level no looser than this.

A false edge costs one more term in the fit, but a missed one spoils the model."""

FAIR_POINTS, FAIR_POINTS_PER_VARIABLE = 8000, 160
"""Statistics often show nothing until they show everything, so a run waits for this many points."""

MOST_INTERACTIONS = 4000
"""The most that a round proposes, since the time of a fit grows with the cube of the terms."""


class Population:
    """Uniformly random points and their values.

    The loop's own samples descend from a few good points, so that their variables are correlated
    whether or not they interact. Statistics are therefore taken on these points alone.
    """

    def __init__(self, n: int) -> None:
        self.points: Bits = np.empty((0, n), dtype=np.uint8)
        self.values: Floats = np.empty(0)

    def __len__(self) -> int:
        return len(self.values)

    def fill(self, context: Context, size: int, phase: str = "learning") -> Probing[None]:
        """Evaluate points until `size` have a finite value, or a whole batch brings none."""
        while (missing := size - len(self)) > 0:
            draw = context.random_points(missing)
            points = draw if context.noisy else topped_up(context, draw, missing)
            values = (yield Batch(points, phase)) if len(points) else np.empty(0)
            usable = np.isfinite(values)
            if not usable.any():
                return
            self.points = np.concatenate([self.points, points[usable]])
            self.values = np.concatenate([self.values, values[usable]])

    def grow(self, context: Context, first_size: int) -> Probing[None]:
        """Make the population larger by a factor, and at least `first_size`."""
        return self.fill(context, max(first_size, math.ceil(GROWTH * len(self))))

    def selected(self) -> Bits:
        """Truncation selection."""
        count = math.ceil(SELECTED_SHARE * len(self))
        return self.points[np.argsort(-self.values, kind="stable")[:count]]


class RoundLearner:
    """Finds edges in rounds, until a least-squares fit on them reproduces every value."""

    max_variables = MAX_TERMS - MOST_INTERACTIONS
    """The longest string that the learner takes."""

    population: Population

    def __init__(self) -> None:
        self.edges: list[Edge] = []
        self.pause = PAUSE
        """Infinite once no further round could find anything."""
        self.structure = Structure()
        self._next_round = 0.0

    def find_edges(self, context: Context) -> Probing[None]:
        """One round, which sets `edges`. By default they stay as they are."""
        yield from ()

    def learn(self, context: Context) -> Probing[Structure]:
        """Keep an exact model while it holds; otherwise do a round, if one is due."""
        if not hasattr(self, "population"):
            self.start(context)
        if self.structure.exact and context.surprises:  # perhaps the points were just too few
            yield from self.population.grow(context, SPARE_POINTS)
            self.structure = yield from self.fit(context)
        if not self.structure.exact and len(context.archive) >= self._next_round:
            yield from self.find_edges(context)
            self.structure = yield from self.fit(context)
            self._next_round = self.pause * len(context.archive)
        return self.structure

    def start(self, context: Context) -> None:
        """Prepare for a run, or refuse it before any evaluation."""
        if context.n > self.max_variables:
            raise ValueError(
                f"the learner {type(self).__name__} takes at most {self.max_variables:,} "
                f"variables, not {context.n:,}; subset-walsh takes more"
            )
        self.population = Population(context.n)

    def fit(self, context: Context) -> Probing[Structure]:
        """An exact model, in which false edges vanish, or else the edges for the loop to fit."""
        terms, archive = with_singles(context.n, self.edges), context.archive
        needed = len(terms) + SPARE_POINTS
        yield from self.population.fill(context, needed, "fitting")
        rows = np.union1d(archive.usable()[-needed:], context.surprises).astype(np.int64)
        points = np.concatenate([self.population.points[-2 * needed :], archive.points(rows)])
        values = np.concatenate([self.population.values[-2 * needed :], archive.values[rows]])
        if len(values) and not context.noisy:
            model = fit_model(points, values, terms)
            if reproduces(model, points, values):
                return Structure(model=model, exact=True)
        patient = len(archive) < FAIR_POINTS + FAIR_POINTS_PER_VARIABLE * context.n
        return Structure(self.edges, settled=self.pause == math.inf or not patient)


def reproduces(model: WalshModel, points: Bits, values: Floats) -> bool:
    """Whether the model gives these values, up to rounding."""
    return not mispredicted(Structure(), model, values, model.predict(points)).any()


def chance_level(n: int) -> float:
    """The share of independent pairs that a test lets through by default."""
    return min(FALSE_NEIGHBOURS / n, LOOSEST_LEVEL)


def strongest_pairs(evidence: Floats, count: int) -> list[Edge]:
    """Up to `count` pairs i < j whose evidence[i, j] is positive, strongest first."""
    first, second = np.nonzero(np.triu(evidence, 1) > 0)
    order = np.argsort(-evidence[first, second], kind="stable")[:count]
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def cliques(pairs: list[Edge], order: int | None, count: int) -> list[Edge]:
    """Up to `count` cliques of the graph, smallest first, of 2 to `order` variables."""
    import networkx

    graph = networkx.from_edgelist(pairs)
    found = (each for each in networkx.enumerate_all_cliques(graph) if each[1:])
    return [tuple(sorted(c)) for c in islice(found, count) if order is None or len(c) <= order]
