"""Partition crossover: the best of two points, piece by piece."""

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.compiled import compiled
from eda.sampling.network import ROUNDING, Network, Spins, components, term_values


def merge(network: Network, holder: Spins, challenger: Spins) -> Spins:
    """A point at least as good as both, which keeps the holder's values wherever they tie.

    The variables on which the two differ fall into pieces that share no term, so each piece can
    be taken from whichever point does better on it.
    """
    differs = holder != challenger
    pieces = components(network, differs)
    gains = _sure_gains(network, term_values(network, holder), differs, pieces)
    return np.where(gains[pieces] > 0, challenger, holder)


@compiled
def _sure_gains(network: Network, values: Floats, differs: Flags, pieces: Indices) -> Floats:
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
