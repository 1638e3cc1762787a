"""Independence tests on the selected population, as in DEUM-χ² (Brownlee and others, 2009)."""

import numpy as np
from scipy.special import chdtri

from eda.arrays import Bits, Floats
from eda.checks import whole_number
from eda.learners.baselines.rounds import (
    FIRST_POINTS_PER_VARIABLE,
    MOST_INTERACTIONS,
    RoundLearner,
    chance_level,
    cliques,
    strongest_pairs,
)
from eda.limits import MAX_PAIR_TEST_VARIABLES
from eda.search.protocol import Context, Probing


class ChiSquare(RoundLearner):
    """Links the pairs that fail Pearson's test, and fits the cliques of that graph.

    `significance` is the level of each test, and `order` the size of the largest clique that is
    fitted, by default any. The population grows until the model is exact.
    """

    max_variables = MAX_PAIR_TEST_VARIABLES

    def __init__(self, *, significance: float | None = None, order: int | None = None) -> None:
        super().__init__()
        if significance is not None and not 0 < significance < 1:
            raise ValueError(f"significance must be between 0 and 1, not {significance!r}")
        self.significance = significance
        self.order = None if order is None else whole_number("order", order, least=2)

    def find_edges(self, context: Context) -> Probing[None]:
        """Enlarge the population, select, and test every pair."""
        yield from self.population.grow(context, FIRST_POINTS_PER_VARIABLE * context.n)
        level = self.significance or chance_level(context.n)
        excess = chi_squares(self.population.selected()) - chdtri(1, level)
        count = min(MOST_INTERACTIONS, len(self.population) // 2)
        self.edges = cliques(strongest_pairs(excess, count), self.order, count)


def chi_squares(points: Bits) -> Floats:
    """Pearson's χ² of each pair's 2×2 table: the points times the squared correlation."""
    centred = points - points.sum(axis=0) / max(len(points), 1)
    lengths = np.linalg.norm(centred, axis=0)
    centred /= np.where(lengths > 0, lengths, 1)
    statistics: Floats = len(points) * (centred.T @ centred) ** 2
    return statistics
