import pickle

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from eda import PairwiseCRF, PairwiseMRF
from eda.pairwise.synthetic import generate_crf

pytestmark = pytest.mark.filterwarnings("error")

CHAIN = [(0, 1), (1, 2), (2, 3)]
X, Y, TRUE_EDGES = generate_crf(200, nodes=4, features=2, seed=3)


def noisy_chain(cases=600, nodes=4):
    """Each node copies the one before, but for one time in five."""
    flips = np.random.default_rng(0).random((cases, nodes)) < [0.5] + [0.2] * (nodes - 1)
    return flips.cumsum(axis=1) % 2


@pytest.mark.parametrize(
    "options",
    [
        {"norm": 1, "edge_strength": 50},
        {"norm": 2, "edge_strength": 80},
        {"norm": np.inf, "edge_strength": 140},
        {"potentials": "ising", "edge_strength": 80},
        {"training": "exact", "edge_strength": 100},
        {"training": "loopy", "edge_strength": 100},
        {"edges": "tree"},
        {"edges": "dag"},
        {"edges": "chain"},
        {"edges": nx.path_graph(4)},
        {"edges": np.array([(3, 2), (1, 0), (0, 1), (1, 2)])},
    ],
)
def test_a_chain_is_found(options):
    mrf = PairwiseMRF(**options).fit(noisy_chain())
    assert mrf.edges_ == CHAIN == list(mrf.graph().edges)


def test_the_dag_is_moralised():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 800))
    child = rng.random(800) < 0.05 + 0.45 * (a + b)
    assert PairwiseMRF(edges="dag").fit(np.column_stack([a, b, child])).edges_ == [
        (0, 1),
        (0, 2),
        (1, 2),
    ]


def test_exact_training_reproduces_the_frequencies():
    data = noisy_chain()
    mrf = PairwiseMRF(0, edges="full", training="exact").fit(data)
    assert mrf.marginals()[:, 1] == pytest.approx(data.mean(axis=0), abs=1e-4)
    given = data[data[:, 0] == 1].mean(axis=0)
    for inference, error in [("exact", 1e-4), ("loopy", 0.02)]:
        mrf.set_params(inference=inference)
        assert mrf.marginals(given={0: 1})[:, 1] == pytest.approx(given, abs=error)
        assert mrf.sample(500, given={0: 1}, seed=0).mean(axis=0) == pytest.approx(given, abs=0.07)
        assert mrf.predict(given={1: 0}).tolist() == [0, 0, 0, 0]


def test_the_penalties_are_on_the_stated_scale():
    """One node: 2 · node_strength · w balances the summed pull, and the bias is free."""
    crf = PairwiseCRF(node_strength=3).fit(X[:, :1], Y[:, :1])
    errors = (Y[:, 0] == 0) - crf.predict_proba(X[:, :1])[:, 0, 0]
    assert errors.sum() == pytest.approx(0, abs=1e-3)
    assert errors @ X[:, 0] == pytest.approx(2 * 3 * crf.node_weights_[0, 0, 1:], abs=1e-3)


def test_labels_can_be_anything_and_differ_between_nodes():
    names = np.array([["no", "yes"], [-1.5, 7], [False, True], ["a", "b"]], dtype=object)
    named = names[np.arange(4), Y]
    crf, plain = PairwiseCRF().fit(X, named), PairwiseCRF().fit(X, Y)
    assert (crf.predict(X) == names[np.arange(4), plain.predict(X)]).all()
    assert (crf.sample(X, seed=1) == names[np.arange(4), plain.sample(X, seed=1)]).all()
    assert crf.score(X, named) == plain.score(X, Y) > 0.75


def test_ising_potentials_compare_labels_and_not_their_places():
    data = [["a", "b"], ["b", "b"], ["b", "b"], ["a", "c"], ["a", "c"], ["b", "c"]] * 20
    (table,) = PairwiseMRF(1, potentials="ising").fit(data).edge_weights_[..., 0]
    assert (table > 0).tolist() == [[False, False], [True, False]]


def test_tied_weights_are_shared():
    mrf = PairwiseMRF(1, edges="chain", tied=True).fit(noisy_chain())
    assert (mrf.edge_weights_ == mrf.edge_weights_[0]).all()
    assert (mrf.node_weights_ == mrf.node_weights_[0]).all()
    untied = PairwiseMRF(1, edges="chain").fit(noisy_chain())
    assert mrf.score(noisy_chain()) == pytest.approx(untied.score(noisy_chain()), abs=0.1)


