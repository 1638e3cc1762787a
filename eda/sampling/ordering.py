"""The order in which to eliminate variables, so that no table grows too wide."""

from typing import NamedTuple

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.compiled import compiled
from eda.sampling.network import TermIndex


class Graph(NamedTuple):
    """Who shares a term with whom: v's neighbours are links[starts[v] : starts[v + 1]]."""

    starts: Indices
    links: Indices


class Plan(NamedTuple):
    """The variables to eliminate. All others are held at their current values."""

    order: Indices
    scopes: Indices
    widths: Indices
    """The best value of v depends on the variables scopes[v, : widths[v]]."""


def plan_elimination(
    graph: Graph, max_width: int, rng: np.random.Generator, *, hold: bool = True
) -> Plan:
    """Eliminate the variable with fewest neighbours; when it has too many, hold one of them.

    Each call breaks ties afresh, and so holds different variables. Without `hold`, the plan ends
    at that point instead, and is complete only on the components that it has wholly eliminated.
    """
    n = len(graph.starts) - 1
    scopes = np.empty((n, max_width), dtype=np.int64)
    widths = np.zeros(n, dtype=np.int64)
    order = _minimum_degree(graph, rng.permutation(n), rng.random(n), hold, scopes, widths)
    return Plan(order, scopes, widths)


@compiled
def interaction_graph(network: TermIndex) -> Graph:
    """The graph of the Markov network."""
    bounds, members, offsets = network.bounds, network.members, network.offsets
    n = len(offsets) - 1
    starts = np.zeros(n + 1, dtype=np.int64)
    links = np.empty(len(members), dtype=np.int64)
    seen_by = np.zeros(n, dtype=np.int64)
    used = 0
    for variable in range(n):
        if used + n > len(links):
            links = _enlarged(links, used + n)
        seen_by[variable] = variable + 1
        for slot in range(offsets[variable], offsets[variable + 1]):
            term = network.incident[slot]
            for place in range(bounds[term], bounds[term + 1]):
                if seen_by[members[place]] != variable + 1:
                    seen_by[members[place]] = variable + 1
                    links[used] = members[place]
                    used += 1
        starts[variable + 1] = used
    return Graph(starts, links[:used])


@compiled
def _minimum_degree(
    graph: Graph, shuffled: Indices, luck: Floats, hold: bool, scopes: Indices, widths: Indices
) -> Indices:
    """Return the order, and fill in each eliminated variable's neighbours at that moment.

    The steps are closures, because numba counts references to every array passed in a call.
    """
    n, max_width = scopes.shape
    # v's list is links[starts[v] : ends[v]], with room up to limits[v]. Variables that are gone
    # stay in the lists until those are next rewritten.
    used = len(graph.links)
    links = _enlarged(graph.links, used)
    starts, ends = np.empty(n, dtype=np.int64), np.empty(n, dtype=np.int64)
    limits, degrees = np.empty(n, dtype=np.int64), np.empty(n, dtype=np.int64)
    gone, missing = np.zeros(n, dtype=np.bool_), np.zeros(n, dtype=np.bool_)
    queue = _empty_queue(n)
    crowded = 2 * max_width + 2  # higher degrees queue together, which saves keeping them in order

    def remove(links: Indices, variable: int) -> None:
        gone[variable] = True
        _dequeue(queue, variable)
        for slot in range(starts[variable], ends[variable]):
            other = links[slot]
            if not gone[other]:
                degrees[other] -= 1
                if degrees[other] < crowded:
                    _dequeue(queue, other)
                    _enqueue(queue, other, degrees[other])

    def record_scope(links: Indices, variable: int) -> None:
        for slot in range(starts[variable], ends[variable]):
            if not gone[links[slot]]:
                scopes[variable, widths[variable]] = links[slot]
                widths[variable] += 1

    def link_to_scope(links: Indices, other: int, variable: int, new_start: int) -> None:
        """Rewrite the other's list from `new_start`, adding the rest of the variable's scope."""
        for place in range(widths[variable]):
            missing[scopes[variable, place]] = scopes[variable, place] != other
        slot = new_start
        for old in range(starts[other], ends[other]):
            if not gone[links[old]]:
                missing[links[old]] = False
                links[slot] = links[old]
                slot += 1
        for place in range(widths[variable]):
            if missing[scopes[variable, place]]:
                links[slot] = scopes[variable, place]
                slot += 1
        starts[other], ends[other], degrees[other] = new_start, slot, slot - new_start
        _dequeue(queue, other)
        _enqueue(queue, other, min(degrees[other], crowded))

    for variable in shuffled:
        starts[variable] = graph.starts[variable]
        ends[variable] = limits[variable] = graph.starts[variable + 1]
        degrees[variable] = ends[variable] - starts[variable]
        _enqueue(queue, variable, min(degrees[variable], crowded))
    order = np.empty(n, dtype=np.int64)
    eliminated = lowest = 0
    for _ in range(n):
        while queue[NEXT, n + lowest] >= n:
            lowest += 1
        variable = queue[NEXT, n + lowest]
        if lowest <= max_width:
            record_scope(links, variable)
            order[eliminated] = variable
            eliminated += 1
        elif hold:
            variable = _one_to_hold(links[starts[variable] : ends[variable]], gone, degrees, luck)
        else:
            break
        remove(links, variable)
        lowest = max(lowest - 1, 0)
        width = widths[variable]
        for other in scopes[variable, : width if width > 1 else 0]:  # they become a clique
            new_start, needed = starts[other], degrees[other] + width
            if new_start + needed > limits[other]:
                new_start, used = used, used + 2 * needed
                limits[other] = used
                if used > len(links):
                    links = _enlarged(links, used)
            link_to_scope(links, other, variable, new_start)
    return order[:eliminated]


@compiled
def _one_to_hold(neighbours: Indices, gone: Flags, degrees: Indices, luck: Floats) -> int:
    """Holding a well-linked variable frees most others; luck gives each its turn to be free."""
    chosen, highest = 0, -1.0
    for other in neighbours:
        if not gone[other] and degrees[other] * luck[other] > highest:
            chosen, highest = other, degrees[other] * luck[other]
    return chosen


@compiled
def _enlarged(array: Indices, needed: int) -> Indices:
    larger = np.empty(2 * needed, dtype=np.int64)
    for slot in range(len(array)):
        larger[slot] = array[slot]
    return larger


NEXT, PREVIOUS = 0, 1
"""The rows of a queue: a ring of variables for each degree d, joined at the entry n + d."""


@compiled
def _empty_queue(n: int) -> Indices:
    queue = np.empty((2, 2 * n), dtype=np.int64)
    for entry in range(2 * n):
        queue[NEXT, entry] = queue[PREVIOUS, entry] = entry
    return queue


@compiled
def _enqueue(queue: Indices, variable: int, degree: int) -> None:
    head = queue.shape[1] // 2 + degree
    last = queue[PREVIOUS, head]
    queue[NEXT, last] = queue[PREVIOUS, head] = variable
    queue[PREVIOUS, variable], queue[NEXT, variable] = last, head


@compiled
def _dequeue(queue: Indices, variable: int) -> None:
    queue[NEXT, queue[PREVIOUS, variable]] = queue[NEXT, variable]
    queue[PREVIOUS, queue[NEXT, variable]] = queue[PREVIOUS, variable]
