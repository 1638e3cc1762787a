"""The points on which `eda.explain` spends its evaluations. A 1 is a variable that is changed."""

from contextlib import suppress

import numpy as np

from eda.arrays import Points
from eda.learners.subset_walsh.diagnosis import NotSparse
from eda.learners.subset_walsh.exact import ExactGrowth
from eda.search.evidence import looks_sparse
from eda.search.exact_search import TELLING_PROGRESS
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.search.schedule import AMPLE
from eda.walsh.model import WalshModel

EXACT_SHARE = 0.85
"""Exact growth ends at this share of the budget, or when it looks set to pass that."""

PAIRS_PER_DRAW = 16


def paired_points(rng: np.random.Generator, n: int, pairs: int) -> Points:
    """Coalitions of every size, each followed by its complement.

    Sizes k are drawn in proportion to 1 / √(k (n - k)): between the weights of the Shapley values,
    which favour both ends, and equal ones, which suit the model as a whole.
    """
    sizes = np.arange(1, max(n, 2))
    bounds = np.cumsum(1 / np.sqrt(sizes * sizes[::-1]))
    # One size from each stratum of the smaller half. The complements are the larger half.
    strata = (rng.permutation(pairs) + rng.random(pairs)) / (2 * pairs)
    chosen = sizes[bounds.searchsorted(strata * bounds[-1])]
    members = rng.random((pairs, n)).argsort(axis=1) < chosen[:, np.newaxis]
    return np.stack([members, ~members], axis=1).reshape(-1, n).astype(np.uint8)


class Coalitions:
    """A learner that measures a sparse function exactly if it can, and else draws paired points."""

    def __init__(self) -> None:
        self._growth: ExactGrowth | None = None
        self._structure = Structure()

    def learn(self, context: Context) -> Probing[Structure]:
        """One generation of exact growth or, once that is given up, points until the run ends."""
        archive, budget = context.archive, context.budget or 0
        if self._structure.model is None:
            possible = not (context.noisy or context.feasible.constrained) and len(archive.usable())
            ample = AMPLE * context.sweep <= budget < context.space.size
            if possible and (context.prior or (ample and (yield from looks_sparse(context)))):
                self._growth = ExactGrowth(context)
        if self._growth and self._is_affordable(len(archive), budget):
            with suppress(NotSparse):
                self._structure = yield from self._growth.learn(context)
                return self._structure
        self._growth = None
        self._structure = Structure(model=WalshModel(context.space))  # the caller fits the points
        while len(points := _new_points(context)):
            yield Batch(points, "measuring")
        return self._structure

    def snapshot(self) -> Structure:
        """What is known in the middle of a generation."""
        return self._growth.snapshot() if self._growth else self._structure

    def _is_affordable(self, spent: int, budget: int) -> bool:
        if self._structure.settled and self._structure.exact:
            return True
        progress = self._structure.progress or 0.0
        return (spent / progress if progress >= TELLING_PROGRESS else spent) < EXACT_SHARE * budget


def _new_points(context: Context) -> Points:
    count = max(PAIRS_PER_DRAW, context.batch_size)
    points = paired_points(context.rng, context.n, count)
    points = points[context.feasible.contains(points)]
    if context.noisy:
        return points if len(points) else context.random_points(count)
    points = points[[point not in context.archive for point in points]]
    return points if len(points) else context.feasible.unseen(context.rng, count, context.archive)
