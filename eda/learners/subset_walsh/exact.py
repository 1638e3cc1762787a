"""Exact growth, cut into the generations of the EDA."""

from eda.learners.subset_walsh.bits import BitGrowth
from eda.learners.subset_walsh.levels import LevelGrowth
from eda.search.protocol import Context, Probing, Structure

GENERATION = 0.05
"""The model is sampled each time the archive has grown by this share, and by n/2 at least."""

ROUNDS = 10
"""Sampling fills only one place in a batch, so at least this many batches come between."""


class ExactGrowth:
    """Learns a model that reproduces every value, anchored at the best point known.

    It raises NotSparse if there is no such model within reach.
    """

    def __init__(self, context: Context) -> None:
        self._growth = BitGrowth(context) if context.space.binary else LevelGrowth(context)

    def learn(self, context: Context) -> Probing[Structure]:
        """Take in the mispredicted samples, and grow until it is time to sample again."""
        size = len(context.archive)
        step = max(size * GENERATION, context.n / 2, ROUNDS * context.batch_size)
        for batch in self._growth.batches():
            yield batch
            if len(context.archive) >= size + step:
                break
        return self.snapshot()

    def snapshot(self) -> Structure:
        """The model so far."""
        return self._growth.snapshot()