@pytest.mark.parametrize("training", ["pseudo", "loopy", "exact"])
@pytest.mark.parametrize("states", [None, [0, 1]])
def test_a_constant_node_and_a_single_edge_just_work(training, states):
    labels = np.column_stack([noisy_chain(200, 2), np.ones(200, int)])
    options = {"training": training, "states": states}
    crf = PairwiseCRF(**options).fit(X[:, :3], labels)
    assert crf.edges_ == PairwiseMRF(**options).fit(labels).edges_ == [(0, 1)]
    assert (crf.predict(X[:, :3])[:, 2] == 1).all()
    assert PairwiseMRF(**options).fit([[1]]).sample(3, seed=0).tolist() == [[1]] * 3


def test_a_crf_without_features_is_an_mrf():
    crf, mrf = PairwiseCRF().fit(X[..., :0], Y), PairwiseMRF().fit(Y)
    assert crf.predict_proba(X[:1, :, :0])[0] == pytest.approx(mrf.marginals())


def test_cross_validation_follows_the_signal():
    noise = np.random.default_rng(0).integers(2, size=(600, 4))
    on_noise, on_chain = PairwiseMRF("cv").fit(noise), PairwiseMRF("cv").fit(noisy_chain())
    assert [edge for edge, _ in on_chain.cv_losses_] == [2.0**k for k in range(7, -6, -1)]
    assert on_chain.edge_strength_ < 16 <= on_noise.edge_strength_
    crf = PairwiseCRF("cv", "cv", edges="chain").fit(X, Y)
    assert crf.cv_losses_[crf.edge_strength_, crf.node_strength_] == min(crf.cv_losses_.values())
    assert len(crf.cv_losses_) == 25


def test_they_work_with_scikit_learn_and_pickle():
    grid = {"edge_strength": [1e4, 5]}
    crf = GridSearchCV(PairwiseCRF(), grid, cv=2, error_score="raise").fit(X, Y).best_estimator_
    mrf = GridSearchCV(PairwiseMRF(), grid, cv=2, error_score="raise").fit(noisy_chain())
    assert crf.edge_strength == mrf.best_estimator_.edge_strength == 5
    assert np.array_equal(pickle.loads(pickle.dumps(crf)).predict_proba(X), crf.predict_proba(X))
    with pytest.raises(NotFittedError):
        clone(crf).predict(X)


def test_exact_inference_takes_a_long_chain_but_refuses_a_wide_graph():
    data = noisy_chain(50, 60)
    mrf = PairwiseMRF(edges="chain", training="exact", inference="exact").fit(data)
    assert mrf.marginals()[:, 1] == pytest.approx(data.mean(axis=0), abs=1e-3)
    for options in [{"training": "exact"}, {"inference": "exact", "edges": "full"}]:
        with pytest.raises(ValueError, match="more than 1,048,576 joint states; use 'loopy'"):
            PairwiseMRF(**options).fit(data)
    assert PairwiseMRF(edges="full").fit(data).marginals().sum(axis=1) == pytest.approx(1)


def spoiled(array, value):
    array = array.astype(type(value) if isinstance(value, float) else object)
    array[3, 1] = value
    return array


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PairwiseMRF().fit(spoiled(Y, np.nan)), "missing at case 3, node 1"),
        (lambda: PairwiseMRF().fit(spoiled(Y, None)), "missing at case 3, node 1"),
        (lambda: PairwiseMRF().fit([["a", "b"], ["a", np.nan]]), "missing at case 1, node 1"),
        (lambda: PairwiseMRF().fit(spoiled(Y, "x")), "of one kind"),
        (lambda: PairwiseMRF().fit(Y[0]), r"shape \(cases, nodes\)"),
        (lambda: PairwiseMRF().fit(np.arange(40_000).reshape(-1, 4)), "fewer distinct labels"),
        (lambda: PairwiseMRF().fit(Y).score(Y + 1), r"labels \[0, 1\], not 2"),
        (lambda: PairwiseMRF().fit(Y).marginals(given={4: 0}), "nodes are 0 to 3"),
        (lambda: PairwiseMRF(edges=[(0, 4)]).fit(Y), "nodes from 0 to 3"),
        (lambda: PairwiseMRF(edges="ring").fit(Y), "empty, chain, full"),
        (lambda: PairwiseMRF(training="fast").fit(Y), "pseudo, loopy, exact"),
        (lambda: PairwiseMRF("auto").fit(Y), "a number or 'cv'"),
        (lambda: PairwiseMRF(node_strength=-1).fit(Y), "node_strength must be"),
        (lambda: PairwiseCRF().fit(spoiled(X, np.nan), Y), "X contains NaN"),
        (lambda: PairwiseCRF().fit(X[:, :3], Y), r"\(200 cases, 4 nodes, features\)"),
        (lambda: PairwiseCRF().fit(X, Y).predict(X[..., :1]), "has 1 features.*expecting 2"),
    ],
)
def test_bad_input_is_refused_with_the_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
