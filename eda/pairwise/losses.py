"""The three training losses, each summed over the cases, with their gradients."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from eda.arrays import Floats, Indices
from eda.group_l1.solver import Loss
from eda.pairwise.exact import Elimination
from eda.pairwise.loopy import Propagation
from eda.pairwise.network import PairwiseGraph, Tables, chunks

Engine = Elimination | Propagation

TRAININGS = ("pseudo", "loopy", "exact")

DENSE_SHARE = 0.02
"""Without features, one matrix of all pairs is quicker once this share of them are edges."""


def make_loss(network: PairwiseGraph, features: Floats, states: Indices, training: str) -> Loss:
    """The negative log-likelihood of the states: "pseudo", "loopy" (Bethe's) or "exact"."""
    seen = network.indicators(states)
    if training == "pseudo":
        if not network.features and len(network.edges) > DENSE_SHARE * len(states) ** 2 / 2:
            return partial(_dense_pseudo_likelihood, network, seen)
        return partial(_pseudo_likelihood, network, features, seen)
    engine = (Elimination if training == "exact" else Propagation)(network.sizes, network.edges)
    if network.features:
        return partial(_likelihood, network, engine, features, seen)
    return partial(_shared_likelihood, network, engine, _counts(network, seen), states.shape[1])


def _conditional_loss(fields: Floats, seen: Floats) -> tuple[float, Floats]:
    """−Σ log softmax(fields) at the seen states, and its gradient by the fields."""
    fields = fields - fields.max(axis=1, keepdims=True)
    chances = np.exp(fields)
    totals = chances.sum(axis=1, keepdims=True)
    value = np.log(totals).sum() - np.vdot(np.maximum(fields, np.finfo(float).min), seen)
    return float(value), chances / totals - seen


def _pseudo_likelihood(
    network: PairwiseGraph, features: Floats, seen: Floats, weights: Floats
) -> tuple[float, Floats]:
    """−Σ log p(y_i | the other nodes, x), with each edge's weights shared by its two ends."""
    tables, (first, second) = network.unpack(weights), network.edges.T
    ends = np.concatenate([first, second])
    to_nodes = csr_array((np.ones(len(ends)), (ends, range(len(ends)))), (len(seen), len(ends)))
    value, gradient = 0.0, np.zeros(network.size)
    for part in chunks(seen.shape[2], network.cells):
        inputs, here = network.inputs(features[..., part]), seen[..., part]
        nodes, edges = network.potentials(tables, inputs)
        at_first = np.einsum("eabc,ebc->eac", edges, here[second])
        at_second = np.einsum("eabc,eac->ebc", edges, here[first])
        at_ends = np.concatenate([at_first, at_second]).reshape(len(ends), nodes[0].size)
        loss, errors = _conditional_loss(nodes + (to_nodes @ at_ends).reshape(nodes.shape), here)
        by_edges = _outer(errors[first], here[second]) + _outer(here[first], errors[second])
        value += loss
        gradient += network.gradient(Tables(errors, by_edges), inputs)
    return value, gradient


def _dense_pseudo_likelihood(
    network: PairwiseGraph, seen: Floats, weights: Floats
) -> tuple[float, Floats]:
    """The same loss where there are no features, as two matrix products."""
    tables, (first, second) = network.unpack(weights), network.edges.T
    nodes, states, _ = seen.shape
    couplings = np.zeros((nodes, states, nodes, states))
    couplings[first, :, second] = tables.edges[..., 0]
    upper = couplings.reshape(nodes * states, -1)
    matrix, biases = upper + upper.T, tables.nodes + network.padding[..., None]
    value, by_nodes, products = 0.0, np.zeros((nodes, states)), np.zeros_like(matrix)
    for part in chunks(seen.shape[2], len(matrix)):
        here = seen[..., part]
        flat = here.reshape(len(matrix), -1)
        loss, errors = _conditional_loss((matrix @ flat).reshape(here.shape) + biases, here)
        value += loss
        by_nodes += errors.sum(axis=2)
        products += errors.reshape(flat.shape) @ flat.T
    by_edges = (products + products.T).reshape(couplings.shape)[first, :, second]
    return value, network.pack(Tables(by_nodes, by_edges))


def _likelihood(
    network: PairwiseGraph, engine: Engine, features: Floats, seen: Floats, weights: Floats
) -> tuple[float, Floats]:
    """Σ (log Z − score), whose gradient is the expected inputs less the observed ones."""
    tables, (first, second) = network.unpack(weights), network.edges.T
    log_z, expected, observed = 0.0, np.zeros(network.size), np.zeros(network.size)
    for part in chunks(seen.shape[2], network.cells + engine.cells):
        inputs, here = network.inputs(features[..., part]), seen[..., part]
        each_log_z, marginals = engine.infer(network.potentials(tables, inputs))
        log_z += each_log_z.sum()
        expected += network.gradient(marginals, inputs)
        observed += network.gradient(Tables(here, _outer(here[first], here[second])), inputs)
    return log_z - float(weights @ observed), expected - observed


def _shared_likelihood(
    network: PairwiseGraph, engine: Engine, observed: Floats, cases: int, weights: Floats
) -> tuple[float, Floats]:
    """The same loss where there are no features, so that one inference serves every case."""
    inputs = network.inputs(np.empty((len(network.sizes), 0, 1)))
    log_z, marginals = engine.infer(network.potentials(network.unpack(weights), inputs))
    return cases * log_z[0] - float(weights @ observed), cases * network.pack(marginals) - observed


def _counts(network: PairwiseGraph, seen: Floats) -> Floats:
    pairs = np.array([seen[i] @ seen[j].T for i, j in network.edges])
    return network.pack(Tables(seen.sum(axis=2), pairs))


def _outer(first: Floats, second: Floats) -> Floats:
    return first[:, :, None] * second[:, None]
