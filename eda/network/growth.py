"""Growing the hypergraph by the subset Walsh transform of the fitted network.

Over all backgrounds, the coefficient of a subset S has the mean α_S, and its σ² is the sum of
α_K² over the K that hold S and more. Where σ stands out, S is partial, and it is extended by the
variables that account for most of σ.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from eda.arrays import Floats, Indices, Points
from eda.network.prior import Distances
from eda.network.regression import Regression
from eda.walsh.basis import Basis, Columns, Term

MAX_CONTRASTS = 1500
"""Past this, testing every term against every contrast would take too much memory."""

MAX_EDGE_TERMS, TERMS_PER_ROW = 2000, 0.6
"""These bound the cost of a fit, and keep it from interpolating, where tests mean nothing."""

MAX_TABLE_CELLS = 2**16
"""An interaction with a larger table is left to the dense part."""

SHORTLIST = 300
"""How many candidates get an exact test in one step."""

PAIRS_PER_CONTRAST, MAX_PAIRS = 1, 200
"""So many pairs with the largest mean, and as many with the largest σ, are extended untested."""

TRANSFORMED_PAIRS, TRANSFORMED_ROWS = 2000, 500
"""σ is worked out for at most so many pairs, from the newest so many rows."""

FALSE_DISCOVERY_RATE = 0.2
"""Of the edges in the fit. It is high because a weak edge leads to others."""

CONFIRMING_LEVEL = 0.05
"""The chance that a family of tests confirms any false edge."""

MAX_RELATIVES = 4
"""Candidates with this many relatives, or more, are tested as one family."""


class Tests(NamedTuple):
    """One test for each of the fit's terms, in order, and then one for each candidate."""

    scores: Floats
    families: Indices
    origins: Indices
    """For a candidate: its parent's position times the contrasts, plus the one that differs."""


