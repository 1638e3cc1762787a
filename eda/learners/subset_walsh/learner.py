"""The default learner: growth from partial signals, in the fitted network or in exact probes."""

from eda.learners.subset_walsh.diagnosis import NotSparse
from eda.learners.subset_walsh.exact import ExactGrowth
from eda.search.protocol import Context, Probing, Structure


class SubsetWalsh:
    """Grows the hypergraph where the subset Walsh transform is partial. It has no options."""

    def __init__(self) -> None:
        self._exact: ExactGrowth | None = None
        self._prior_given = False

    def learn(self, context: Context) -> Structure:
        """Leave growth to the network. Edges from elsewhere must pass its tests too."""
        found = self._exact.snapshot().model if self._exact else None
        hints = [*(() if self._prior_given else context.prior), *(found.terms if found else ())]
        self._exact, self._prior_given = None, True
        return Structure(hints, grow=True)

    def probe(self, context: Context) -> Probing[Structure]:
        """Grow an exact model by one generation, or give that up."""
        self._exact = self._exact or ExactGrowth(context)
        try:
            return (yield from self._exact.learn(context))
        except NotSparse as verdict:
            self._exact = None
            return Structure(verdict.hints, grow=True)

    def snapshot(self) -> Structure:
        """What is known in the middle of a generation."""
        return self._exact.snapshot() if self._exact else Structure(grow=True)
