"""Exact inference by variable elimination, for many cases at once."""

from collections.abc import Sequence

import numpy as np

from eda.arrays import Floats, Indices
from eda.limits import MAX_JOINT_STATES
from eda.pairwise.network import Tables

Scope = tuple[int, ...]


class TooWideError(ValueError):
    """The graph needs a table with more joint states than was allowed."""


class Elimination:
    """A plan for summing the nodes out one by one, the one with the fewest neighbours first.

    Each node has a bucket, whose scope is that node and then its remaining neighbours in the
    order of their elimination. A bucket sends its sum to the bucket of the first of these.
    """

    def __init__(self, sizes: Indices, edges: Indices, limit: int = MAX_JOINT_STATES) -> None:
        self.sizes = sizes
        remaining = _eliminate(sizes, edges, limit)
        place = {node: index for index, node in enumerate(remaining)}
        self.scopes = {
            node: (node, *sorted(others, key=place.__getitem__))
            for node, others in remaining.items()
        }
        self.cells = sum(int(sizes[list(scope)].prod()) for scope in self.scopes.values())
        """How many entries one case's tables take."""
        self._edges: dict[int, list[tuple[int, int, bool]]] = {node: [] for node in remaining}
        """For each bucket: its edges, their other ends, and whether that end comes first."""
        for edge, (i, j) in enumerate(edges.tolist()):
            node, other = (i, j) if place[i] < place[j] else (j, i)
            self._edges[node].append((edge, other, other == i))

    def infer(self, potentials: Tables) -> tuple[Floats, Tables]:
        """log Z of each case, and the marginals of its nodes and edges."""
        log_z, joint = self._conditionals(potentials)
        marginals = Tables(np.zeros_like(potentials.nodes), np.zeros_like(potentials.edges))
        for node, scope in reversed(self.scopes.items()):
            size, rest = self.sizes[node], scope[1:]
            if rest:
                joint[node] *= _marginal(joint[rest[0]], self.scopes[rest[0]], rest)
            marginals.nodes[node, :size] = _marginal(joint[node], scope, (node,))
            for edge, other, reverse in self._edges[node]:
                table = marginals.edges[edge].swapaxes(0, 1) if reverse else marginals.edges[edge]
                table[:size, : self.sizes[other]] = _marginal(joint[node], scope, (node, other))
        return log_z, marginals

    def sample(self, potentials: Tables, cases: Indices, rng: np.random.Generator) -> Indices:
        """One exact draw for each entry of `cases`, which says whose potentials it uses."""
        _, conditionals = self._conditionals(potentials)
        states = np.zeros((len(self.sizes), len(cases)), dtype=np.int64)
        for node, scope in reversed(self.scopes.items()):
            chances = conditionals[node][(slice(None), *states[list(scope[1:])], cases)]
            states[node] = (chances.cumsum(axis=0)[:-1] <= rng.random(len(cases))).sum(axis=0)
        return states

    def _conditionals(self, potentials: Tables) -> tuple[Floats, dict[int, Floats]]:
        """log Z, and each node's distribution given the rest of its scope."""
        log_z = np.zeros(potentials.nodes.shape[-1])
        messages: dict[int, list[tuple[Scope, Floats]]] = {node: [] for node in self.scopes}
        conditionals = {}
        for node, scope in self.scopes.items():
            size = self.sizes[node]
            table = _aligned(potentials.nodes[node, :size], (node,), scope)
            for edge, other, reverse in self._edges[node]:
                pair = potentials.edges[edge].swapaxes(0, 1) if reverse else potentials.edges[edge]
                table = table + _aligned(pair[:size, : self.sizes[other]], (node, other), scope)
            for sender_scope, message in messages.pop(node):
                table = table + _aligned(message, sender_scope, scope)
            peak = table.max(axis=0)
            table = np.exp(table - peak)
            total = table.sum(axis=0)
            conditionals[node] = table / total
            if len(scope) > 1:
                messages[scope[1]].append((scope[1:], peak + np.log(total)))
            else:
                log_z += peak + np.log(total)
        return log_z, conditionals


def _eliminate(sizes: Indices, edges: Indices, limit: int) -> dict[int, set[int]]:
    """Each node, in the order of elimination, with the neighbours that it has by then."""
    neighbours: list[set[int]] = [set() for _ in sizes]
    for i, j in edges.tolist():
        neighbours[i].add(j)
        neighbours[j].add(i)
    degrees = np.array([len(each) for each in neighbours], dtype=np.float64)
    remaining = {}
    for _ in sizes:
        node = int(degrees.argmin())
        remaining[node] = others = neighbours[node]
        if np.log2(sizes[[node, *others]]).sum() > np.log2(limit):
            raise TooWideError(
                f"exact inference on this graph needs a table over {len(others) + 1} nodes, with "
                f"more than {limit:,} joint states; use 'loopy', or a sparser graph"
            )
        for other in others:
            neighbours[other] = (neighbours[other] | others) - {other, node}
            degrees[other] = len(neighbours[other])
        degrees[node] = np.inf
    return remaining


def _absent(part: Sequence[int], scope: Scope) -> tuple[int, ...]:
    return tuple(axis for axis, node in enumerate(scope) if node not in part)


def _aligned(table: Floats, part: Scope, scope: Scope) -> Floats:
    return np.expand_dims(table, _absent(part, scope))


def _marginal(table: Floats, scope: Scope, part: Scope) -> Floats:
    summed: Floats = table.sum(axis=_absent(part, scope))
    return summed