class Growth:
    """Admits and drops terms of a regression."""

    def __init__(self, basis: Basis) -> None:
        self.doubtful: set[Term] = set()
        """The terms that are worth fitting, but too uncertain to report."""
        self.suggested: list[Term] = []
        """Terms that need only a single test, since something else speaks for them."""
        self.reasons: dict[Term, tuple[Term, int]] = {}
        """The partial subset and the contrast from which each term grew."""
        self._basis, self._size = basis, len(basis.owners)
        # A term's key is the XOR of its contrasts' keys, so equal candidates are found by sorting.
        self._keys = np.random.default_rng(0).integers(1 << 62, size=self._size)

    def grow(self, fit: Regression, points: Points, rates: Floats, steps: int) -> None:
        """Change the fit's terms until every one passes its test and no other does."""
        fitted = set(fit.terms)
        if new := [t for t in dict.fromkeys(self.suggested) if t not in fitted][: self._room(fit)]:
            fit.admit(new, np.full(len(new), -ndtri(CONFIRMING_LEVEL / 2)))
        pairs = self._partial_pairs(fit, points, rates)
        for step in range(steps + 1):
            parents = list(dict.fromkeys([*fit.terms[1:], *pairs]))
            tests = self._tests(fit, parents)
            sizes = np.bincount(tests.families + 1)[tests.families[: len(fit.terms)] + 1]
            sure = tests.scores[: len(fit.terms)] >= -ndtri(CONFIRMING_LEVEL / (2 * sizes))
            self.doubtful = {term for term, ok in zip(fit.terms, sure, strict=True) if not ok}
            if step == steps or not self._step(fit, parents, tests):
                return

    def _partial_pairs(self, fit: Regression, points: Points, rates: Floats) -> list[Term]:
        """The pairs whose transform has the largest mean, and those with the largest σ.

        With u_j = a_j W_S(x_j) and M_jk = Π_i (1 + t_i² W_i(x_j) W_i(x_k)), the mean is Σ u_j and
        σ² is uᵀ M u - mean², both in units of the prior variance of S.
        """
        owners = self._basis.owners
        left, right = np.nonzero(owners[:, None] < owners)
        order = np.argsort(-_shares(fit, self._basis.singles)[left, right])[:TRANSFORMED_PAIRS]
        left, right, newest = left[order], right[order], slice(-TRANSFORMED_ROWS, None)
        squared = np.tanh(rates / 2) ** 2
        distances = Distances(self._basis.space, points[newest])
        M = distances.correlations(
            distances.indicators(points[newest]), 2 * np.arctanh(squared.clip(max=0.9))
        )
        M = M * np.exp(np.log1p(squared).sum().clip(max=30)) - 1  # less the term of the mean
        u = (fit.spins[left, newest] * fit.spins[right, newest] * fit.duals[newest]).astype(
            np.float32
        )
        variances = np.einsum("sp,sp->s", u @ M.astype(np.float32), u) / (
            (u**2).sum(axis=1) + 1e-30
        )
        count = min(PAIRS_PER_CONTRAST * self._size, MAX_PAIRS, len(left))
        chosen = np.union1d(np.arange(count), np.argsort(-variances)[:count])
        return list(zip(left[chosen].tolist(), right[chosen].tolist(), strict=True))

    def _tests(self, fit: Regression, parents: list[Term]) -> Tests:
        """Test the terms, and all that differ from a parent by one contrast.

        A candidate's relatives are the parents that it differs from by one contrast. Real edges
        come in clusters, so a family with more relatives has more discoveries.
        """
        size, count, owners = self._size, len(fit.terms), self._basis.owners
        shares = _shares(fit, parents)
        if not self._basis.space.binary:
            for row, parent in zip(shares, parents, strict=True):  # one contrast a variable
                row[np.isin(owners, owners[list(parent)])] = 0
        keys = np.array([np.bitwise_xor.reduce(self._keys[list(term)]) for term in parents])
        tested = np.concatenate([[0], keys[: count - 1], (keys[:, None] ^ self._keys).ravel()])
        _, first, same = np.unique(tested, return_index=True, return_inverse=True)
        from_singles, from_edges = np.split(same[count:], [size * size])
        families = 2 * np.minimum(np.bincount(from_edges, minlength=len(first)), MAX_RELATIVES)
        families[from_singles] |= 1  # pairs are few, and are tested apart
        families[first <= size] = -1  # the constant and the singles always stay
        order = np.argsort(first)
        scores = np.concatenate([np.abs(fit.coefficients) / fit.errors(), shares.ravel()])
        return Tests(scores[first[order]], families[order], first[order] - count)

    def _step(self, fit: Regression, parents: list[Term], tests: Tests) -> bool:
        """Drop the terms that fail their test and admit candidates that pass. Say if any did."""
        scores, families, origins = tests
        count = len(fit.terms)
        margins = (scores - _thresholds(scores, families))[count:]
        rows = fit.spins.shape[1]
        listed: dict[Term, int] = {}
        for index in (count + np.argsort(-margins)[: min(SHORTLIST, rows // 2)]).tolist():
            row, contrast = divmod(int(origins[index]), self._size)
            term = tuple(sorted({*parents[row]} ^ {contrast}))
            cells = prod(self._basis.space.sizes[self._basis.owners[list(term)]].tolist())
            if scores[index] > 0 and cells <= MAX_TABLE_CELLS:
                listed[term] = index
                grown = (parents[row], contrast) if contrast in term else (term[:-1], term[-1])
                self.reasons[term] = grown
        scores[list(listed.values())] = np.abs(fit.z_scores(list(listed)))
        thresholds = _thresholds(scores, families)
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
        most = min(int(TERMS_PER_ROW * fit.spins.shape[1]), self._size + MAX_EDGE_TERMS)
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


def _thresholds(scores: Floats, families: Indices) -> Floats:
    """The z-score that each test must reach: Benjamini-Hochberg within its family."""
    thresholds = np.zeros(len(scores))
    for family in range(families.max() + 1):
        members = families == family
        if size := int(members.sum()):
            ranked = -np.sort(-scores[members & (scores > 1)])  # no lower score could pass
            needed = -ndtri(FALSE_DISCOVERY_RATE * np.arange(1, len(ranked) + 2) / (2 * size))
            thresholds[members] = needed[np.flatnonzero(ranked >= needed[:-1]).max(initial=0)]
    return thresholds
