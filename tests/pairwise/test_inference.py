"""Losses and inference, against enumeration of the model's definition."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from eda.pairwise import losses, network
from eda.pairwise.field import Field
from eda.pairwise.losses import make_loss
from eda.pairwise.network import PairwiseGraph

SIZES = [2, 3, 2, 1, 4, 2]
GRAPHS = {
    "empty": [],
    "forest": [(0, 4), (1, 4), (2, 4), (1, 5)],
    "loop": [(0, 1), (1, 2), (2, 4), (4, 5), (0, 5)],
    "full": list(combinations(range(6), 2)),
}
CASES = 5


def example(graph, features=2, scale=0.5, sizes=SIZES, **coding):
    rng = np.random.default_rng(0)
    edges = np.array(GRAPHS[graph], dtype=np.int64).reshape(-1, 2)
    net = PairwiseGraph([np.arange(size) for size in sizes], edges, features, **coding)
    states = rng.integers(sizes, size=(CASES, 6)).T
    return net, rng.normal(0, scale, net.size), rng.normal(size=(6, features, CASES)), states


def log_chances(net, weights, x):
    """log p(y | x) of every y, as a table with an axis for each node."""
    w, v = net.unpack(weights)
    table = np.empty(net.sizes)
    for y in product(*map(range, net.sizes)):
        table[y] = sum(w[i, y[i]] @ [1, *x[i]] for i in range(6))
        table[y] += sum(v[e, y[i], y[j]] @ [1, *x[i], *x[j]] for e, (i, j) in enumerate(net.edges))
    return table - logsumexp(table)


@pytest.mark.parametrize("scale", [0.5, 300])
@pytest.mark.parametrize(
    ("graph", "inference"), [*((graph, "exact") for graph in GRAPHS), ("forest", "loopy")]
)
def test_marginals_equal_brute_force(graph, inference, scale):
    net, weights, features, _ = example(graph, scale=scale)
    found = Field(net, net.unpack(weights)).marginals(features, inference)
    for case in range(CASES):
        chances = np.exp(log_chances(net, weights, features[..., case]))
        for node, size in enumerate(SIZES):
            expected = np.moveaxis(chances, node, 0).reshape(size, -1).sum(axis=1)
            assert found[case, node] == pytest.approx([*expected, *[0] * (4 - size)], abs=1e-8)


@pytest.mark.parametrize("features", [0, 2])
@pytest.mark.parametrize(
    ("graph", "training"), [("full", "pseudo"), ("full", "exact"), ("forest", "loopy")]
)
def test_losses_equal_brute_force(graph, training, features):
    net, weights, x, states = example(graph, features)
    expected = 0
    for case, y in enumerate(map(tuple, states.T)):
        table = log_chances(net, weights, x[..., case])
        given_rest = [table - logsumexp(table, axis=i, keepdims=True) for i in range(6)]
        expected -= sum(each[y] for each in given_rest) if training == "pseudo" else table[y]
    assert make_loss(net, x, states, training)(weights)[0] == pytest.approx(expected)


@pytest.mark.parametrize("training", losses.TRAININGS)
@pytest.mark.parametrize("features", [0, 1])
@pytest.mark.parametrize(
    "options",
    [
        {"graph": "empty"},
        {"graph": "loop"},
        {"graph": "loop", "potentials": "ising"},
        {"graph": "loop", "potentials": "diagonal"},
        {"graph": "loop", "tied": True, "sizes": [3] * 6},
    ],
)
def test_gradients_match_finite_differences(training, features, options):
    net, weights, x, states = example(features=features, **options)
    loss = make_loss(net, x, states, training)
    expected = approx_fprime(weights, lambda w: loss(w)[0], 1e-7)
    assert loss(weights)[1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("training", "features"), [("pseudo", 0), ("pseudo", 2), ("exact", 2)])
def test_chunks_and_shortcuts_change_nothing(monkeypatch, training, features):
    net, weights, x, states = example("loop", features)
    value, gradient = make_loss(net, x, states, training)(weights)
    monkeypatch.setattr(network, "CHUNK_CELLS", 1)
    monkeypatch.setattr(losses, "DENSE_SHARE", 2)
    other_value, other_gradient = make_loss(net, x, states, training)(weights)
    assert other_value == pytest.approx(value)
    assert other_gradient == pytest.approx(gradient)


@pytest.mark.parametrize(("inference", "draws"), [("exact", 50_000), ("loopy", 1500)])
def test_samples_follow_the_joint_distribution(inference, draws):
    net, weights, x, _ = example("loop", scale=1)
    field, rng = Field(net, net.unpack(weights)), np.random.default_rng(0)
    samples = field.sample(x[..., :1], inference, rng, draws)
    counts = np.zeros(SIZES)
    np.add.at(counts, tuple(samples), 1)
    expected = draws * np.exp(log_chances(net, weights, x[..., 0]))
    assert (np.abs(counts - expected) < 4 * np.sqrt(expected) + 2).all()


@pytest.mark.parametrize(
    ("coding", "vectors"),
    [
        ({}, (6 * 2, 5 * 8)),
        ({"potentials": "ising"}, (6 * 2, 5)),
        ({"potentials": "diagonal"}, (6 * 2, 5 * 3)),
        ({"tied": True}, (2, 8)),
    ],
)
def test_each_coding_has_its_number_of_weights(coding, vectors):
    net, *_ = example("loop", features=2, sizes=[3] * 6, **coding)
    assert ((net.groups < 0).sum(), (net.groups >= 0).sum()) == (3 * vectors[0], 5 * vectors[1])
