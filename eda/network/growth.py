"""Growing the hypergraph by the subset Walsh transform of the fitted network.

Over all backgrounds, the coefficient of a subset S has the mean α_S, and its σ² is the sum of
α_K² over the K that hold S and more. Where σ stands out, S is partial, and it is extended by the
variables that account for most of σ.
"""

from collections.abc import Sequence
from math import comb, prod
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from eda.arrays import Floats, Indices, Points
from eda.network.regression import Regression
from eda.walsh.basis import Basis, Columns, Term
from eda.walsh.kernel import Kernel

MAX_CONTRASTS = 1500
"""Past this, testing every term against every contrast would take too much memory."""

MAX_EDGE_TERMS, TERMS_PER_ROW = 2000, 0.6
"""These bound the cost of a fit, and keep it from interpolating, where tests mean nothing."""

MAX_TABLE_CELLS = 2**16
"""An interaction with a larger table is left to the dense part."""

MAX_WAVES = 6
"""So is a term whose cosines' frequencies have a larger product: such a discovery is mostly noise.
A single cosine above half of this is faint, and does not count among the terms that need rows."""

SHORTLIST = 300
"""How many candidates get an exact test in one step."""

PAIRS_PER_CONTRAST, MAX_PAIRS = 1, 200
"""So many pairs with the largest mean, and as many with the largest σ, are extended untested."""

TRANSFORMED_PAIRS, TRANSFORMED_ROWS = 2000, 500
"""σ is worked out for at most so many pairs, from the newest so many rows."""

FALSE_DISCOVERY_RATE = 0.2
"""Of the edges in the fit. It is high because a weak edge leads to others."""

SUGGESTED_Z = 2.0
"""The z-score at which a suggested term enters the fit."""

MAX_RELATIVES = 4
"""Candidates with this many relatives, or more, are tested as one family."""


class Tests(NamedTuple):
    """One test for each of the fit's terms, in order, and then one for each candidate."""

    scores: Floats
    families: Indices
    sizes: Indices
    """How many tests each family stands for."""
    origins: Indices
    """For a candidate: its parent's position times the contrasts, plus the one that differs."""


