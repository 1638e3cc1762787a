"""The terms that have variances of their own, fitted to every row.

The dense part of the network acts here as correlated noise. Its covariance is kept within blocks
of consecutive rows and ignored between them, so that the cost is linear in the rows.
"""

from collections.abc import Sequence

import numpy as np

from eda.arrays import Floats, Points
from eda.network.prior import Prior, inverse_factor
from eda.walsh.basis import Basis, Columns, Term
from eda.walsh.kernel import Kernel

LEAST_NOISE = 1e-3
"""The residuals of an exact fit are rounding, and are not scaled up past this to look for more."""

UNMISTAKABLE_Z = 6.0
"""A term that is this far from zero becomes an edge even if the dense part could hold it."""

ALIASED = 0.002
"""A new term must have this share of its variance outside the span of the others."""


class Regression:
    """Bayesian least squares on a changing list of terms: the constant, the singles, the edges."""

    def __init__(
        self,
        basis: Basis,
        prior: Prior,
        points: Points,
        terms: Sequence[Term],
        variances: Floats,
        block: int,
    ) -> None:
        self.spins = basis.spins(points)
        self.terms = list(terms)
        self._variances = variances
        self._blocks: list[tuple[slice, Floats]] = []
        rates = prior.rates
        for rows in np.array_split(np.arange(len(points)), -(-len(points) // block)):
            part = points[rows]
            kernel = Kernel(basis.space, part)
            dense = prior.dense * kernel.correlations(kernel.features(part), rates)
            root = inverse_factor(dense + prior.noise * np.eye(len(part)))
            self._blocks.append((slice(rows[0], rows[-1] + 1), root))
        shares, self.ratios = basis.kernel_spectrum(rates)
        """The factor by which each contrast changes a term's variance in the dense part."""
        self._dense = prior.dense * np.prod(shares) / len(self._blocks)
        self._columns = self._columns_of(self.terms)
        self._gram = self._columns @ self._columns.T
        self._noise = 1.0
        self._factorise()

    def misfit(self, values: Floats) -> float:
        """Minus the log likelihood of the values, up to a constant, at their best variance."""
        white = self._whitened(values)
        explained = self._root @ (self._columns @ white)
        floor = np.finfo(np.float64).eps * (white @ white) + np.finfo(np.float64).tiny
        return float(len(values) / 2 * np.log(max(white @ white - explained @ explained, floor)))

    def solve(self, values: Floats) -> None:
        """Fit these values, now and after each change of the terms."""
        self._white = self._whitened(values)
        self._solve()

    def left_out_residuals(self) -> Floats:
        """How far each value is from what its neighbours and the terms predict."""
        precisions = np.concatenate([(root**2).sum(axis=0) for _, root in self._blocks])
        residuals: Floats = self.duals / precisions
        return residuals

    def errors(self) -> Floats:
        """The posterior deviation of each coefficient."""
        errors: Floats = self._noise * np.sqrt(np.einsum("ij,ij->j", self._root, self._root))
        return errors

    def significances(self) -> Floats:
        """Each coefficient in units of its error."""
        errors = self.errors()
        scores = np.abs(self.coefficients) / errors
        return scores * self._gains(self.terms, scores, (self._noise / errors) ** 2)

    def _gains(self, terms: Sequence[Term], scores: Floats, precisions: Floats) -> Floats:
        """What a z-score grows by if the dense part's own share of the term counts as signal."""
        dense = self._dense * np.array([self.ratios[list(term)].prod() for term in terms])
        gains: Floats = 1 / np.sqrt(np.maximum(1 - precisions * dense, ALIASED))
        return np.where(np.abs(scores) * gains >= UNMISTAKABLE_Z, gains, 1.0)

    def z_scores(self, candidates: Sequence[Term]) -> Floats:
        """The coefficient that each candidate would have alone, in units of its error."""
        columns = self._columns_of(candidates)
        known = self._root @ (self._columns @ columns.T)
        squares = np.einsum("tp,tp->t", columns, columns)
        novel = np.maximum(squares - (known**2).sum(axis=0), ALIASED * squares) + 1e-300
        scores: Floats = columns @ self._residual / (self._noise * np.sqrt(novel))
        return scores * self._gains(candidates, scores, novel)

    def keep(self, kept: Sequence[int]) -> None:
        """Drop all terms but those at the given positions."""
        self.terms = [self.terms[index] for index in kept]
        self._columns, self._variances = self._columns[kept], self._variances[kept]
        self._gram = self._gram[np.ix_(kept, kept)]
        self._factorise()
        self._solve()

    def admit(self, candidates: Sequence[Term], thresholds: Floats) -> list[Term]:
        """Add, in turn, each candidate that is still significant given those before it."""
        columns = self._columns_of(candidates)
        across, among = self._columns @ columns.T, columns @ columns.T
        known, moments = self._root @ across, columns @ self._residual
        novel = among - known.T @ known
        least = ALIASED * among.diagonal()
        precisions = np.maximum(novel.diagonal(), least) + 1e-300
        scores = moments / (self._noise * np.sqrt(precisions))
        thresholds = thresholds / self._gains(candidates, scores, precisions)
        chosen = _forward_selection(novel, moments / self._noise, thresholds, least)
        if chosen:
            across, among = across[:, chosen], among[np.ix_(chosen, chosen)]
            # Under this variance the new coefficient is likeliest (Tipping and Faul, 2003).
            variances = ((moments**2 + self._noise**2 * least)[chosen]) / novel[chosen, chosen] ** 2
            self.terms += [candidates[index] for index in chosen]
            self._columns = np.concatenate([self._columns, columns[chosen]])
            self._variances = np.concatenate([self._variances, variances])
            self._gram = np.block([[self._gram, across], [across.T, among]])
            self._factorise()
            self._solve()
        return [candidates[index] for index in chosen]

    def _columns_of(self, terms: Sequence[Term]) -> Floats:
        columns_of = Columns(terms)
        # A block at a time, which stays in the cache.
        columns = np.empty((len(terms), self.spins.shape[1]))
        for rows, root in self._blocks:
            np.matmul(columns_of(self.spins[:, rows].copy()), root.T, out=columns[:, rows])
        return columns

    def _whitened(self, values: Floats) -> Floats:
        return np.concatenate([root @ values[rows] for rows, root in self._blocks])

    def _factorise(self) -> None:
        ridges = self._noise**2 / self._variances + 1e-11 * self._gram.diagonal().max()
        self._root = inverse_factor(self._gram + np.diag(ridges))
        self._fitted = len(ridges) - ridges @ np.einsum("ij,ij->j", self._root, self._root)

    def _solve(self) -> None:
        self.coefficients: Floats = self._root.T @ (self._root @ (self._columns @ self._white))
        self._residual = self._white - self.coefficients @ self._columns
        freedom = max(len(self._white) - self._fitted, 1)
        self._noise = max(float(np.sqrt(self._residual @ self._residual / freedom)), LEAST_NOISE)
        self.duals: Floats = np.concatenate([self._residual[r] @ root for r, root in self._blocks])
        """The a_j of each row: any other term's coefficient is its variance times Σ a_j W(x_j)."""


def _forward_selection(
    gram: Floats, moments: Floats, thresholds: Floats, least: Floats
) -> list[int]:
    """Gram-Schmidt on the candidates, skipping those that earlier ones have made redundant."""
    chosen: list[int] = []
    directions = np.zeros_like(gram)
    for index, threshold in enumerate(thresholds):
        earlier = directions[: len(chosen)]
        overlap = gram[index] - earlier[:, index] @ earlier
        if overlap[index] > least[index] and moments[index] ** 2 >= threshold**2 * overlap[index]:
            directions[len(chosen)] = overlap / np.sqrt(overlap[index])
            moments = moments - overlap * moments[index] / overlap[index]
            chosen.append(index)
    return chosen
