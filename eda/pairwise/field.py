"""A network with its weights: the distribution itself, for inference and sampling."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eda.arrays import Floats, Indices
from eda.pairwise.exact import Elimination, TooWideError
from eda.pairwise.loopy import Propagation
from eda.pairwise.losses import Engine
from eda.pairwise.network import PairwiseGraph, Tables, chunks

INFERENCES = ("auto", "exact", "loopy")

AUTO_TABLE = 1 << 16
"""Inference is exact by default up to this many joint states in a table: 16 binary nodes."""


@dataclass
class Field:
    """p(y | x). Only the edges that have a non-zero weight belong in its network."""

    network: PairwiseGraph
    weights: Tables

    def engine(self, inference: str) -> Engine:
        """The inference of that name. "auto" is exact where the graph is narrow enough."""
        shape = self.network.sizes, self.network.edges
        if inference != "auto":
            return Elimination(*shape) if inference == "exact" else Propagation(*shape)
        try:
            return Elimination(*shape, limit=AUTO_TABLE)
        except TooWideError:
            return Propagation(*shape)

    def marginals(self, features: Floats, inference: str) -> Floats:
        """The probability of each state, with the shape (cases, nodes, states)."""
        engine = self.engine(inference)
        parts = [engine.infer(each)[1].nodes for each in self._potentials(features, engine)]
        return np.moveaxis(np.concatenate(parts, axis=2), 2, 0)

    def sample(
        self, features: Floats, inference: str, rng: np.random.Generator, repeats: int = 1
    ) -> Indices:
        """States of shape (nodes, cases · repeats): exact draws, or Gibbs's in place of loopy."""
        engine = self.engine(inference)
        parts = [
            engine.sample(each, np.arange(each.nodes.shape[2]).repeat(repeats), rng)
            for each in self._potentials(features, engine)
        ]
        return np.concatenate(parts, axis=1)

    def flat_weights(self) -> Floats:
        """The weights as the losses take them. Entries that share a weight are all equal."""
        ones = Tables(*map(np.ones_like, self.weights))
        return self.network.pack(self.weights) / self.network.pack(ones)

    def conditional_modes(self, states: Indices) -> Indices:
        """Each node's likeliest state given the other nodes of its case, without features."""
        biases = self.weights.nodes + self.network.padding[..., None]
        scores = np.repeat(biases, states.shape[1], axis=2)
        for (i, j), table in zip(self.network.edges, self.weights.edges[..., 0], strict=True):
            scores[i] += table[:, states[j]]
            scores[j] += table.T[:, states[i]]
        modes: Indices = scores.argmax(axis=1)
        return modes

    def given(self, states: dict[int, int]) -> "Field":
        """The distribution in which these nodes are known to be in these states."""
        nodes = self.weights.nodes.copy()
        for node, state in states.items():
            nodes[node, np.arange(self.network.states) != state, 0] = -np.inf
        return Field(self.network, self.weights._replace(nodes=nodes))

    def _potentials(self, features: Floats, engine: Engine) -> Iterator[Tables]:
        for part in chunks(features.shape[2], self.network.cells + engine.cells):
            yield self.network.potentials(self.weights, self.network.inputs(features[..., part]))
