"""A model as the sampler reads it: sparse arrays that lead from a variable to its terms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eda.arrays import Flags, Floats, Indices
from eda.compiled import compiled
from eda.walsh.terms import FlatTerms

Spins = Floats
"""A point as the values W_i, each +1.0 or -1.0."""

Unsigned = NDArray[np.uint32]
"""Indices that compiled loops need not check for being negative."""

ROUNDING = 4 * float(np.finfo(np.float64).eps)
"""A gain below this share of the terms behind it is a tie."""


class TermIndex(NamedTuple):
    """The terms, and for each variable v the slots offsets[v] : offsets[v + 1] of its own."""

    bounds: Unsigned
    members: Unsigned
    """Term t is on the variables members[bounds[t] : bounds[t + 1]]."""
    coefficients: Floats
    offsets: Unsigned
    pair_ends: Unsigned
    """A variable's pairs fill its first slots, up to here, for they can be updated faster."""
    incident: Unsigned
    """The term in each slot."""
    partners: Unsigned
    couplings: Floats
    """In a pair's slot, its other variable and its coefficient."""

    @property
    def n(self) -> int:
        """The number of variables."""
        return len(self.pair_ends)


def build_network(
    n: int, bounds: Indices | Unsigned, members: Indices | Unsigned, coefficients: Floats
) -> TermIndex:
    """Index the terms by variable, leaving out those that are zero.

    The coefficients are scaled by a power of two, which is exact, so that no sum overflows.
    """
    coefficients = np.ldexp(coefficients, -np.frexp(np.abs(coefficients).max(initial=0.0))[1])
    orders = np.diff(bounds)
    kept = coefficients != 0
    members = members[np.repeat(kept, orders)].astype(np.uint32)
    coefficients = coefficients[kept]
    network = TermIndex(
        bounds=_running_total(orders[kept]),
        members=members,
        coefficients=coefficients,
        offsets=_running_total(np.bincount(members, minlength=n)),
        pair_ends=np.empty(n, dtype=np.uint32),
        incident=np.empty_like(members),
        partners=np.zeros_like(members),
        couplings=np.zeros(len(members)),
    )
    _fill_slots(network)
    return network


def given(terms: FlatTerms, fixed: Flags, spins: Spins) -> FlatTerms:
    """The terms on the other variables, when the fixed ones have these values."""
    if not fixed.any():
        return terms
    bounds, members, coefficients = terms
    signs = np.multiply.reduceat(np.where(fixed, spins, 1.0)[members], bounds[:-1])
    bounds = np.append(0, np.cumsum(~fixed[members]))[bounds]
    return FlatTerms(bounds, members[~fixed[members]], coefficients * signs * (np.diff(bounds) > 0))


def restrict(network: TermIndex, chosen: Flags) -> TermIndex:
    """The network on the chosen variables, renumbered. They must be whole components."""
    if chosen.all():
        return network
    inside = chosen[network.members[network.bounds[:-1]]]
    numbers = np.cumsum(chosen) - 1
    return build_network(
        int(chosen.sum()), network.bounds, numbers[network.members], network.coefficients * inside
    )


def _running_total(sizes: Indices | Unsigned) -> Unsigned:
    totals = np.zeros(len(sizes) + 1, dtype=np.uint32)
    totals[1:] = sizes.cumsum()
    return totals


@compiled
def _fill_slots(network: TermIndex) -> None:
    bounds, members, coefficients, offsets, pair_ends, incident, partners, couplings = network
    other_starts = np.empty(len(pair_ends), dtype=np.uint32)
    for variable in range(len(pair_ends)):
        pair_ends[variable] = offsets[variable]
        other_starts[variable] = offsets[variable + 1]
    for term in range(len(coefficients)):
        first, end = bounds[term], bounds[term + 1]
        for place in range(first, end):
            variable = members[place]
            if end - first == 2:
                slot = pair_ends[variable]
                pair_ends[variable] += 1
                partners[slot] = members[first] + members[first + 1] - variable
                couplings[slot] = coefficients[term]
            else:
                other_starts[variable] -= 1
                slot = other_starts[variable]
            incident[slot] = term


@compiled
def term_values(network: TermIndex, spins: Spins) -> Floats:
    """What each term adds to the model's value at this point."""
    bounds, members = network.bounds, network.members
    values = np.empty(len(network.coefficients))
    for term in range(len(values)):
        value = network.coefficients[term]
        for place in range(bounds[term], bounds[term + 1]):
            value *= spins[members[place]]
        values[term] = value
    return values


@compiled
def clusters(network: TermIndex, colours: Indices) -> Indices:
    """Label each variable by the lowest that terms link it to, through its own colour alone.

    Colours are small numbers, and variables of colour 0 are left unlinked.
    """
    bounds, members = network.bounds, network.members
    labels = np.empty(len(colours), dtype=np.int64)
    highest = 0
    for variable in range(len(colours)):
        labels[variable] = variable
        highest = max(highest, colours[variable])
    # For each colour: the last term that had it, plus 1, and the cluster that it had there.
    met_in = np.zeros(highest + 1, dtype=np.int64)
    met_as = np.zeros(highest + 1, dtype=np.int64)
    for term in range(len(network.coefficients)):
        for place in range(bounds[term], bounds[term + 1]):
            root = np.int64(members[place])
            colour = colours[root]
            while labels[root] != root:  # union-find, halving the path as it goes
                labels[root] = labels[labels[root]]
                root = labels[root]
            if colour and met_in[colour] == term + 1:
                labels[max(root, met_as[colour])] = min(root, met_as[colour])
            met_in[colour], met_as[colour] = term + 1, labels[root]
    for variable in range(len(colours)):
        labels[variable] = labels[labels[variable]]
    return labels