class EdgeGrowth:
    """Admits and drops terms of a regression."""

    def __init__(self, basis: Basis) -> None:
        self.chances: dict[Term, float] = {}
        """The posterior probability that each grown term is real."""
        self.suggested: list[Term] = []
        """Terms that need only a single test, since something else speaks for them."""
        self.reasons: dict[Term, tuple[Term, int]] = {}
        """The partial subset and the contrast from which each term grew."""
        self._basis, self._size = basis, len(basis.owners)
        self.faint = int(np.count_nonzero(basis.frequencies > MAX_WAVES / 2))
        """How many single terms have so little prior variance that they need no rows."""
        # A term's key is the XOR of its contrasts' keys, so equal candidates are found by sorting.
        self._keys = np.random.default_rng(0).integers(1 << 62, size=self._size)

    def grow(self, fit: Regression, points: Points, rates: Floats, steps: int) -> None:
        """Change the fit's terms until every one passes its test and no other does."""
        fitted = set(fit.terms)
        if new := [t for t in dict.fromkeys(self.suggested) if t not in fitted][: self._room(fit)]:
            fit.admit(new, np.full(len(new), SUGGESTED_Z))
        strong, partial = self._partial_pairs(fit, points, rates)
        for step in range(steps + 1):
            relatives = list(dict.fromkeys([*fit.terms[1:], *strong]))
            parents = list(dict.fromkeys([*relatives, *partial]))
            tests = self._tests(fit, parents, len(relatives))
            self.chances = dict(zip(fit.terms, _chances(tests, len(fit.terms)), strict=True))
            if step == steps or not self._step(fit, parents, tests):
                return

    def _partial_pairs(
        self, fit: Regression, points: Points, rates: Floats
    ) -> tuple[list[Term], list[Term]]:
        """The pairs whose transform has the largest mean, and those with the largest σ.

        With u_j = a_j W_S(x_j) and M_jk = Π_i (1 + t_i² W_i(x_j) W_i(x_k)), the mean is Σ u_j and
        σ² is uᵀ M u - mean², both in units of the prior variance of S.
        """
        owners = self._basis.owners
        left, right = np.nonzero(owners[:, None] < owners)
        order = np.argsort(-_shares(fit, self._basis.singles)[left, right])[:TRANSFORMED_PAIRS]
        left, right, newest = left[order], right[order], slice(-TRANSFORMED_ROWS, None)
        squared = np.tanh(rates / 2) ** 2
        kernel = Kernel(self._basis.space, points[newest])
        M = kernel.correlations(
            kernel.features(points[newest]), 2 * np.arctanh(squared.clip(max=0.9))
        )
        M = M * np.exp(np.log1p(squared).sum().clip(max=30)) - 1  # less the term of the mean
        u = (fit.spins[left, newest] * fit.spins[right, newest] * fit.duals[newest]).astype(
            np.float32
        )
        variances = np.einsum("sp,sp->s", u @ M.astype(np.float32), u) / (
            (u**2).sum(axis=1) + 1e-30
        )
        count = min(PAIRS_PER_CONTRAST * self._size, MAX_PAIRS, len(left))
        pairs: list[Term] = list(zip(left.tolist(), right.tolist(), strict=True))
        return pairs[:count], [pairs[index] for index in np.argsort(-variances)[:count]]

    def _tests(self, fit: Regression, parents: list[Term], relatives: int) -> Tests:
        """Test the terms, and all that differ from a parent by one contrast.

        A candidate's relatives are those of the first parents that it differs from by one contrast.
        Real edges come in clusters, so a family with more relatives has more discoveries.
        """
        size, count, owners = self._size, len(fit.terms), self._basis.owners
        shares = _shares(fit, parents)
        if not self._basis.space.binary:
            for row, parent in zip(shares, parents, strict=True):  # one contrast a variable
                row[np.isin(owners, owners[list(parent)])] = 0
        keys = np.array([np.bitwise_xor.reduce(self._keys[list(term)]) for term in parents])
        tested = np.concatenate([[0], keys[: count - 1], (keys[:, None] ^ self._keys).ravel()])
        _, first, same = np.unique(tested, return_index=True, return_inverse=True)
        from_singles, from_edges, _ = np.split(same[count:], [size * size, size * relatives])
        families = 2 * np.minimum(np.bincount(from_edges, minlength=len(first)), MAX_RELATIVES)
        families[from_singles] |= 1  # pairs are few, and are tested apart
        families[first <= size] = -1  # the constant and the singles always stay
        order = np.argsort(first)
        scores = np.concatenate([fit.significances(), shares.ravel()])
        sizes = np.bincount(families[families >= 0], minlength=1)
        sizes[0] = max(sizes[0], comb(size, 3))  # σ has picked these from among all triples
        return Tests(scores[first[order]], families[order], sizes, first[order] - count)

    def _step(self, fit: Regression, parents: list[Term], tests: Tests) -> bool:
        """Drop the terms that fail their test and admit candidates that pass. Say if any did."""
        scores, origins = tests.scores, tests.origins
        count = len(fit.terms)
        margins = (scores - _thresholds(tests))[count:]
        rows = fit.spins.shape[1]
        listed: dict[Term, int] = {}
        ratios = np.outer([fit.ratios[list(parent)].prod() for parent in parents], fit.ratios)
        sizes = scores[count:] * ratios.ravel()[origins[count:]]  # of the coefficients, in σ
        length = min(SHORTLIST, rows // 2)
        best = np.append(np.argsort(-margins)[:length], np.argsort(-sizes)[: length // 10])
        for index in (count + best).tolist():
            row, contrast = divmod(int(origins[index]), self._size)
            term = tuple(sorted({*parents[row]} ^ {contrast}))
            cells = prod(self._basis.space.knots[self._basis.owners[list(term)]].tolist())
            waves = prod(self._basis.frequencies[list(term)].tolist())
            if scores[index] > 0 and cells <= MAX_TABLE_CELLS and waves <= MAX_WAVES:
                listed[term] = index
                grown = (parents[row], contrast) if contrast in term else (term[:-1], term[-1])
                self.reasons[term] = grown
        scores[list(listed.values())] = np.abs(fit.z_scores(list(listed)))
        thresholds = _thresholds(tests)
        passed = scores >= thresholds
        if dropped := not passed[:count].all():
            fit.keep(np.flatnonzero(passed[:count]).tolist())
        gains = scores**2 - thresholds**2
        new = sorted((t for t in listed if passed[listed[t]]), key=lambda t: -gains[listed[t]])
        new = new[: self._room(fit)]
        added = new and fit.admit(new, thresholds[[listed[term] for term in new]])
        self.reasons = {term: self.reasons[term] for term in fit.terms if term in self.reasons}
        return dropped or bool(added)

    def _room(self, fit: Regression) -> int:
        most = int(TERMS_PER_ROW * fit.spins.shape[1]) + self.faint
        most = min(most, self._size + MAX_EDGE_TERMS)
        return max(most - len(fit.terms), 0)


def _shares(fit: Regression, subsets: Sequence[Term]) -> Floats:
    """What each contrast adds to the σ of each subset, as a z-score: one matrix product.

    The coefficient of S differs between x_v = 1 and x_v = 0 by twice that of S with v.
    """
    spins = fit.spins.astype(np.float32)
    columns, fitted = Columns(subsets)(spins), set(fit.terms)
    # A fitted term times a variable that seldom varies holds little that is new.
    centred = np.array([subset in fitted for subset in subsets])
    columns[centred] -= columns[centred].mean(axis=1, keepdims=True)
    weighted = (spins - spins.mean(axis=1, keepdims=True)) * fit.duals.astype(np.float32)
    variances = columns**2 @ (weighted**2).T
    shares: Floats = np.abs(columns @ weighted.T) / np.sqrt(variances + 1e-30, dtype=np.float64)
    return shares


def _thresholds(tests: Tests) -> Floats:
    """The z-score that each test must reach: Benjamini-Hochberg within its family."""
    thresholds = np.zeros(len(tests.scores))
    for family in np.flatnonzero(tests.sizes):
        members = tests.families == family
        ranked = -np.sort(-tests.scores[members & (tests.scores > 1)])  # no lower score could pass
        levels = FALSE_DISCOVERY_RATE * np.arange(1, len(ranked) + 2) / tests.sizes[family]
        needed = -ndtri(levels / 2)
        thresholds[members] = needed[np.flatnonzero(ranked >= needed[:-1]).max(initial=0)]
    return thresholds


def _chances(tests: Tests, count: int) -> list[float]:
    """How likely each fitted term is to be real: its Bayes factor against its family's odds.

    The factor is for the likeliest variance of the term (Tipping and Faul, 2003).
    """
    families, squares = tests.families[:count], np.maximum(tests.scores[:count] ** 2, 1)
    grown = families >= 0
    odds = np.bincount(families[grown], minlength=len(tests.sizes)) / np.maximum(tests.sizes, 1)
    chances = np.ones(count)
    factors = (squares - np.log(squares) - 1) / 2
    chances[grown] = expit(factors[grown] + np.log(odds[families[grown]]))
    return list(chances.tolist())
