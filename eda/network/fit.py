"""One network, fitted to all the data: its scale, its outliers, its hypergraph and its prior."""

import math
from collections.abc import Iterable
from copy import copy
from itertools import islice

import numpy as np

from eda import outliers
from eda.arrays import Edge, Floats, Indices, Points
from eda.heartbeat import beat
from eda.network import scales
from eda.network.growth import MAX_CONTRASTS, MAX_EDGE_TERMS, EdgeGrowth
from eda.network.posterior import Posterior, TermPriors, Uncertainty
from eda.network.prior import FOR_SEARCH, FOR_TABLES, Prior, tuned
from eda.network.regression import Regression
from eda.space.space import Space
from eda.walsh.basis import Basis, Columns, Term
from eda.walsh.model import WalshModel

RUN_ROWS, TABLE_ROWS = 500, 1000
"""The dense part costs N³, so it rests on at most so many rows. The terms rest on all of them."""

MAX_DENSE_CELLS = 4_000_000
"""Nor do those rows times the levels of all variables pass this."""

BLOCK_ROWS = 128
"""With more rows than the dense part takes, its correlations are kept in blocks of this size."""

MAX_ROWS, MAX_CELLS = 20_000, 10_000_000
"""No fit reads more rows, or more rows times contrasts, than this."""

REFIT_GROWTH = 0.1
"""The data grow by this share between fits, or by twice it in a run that fills the dense part."""

GROWTH_STEPS, MAX_ROUNDS = 4, 3
"""Steps of growth in one round, and rounds of growth and tuning when most rows are new."""

ROWS_BEFORE_GROWTH = 4
"""A search grows no edge with fewer rows a contrast: they mislead it more than they help."""

CONFIRMED = 0.99
"""A run reports the edges that are at least this likely to be real."""


