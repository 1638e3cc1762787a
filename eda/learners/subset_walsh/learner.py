"""The default learner: growth from partial signals, in the fitted network or in exact probes."""

from eda.learners.subset_walsh.diagnosis import NotSparse
from eda.learners.subset_walsh.exact import ExactGrowth
from eda.search.protocol import Context, Probing, Reason, Structure


class SubsetWalsh:
    """Grows the hypergraph where the subset Walsh transform is partial. It has no options."""

    grows_network = True

    def __init__(self) -> None:
        self._exact: ExactGrowth | None = None
        self._structure = Structure()

    def learn(self, context: Context) -> Structure:
        """Grow edges in the network, from the data alone."""
        archive, network, rows = context.archive, context.network, context.archive.usable()
        if self._exact or not network.rows:  # edges from elsewhere must pass the same tests
            found = self._exact.snapshot().model if self._exact else None
            network.suggest([*context.prior, *(found.terms if found else ())])
            self._exact = None
        if len(rows) > 1 and network.is_due(len(rows)):
            network.fit(archive.points(rows), archive.values[rows], grow=True)
        reasons = {edge: Reason(*reason) for edge, reason in network.reasons().items()}
        self._structure = Structure(network.edges, reasons=reasons)
        return self._structure

    def probe(self, context: Context) -> Probing[Structure]:
        """Grow an exact model by one generation, or give that up."""
        self._exact = self._exact or ExactGrowth(context)
        try:
            return (yield from self._exact.learn(context))
        except NotSparse as verdict:
            self._exact = None
            context.network.suggest(verdict.hints)
            return self.learn(context)

    def snapshot(self) -> Structure:
        """What is known in the middle of a generation."""
        return self._exact.snapshot() if self._exact else self._structure
