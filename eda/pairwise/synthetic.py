"""UGMlearn's generator of conditional random fields, with data drawn from them."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from eda.arrays import Floats, Indices
from eda.pairwise.field import Field
from eda.pairwise.network import PairwiseGraph

SPREAD = 2.0
"""The standard deviation of the weights, and of the half-width of an edge's uniform weights."""


class SyntheticCRF(NamedTuple):
    """Features (cases, nodes, features), labels (cases, nodes), and the graph that made them."""

    X: Floats
    Y: Indices
    edges: list[tuple[int, int]]


def generate_crf(
    cases: int,
    *,
    nodes: int = 10,
    features: int = 10,
    states: int = 2,
    edge_probability: float = 0.5,
    uniform_edges: bool = True,
    potentials: str = "full",
    seed: int | None = None,
) -> SyntheticCRF:
    """Draw a graph, its weights, standard normal features, and then the labels.

    With `uniform_edges` each edge draws its own scale, so that some are weak and some strong.
    """
    rng = np.random.default_rng(seed)
    edges = [pair for pair in combinations(range(nodes), 2) if rng.random() < edge_probability]
    pairs = np.array(edges, dtype=np.int64).reshape(-1, 2)
    network = PairwiseGraph([np.arange(states)] * nodes, pairs, features, potentials)
    weights = rng.normal(0, SPREAD, network.size)
    if uniform_edges:
        owners = network.groups[network.groups >= 0]
        widths = np.abs(rng.normal(0, SPREAD, len(edges)))[owners]
        weights[network.groups >= 0] = rng.uniform(-widths, widths)
    X = rng.standard_normal((cases, nodes, features))
    Y = Field(network, network.unpack(weights)).sample(np.moveaxis(X, 0, -1), "auto", rng)
    return SyntheticCRF(X, Y.T, edges)
