"""Giving coefficients to a structure that has only edges, as DEUM does."""

from dataclasses import replace

import numpy as np

from eda.arrays import Edge, Indices
from eda.search.exact import mispredicted
from eda.search.fresh import topped_up
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.walsh.fitting import fit_model, with_singles
from eda.walsh.model import WalshModel

SPARE_POINTS = 10
"""With this many more random points than terms, a fit is almost surely determined, and one that
reproduces them all is exact."""

TERMS_PER_TOP_UP = 10
"""An exact structure that still mispredicts gets one more random point for this many terms."""

ROWS_PER_TERM, FEWEST_ROWS = 4, 2000
"""A fit reads this many of the fittest rows, and as many of the newest."""


class Fitter:
    """Least squares on selected rows of the archive."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._terms: list[Edge] = []
        self._model = WalshModel(context.n)

    def fit(self, structure: Structure, *, holding: bool) -> Probing[Structure]:
        """The structure with its model, after making sure of a point for each term.

        A model that is `holding` on fresh checks is kept for as long as its edges are.
        """
        archive, terms = self._context.archive, with_singles(self._context.n, structure.edges)
        unchanged = terms == self._terms
        if unchanged and holding:
            return replace(structure, model=self._model)
        missing = len(terms) + SPARE_POINTS - len(archive.usable())
        if unchanged and structure.exact and structure.settled:
            missing = max(missing, len(terms) // TERMS_PER_TOP_UP)  # the points were too alike
        if missing > 0 and len(points := topped_up(self._context, [], missing)):
            yield Batch(points, "fitting")
        self._terms, self._model = terms, self._least_squares(terms)

        rows = self._selected(terms)
        predictions = self._model.predict(archive.points(rows))
        wrong = mispredicted(structure, self._model, archive.values[rows], predictions).any()
        hopeless = unchanged and structure.settled and wrong  # no edge came to mend it
        return replace(structure, model=self._model, exact=structure.exact and not hopeless)

    def model_of(self, structure: Structure, *, logarithm: bool = False) -> WalshModel:
        """A fit to the points that there are, of f or of ln f. It changes nothing in the run."""
        terms = with_singles(self._context.n, structure.edges)
        if terms == self._terms and not logarithm:
            return self._model
        return self._least_squares(terms, logarithm=logarithm)

    def _selected(self, terms: list[Edge]) -> Indices:
        """The fittest rows, with the newest for the shape of the rest."""
        archive, count = self._context.archive, max(ROWS_PER_TERM * len(terms), FEWEST_ROWS)
        return np.union1d(archive.fittest(count), archive.usable()[-count:])

    def _least_squares(self, terms: list[Edge], *, logarithm: bool = False) -> WalshModel:
        archive, rows = self._context.archive, self._selected(terms)
        return fit_model(archive.points(rows), archive.values[rows], terms, logarithm=logarithm)