class Network:
    """The state that one fit hands to the next."""

    def __init__(self, space: Space, *, noisy: bool, table: bool = False, planned: int = 0) -> None:
        self.basis = Basis(space)
        self.prior = Prior.usual(space.n, FOR_TABLES if table else FOR_SEARCH)
        rows = TABLE_ROWS if table else RUN_ROWS
        self.growth = EdgeGrowth(self.basis)
        self.dense_rows = max(min(rows, MAX_DENSE_CELLS // int(space.knots.sum())), 2)
        self.outliers: Indices = np.empty(0, dtype=np.int64)
        """The rows that the last fit left out."""
        self.scale = scales.linear(np.zeros(1))
        self.posterior: Posterior | None = None
        """The function on `scale`, once it has been fitted."""
        self.rows = self.told = 0
        """How many rows the last fit was given, and how many there are with those added since."""
        self.can_grow = 1 < len(self.basis.singles) <= MAX_CONTRASTS and space.n > 1
        self._noisy, self._planned, self._changed = noisy, planned, False
        self._early_growth = table
        self._variances: dict[Term, float] = {}  # of the terms of two variables or more
        self._single_squares = np.zeros(len(self.basis.singles))
        self._unvaried: list[int] = []

    @property
    def most_rows(self) -> int:
        """How many rows a fit reads."""
        return min(MAX_ROWS, MAX_CELLS // max(len(self.basis.singles), 1))

    @property
    def edges(self) -> list[Edge]:
        """The interactions in the fit."""
        return list(dict.fromkeys(map(self.basis.edge_of, self._variances)))

    def reasons(self) -> dict[Edge, tuple[Edge, int]]:
        """For each grown edge, the partial subset and the variable that completed it."""
        edge_of = self.basis.edge_of
        return {
            edge_of(term): (edge_of(partial), edge_of((contrast,))[0])
            for term, (partial, contrast) in self.growth.reasons.items()
        }

    def set_edges(self, edges: Iterable[Edge]) -> None:
        """Fit these interactions from now on, as far as there is room for their terms."""
        wanted = dict.fromkeys(edge for edge in edges if len(edge) > 1)
        kept = {t: v for t, v in self._variances.items() if self.basis.edge_of(t) in wanted}
        old, usual = set(map(self.basis.edge_of, kept)), 1 / (len(wanted) + self.basis.space.n)
        for edge in wanted:
            if edge not in old and len(kept) + self.basis.count(edge) <= MAX_EDGE_TERMS:
                kept.update(dict.fromkeys(self.basis.terms_of(edge), usual))
        self._changed |= kept.keys() != self._variances.keys()
        self._variances = kept

    def fork(self) -> "Network":
        """A copy for a report, which grows what it can and leaves this network as it is."""
        twin = copy(self)
        twin._early_growth = True
        twin._changed |= twin._has_rows_to_grow(self.rows) > self._has_rows_to_grow(self.rows)
        twin.growth = copy(self.growth)
        twin.growth.reasons = dict(self.growth.reasons)
        return twin

    def suggest(self, edges: Iterable[Edge]) -> None:
        """Name edges that were seen elsewhere. Growth tests them before any others."""
        small = (e for e in edges if len(e) > 1 and self.basis.count(e) <= MAX_EDGE_TERMS)
        terms = (term for edge in sorted(small, key=len) for term in self.basis.terms_of(edge))
        self.growth.suggested = [*self.growth.suggested, *islice(terms, MAX_EDGE_TERMS)]

    def drop_unconfirmed(self) -> None:
        """Keep only those grown edges that are beyond doubt."""
        sure = (term for term in self._variances if self.growth.chances.get(term, 1) >= CONFIRMED)
        self.set_edges(map(self.basis.edge_of, sure))

    def rows_until_due(self, rows: int) -> int:
        """How many rows may follow so many before a new fit is due."""
        growth = REFIT_GROWTH * (1 + (max(rows, self._planned) > self.dense_rows))
        return math.ceil(self.rows * (1 + growth)) - rows

    def is_due(self, rows: int) -> bool:
        """Whether the edges have changed, or the data have grown enough, to fit again."""
        return self._changed or (self.rows_until_due(rows) <= 0 and rows > self.rows)

    def add(self, points: Points, values: Floats) -> None:
        """Condition on further values, or in a long run the good ones, without fitting again."""
        assert self.posterior is not None
        self.told += len(values)
        if self.rows > self.dense_rows:
            kept = self.scale(values) > np.quantile(self.posterior.scores, 1 - REFIT_GROWTH)
            points, values = points[kept], values[kept]
        if len(values) and len(self.posterior.points) + len(values) <= 2 * self.dense_rows:
            self.posterior.add(points, self.scale(values))

    def fit(self, points: Points, values: Floats, *, grow: bool, rescale: bool = True) -> None:
        """Fit finite values, which are in the order of their evaluation."""
        for _ in range(MAX_ROUNDS if grow and len(values) > 2 * self.rows else 1):
            before = self.edges, len(self.outliers)
            self._fit_once(points, values, grow=grow, rescale=rescale)
            if (self.edges, len(self.outliers)) == before:
                break
        self.rows, self.told, self._changed = len(values), len(values), False
        marked = self.basis.space.marked(points)
        self._unvaried = np.flatnonzero((marked == marked[0]).all(axis=0)).tolist()

    def _fit_once(self, points: Points, values: Floats, *, grow: bool, rescale: bool) -> None:
        beat()
        rows = np.arange(len(values))[-self.most_rows :]
        rows[0] = min(rows[0], values.argmax())
        before, self.scale = self.scale.name, scales.linear(values[rows])
        means, shrinkage = np.zeros(len(self.terms)), np.ones(len(self._variances))
        if 0 < len(self.basis.singles) <= MAX_CONTRASTS and np.ptp(self.scale(values[rows])):
            if self.posterior is None:
                self._condition(
                    points[rows], self.scale(values[rows]), means, shrinkage, restart=True
                )
            rows, fit = self._without_outliers(points, values, rows)
            kept = values[rows]
            options = scales.candidates(kept) if rescale else [scales.linear(kept)]
            self.scale = min(options, key=lambda s: fit.misfit(s(kept)) - s.log_slope(kept))
            fit.solve(self.scale(kept))
            if grow and self._has_rows_to_grow(len(rows)):
                self.growth.grow(fit, points[rows], self.prior.rates, GROWTH_STEPS)
            squares, first = fit.coefficients**2 + fit.errors() ** 2, 1 + len(self.basis.singles)
            self._variances = dict(zip(fit.terms[first:], squares[first:].tolist(), strict=True))
            # A doubtful term gets the variance that shrinks its coefficient by its chance.
            chances = np.array([self.growth.chances.get(term, 1.0) for term in fit.terms[first:]])
            shrinkage = chances / (1 + (1 - chances) * (squares / fit.errors() ** 2)[first:])
            means = fit.coefficients * (len(rows) > self.dense_rows)
            self._single_squares = means[1:first] ** 2
        restart = not rescale or len(values) > 2 * self.rows or self.scale.name != before
        self._condition(points[rows], self.scale(values[rows]), means, shrinkage, restart=restart)

    def model(self) -> WalshModel:
        """The model of the last fit, which must have been on the values' own scale."""
        assert self.posterior is not None
        if not np.ptp(self.posterior.scores):
            return WalshModel(self.basis.space, constant=float(self.scale.values[0]))
        unit = float(np.ptp(self.scale.values) / np.ptp(self.scale.scores))
        origin = self.scale.values[0] - unit * self.scale.scores[0]
        model = self.posterior.model(unit, origin, unvaried=self._unvaried)
        model.posterior = Uncertainty(self.posterior, unit)
        return model

    @property
    def terms(self) -> list[Term]:
        """The terms that have variances of their own."""
        return [(), *self.basis.singles, *self._variances]

    def _has_rows_to_grow(self, rows: int) -> bool:
        count = len(self.basis.singles)
        early = self._early_growth or self.growth.suggested
        return self.can_grow and rows > (
            count - self.growth.faint if early else ROWS_BEFORE_GROWTH * count
        )

    def _without_outliers(
        self, points: Points, values: Floats, rows: Indices
    ) -> tuple[Indices, Regression]:
        fit = self._regression(points[rows])
        scores = self.scale(values[rows])
        fit.solve(scores)
        residuals = fit.left_out_residuals()
        # A wild value makes its neighbours look wild too, but not in a fit to clipped values.
        clipped = np.clip(scores, *np.quantile(scores, [outliers.SHARE, 1 - outliers.SHARE]))
        fit.solve(clipped)
        robust = fit.left_out_residuals() + scores - clipped
        residuals = np.where(np.abs(robust) < np.abs(residuals), robust, residuals)
        wild = np.flatnonzero(outliers.outlying(residuals, negligible=1e-3))
        # Without noise, a value that is far too good is what the search is for.
        self.outliers = np.sort(rows[wild if self._noisy else wild[residuals[wild] < 0]])
        if not len(self.outliers) or not np.ptp(values[kept := np.setdiff1d(rows, self.outliers)]):
            self.outliers = rows[:0]
            return rows, fit
        return kept, self._regression(points[kept])

    def _regression(self, points: Points) -> Regression:
        singles = self.prior.singles[self.basis.owners] + self._single_squares
        variances = np.concatenate([[1.0], singles, list(self._variances.values())])
        block = len(points) if len(points) <= self.dense_rows else BLOCK_ROWS
        return Regression(self.basis, self.prior, points, self.terms, variances, block)

    def _condition(
        self, points: Points, scores: Floats, means: Floats, shrinkage: Floats, *, restart: bool
    ) -> None:
        """Tune the prior and build the posterior, on the fittest rows and the newest."""
        basis, terms = self.basis, self.terms
        # Once rows must be left out anyway, the terms carry the fit, and half as many will do.
        count = self.dense_rows // (1 + (len(scores) > 2 * self.dense_rows))
        fittest = np.argsort(-scores, kind="stable")[: count // 2]
        others = np.setdiff1d(np.arange(len(scores)), fittest)[len(fittest) - count :]
        rows = np.union1d(fittest, others)
        edges = shrinkage * list(self._variances.values())
        few = rows[np.linspace(0, len(rows) - 1, min(len(rows), count * 3 // 5)).astype(int)]
        spins = basis.spins(points[few])
        columns = Columns(terms)(spins)
        edge_columns = np.sqrt(edges)[:, None] * columns[1 + len(spins) :]
        residuals = scores[few] - means @ columns
        self.prior = tuned(
            self.prior,
            basis.space,
            points[few],
            residuals,
            spins,
            basis.owners,
            edge_columns,
            restart=restart,
        )
        variances = np.concatenate(
            [[1.0], self.prior.singles[basis.owners], self.prior.edges * edges]
        )
        self.posterior = Posterior(
            basis, self.prior, TermPriors(terms, means, variances), points[rows], scores[rows]
        )


def fitted_network(space: Space, points: Points, values: Floats, *, noisy: bool = True) -> Network:
    """The network of fixed data, grown as far as they allow, on the values' own scale."""
    network = Network(space, noisy=noisy, table=True)
    network.fit(points, values, grow=True, rescale=False)
    return network


def fitted_model(
    space: Space, points: Points, values: Floats, rng: np.random.Generator, *, noisy: bool = False
) -> WalshModel:
    """The model of fixed data with finite values."""
    order = rng.permutation(len(values))
    return fitted_network(space, points[order], values[order], noisy=noisy).model()
