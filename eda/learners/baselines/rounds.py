"""What the baselines share: rounds of finding edges, most of them on a random population."""

import math
from itertools import islice

import numpy as np

from eda.arrays import Edge, Floats, Indices, Points
from eda.learners.scope import spare_evaluations
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.space.space import Space
from eda.walsh.fitting import MAX_TERMS

ROUND_SPACING = 1.1
"""Between two rounds the loop samples the model, until the archive has grown by this factor."""

GROWTH = 1.3
"""The factor by which a population grows when it has not been enough."""

FIRST_BUDGET_SHARE = 1 / 4
"""The first population takes at most this share of the budget."""

SELECTED_SHARE = 0.27
"""Truncation at this share shows a small term most clearly (Kelley, 1939)."""

FIRST_POINTS_PER_VARIABLE = 20
"""A learner that selects starts with this many times n points."""

ORDERED_BANDS = 4
"""The levels of an ordered variable are pooled into at most so many, so that cells have counts."""

FALSE_NEIGHBOURS, LOOSEST_LEVEL = 4, 0.1
"""By default each variable gets about this many false neighbours, at a level no looser than this.

A false edge costs one more term in the fit, but a missed one spoils the model."""

PATIENCE, PATIENCE_PER_VARIABLE = 8000, 160
"""Tests find few edges until the population is large, so a run does not converge before this many
points unless its model is exact."""

MAX_INTERACTIONS = 4000
"""The most that a round proposes, since the time of a fit grows with the cube of the terms."""


class Population:
    """Random feasible points and their values.

    The loop's own samples descend from a few good points, so that their variables are correlated
    whether or not they interact. Statistics are therefore taken on these points alone.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.points: Points = np.empty((0, space.n), dtype=space.dtype)
        self.values: Floats = np.empty(0)

    def __len__(self) -> int:
        return len(self.values)

    def fill(self, context: Context, size: int, phase: str = "learning") -> Probing[None]:
        """Evaluate points until `size` have a finite value, or a whole batch brings none."""
        while (missing := int(min(size - len(self), spare_evaluations(context)))) > 0:
            if context.noisy:
                points = context.random_points(missing)
            else:
                points = context.feasible.unseen(context.rng, missing, context.archive)
            values = (yield Batch(points, phase)) if len(points) else np.empty(0)
            usable = np.isfinite(values)
            if not usable.any():
                return
            self.points = np.concatenate([self.points, points[usable]])
            self.values = np.concatenate([self.values, values[usable]])

    def grow(self, context: Context, first_size: int) -> Probing[None]:
        """Make the population larger by a factor, and at least `first_size` if affordable."""
        if context.budget is not None and context.optimising:
            first_size = min(first_size, math.ceil(FIRST_BUDGET_SHARE * context.budget))
        return self.fill(context, max(first_size, math.ceil(GROWTH * len(self))))

    def selected(self) -> Points:
        """Truncation selection, with the levels of ordered variables pooled."""
        count = math.ceil(SELECTED_SHARE * len(self))
        best = self.space.snapped(self.points[np.argsort(-self.values, kind="stable")[:count]])
        return (best * pooled_sizes(self.space) // self.space.sizes).astype(best.dtype)

    def fittable(self, edges: list[Edge]) -> list[Edge]:
        """As many of the first edges as have one coefficient for every two points."""
        sizes = pooled_sizes(self.space)
        coefficients = np.cumsum([(sizes[list(edge)] - 1).prod() for edge in edges])
        return edges[: np.count_nonzero(coefficients <= min(MAX_INTERACTIONS, len(self) // 2))]


class RoundLearner:
    """Finds edges in rounds, for as long as the loop's fit on them mispredicts values."""

    max_variables = MAX_TERMS - MAX_INTERACTIONS
    """The most variables that the learner takes."""

    population: Population

    def __init__(self) -> None:
        self.edges: list[Edge] = []
        self.complete = False
        """Whether no further round could find anything."""
        self._mispredicted = True
        self._due = 0.0

    def find_edges(self, context: Context) -> Probing[None]:
        """One round, which sets `edges`. By default they stay as they are."""
        yield from ()

    def learn(self, context: Context) -> Probing[Structure]:
        """Do a round if the model has been wrong since the last one, if that was a while ago."""
        if not hasattr(self, "population"):
            self.start(context)
        self._mispredicted |= bool(context.surprises)
        if self._can_learn(context) and self._mispredicted and len(context.archive) >= self._due:
            yield from self.find_edges(context)
            self._mispredicted, self._due = False, ROUND_SPACING * len(context.archive)
        unproven = self._mispredicted or len(context.archive) < self._due
        patient = len(context.archive) < PATIENCE + PATIENCE_PER_VARIABLE * context.n
        settled = not (unproven and patient and self._can_learn(context))
        return Structure(self.edges, settled=settled)

    def _can_learn(self, context: Context) -> bool:
        return not self.complete and spare_evaluations(context) > 0

    def start(self, context: Context) -> None:
        """Prepare for a run, or refuse it before any evaluation."""
        if context.n > self.max_variables:
            raise ValueError(
                f"the learner {type(self).__name__} takes at most {self.max_variables:,} "
                f"variables, not {context.n:,}; subset-walsh takes more"
            )
        self.population = Population(context.space)


def pooled_sizes(space: Space) -> Indices:
    """How many levels each variable has in a selected population."""
    return np.where(space.ordered, np.minimum(space.sizes, ORDERED_BANDS), space.sizes)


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
