"""Gibbs sampling with cooling, by single bits and by whole edges."""

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.compiled import compiled
from eda.sampling.network import ROUNDING, Spins, TermIndex, term_values

HOT, COLD = 0.35, 0.18
"""The first and last temperatures, as shares of what a flip costs at a local optimum."""

PROGRESS, QUANTILES = (0.0, 0.93, 1.0), (0.2, 0.85, 1.0)
"""Which of those costs, dearest first, sets the temperature at each stage of a run."""

SCALE = 2.5
"""Costs whose natural logarithms are this close are on the same scale."""

CROWDING = 0.7
"""A scale shared by m variables gets sweeps in proportion to m^(1 - this)."""

BLOCK_EFFORT = 2.0
"""The work on block moves in the last sweep, in updates of a term for each variable.

It rises to this from nothing, since single flips are enough until they freeze.
"""

GREEDY_SWEEPS = 4
"""Every run ends with these, at temperature zero."""

SPARE_NOISE = 2048
"""Sweeps read their noise from one table, each from its own place below this."""


def random_spins(shape: int | tuple[int, int], rng: np.random.Generator) -> Spins:
    """Uniformly random points."""
    return np.where(rng.random(shape) < 0.5, 1.0, -1.0)


class Gibbs:
    """Cools points of one network, in which every variable has a term."""

    def __init__(self, network: TermIndex, rng: np.random.Generator) -> None:
        self.network = network
        self.rng = rng
        # A flip is taken with probability 1 / (1 + exp(-gain / T)), so when gain > T · logistic.
        self._noise = rng.logistic(size=network.n + SPARE_NOISE)
        self._edges = rng.permutation(np.flatnonzero(np.diff(network.bounds) > 1))
        magnitudes = np.abs(network.coefficients)[network.incident]
        self._ties = ROUNDING * np.add.reduceat(magnitudes, network.offsets[:-1])
        self._quantiles, self._log_costs = self._survey_costs()

    def schedule(self, sweeps: int) -> Floats:
        """A temperature for each sweep, falling through the costs of flips at a local optimum.

        Coefficients would be a poor guide, since a penalty hides a small objective in the
        differences of large ones.
        """
        progress = np.linspace(0.0, 1.0, sweeps)
        quantiles = np.interp(progress, PROGRESS, QUANTILES)
        costs = np.exp(np.interp(quantiles, self._quantiles, self._log_costs))
        return np.append(costs * HOT * (COLD / HOT) ** progress, np.zeros(GREEDY_SWEEPS))

    def cool(self, temperatures: Floats) -> Spins:
        """Start at a random point, and sweep once at each temperature."""
        spins = random_spins(self.network.n, self.rng)
        shifts = self.rng.integers(SPARE_NOISE, size=len(temperatures))
        _sweep(self.network, spins, temperatures, self._noise, shifts, self._edges, BLOCK_EFFORT)
        return spins

    def flip_where_free(self, spins: Spins, wanted: Flags) -> None:
        """Flip those of the wanted variables that lose nothing by it."""
        self._sweep_above(spins, np.where(wanted, -self._ties, np.inf), sweeps=1)

    def _survey_costs(self) -> tuple[Floats, Floats]:
        """The logarithms of the costs at a local optimum, dearest first, and their quantiles."""
        spins = random_spins(self.network.n, self.rng)
        self._sweep_above(spins, self._ties, GREEDY_SWEEPS)
        costs = np.abs(self._sweep_above(spins, self._ties, GREEDY_SWEEPS))
        costs = costs[costs > 16 * self._ties]  # a sweep adds rounding of its own
        logs = np.sort(np.log(costs if len(costs) else np.abs(self.network.coefficients)))
        crowds = np.searchsorted(logs, logs + SCALE) - np.searchsorted(logs, logs - SCALE)
        shares = crowds[::-1] ** -CROWDING
        return (np.cumsum(shares) - shares / 2) / shares.sum(), logs[::-1]

    def _sweep_above(self, spins: Spins, thresholds: Floats, sweeps: int) -> Floats:
        unshifted = np.zeros(sweeps, dtype=np.int64)
        return _sweep(self.network, spins, np.ones(sweeps), thresholds, unshifted, self._edges, 0.0)


@compiled
def _sweep(
    network: TermIndex,
    spins: Spins,
    temperatures: Floats,
    noise: Floats,
    shifts: Indices,
    edges: Indices,
    effort: float,
) -> Floats:
    """Take each move whose gain is above temperature · noise. Return the gain of each flip after.

    A sweep offers every single flip, and then the next few `edges` whole. The steps are closures
    because numba counts references to every array passed in a call, which here costs tenfold.
    """
    bounds, members, coefficients, offsets, pair_ends, incident, partners, couplings = network
    values = term_values(network, spins)  # kept up to date, except for pairs
    gains = np.zeros(len(spins))
    for term in range(len(values)):
        for place in range(bounds[term], bounds[term + 1]):
            gains[members[place]] -= 2 * values[term]

    def flip(variable: int) -> None:
        gain, step = gains[variable], 4 * spins[variable]
        for slot in range(offsets[variable], pair_ends[variable]):
            partner = partners[slot]
            gains[partner] += step * couplings[slot] * spins[partner]
        for slot in range(pair_ends[variable], offsets[variable + 1]):
            term = incident[slot]
            change = 4 * values[term]
            values[term] = -values[term]
            for place in range(bounds[term], bounds[term + 1]):
                gains[members[place]] += change
        spins[variable], gains[variable] = -spins[variable], -gain

    def flip_edge(term: int, threshold: float) -> int:
        """Return the work done, in updates of a term."""
        first, end = bounds[term], bounds[term + 1]
        head, tail = members[first], members[end - 1]
        if end - first == 2 and offsets[head + 1] - pair_ends[head] <= 1:
            # If all else at the head is pairs or a single, only this term holds both ends.
            other = incident[offsets[head + 1] - 1]
            shared = 4 * coefficients[term] * spins[head] * spins[tail]
            only_pairs = bounds[other + 1] - bounds[other] <= 2
            if only_pairs and gains[head] + gains[tail] + shared <= threshold:
                return 2
        gain, work = 0.0, 0
        for _ in range(2):  # the second time undoes the first
            for variable in members[first:end]:
                gain += gains[variable]
                work += int(offsets[variable + 1] - offsets[variable])
                flip(variable)
            if gain > threshold:
                break
        return work

    credit, turn = 0.0, shifts[0] * len(edges) // SPARE_NOISE
    for sweep in range(len(temperatures)):
        temperature, draws = temperatures[sweep], noise[shifts[sweep] :]
        for variable in range(len(spins)):
            if gains[variable] > temperature * draws[variable]:
                flip(variable)
        credit += effort * len(spins) * ((sweep + 1) / len(temperatures)) ** 2
        draw = shifts[sweep]
        while credit > 0 and len(edges):
            draw = draw - 1 if draw else len(noise) - 1
            turn = turn - 1 if turn else len(edges) - 1
            credit -= flip_edge(edges[turn], temperature * noise[draw])
    return gains
