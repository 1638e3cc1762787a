"""All-pairs perturbation tests, as in DEUM with linkage detection (Brownlee and others, 2009)."""

import numpy as np
from scipy.special import ndtri

from eda.arrays import Edge, Flags, Floats
from eda.checks import whole_number
from eda.learners.baselines.rounds import (
    MAX_INTERACTIONS,
    RoundLearner,
    cliques,
    strongest_pairs,
)
from eda.learners.scope import refuse_constraints, refuse_levels, within_budget
from eda.limits import MAX_PAIR_TEST_VARIABLES
from eda.search.fresh import topped_up
from eda.search.learning import SPARE_POINTS
from eda.search.protocol import Batch, Context, Probing, Structure

ROUNDING = 1e-12
"""A difference below this share of the values that made it is rounding."""

REPEATS = 16
"""In a noisy run the background is evaluated this often, to measure the noise."""


class PairwiseProbing(RoundLearner):
    """Links i and j if the effect of flipping i changes when j is flipped, and fits the cliques.

    The tests of a round share one random background, so that it takes 1 + n + n(n-1)/2
    evaluations where separate tests take 2n(n-1). A pair in a larger interaction can hide at one
    background, so while the model is not exact, further rounds test the pairs not yet linked.
    `order` is the size of the largest clique that is fitted, by default any.
    """

    max_variables = MAX_PAIR_TEST_VARIABLES

    def __init__(self, *, order: int | None = None) -> None:
        super().__init__()
        self.order = None if order is None else whole_number("order", order, least=2)
        self._evidence = np.zeros((0, 0))
        self._probing = False

    def start(self, context: Context) -> None:
        """Begin with no pair linked."""
        super().start(context)
        refuse_levels("pairwise-probing", context)
        refuse_constraints("pairwise-probing", context)
        self._evidence = np.zeros((context.n, context.n))

    def snapshot(self) -> Structure:
        """A round is long, so a run that ends within one keeps the pairs found so far."""
        return Structure(self._pairs() if self._probing else self.edges)

    def find_edges(self, context: Context) -> Probing[None]:
        """Probe as far as the budget allows, and take the cliques of the pairs so far."""
        self._probing = True
        self.complete = not (yield from within_budget(self._probe(context), context))
        self._probing = False
        self.edges = cliques(self._pairs(), self.order, MAX_INTERACTIONS)
        # The probes fix the singles and pairs. Each larger clique needs a point elsewhere.
        larger = sum(len(edge) > 2 for edge in self.edges)
        if 0 < larger <= context.left / 2 and not context.plain:
            yield Batch(topped_up(context, [], larger + SPARE_POINTS), "fitting")

    def _probe(self, context: Context) -> Probing[None]:
        """Test every pair not yet linked. After the first round, spend as much on the likeliest."""
        again, archive = self._evidence.any(), context.archive
        before = len(archive)
        yield from self._test(context, np.ones_like(self._evidence, dtype=bool))
        end = 2 * len(archive) - before
        for _ in range(context.n if again else 0):
            links = (self._evidence + self._evidence.T > 0).astype(np.float32)
            likely = np.triu((links @ links > 0) & (links == 0), 1)  # with a common neighbour
            if len(archive) >= end or not likely.any():
                break
            yield from self._test(context, likely)

    def _test(self, context: Context, wanted: Flags) -> Probing[None]:
        """Test those of the wanted pairs that are not yet linked, at one new background."""
        background = context.random_points(1)
        repeats = yield background.repeat(REPEATS if context.noisy else 1, axis=0)
        if not len(repeats := repeats[np.isfinite(repeats)]):
            return
        # A test sums three noisy values. About one false neighbour a variable gets through.
        value, noise = repeats.mean(), -ndtri(0.5 / (context.n + 1)) * np.sqrt(3) * repeats.std()
        flips = np.eye(context.n, dtype=np.uint8)
        singles = yield background ^ flips
        usable = np.isfinite(singles)
        for i, row in enumerate(np.triu(wanted & (self._evidence == 0) & usable, 1)):
            if usable[i] and row.any():
                both = yield background ^ flips[i] ^ flips[row]
                self._evidence[i, row] = _excess(value, singles[i], singles[row], both, noise)

    def _pairs(self) -> list[Edge]:
        return strongest_pairs(self._evidence, MAX_INTERACTIONS)


def _excess(neither: float, first: float, second: Floats, both: Floats, noise: float) -> Floats:
    """The size of each second difference, or 0 where rounding, noise or a failure explains it."""
    difference = np.abs((both - second) - (first - neither))
    floor = noise + ROUNDING * (abs(neither) + abs(first) + np.abs(second) + np.abs(both))
    return np.where(difference > floor, difference, 0)
