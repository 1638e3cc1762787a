"""All-pairs perturbation tests, as in DEUM with linkage detection (Brownlee and others, 2009)."""

import numpy as np
from scipy.special import ndtri

from eda.arrays import Bits, Edge, Floats
from eda.learners.baselines.rounds import (
    MOST_INTERACTIONS,
    RoundLearner,
    cliques,
    strongest_pairs,
)
from eda.limits import whole_number
from eda.search.protocol import Context, Probing, Structure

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

    max_variables = 3000

    def __init__(self, *, order: int | None = None) -> None:
        super().__init__()
        self.order = None if order is None else whole_number("order", order, least=2)
        self._evidence = np.zeros((0, 0))
        self._probing = False

    def start(self, context: Context) -> None:
        """Begin with no pair linked."""
        super().start(context)
        self._evidence = np.zeros((context.n, context.n))

    def snapshot(self) -> Structure:
        """A round is long, so a run that ends within one keeps the pairs found so far."""
        return Structure(self._pairs()) if self._probing else self.structure

    def find_edges(self, context: Context) -> Probing[None]:
        """Test, at a new background, every pair that is not yet linked."""
        background = context.random_points(1)[0]
        repeats = yield np.tile(background, (REPEATS if context.noisy else 1, 1))
        if not len(repeats := repeats[np.isfinite(repeats)]):
            return
        self._probing = True
        # A test sums three noisy values. About one false neighbour a variable gets through.
        noise = -ndtri(0.5 / (context.n + 1)) * np.sqrt(3) * repeats.std()
        yield from self._test_pairs(background, float(repeats.mean()), noise)
        self._probing = False
        self.edges = cliques(self._pairs(), self.order, MOST_INTERACTIONS)

    def _test_pairs(self, background: Bits, value: float, noise: float) -> Probing[None]:
        flips = np.eye(len(background), dtype=np.uint8)
        singles = yield background ^ flips
        usable = np.flatnonzero(np.isfinite(singles))
        for i in usable:
            others = usable[(usable > i) & (self._evidence[i, usable] == 0)]
            if len(others):
                both = yield background ^ flips[i] ^ flips[others]
                self._evidence[i, others] = _excess(value, singles[i], singles[others], both, noise)

    def _pairs(self) -> list[Edge]:
        return strongest_pairs(self._evidence, MOST_INTERACTIONS)


def _excess(neither: float, first: float, second: Floats, both: Floats, noise: float) -> Floats:
    """The size of each second difference, or 0 where rounding, noise or a failure explains it."""
    difference = np.abs((both - second) - (first - neither))
    floor = noise + ROUNDING * (abs(neither) + abs(first) + np.abs(second) + np.abs(both))
    return np.where(difference > floor, difference, 0)
