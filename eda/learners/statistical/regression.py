"""A least-squares fit that can say how significant each term is, and each term that it lacks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack

from eda.arrays import Bits, Edge, Floats
from eda.learners.statistical.scales import standardised
from eda.walsh.fitting import walsh_columns
from eda.walsh.model import WalshModel

RIDGE = 1e-4
"""Keeps the normal equations solvable when two terms agree on every point."""

LEAST_NOISE = 1e-5
"""Residuals below this share of the values' spread are the ridge's doing, and signal nothing."""

ALIASED = 0.002
"""A new term must have this share of its variance outside the span of the others."""


class Regression:
    """The fit of values to a changing list of Walsh terms, the first of which is the constant.

    The values are given on one or more scales, and the scale that the terms fit best is kept.
    """

    def __init__(self, points: Bits, scales: Sequence[Floats], terms: Sequence[Edge]) -> None:
        self.points = points
        self.terms: list[Edge] = [(), *terms]
        self._spins = 2 * points.astype(np.float32) - 1
        self._columns = self._columns_of(self.terms)
        self._gram = (self._columns @ self._columns.T).astype(np.float64)
        self._factorise()
        options = [standardised(values) for values in scales]
        self.values = max(options, key=lambda values: float(np.sum(self._whitened(values) ** 2)))
        self._solve()

    @property
    def unexplained(self) -> float:
        """The noise's share of the values' variance."""
        return float(self._noise**2)

    def model(self) -> WalshModel:
        """The fitted model, of values with mean 0 and variance 1."""
        terms = dict(zip(self.terms, self._coefficients.tolist(), strict=True))
        return WalshModel(self.points.shape[1], terms)

    def t_values(self) -> Floats:
        """Each coefficient in units of its standard error."""
        variances = np.einsum("ij,ij->j", self._whitener, self._whitener)
        t_values: Floats = self._coefficients / (self._noise * np.sqrt(variances))
        return t_values

    def partial_signals(self, subsets: Sequence[Edge]) -> Floats:
        """A z-score of how each subset's coefficient changes with each variable.

        The coefficient of K differs between x_v = 1 and x_v = 0 by twice that of K with v added
        or taken away. So one matrix product tests every subset for partial structure.
        """
        scaled = (self.residual / (self._noise * np.sqrt(self._freedom))).astype(np.float32)
        columns = self._columns_of(subsets)
        products = columns @ (self._spins * scaled[:, None])
        # In a table a variable may be nearly constant, which leaves little that is new in its
        # product with a fitted term.
        variances = np.outer(1 - columns.mean(axis=1) ** 2, 1 - self._spins.mean(axis=0) ** 2)
        fitted = set(self.terms)
        variances[[subset not in fitted for subset in subsets]] = 1
        signals: Floats = products / np.sqrt(np.maximum(variances, ALIASED), dtype=np.float64)
        return signals

    def t_values_after(self, first_rows: Sequence[int]) -> Floats:
        """Each term's evidence from its `first_rows` entry on, positive where the sign holds."""
        evidence = np.zeros(len(self.terms))
        for index, first in enumerate(first_rows):
            if later := len(self.residual) - first:
                shift = self._columns[index, first:] @ self.residual[first:] / later
                size = abs(self._coefficients[index]) + shift * np.sign(self._coefficients[index])
                evidence[index] = size * np.sqrt(later * self._freedom / len(self.residual))
        return evidence / self._noise

    def keep(self, kept: Sequence[int]) -> None:
        """Drop all terms but those at the given positions."""
        self.terms = [self.terms[index] for index in kept]
        self._columns, self._gram = self._columns[kept], self._gram[np.ix_(kept, kept)]
        self._factorise()
        self._solve()

    def admit(self, candidates: Sequence[Edge], thresholds: Floats) -> list[Edge]:
        """Add, in turn, each candidate that is still significant given those before it."""
        columns = self._columns_of(candidates)
        across = (self._columns @ columns.T).astype(np.float64)
        among = (columns @ columns.T).astype(np.float64)
        known = self._whitener @ across
        novel, moments = among - known.T @ known, columns @ self.residual / self._noise
        chosen = _forward_selection(novel, moments, thresholds, ALIASED * self._freedom)
        if chosen:
            across, among = across[:, chosen], among[np.ix_(chosen, chosen)]
            self.terms += [candidates[index] for index in chosen]
            self._columns = np.concatenate([self._columns, columns[chosen]])
            self._gram = np.block([[self._gram, across], [across.T, among]])
            self._factorise()
            self._solve()
        return [candidates[index] for index in chosen]

    def _columns_of(self, terms: Sequence[Edge]) -> NDArray[np.float32]:
        return walsh_columns(self.points, terms).astype(np.float32)  # sums of ±1 stay exact

    def _factorise(self) -> None:
        ridged = self._gram + RIDGE * np.eye(len(self.terms))
        self._whitener = lapack.dtrtri(cholesky(ridged, lower=True, check_finite=False), lower=1)[0]

    def _whitened(self, values: Floats) -> Floats:
        """The values' coordinates in an orthonormal basis of the terms' span."""
        coordinates: Floats = self._whitener @ np.einsum("tp,p->t", self._columns, values)
        return coordinates

    def _solve(self) -> None:
        self._coefficients = self._whitener.T @ self._whitened(self.values)
        self.residual = self.values - np.einsum("t,tp->p", self._coefficients, self._columns)
        self._freedom = max(len(self.values) - len(self.terms), 1)
        self._noise = max(np.sqrt(self.residual @ self.residual / self._freedom), LEAST_NOISE)


def _forward_selection(
    gram: Floats, moments: Floats, thresholds: Floats, least: float
) -> list[int]:
    """Gram-Schmidt on the candidates, skipping those that earlier ones have made redundant."""
    chosen: list[int] = []
    directions = np.zeros_like(gram)
    for index, threshold in enumerate(thresholds):
        earlier = directions[: len(chosen)]
        overlap = gram[index] - earlier[:, index] @ earlier
        if overlap[index] > least and moments[index] ** 2 >= threshold**2 * overlap[index]:
            directions[len(chosen)] = overlap / np.sqrt(overlap[index])
            moments = moments - overlap * moments[index] / overlap[index]
            chosen.append(index)
    return chosen
