"""The graph of a group-L1 pairwise MRF (Schmidt and others, 2008) on the selected population."""

import math

import numpy as np

from eda.arrays import Points
from eda.group_l1.penalty import checked_amount, checked_norm
from eda.learners.baselines.rounds import (
    FIRST_POINTS_PER_VARIABLE,
    RoundLearner,
    chance_level,
    pooled_sizes,
)
from eda.limits import MAX_EDGE_WEIGHTS, MAX_GROUP_L1_VARIABLES
from eda.pairwise.estimators import PairwiseMRF
from eda.search.protocol import Context, Probing

TOLERANCE = 1e-2
"""Only the graph is kept, and it settles long before the weights do."""

SHUFFLES_ABOVE = 40
"""The default strength is a quantile of as many shuffles as leave this number above it."""

LEAST_STRENGTH = 1.0
"""The gradient of half a count. With no penalty, a few points would send weights to infinity."""


class GroupL1(RoundLearner):
    """Fits the singles, and the pairs that a group-L1 MRF keeps.

    `norm` is 1, 2 or infinity. `strength` is the MRF's edge strength; by default a permutation
    test on the selected population sets it. The population grows until the model is exact.
    """

    max_variables = MAX_GROUP_L1_VARIABLES

    def __init__(self, *, norm: float = 2, strength: float | None = None) -> None:
        super().__init__()
        self.norm = checked_norm(norm)
        self.strength = None if strength is None else checked_amount("strength", strength)

    def start(self, context: Context) -> None:
        """Refuse an MRF that would have too many weights."""
        super().start(context)
        levels = int(pooled_sizes(context.space).max())
        if math.comb(context.n, 2) * levels**2 > MAX_EDGE_WEIGHTS:
            raise ValueError(
                f"the learner group-l1 takes {MAX_EDGE_WEIGHTS:,} weights, and {context.n:,} "
                f"variables of up to {levels:,} levels need more; subset-walsh has no such limit"
            )

    def find_edges(self, context: Context) -> Probing[None]:
        """Enlarge the population, select, and fit the MRF."""
        yield from self.population.grow(context, FIRST_POINTS_PER_VARIABLE * context.n)
        selected = self.population.selected()
        if not len(selected) or context.n == 1:
            return
        strength = self.strength
        if strength is None:
            strength = chance_strength(selected, self.norm, context.rng)
        graph = PairwiseMRF(strength, norm=self.norm, tol=TOLERANCE).fit(selected).graph()
        pairs = sorted(graph.edges, key=lambda pair: -graph.edges[pair]["weight"])
        self.edges = self.population.fittable(pairs)


def chance_strength(selected: Points, norm: float, rng: np.random.Generator) -> float:
    """The strength at which an edge between independent variables seldom leaves zero.

    An edge leaves zero when the dual norm of its gradient passes the strength. At zero that
    gradient is twice the pair's table of counts less their expected values. Shuffling one variable
    of a random pair shows how large it is by chance.
    """
    cases, n = selected.shape
    dual, norms = 1 if norm == np.inf else np.inf if norm == 1 else 2, []
    for _ in range(math.ceil(SHUFFLES_ABOVE / chance_level(n))):
        first, second = selected.T[rng.choice(n, 2, replace=False)].astype(np.int64)
        shape = first.max() + 1, second.max() + 1
        cells = np.ravel_multi_index((first, rng.permutation(second)), shape)
        counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
        gradient = 2 * (counts - np.outer(counts.sum(axis=1), counts.sum(axis=0)) / cases).ravel()
        gradient[-1] = 0  # the last cell has no weight
        norms.append(np.linalg.norm(gradient, dual))
    return max(float(np.quantile(norms, 1 - chance_level(n))), LEAST_STRENGTH)
