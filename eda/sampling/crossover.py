"""The best that can be put together from the pieces of several points."""

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.compiled import compiled
from eda.sampling.elimination import eliminate
from eda.sampling.network import (
    ROUNDING,
    Spins,
    TermIndex,
    Unsigned,
    build_network,
    clusters,
    term_values,
)
from eda.sampling.ordering import interaction_graph, plan_elimination


def merge(network: TermIndex, holder: Spins, challenger: Spins) -> Spins:
    """A point at least as good as both, which keeps the holder's values wherever they tie.

    The variables on which the two differ fall into pieces that share no term, so each piece can
    be taken from whichever point does better on it.
    """
    differs = holder != challenger
    pieces = clusters(network, differs.astype(np.int64))
    gains = _sure_gains(network, term_values(network, holder), differs, pieces)
    return np.where(gains[pieces] > 0, challenger, holder)


def recombine(
    network: TermIndex, holder: Spins, others: Spins, max_width: int, rng: np.random.Generator
) -> Spins:
    """Improve the holder by flipping clusters: linked variables that the others flip together.

    With a variable for each cluster the network is much narrower, so elimination can choose
    among all the combinations at once.
    """
    patterns = (1 << np.arange(len(others))) @ (others != holder)
    roots, labels = np.unique(clusters(network, patterns + 1), return_inverse=True)
    bounds, members = _contract(network, labels)
    values = term_values(network, holder) * (np.diff(bounds) > 0)
    contracted = build_network(len(roots), bounds, members, values)
    signs = np.ones((1, len(roots)))
    eliminate(contracted, plan_elimination(interaction_graph(contracted), max_width, rng), signs)
    improved: Spins = holder * signs[0, labels]
    return improved


@compiled
def _contract(network: TermIndex, labels: Indices) -> tuple[Unsigned, Unsigned]:
    """Each term's edge among clusters: those that hold an odd number of its variables."""
    bounds = np.zeros(len(network.bounds), dtype=np.uint32)
    members = np.empty(len(network.members), dtype=np.uint32)
    odd = np.zeros(len(labels), dtype=np.bool_)
    used = 0
    for term in range(len(bounds) - 1):
        for place in range(network.bounds[term], network.bounds[term + 1]):
            odd[labels[network.members[place]]] ^= True
        for place in range(network.bounds[term], network.bounds[term + 1]):
            cluster = labels[network.members[place]]
            if odd[cluster]:
                odd[cluster] = False
                members[used] = cluster
                used += 1
        bounds[term + 1] = used
    return bounds, members[:used]


@compiled
def _sure_gains(network: TermIndex, values: Floats, differs: Flags, pieces: Indices) -> Floats:
    """What flipping each piece gains, less what rounding could account for."""
    bounds, members = network.bounds, network.members
    gains = np.zeros(len(pieces))
    for term in range(len(values)):
        odd, piece = False, 0
        for place in range(bounds[term], bounds[term + 1]):
            if differs[members[place]]:
                odd, piece = not odd, pieces[members[place]]
        if odd:
            gains[piece] -= 2 * values[term] + ROUNDING * abs(values[term])
    return gains
