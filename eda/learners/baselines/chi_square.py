"""Independence tests on the selected population, as in DEUM-χ² (Brownlee and others, 2009)."""

import numpy as np
from scipy.special import chdtri

from eda.arrays import Floats, Indices, Points
from eda.checks import whole_number
from eda.learners.baselines.rounds import (
    FIRST_POINTS_PER_VARIABLE,
    MAX_INTERACTIONS,
    RoundLearner,
    chance_level,
    cliques,
    pooled_sizes,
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

    def start(self, context: Context) -> None:
        """Refuse more levels than the largest problem of bits has."""
        super().start(context)
        if (levels := pooled_sizes(context.space).sum()) > 2 * self.max_variables:
            raise ValueError(
                f"the learner chi-square takes {2 * self.max_variables:,} levels in all, not "
                f"{levels:,}; subset-walsh takes more"
            )

    def find_edges(self, context: Context) -> Probing[None]:
        """Enlarge the population, select, and test every pair."""
        yield from self.population.grow(context, FIRST_POINTS_PER_VARIABLE * context.n)
        sizes = pooled_sizes(context.space)
        freedoms, kinds = np.unique(np.maximum(sizes - 1, 1), return_inverse=True)
        critical = chdtri(
            np.outer(freedoms, freedoms), self.significance or chance_level(context.n)
        )
        excess = chi_squares(self.population.selected(), sizes) - critical[np.ix_(kinds, kinds)]
        pairs = self.population.fittable(strongest_pairs(excess, MAX_INTERACTIONS))
        self.edges = self.population.fittable(cliques(pairs, self.order, MAX_INTERACTIONS))


def chi_squares(points: Points, sizes: Indices) -> Floats:
    """Pearson's χ² of each pair's table: the sum of (count - expected)² / expected."""
    starts = np.cumsum(sizes) - sizes
    indicators = np.zeros((len(points), sizes.sum()), dtype=np.float32)
    np.put_along_axis(indicators, starts + points, 1, axis=1)
    counts = np.maximum(indicators.sum(axis=0), 1)  # a level that is never seen adds nothing
    indicators -= indicators.sum(axis=0) / max(len(points), 1)
    indicators /= np.sqrt(counts)
    cells = len(points) * (indicators.T @ indicators) ** 2
    return np.add.reduceat(np.add.reduceat(cells, starts, axis=0), starts, axis=1).astype(float)
