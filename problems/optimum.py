"""The exact maximum of a sum of factors, by variable elimination.

This shares no code with the optimiser's sampler, so that it can be the judge of it.
"""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from eda.arrays import Floats
from problems.factors import Factor

MAX_WIDTH = 24
"""The most variables in one intermediate table, which then takes 128 MiB."""

MAX_WORK = 1 << 28
"""The most cells in all intermediate tables: a second or two, and enough for a 10×10 torus."""

Graph = dict[int, set[int]]


def exact_maximum(n: int, factors: Sequence[Factor]) -> float | None:
    """The largest value of the sum, or None if proving it would take too long."""
    plans = [_plan(n, factors, greedy=False), _plan(n, factors, greedy=True)]
    affordable = [plan for plan in plans if plan is not None]
    return _eliminate(factors, min(affordable)[1]) if affordable else None


def _plan(n: int, factors: Sequence[Factor], *, greedy: bool) -> tuple[int, list[int]] | None:
    """An order of elimination, after its cost. Chains and grids do best in their own order."""
    graph: Graph = {variable: set() for variable in range(n)}
    for scope, _ in factors:
        _join(graph, set(scope))
    work, order = 0, []
    for variable in _least_fill_first(graph) if greedy else range(n):
        neighbours = graph.pop(variable)
        work += 2 << len(neighbours)
        if len(neighbours) >= MAX_WIDTH or work > MAX_WORK:
            return None
        for neighbour in neighbours:
            graph[neighbour].remove(variable)
        _join(graph, neighbours)
        order.append(variable)
    return work, order


def _join(graph: Graph, clique: set[int]) -> None:
    for variable in clique:
        graph[variable] |= clique - {variable}


def _least_fill_first(graph: Graph) -> Iterator[int]:
    """Yield the variable whose removal adds the fewest links, as the caller removes each."""

    def fill(variable: int) -> int:
        return sum(len(graph[variable] - graph[other]) - 1 for other in graph[variable])

    fills = {variable: fill(variable) for variable in graph}
    queue = sorted((links, variable) for variable, links in fills.items())
    while queue:
        links, variable = heapq.heappop(queue)
        if variable in graph and links == fills[variable]:
            neighbours = graph[variable]
            yield variable
            for neighbour in neighbours:
                fills[neighbour] = fill(neighbour)
                heapq.heappush(queue, (fills[neighbour], neighbour))


def _eliminate(factors: Sequence[Factor], order: list[int]) -> float:
    """Maximise out one variable at a time. A table's axes are kept in the order of elimination."""
    turn = {variable: position for position, variable in enumerate(order)}
    buckets: list[list[tuple[list[int], Floats]]] = [[] for _ in order]
    for scope, table in factors:
        axes = [turn[variable] for variable in reversed(scope)]
        cube = table.reshape((2,) * len(axes)).transpose(np.argsort(axes))
        buckets[min(axes)].append((sorted(axes), cube))
    maximum = 0.0
    for bucket in filter(None, buckets):
        joint = sorted({axis for axes, _ in bucket for axis in axes})
        total = np.zeros((1,) * len(joint))
        for axes, cube in sorted(bucket, key=lambda entry: len(entry[0])):
            total = total + cube.reshape([2 if axis in axes else 1 for axis in joint])
        bucket.clear()
        best = np.maximum(total[0], total[1])
        if len(joint) == 1:
            maximum += float(best)
        else:
            buckets[joint[1]].append((joint[1:], best))
    return maximum
