"""Growing the hypergraph from partial signals that are significant rather than non-zero."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from eda.arrays import Bits, Edge, Floats, Indices
from eda.learners.statistical.regression import Regression
from eda.search.protocol import Reason

MOST_VARIABLES = 1500
"""Past this, testing every term against every variable would take too much memory."""

MOST_EDGES = 2000
"""This bounds the time and memory of a fit."""

TERMS_PER_POINT = 0.6
"""Nearer to one term a point, the fit would interpolate and its tests would mean nothing."""

POINTS_PER_VARIABLE = 2
"""Growth needs this many times n points."""

MOST_CELLS, MOST_ROWS = 10_000_000, 20_000
"""It reads no more bits and no more rows than this."""

SHORTLIST = 300
"""How many candidates one step may admit."""

LEADS_PER_VARIABLE, MOST_LEADS = 2, 400
"""The strongest pairs are extended before they are significant, as a triple may bear them out."""

FALSE_SHARE = 0.2
"""The false discovery rate of edges on trial. It is high because a weak edge leads to others."""

MOST_RELATIVES = 4
"""Candidates with this many relatives, or more, are tested as one family."""

FRESH_T, SURE_T = 3.0, 6.0
"""An edge is confirmed by this t-value on points that came after it, or by that on all points."""


def most_rows(n: int) -> int:
    """How many points of n bits growth should be given at most."""
    return min(MOST_ROWS, MOST_CELLS // n)


class Signals(NamedTuple):
    """One test for each of the fit's terms, in order, and then one for each candidate."""

    scores: Floats
    thresholds: Floats
    origins: Indices
    """For a candidate, its parent's position times n, plus the variable added or taken away."""
    parents: list[Edge]


class Hypergraph:
    """Edges on trial and confirmed, kept from one sample to the next, longer one."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.singles: list[Edge] = [(variable,) for variable in range(n)]
        self.admitted_at: dict[Edge, int] = {}
        """Every edge in the fit, with the number of points that had a say in choosing it."""
        self.confirmed: list[Edge] = []
        self.reasons: dict[Edge, Reason] = {}
        # A term's key is the XOR of its variables' keys, so equal candidates are found by sorting.
        self._keys = np.random.default_rng(0).integers(1 << 62, size=n)

    def grow(
        self, points: Bits, scales: Sequence[Floats], *, steps: int, hints: Sequence[Edge] = ()
    ) -> Regression:
        """Admit and drop edges until nothing changes, then see which of them are confirmed.

        `scales` holds the points' values on one or more scales, of which the best fitted is used.
        `hints` are edges that were seen elsewhere.
        """
        fit = Regression(points, scales, [*self.singles, *self.admitted_at])
        hints = [edge for edge in hints if edge not in self.admitted_at][: self._room(fit)]
        fit.admit(hints, np.full(len(hints), FRESH_T))
        for _ in range(steps):
            if not self._step(fit):
                break
        edges = fit.terms[1 + self.n :]
        self.admitted_at = {edge: self.admitted_at.get(edge, len(points)) for edge in edges}
        self._confirm(fit)
        return fit

    def _step(self, fit: Regression) -> bool:
        """Drop the edges that fail their test and admit candidates that pass. Say if any did."""
        scores, thresholds, origins, parents = self._signals(fit)
        size, passed = len(fit.terms), scores >= thresholds
        if dropped := not passed[:size].all():
            fit.keep(np.flatnonzero(passed[:size]).tolist())
        new = size + np.flatnonzero(passed[size:])
        new = new[np.argsort(thresholds[new] ** 2 - scores[new] ** 2)][: self._room(fit)]
        reasons = {}
        for origin in origins[new].tolist():
            parent, variable = parents[origin // self.n], origin % self.n
            edge = tuple(sorted({*parent} ^ {variable}))
            reasons[edge] = _reason(edge, parent, variable)
        added = fit.admit(list(reasons), thresholds[new])
        self.reasons.update({edge: reasons[edge] for edge in added})
        return dropped or bool(added)

    def _signals(self, fit: Regression) -> Signals:
        """Test the terms, and all that differ from one of them by a variable.

        A candidate's relatives are the edges that it differs from by one variable. Real edges come
        in clusters, so a family with more relatives has more discoveries and a lower threshold.
        """
        n, size = self.n, len(fit.terms)
        pairs = fit.partial_signals(self.singles)
        parents = list(dict.fromkeys([*fit.terms[1:], *_leads(pairs)]))
        signals = np.concatenate([pairs, fit.partial_signals(parents[n:])])
        keys = np.array([np.bitwise_xor.reduce(self._keys[list(term)]) for term in parents])
        tested = np.concatenate([[0], keys[: size - 1], (keys[:, None] ^ self._keys).ravel()])
        _, first, same = np.unique(tested, return_index=True, return_inverse=True)

        from_singles, from_edges = np.split(same[size:], [n * n])
        families = 2 * np.minimum(np.bincount(from_edges, minlength=len(first)), MOST_RELATIVES)
        families[from_singles] |= 1  # pairs are few, and are tested apart
        families[first <= n] = -1  # the constant and the singles always stay
        order = np.argsort(first)
        scores = np.abs(np.concatenate([fit.t_values(), signals.ravel()])[first[order]])
        return Signals(scores, _thresholds(scores, families[order]), first[order] - size, parents)

    def _room(self, fit: Regression) -> int:
        most = min(int(TERMS_PER_POINT * len(fit.points)), self.n + MOST_EDGES)
        return min(max(most - len(fit.terms), 0), SHORTLIST)

    def _confirm(self, fit: Regression) -> None:
        since = [self.admitted_at.get(term, len(fit.points)) for term in fit.terms]
        holds = (fit.t_values_after(since) >= FRESH_T) | (np.abs(fit.t_values()) >= SURE_T)
        self.confirmed = [fit.terms[index] for index in np.flatnonzero(holds) if index > self.n]


def _leads(pairs: Floats) -> list[Edge]:
    n = len(pairs)
    left, right = np.triu_indices(n, 1)
    strongest = np.argsort(-np.abs(pairs[left, right]))[: min(LEADS_PER_VARIABLE * n, MOST_LEADS)]
    return list(zip(left[strongest].tolist(), right[strongest].tolist(), strict=True))


def _reason(edge: Edge, parent: Edge, variable: int) -> Reason:
    """Any coefficient one variable short of an edge is partial, also if it came from above."""
    return Reason(parent, variable) if variable in edge else Reason(edge[:-1], edge[-1])


def _thresholds(scores: Floats, families: Indices) -> Floats:
    """The z-score that each test must reach: Benjamini-Hochberg within its family."""
    thresholds = np.zeros(len(scores))
    for family in range(families.max() + 1):
        members = families == family
        if size := int(members.sum()):
            ranked = -np.sort(-scores[members & (scores > 1)])  # no lower score could pass
            needed = -ndtri(FALSE_SHARE * np.arange(1, len(ranked) + 2) / (2 * size))
            thresholds[members] = needed[np.flatnonzero(ranked >= needed[:-1]).max(initial=0)]
    return thresholds
