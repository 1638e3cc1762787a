"""The network given some points: its mean, its uncertainty, and its update by further points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from eda.arrays import Floats, Points
from eda.network.prior import Prior, inverse_factor
from eda.walsh.basis import Basis, Columns, Term
from eda.walsh.dense import Dense
from eda.walsh.kernel import Kernel
from eda.walsh.model import WalshModel


class TermPriors(NamedTuple):
    """The terms that have priors of their own."""

    terms: Sequence[Term]
    means: Floats
    variances: Floats


class Posterior:
    """A Gaussian process, which costs N³ for N points although it has a term for every edge."""

    def __init__(
        self, basis: Basis, prior: Prior, terms: TermPriors, points: Points, scores: Floats
    ) -> None:
        self.basis, self.prior, self._terms = basis, prior, terms
        self._columns_of = Columns(terms.terms)
        self.points, self.scores = points[:0], scores[:0]
        self._root, self._white = np.zeros((0, 0)), np.zeros(0)
        self._hold(self.points)
        self.add(points, scores)

    def add(self, points: Points, scores: Floats) -> None:
        """Condition on further points, for N² each."""
        means, across = self.means(points)
        known = self.whitened(across)
        novel = self.prior_covariance(points, points) - known @ known.T
        root = inverse_factor(novel + self.prior.noise * np.eye(len(points)))
        blocks = [[self._root, np.zeros(known.T.shape)], [-root @ known @ self._root, root]]
        self._root = np.asfortranarray(np.block(blocks))
        self._white = np.concatenate([self._white, root @ (scores - means)])
        self.scores = np.concatenate([self.scores, scores])
        self._hold(np.concatenate([self.points, points]))

    def means(self, points: Points) -> tuple[Floats, Floats]:
        """The mean at each point, and a row with its prior covariance with the known ones."""
        return self._means(points, self._columns(points))

    def predicted(self, points: Points) -> tuple[Floats, Floats]:
        """The function's mean and variance at each point."""
        columns = self._columns(points)
        means, across = self._means(points, columns)
        known, before = self.whitened(across), self.prior.dense + self._terms.variances @ columns**2
        return means, np.maximum(before - np.einsum("pk,pk->p", known, known), 1e-12)

    def _means(self, points: Points, columns: Floats) -> tuple[Floats, Floats]:
        across = self._kernel.correlations(self._kernel.features(points), self.prior.rates)
        across *= self.prior.dense
        across += columns.T @ self._weighted
        return self._terms.means @ columns + across @ self._duals, across

    def whitened(self, across: Floats) -> Floats:
        """Rows whose products are the covariance that the known points have explained."""
        if not across.size:
            return across
        known: Floats = blas.dtrmm(1.0, self._root, across.T, lower=1).T
        return known

    def prior_covariance(self, first: Points, second: Points) -> Floats:
        """The covariance between two sets of points, before any value is known."""
        kernel = Kernel(self.basis.space, second)
        dense = kernel.correlations(kernel.features(first), self.prior.rates)
        sparse = self._columns(first).T @ (self._terms.variances[:, None] * self._columns(second))
        covariance: Floats = self.prior.dense * dense + sparse
        return covariance

    def fitted(self) -> Floats:
        """The mean at each known point: its score, less what is taken for noise."""
        return self.scores - self.prior.noise * self._duals

    def left_out_errors(self) -> Floats:
        """Each value's error when it is predicted from the others, in predicted deviations."""
        errors: Floats = self._duals / np.sqrt((self._root**2).sum(axis=0))
        return errors

    def model(
        self,
        unit: float = 1.0,
        origin: float = 0.0,
        *,
        dense: bool = True,
        unvaried: Sequence[int] = (),
    ) -> WalshModel:
        """The mean as a model, of origin + unit · score.

        Effects of the `unvaried` variables cannot be told from the constant, so they join it.
        """
        coefficients = unit * (self._terms.means + self._weighted @ self._duals)
        places = 1 + np.flatnonzero(np.isin(self.basis.owners, unvaried))
        coefficients[0] += origin + coefficients[places] @ self._columns(self.points[:1])[places, 0]
        coefficients[places] = 0
        weights = unit * self.prior.dense * self._duals
        rates = self.prior.rates.copy()
        rates[list(unvaried)] = 0
        rest = Dense(self.basis.space, self.points, weights, rates) if dense else None
        return self.basis.model(self._terms.terms, coefficients, rest)

    def _columns(self, points: Points) -> Floats:
        return self._columns_of(self.basis.spins(points))

    def _hold(self, points: Points) -> None:
        self.points, self._duals = points, self._white @ self._root
        self._kernel = Kernel(self.basis.space, points)
        self._weighted = self._terms.variances[:, None] * self._columns(points)


class Uncertainty:
    """A posterior in the function's own units: what a model needs for its error bars."""

    def __init__(self, posterior: Posterior, unit: float) -> None:
        self._posterior, self._unit = posterior, unit
        self.errors = np.abs(posterior.left_out_errors())
        """Errors on points that were left out, in predicted deviations. They size the intervals."""

    def covariance(self, points: Points) -> Floats:
        """The covariance of the function's values at these points."""
        known = self._posterior.whitened(self._posterior.means(points)[1])
        before = self._posterior.prior_covariance(points, points)
        covariance: Floats = self._unit * (self._unit * (before - known @ known.T))
        return covariance

    def deviations(self, points: Points) -> Floats:
        """The standard deviation of a new measurement at each point."""
        posterior = self._posterior
        return self._unit * np.sqrt(posterior.predicted(points)[1] + posterior.prior.noise)

    def half_widths(self, points: Points, level: float) -> Floats:
        """Half the width of an interval that holds this share of new measurements."""
        from scipy.stats import t

        normal = float(t.ppf((1 + level) / 2, len(self.errors)))
        enough = len(self.errors) * (1 - level) >= 3  # errors beyond the quantile
        return self.deviations(points) * (np.quantile(self.errors, level) if enough else normal)
