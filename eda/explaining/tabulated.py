"""Shapley values and effects from a game's values alone, for models that have no closed form."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.special import comb

from eda.arrays import Edge, Flags, Floats
from eda.walsh.transform import settings

MOST_TABULATED, ORDERS = 12, 128
"""Every coalition of so many players is evaluated. With more, so many random orders of them are."""

MOST_PAIRS = 5000
"""With more players than that, effects of pairs are listed if there are at most so many."""

Values = Callable[[Flags], Floats]
"""The value of each coalition, which is a row with a flag for each player."""


def shapley_weights(coalitions: Flags) -> Floats:
    """What each coalition's value, in rows, counts for in each player's share."""
    count = coalitions.shape[1]
    others = coalitions.sum(axis=1, keepdims=True) - coalitions
    return np.asarray((2.0 * coalitions - 1) / (count * comb(count - 1, others)))


def shapley_by_values(values: Values, count: int) -> Floats:
    """Each player's mean gain on joining, over all orders or over a sample and their reverses."""
    if count <= MOST_TABULATED:
        coalitions = settings(count).astype(bool)
        return np.asarray(values(coalitions) @ shapley_weights(coalitions))
    turns = np.random.default_rng(0).random((ORDERS // 2, count)).argsort(axis=1)
    steps = np.arange(count + 1)[:, np.newaxis]
    gains = [np.diff(values(turn < steps))[turn] for turn in np.vstack([turns, count - 1 - turns])]
    return np.asarray(np.mean(gains, axis=0))


def effects_by_values(values: Values, count: int) -> dict[Edge, float]:
    """The effect of each set of players, by their places. Of many, only singles and pairs."""
    highest = count if count <= MOST_TABULATED else 1 + (comb(count, 2) <= MOST_PAIRS)
    sets = [each for size in range(highest + 1) for each in combinations(range(count), size)]
    coalitions = np.zeros((len(sets), count), dtype=bool)
    for coalition, members in zip(coalitions, sets, strict=True):
        coalition[list(members)] = True
    effects = dict(zip(sets, values(coalitions).tolist(), strict=True))
    for player in range(count):  # the Möbius transform, one player at a time
        for members in (each for each in sets if player in each):
            effects[members] -= effects[tuple(i for i in members if i != player)]
    del effects[()]
    return effects
