"""A model in the basis of flips from an anchor, and its exact conversion to Walsh terms.

With z the variables in which a point differs from the anchor, f(z) = f(anchor) + Σ_{T ⊆ z} c_T.
The 2^k rows of a subset Walsh transform at the anchor determine the c_T of that subset and are
determined by them. But here each row gives one coefficient, whichever subset asked for it.
"""

from collections import defaultdict

import numpy as np

from eda.arrays import Bits, Edge, Floats, Indices
from eda.compiled import compiled
from eda.search.protocol import Reason
from eda.walsh.model import WalshModel


def without(edge: Edge, variable: int) -> Edge:
    """The edge less one of its variables."""
    place = edge.index(variable)
    return edge[:place] + edge[place + 1 :]


def joined(edge: Edge, variable: int) -> Edge:
    """The edge with one more variable."""
    return tuple(sorted((*edge, variable)))


class FlipModel:
    """The coefficients c_T that are not zero."""

    def __init__(self, anchor: Bits, base: float) -> None:
        self.anchor, self.base = anchor, base
        self.terms: dict[Edge, float] = {}
        self.extensions: defaultdict[Edge, set[int]] = defaultdict(set)
        """For a set of variables, those that complete it to a term."""
        self.reasons: dict[Edge, Reason] = {}
        self.interactions = 0
        """How many of the terms have two variables or more."""
        # Terms are chained by their first variable, so a prediction reads only those it may need.
        self._slots: dict[Edge, int] = {}
        self._heads = np.full(len(anchor), -1)
        self._table = np.empty(64, dtype=np.int64)  # for each term: next, order, variables
        self._coefficients = np.empty(64)
        self._used = 0
        self._walsh: defaultdict[Edge, float] = defaultdict(float, {(): base})
        self._unconverted: defaultdict[Edge, float] = defaultdict(float)

    def set(self, edge: Edge, coefficient: float) -> None:
        """Give a term its coefficient; zero removes it."""
        old = self.terms.pop(edge, 0.0)
        self._unconverted[edge] += coefficient - old
        self.interactions += (len(edge) > 1) * (bool(coefficient) - bool(old))
        slot = self._slots[edge] if edge in self._slots else self._new_slot(edge)
        self._coefficients[slot] = coefficient
        if coefficient:
            self.terms[edge] = coefficient
        for variable in edge:
            extensions = self.extensions[without(edge, variable)]
            (extensions.add if coefficient else extensions.discard)(variable)

    def predict(self, flips: Bits) -> tuple[float, int, int]:
        """f(z) - f(anchor) by the model, and how many terms of even and of odd order it sums."""
        return _predict(flips, self._heads, self._table, self._coefficients)

    def to_walsh(self, tolerance: float) -> tuple[WalshModel, float]:
        """The same function in Walsh terms, less those that are only rounding, and their mass."""
        changes, self._unconverted = self._unconverted, defaultdict(float)
        holding: defaultdict[int, list[Edge]] = defaultdict(list)
        for edge in changes:
            for variable in edge:
                holding[variable].append(edge)
        for variable, edges in holding.items():  # substitute z_i = (1 - W_i(anchor) W_i) / 2
            slope = -0.5 if self.anchor[variable] else 0.5
            for edge in edges:
                rest = without(edge, variable)
                if rest not in changes:
                    self._inherit(rest, edge, holding)
                changes[rest] += changes[edge] / 2
                changes[edge] *= slope
        for edge, change in changes.items():
            self._walsh[edge] += change
        terms = {edge: c for edge, c in self._walsh.items() if edge and abs(c) > tolerance}
        dropped = sum(abs(c) for edge, c in self._walsh.items() if edge and edge not in terms)
        return WalshModel(len(self.anchor), terms, self._walsh[()]), dropped

    def _inherit(self, subset: Edge, edge: Edge, holding: dict[int, list[Edge]]) -> None:
        """A subset enters the Walsh model through the transform of a larger edge."""
        for variable in subset:
            holding[variable].append(subset)
        if len(subset) > 1 and edge in self.reasons:
            self.reasons.setdefault(subset, self.reasons[edge])

    def _new_slot(self, edge: Edge) -> int:
        slot, self._used = self._used, self._used + 2 + len(edge)
        if self._used > len(self._table):
            self._table = np.resize(self._table, 2 * self._used)
            self._coefficients = np.resize(self._coefficients, 2 * self._used)
        self._table[slot : self._used] = (self._heads[edge[0]], len(edge), *edge)
        self._heads[edge[0]] = self._slots[edge] = slot
        return slot


@compiled
def _predict(
    flips: Bits, heads: Indices, table: Indices, coefficients: Floats
) -> tuple[float, int, int]:
    total, lost, terms, odd = 0.0, 0.0, 0, 0
    for first in range(len(flips)):
        slot = heads[first] if flips[first] else -1
        while slot >= 0:
            order, active = table[slot + 1], coefficients[slot] != 0.0
            for place in range(slot + 3, slot + 2 + order):
                active &= flips[table[place]] != 0
            if active:  # Kahan's sum, lest large terms drown those twelve orders smaller
                addend = coefficients[slot] - lost
                grown = total + addend
                lost, total = (grown - total) - addend, grown
                terms, odd = terms + 1, odd + order % 2
            slot = table[slot]
    return total, terms - odd, odd
