"""The models of a run. Nothing else fits or updates them."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from eda.arrays import Edge, Indices
from eda.network.fit import Network
from eda.network.posterior import Posterior
from eda.search.archive import Archive
from eda.walsh.fitting import fit_model
from eda.walsh.model import WalshModel

ROWS_PER_TERM, FEWEST_ROWS = 4, 2000
"""Least squares reads this many of the fittest rows, and as many of the newest."""


class OutcomeModel:
    """One outcome's network, kept up to date with its archive."""

    def __init__(self, archive: Archive, *, noisy: bool, planned: int) -> None:
        self.archive = archive
        self.network = Network(archive.space, noisy=noisy, planned=planned)
        self.grows = False
        """Whether every fit grows the hypergraph. Otherwise it has the learner's edges."""
        self._looked_at = 0
        self._differ = False

    @property
    def all_alike(self) -> bool:
        """Whether no two finite values differ yet, so that there is nothing to fit."""
        if not self._differ:
            values = self.archive.values[self.archive.usable()]
            self._differ = bool((values != values[:1]).any())
        return not self._differ

    def adopt(self, edges: Iterable[Edge], *, grow: bool) -> None:
        """Fit these edges from now on or, with `grow`, test them first and grow others."""
        self.grows = grow
        (self.network.suggest if grow else self.network.set_edges)(edges)

    def refresh(self) -> None:
        """Fit the network again, if its edges have changed or the data have grown enough."""
        archive, network = self.archive, self.network
        if self._looked_at < len(archive) or network.is_due(0):
            self._looked_at = len(archive)
            if len(rows := archive.usable()) > 1 and network.is_due(len(rows)):
                self._fit(rows, grow=self.grows)

    def posterior(self) -> Posterior:
        """The network as it was last fitted, which is done now if it is due. It needs two rows."""
        self.refresh()
        assert self.network.posterior is not None
        return self.network.posterior

    def update(self) -> None:
        """Tell the network the values that have come since it was fitted."""
        self.refresh()
        new = self.archive.usable()[self.network.told :]
        self.network.add(self.archive.points(new), self.archive.values[new])

    def fork(self) -> "OutcomeModel":
        """A copy for a report, whose fits leave the run as it is."""
        twin = copy(self)
        twin.network, twin._looked_at = self.network.fork(), 0
        return twin

    def fitted_to(self, rows: Indices) -> WalshModel:
        """A fork's present edges, fitted to these rows in the function's own units."""
        self._fit(rows, grow=False, rescale=False)
        return self.network.model()

    def least_squares(self, edges: list[Edge], *, logarithm: bool = False) -> WalshModel:
        """A fit of f or of ln f, to the fittest rows and the newest. It changes nothing."""
        archive = self.archive
        count = max(ROWS_PER_TERM * sum(map(self.network.basis.count, edges)), FEWEST_ROWS)
        rows: Indices = np.union1d(archive.fittest(count), archive.usable()[-count:])
        return fit_model(
            archive.points(rows), archive.values[rows], edges, archive.space, logarithm=logarithm
        )

    def _fit(self, rows: Indices, *, grow: bool, rescale: bool = True) -> None:
        points, values = self.archive.points(rows), self.archive.values[rows]
        self.network.fit(points, values, grow=grow, rescale=rescale)
