"""The shape of a pairwise model, and where each of its weights stands in one flat vector.

log p(y | x) = Σ_i w[i, y_i] · (1, x_i) + Σ_ij v[ij, y_i, y_j] · (1, x_i, x_j) − log Z(x)

Inside this package the cases are the last axis of every array. Features have the shape
(nodes, features, cases), and states, which count from 0 at each node, (nodes, cases).
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eda.arrays import Floats, Indices
from eda.heartbeat import beat
from eda.limits import MAX_EDGE_WEIGHTS

Labels = NDArray[Any]
"""States as the user names them."""

POTENTIALS = ("full", "ising", "diagonal")

CHUNK_CELLS = 1 << 21
"""Cases are worked on in chunks whose arrays have about this many entries."""


class Tables(NamedTuple):
    """One array for the nodes and one for the edges, padded to the largest number of states.

    Their shapes are (nodes, states, m) and (edges, states, states, m). The last axis runs over
    the inputs for weights, and over the cases for log-potentials and marginals.
    """

    nodes: Floats
    edges: Floats


def check_size(edges: int, states: int, features: int) -> None:
    """Refuse a model whose weights would not fit in memory."""
    if edges * states**2 * (2 * features + 1) > MAX_EDGE_WEIGHTS:
        raise ValueError(
            f"{edges:,} edges with up to {states:,} states a node and {features:,} features need "
            f"more than {MAX_EDGE_WEIGHTS:,} weights; give fewer edges, or fewer distinct labels"
        )


def chunks(cases: int, cells: int) -> Iterator[slice]:
    """Slices of the cases, for work that takes `cells` entries a case."""
    step = max(1, CHUNK_CELLS // max(cells, 1))
    for start in range(0, cases, step):
        beat()
        yield slice(start, start + step)


class PairwiseGraph:
    """A graph, the labels of each node, and the coding of the potentials.

    The coding is UGMlearn's. A node's last state scores 0. So does an edge's (last, last) cell
    under "full"; "ising" has one vector for equal labels, and "diagonal" one for each such label.
    """

    def __init__(
        self,
        labels: Sequence[Labels],
        edges: Indices,
        features: int,
        potentials: str = "full",
        tied: bool = False,
    ) -> None:
        self.labels, self.edges, self.features = labels, edges, features
        self.sizes = np.array([len(each) for each in labels])
        self.states = int(self.sizes.max())
        check_size(len(edges), self.states, features)
        self.padding = np.where(np.arange(self.states) < self.sizes[:, None], 0, -np.inf)
        """Added to the nodes' potentials, it rules out the states that a node lacks."""
        order = np.arange(self.states)
        node_cells = np.where(order < self.sizes[:, None] - 1, order, -1)
        self._node_slots, node_weights = _number(node_cells, features + 1, tied, first=0)
        self._edge_slots, self.size = _number(
            self._edge_cells(potentials), 2 * features + 1, tied, first=node_weights
        )
        groups = np.full(self.size + 1, -1)
        groups[self._edge_slots] = 0 if tied else np.arange(len(edges)).reshape(-1, 1, 1, 1)
        self.groups = groups[:-1]
        """The edge that each weight belongs to, or -1 for a node's."""
        self.node_slopes = np.setdiff1d(self._node_slots[..., 1:], [-1])
        """The nodes' weights other than their biases."""

    @property
    def cells(self) -> int:
        """How many entries one case's potentials and inputs take."""
        return (len(self.sizes) + len(self.edges)) * (self.states**2 + 2 * self.features + 1)

    def unpack(self, weights: Floats) -> Tables:
        """The flat weights as tables."""
        padded = np.append(weights, 0.0)  # slot -1 is every entry that is fixed at 0
        return Tables(padded[self._node_slots], padded[self._edge_slots])

    def pack(self, gradient: Tables) -> Floats:
        """A gradient by the tables' entries as one by the flat weights."""
        slots = np.concatenate([self._node_slots.ravel(), self._edge_slots.ravel()])
        entries = np.concatenate([gradient.nodes.ravel(), gradient.edges.ravel()])
        return np.bincount(slots + 1, entries, self.size + 1)[1:].astype(np.float64, copy=False)

    def inputs(self, features: Floats) -> Tables:
        """(1, x_i) for each node and (1, x_i, x_j) for each edge."""
        nodes = np.concatenate([np.ones((len(features), 1, features.shape[2])), features], axis=1)
        first, second = self.edges.T
        return Tables(nodes, np.concatenate([nodes[first], features[second]], axis=1))

    def potentials(self, weights: Tables, inputs: Tables) -> Tables:
        """The log-potentials of each case."""
        nodes = weights.nodes @ inputs.nodes + self.padding[..., None]
        return Tables(nodes, weights.edges @ inputs.edges[:, None])

    def gradient(self, by_potentials: Tables, inputs: Tables) -> Floats:
        """The chain rule through `potentials`."""
        nodes = by_potentials.nodes @ inputs.nodes.mT
        return self.pack(Tables(nodes, by_potentials.edges @ inputs.edges.mT[:, None]))

    def indicators(self, states: Indices) -> Floats:
        """1 where a node is in a state, with the shape (nodes, states, cases)."""
        return np.equal(states[:, None], np.arange(self.states)[:, None]).astype(np.float64)

    def _edge_cells(self, potentials: str) -> Indices:
        """Which of its edge's vectors each cell uses, or -1 for none."""
        codes = np.full((len(self.sizes), self.states), -1)  # equal labels get equal codes
        known: dict[object, int] = {}
        for row, labels in zip(codes, self.labels, strict=True):
            row[: len(labels)] = [known.setdefault(label, len(known)) for label in labels.tolist()]
        first, second = codes[self.edges[:, 0], :, None], codes[self.edges[:, 1], None]
        used = (first >= 0) & (second >= 0) & ((first == second) | (potentials == "full"))
        order = used.reshape(len(used), self.states**2).cumsum(axis=1).reshape(used.shape) - 1
        if potentials == "full":
            used &= order < order[:, -1:, -1:]
        return np.where(used, 0 if potentials == "ising" else order, -1)


def _number(cells: Indices, inputs: int, tied: bool, first: int) -> tuple[Indices, int]:
    """Give each used cell of each block `inputs` slots. Return them, and the next free slot."""
    within = tuple(range(1, cells.ndim))
    counts = cells.max(axis=within, keepdims=True) + 1
    offsets = 0 if tied else counts.cumsum(axis=0) - counts
    slots = first + (cells + offsets)[..., None] * inputs + np.arange(inputs)
    slots[cells < 0] = -1
    return slots, max(first, int(slots.max(initial=-1)) + 1)
