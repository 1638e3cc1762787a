"""Gibbs sampling with cooling, by single bits and by whole edges."""

from typing import NamedTuple

import numpy as np

from eda.arrays import Floats, Indices
from eda.compiled import compiled
from eda.sampling.network import ROUNDING, Network, Spins, term_values

HOT, COLD = 0.3, 0.12
"""The first and last temperatures, as shares of the cost of a flip at a local optimum."""

SPARE_NOISE = 2048
"""Sweeps read their noise from one table, each at its own offset below this."""

BLOCK_EFFORT = 0.5
"""The work spent on block moves in a sweep, in array look-ups for each variable."""

MAX_CLIMBING_SWEEPS = 100
"""A climb ends long before this, unless rounding makes it circle."""


class State(NamedTuple):
    """A point, with the sums that make a flip's gain a look-up."""

    spins: Spins
    values: Floats
    """Each term's value, kept up to date except for pairs."""
    gains: Floats
    """What flipping each variable would add to the model's value."""


def random_spins(shape: int | tuple[int, int], rng: np.random.Generator) -> Spins:
    """Uniformly random points."""
    return np.where(rng.random(shape) < 0.5, 1.0, -1.0)


def cooling_schedule(network: Network, sweeps: int, rng: np.random.Generator) -> Floats:
    """A temperature for each sweep, falling through the costs of flips at a local optimum.

    Each scale gets sweeps in proportion to the variables that freeze there. Coefficients would
    be a poor guide, since a penalty hides a small objective in the differences of large ones.
    """
    spins = random_spins(network.n, rng)
    costs = climb(network, spins)
    costs = np.sort(costs[costs > 0])[::-1] if costs.any() else np.abs(network.coefficients[:1])
    progress = np.linspace(0.0, 1.0, sweeps)
    scales = np.exp(np.interp(progress * (len(costs) - 1), np.arange(len(costs)), np.log(costs)))
    temperatures: Floats = scales * HOT * (COLD / HOT) ** progress
    return temperatures


def cool(network: Network, spins: Spins, temperatures: Floats, rng: np.random.Generator) -> None:
    """Sweep once at each temperature, then climb to a local optimum."""
    # A flip is taken with probability 1 / (1 + exp(-gain / T)): when gain > T · logistic noise.
    noise = rng.logistic(size=network.n + SPARE_NOISE)
    offsets = rng.integers(SPARE_NOISE, size=len(temperatures))
    edges = rng.permutation(np.flatnonzero(np.diff(network.bounds) > 1))
    _sweep(network, _state_at(network, spins), temperatures, noise, offsets, edges)
    climb(network, spins)


def climb(network: Network, spins: Spins) -> Floats:
    """Flip single bits while that gains. Return what each flip would then cost, 0 for a tie."""
    magnitudes = np.abs(network.coefficients)[network.incident]
    ties = 4 * ROUNDING * np.add.reduceat(magnitudes, network.offsets[:-1])
    for _ in range(MAX_CLIMBING_SWEEPS):
        state = _state_at(network, spins)  # afresh, so that no rounding has built up
        if not _flip_above(network, state, 1.0, ties):
            break
    return np.where(-state.gains > ties, -state.gains, 0.0)


@compiled
def _state_at(network: Network, spins: Spins) -> State:
    values = term_values(network, spins)
    gains = np.zeros(len(spins))
    for variable in range(len(spins)):
        for slot in range(network.offsets[variable], network.offsets[variable + 1]):
            gains[variable] -= 2 * values[network.incident[slot]]
    return State(spins, values, gains)


@compiled
def _sweep(
    network: Network,
    state: State,
    temperatures: Floats,
    noise: Floats,
    offsets: Indices,
    edges: Indices,
) -> None:
    credit, turn = 0.0, 0
    for sweep, temperature in enumerate(temperatures):
        _flip_above(network, state, temperature, noise[offsets[sweep] :])
        credit += BLOCK_EFFORT * len(state.spins)
        draw = offsets[sweep]
        while credit > 0 and len(edges):
            draw = draw - 1 if draw else len(noise) - 1
            turn = turn - 1 if turn else len(edges) - 1
            credit -= _flip_edge_above(network, state, edges[turn], temperature * noise[draw])


@compiled
def _flip_above(network: Network, state: State, temperature: float, noise: Floats) -> int:
    """Flip each variable in turn if it gains more than temperature · noise. Count the flips."""
    gains = state.gains
    flips = 0
    for variable in range(len(gains)):
        if gains[variable] > temperature * noise[variable]:
            _flip(network, state, variable)
            flips += 1
    return flips


@compiled
def _flip_edge_above(network: Network, state: State, term: int, threshold: float) -> int:
    """Flip all of a term's variables if that gains more than the threshold. Return the work."""
    members, offsets = network.members, network.offsets
    first, last = np.int64(network.bounds[term]), np.int64(network.bounds[term + 1]) - 1
    head, tail = np.int64(members[first]), np.int64(members[last])
    if last - first == 1 and offsets[head + 1] - network.pair_ends[head] == 0:
        value = network.coefficients[term] * state.spins[head] * state.spins[tail]
        if state.gains[head] + state.gains[tail] + 4 * value <= threshold:
            return 4
    gain, work = 0.0, 0
    for place in range(first, last):
        variable = np.int64(members[place])
        gain += state.gains[variable]
        work += 2 * (np.int64(offsets[variable + 1]) - np.int64(offsets[variable]))
        _flip(network, state, variable)
    if gain + state.gains[tail] > threshold:
        _flip(network, state, tail)
    else:
        for place in range(first, last):
            _flip(network, state, np.int64(members[place]))
    return work


@compiled
def _flip(network: Network, state: State, variable: int) -> None:
    bounds, members, _, offsets, pair_ends, incident, partners, couplings = network
    spins, values, gains = state
    gain, step = gains[variable], 4 * spins[variable]
    for slot in range(offsets[variable], pair_ends[variable]):
        gains[partners[slot]] += step * couplings[slot] * spins[partners[slot]]
    for slot in range(pair_ends[variable], offsets[variable + 1]):
        term = incident[slot]
        change = 4 * values[term]
        values[term] = -values[term]
        for place in range(bounds[term], bounds[term + 1]):
            gains[members[place]] += change
    spins[variable], gains[variable] = -spins[variable], -gain
