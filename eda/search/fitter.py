"""Giving coefficients to a learner's edges: exactly where that works, and else by the network."""

from dataclasses import replace

import numpy as np

from eda.arrays import Edge, Indices
from eda.network.posterior import Posterior
from eda.search.exact import mispredicted
from eda.search.fresh import topped_up
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.walsh.fitting import MAX_TERMS, fit_model, with_singles
from eda.walsh.model import WalshModel

SPARE_POINTS = 10
"""With this many more random points than terms, a fit is almost surely determined, and one that
reproduces them all is exact."""

TERMS_PER_TOP_UP = 10
"""An exact structure that still mispredicts gets one more random point for this many terms."""

ROWS_PER_TERM, FEWEST_ROWS = 4, 2000
"""Least squares reads this many of the fittest rows, and as many of the newest."""


class Fitter:
    """Fits the edges that the learner last named, to all the data."""

    def __init__(self, context: Context, *, grows: bool) -> None:
        self._context = context
        self.grows = grows
        """Whether the learner takes its edges from the network, which every fit then grows."""
        self.given: WalshModel | None = None
        """An approximate model that the learner has fitted itself."""
        self.found_exact = False
        """Whether least squares on the last edges gave every value."""
        self._edges: list[Edge] = []
        self._looked_at = 0
        self._differ = False

    @property
    def all_alike(self) -> bool:
        """Whether no two finite values differ yet, so that there is nothing to fit."""
        if not self._differ:
            values = self._context.archive.values[self._context.archive.usable()]
            self._differ = bool((values != values[:1]).any())
        return not self._differ

    def fit(self, structure: Structure) -> Probing[Structure]:
        """The structure with a model, if least squares is exact or is asked for."""
        context = self._context
        self.given = None if structure.exact else structure.model
        self.found_exact &= structure.model is not None and not context.surprises
        if structure.model is not None:
            return structure
        edges = with_singles(context.n, structure.edges)
        unchanged, self._edges = edges == self._edges, edges
        asked = structure.exact or structure.logarithm or context.plain
        terms = sum(map(context.network.basis.count, edges))
        missing = terms + SPARE_POINTS - len(context.archive.usable())
        left = (context.budget or np.inf) - len(context.archive)
        affordable = missing <= (left / 2 if len(edges) > context.n else 0)
        if not asked and (context.noisy or not affordable or terms > MAX_TERMS):
            return structure
        if unchanged and structure.exact and structure.settled:
            missing = max(missing, terms // TERMS_PER_TOP_UP)  # the points were too alike
        if missing > 0 and len(points := topped_up(context, [], missing)):
            yield Batch(points, "fitting")
        model = self.least_squares(edges)
        rows = context.archive.usable()
        values, predictions = context.archive.values[rows], context.archive.predictions(model, rows)
        wrong = mispredicted(structure, model, values, predictions).any()
        if not (wrong or context.noisy):
            self.found_exact = settled = structure.settled or not structure.exact
            return replace(structure, model=model, exact=True, settled=settled)
        hopeless = unchanged and structure.settled  # no edge came to mend it
        exact = structure.exact and not hopeless
        kept = exact or structure.logarithm or context.plain
        return replace(structure, model=model if kept else None, exact=exact)

    def least_squares(self, edges: list[Edge], *, logarithm: bool = False) -> WalshModel:
        """A fit of f or of ln f, to the fittest rows and the newest. It changes nothing."""
        archive, space = self._context.archive, self._context.space
        count = max(ROWS_PER_TERM * sum(map(self._context.network.basis.count, edges)), FEWEST_ROWS)
        rows: Indices = np.union1d(archive.fittest(count), archive.usable()[-count:])
        return fit_model(
            archive.points(rows), archive.values[rows], edges, space, logarithm=logarithm
        )

    def network(self) -> Posterior:
        """The network as it was last fitted, which is done now if it is due."""
        archive, network = self._context.archive, self._context.network
        if self._looked_at < len(archive) or network.is_due(0):
            self._looked_at = len(archive)
            rows = archive.usable()
            if network.posterior is None or network.is_due(len(rows)):
                network.fit(archive.points(rows), archive.values[rows], grow=self.grows)
        assert network.posterior is not None
        return network.posterior

    def update(self) -> None:
        """Tell the network the values that have come since it was fitted."""
        archive, network = self._context.archive, self._context.network
        new = archive.usable()[network.told :]
        network.add(archive.points(new), archive.values[new])
