"""The graph of a group-L1 pairwise MRF (Schmidt and others, 2008) on the selected population."""

import numpy as np
from scipy.special import ndtri

from eda.arrays import Bits
from eda.group_l1.penalty import GroupPenalty, checked_amount, checked_norm
from eda.learners.baselines.rounds import (
    FIRST_POINTS_PER_VARIABLE,
    MOST_INTERACTIONS,
    RoundLearner,
    chance_level,
)
from eda.limits import MAX_GROUP_L1_VARIABLES
from eda.pairwise.estimators import PairwiseMRF
from eda.search.protocol import Context, Probing

TOLERANCE = 1e-2
"""Only the graph is kept, and it settles long before the weights do."""


class GroupL1(RoundLearner):
    """Fits the singles, and the pairs that a group-L1 MRF keeps.

    `norm` is 1, 2 or infinity. `strength` is the MRF's edge strength; by default it follows the
    size and the variance of the selected population, which grows until the model is exact.
    """

    max_variables = MAX_GROUP_L1_VARIABLES

    def __init__(self, *, norm: float = 2, strength: float | None = None) -> None:
        super().__init__()
        self.norm = checked_norm(norm)
        self.strength = None if strength is None else checked_amount("strength", strength)

    def find_edges(self, context: Context) -> Probing[None]:
        """Enlarge the population, select, and fit the MRF."""
        yield from self.population.grow(context, FIRST_POINTS_PER_VARIABLE * context.n)
        if not len(selected := self.population.selected()):
            return
        strength = chance_strength(selected, self.norm) if self.strength is None else self.strength
        graph = PairwiseMRF(strength, norm=self.norm, tol=TOLERANCE).fit(selected).graph()
        pairs = sorted(graph.edges, key=lambda pair: -graph.edges[pair]["weight"])
        self.edges = pairs[: min(MOST_INTERACTIONS, len(self.population) // 2)]


def chance_strength(selected: Bits, norm: float) -> float:
    """The strength that the pull on an edge between independent variables seldom exceeds.

    At zero, each of an edge's three weights is pulled by twice the pair's summed covariance, and
    by chance that sum is normal with a variance of cases · var(x_i) · var(x_j).
    """
    cases, n = selected.shape
    deviations = -ndtri(chance_level(n) / 2)
    pull = 2 * deviations * np.sqrt(cases) * selected.var(axis=0).mean()
    return float(GroupPenalty([0, 0, 0], norm, 3).dual_norms(np.full(3, pull)).max())
