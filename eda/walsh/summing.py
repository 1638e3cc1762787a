"""The compiled loops behind `WalshModel.predict` and the kernel."""

import numpy as np

from eda.arrays import Bits, Floats, Indices
from eda.compiled import compiled
from eda.space.variable import ordered_distance

BLOCK = 128
"""Points summed together: enough for vector instructions, and few enough to stay in cache."""

FEWEST_FOR_A_BLOCK = 8
"""Fewer points than this are quicker one at a time."""


@compiled
def sum_terms(bounds: Indices, members: Indices, coefficients: Floats, points: Bits) -> Floats:
    """Σ coefficient · W_edge(point) for each point, to the same bits however they are batched."""
    count, n = points.shape
    sums = np.zeros(count)
    done = 0
    while count - done >= FEWEST_FOR_A_BLOCK:
        size = min(BLOCK, count - done)
        zeros = np.empty((n, BLOCK), dtype=np.uint8)
        for row in range(size):
            for variable in range(n):
                zeros[variable, row] = points[done + row, variable] ^ 1
        _add_block(bounds, members, coefficients, zeros, sums[done : done + size])
        done += size
    for row in range(done, count):
        total = 0.0
        for term in range(len(coefficients)):
            odd = 0
            for slot in range(bounds[term], bounds[term + 1]):
                odd ^= points[row, members[slot]] ^ 1
            total += coefficients[term] * (1 - 2 * odd)
        sums[row] = total
    return sums


@compiled
def _add_block(
    bounds: Indices, members: Indices, coefficients: Floats, zeros: Bits, sums: Floats
) -> None:
    """A term is negative where an odd number of its variables are 0. `zeros` is (n, BLOCK)."""
    odd = np.zeros(BLOCK, dtype=np.uint8)
    for term in range(len(coefficients)):
        for slot in range(bounds[term], bounds[term + 1]):
            variable = members[slot]
            for row in range(BLOCK):
                odd[row] ^= zeros[variable, row]
        coefficient = coefficients[term]
        for row in range(len(sums)):
            sums[row] += -coefficient if odd[row] else coefficient
            odd[row] = 0


_distance = compiled(ordered_distance)


@compiled
def add_distances(sums: Floats, first: Floats, second: Floats, rates: Floats) -> None:
    """To sums[p, q], add each rate times the distance between its rows' positions p and q."""
    for p in range(first.shape[1]):
        row = sums[p]
        for i in range(len(rates)):
            position, others, rate = first[i, p], second[i], rates[i]
            for q in range(len(others)):
                row[q] += rate * _distance(position - others[q])


@compiled
def sum_distances(weights: Floats, first: Floats, second: Floats) -> Floats:
    """For each row of positions, the sum of weights[p, q] times the distance between p and q."""
    sums = np.zeros(second.shape)  # one for each q, so that the inner loop is vectorised
    for p in range(first.shape[1]):
        row = weights[p]
        for i in range(len(first)):
            position, others, own = first[i, p], second[i], sums[i]
            for q in range(len(others)):
                own[q] += row[q] * _distance(position - others[q])
    totals: Floats = sums.sum(axis=1)
    return totals
