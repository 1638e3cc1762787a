"""Approximate inference for wide graphs: loopy belief propagation and Gibbs sampling."""

import numpy as np

from eda.arrays import Floats, Indices
from eda.compiled import compiled
from eda.heartbeat import beat
from eda.pairwise.network import Tables

TOLERANCE = 1e-8
"""Propagation has converged when no log-message changes by more than this."""

SWEEPS = 100
"""It stops after this many sweeps, or one for each node, which is enough for any tree."""

BURN_IN = 1000
"""Each Gibbs draw is the end of its own chain of this many sweeps."""


class Propagation:
    """Sum-product from uniform messages, node by node in place, undamped.

    Arc 2e runs along edge e from its first node to its second, and arc 2e + 1 runs back.
    """

    def __init__(self, sizes: Indices, edges: Indices) -> None:
        self.edges = edges
        self.cells = 2 * len(edges) * int(sizes.max()) ** 2
        """How many entries one case's tables take."""
        self._senders = edges.ravel()
        self._arcs = np.argsort(self._senders, kind="stable")
        self._degrees = np.bincount(self._senders, minlength=len(sizes))
        self._starts = np.append(0, self._degrees.cumsum())

    def infer(self, potentials: Tables) -> tuple[Floats, Tables]:
        """Bethe's log Z of each case, and the beliefs of its nodes and edges."""
        nodes, arcs = _by_case(potentials)
        messages = np.zeros(arcs.shape[:3])
        for case in range(len(nodes)):
            beat()
            _propagate(nodes[case], arcs[case], self._arcs, self._starts, messages[case])
        beliefs, messages = np.moveaxis(nodes, 0, -1), np.moveaxis(messages, 0, -1)
        first, second = self.edges.T
        pairs = (
            potentials.edges
            + (beliefs[first] - messages[1::2])[:, :, None]
            + (beliefs[second] - messages[::2])[:, None]
        )
        node_z, edge_z = np.logaddexp.reduce(beliefs, 1), np.logaddexp.reduce(pairs, (1, 2))
        log_z = edge_z.sum(axis=0) - (self._degrees - 1) @ node_z
        return log_z, Tables(
            np.exp(beliefs - node_z[:, None]), np.exp(pairs - edge_z[:, None, None])
        )

    def sample(self, potentials: Tables, cases: Indices, rng: np.random.Generator) -> Indices:
        """One Gibbs draw for each entry of `cases`, which says whose potentials it uses."""
        nodes, arcs = _by_case(potentials)
        draws = [
            _gibbs(nodes[case], arcs[case], self._arcs, self._starts, self._senders, rng)
            for case in cases
        ]
        return np.array(draws).T


def _by_case(potentials: Tables) -> tuple[Floats, Floats]:
    """New arrays with the case first, and a table [sender's state, receiver's] for each arc."""
    edges = np.moveaxis(potentials.edges, -1, 0)
    arcs = np.stack([edges, edges.mT], axis=2).reshape(len(edges), -1, *edges.shape[2:])
    return np.moveaxis(potentials.nodes, -1, 0).copy(), np.ascontiguousarray(arcs)


@compiled
def _propagate(
    beliefs: Floats, tables: Floats, arcs: Indices, starts: Indices, messages: Floats
) -> None:
    """Update the log-messages in place, and then add them to the nodes' log-potentials."""
    nodes, states = beliefs.shape
    belief, message = np.empty(states), np.empty(states)
    for _ in range(max(SWEEPS, nodes)):
        change = 0.0
        for node in range(nodes):
            belief[:] = beliefs[node]
            for index in range(starts[node], starts[node + 1]):
                for own in range(states):
                    belief[own] += messages[arcs[index] ^ 1, own]
            for index in range(starts[node], starts[node + 1]):
                arc = arcs[index]
                for other in range(states):
                    total = belief[0] - messages[arc ^ 1, 0] + tables[arc, 0, other]
                    for own in range(1, states):
                        term = belief[own] - messages[arc ^ 1, own] + tables[arc, own, other]
                        total = np.logaddexp(total, term)
                    message[other] = total
                for other in range(states):
                    change = max(change, abs(message[other] - message[0] - messages[arc, other]))
                    messages[arc, other] = message[other] - message[0]
        if change < TOLERANCE:
            break
    for node in range(nodes):
        for index in range(starts[node], starts[node + 1]):
            beliefs[node] += messages[arcs[index] ^ 1]


@compiled
def _gibbs(
    potentials: Floats,
    tables: Floats,
    arcs: Indices,
    starts: Indices,
    senders: Indices,
    rng: np.random.Generator,
) -> Indices:
    nodes, states = potentials.shape
    current = np.zeros(nodes, dtype=np.int64)
    for sweep in range(1 + BURN_IN):
        for node in range(nodes):
            best = -np.inf
            for own in range(states):
                score = potentials[node, own]
                if not sweep:  # the chain starts uniformly among the possible states
                    score = 0.0 if np.isfinite(score) else score
                else:
                    for index in range(starts[node], starts[node + 1]):
                        score += tables[arcs[index], own, current[senders[arcs[index] ^ 1]]]
                score -= np.log(rng.standard_exponential())  # the largest after Gumbel noise
                if score > best:
                    best, current[node] = score, own
    return current
