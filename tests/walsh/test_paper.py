"""Section VII of the paper: four functions of 20 bits, probed on 0..5 and then learned whole."""

from itertools import combinations

import numpy as np
import pytest

import eda
from eda.learners import make_learner

N = 20
CLIQUES = [
    (0, 4, 5),
    (5, 6, 7),
    (0, 1, 8, 9, 10),
    (2, 10, 11),
    (12, 13, 14, 15, 16),
    (17, 18),
    (19,),
]


def checkerboard(x):
    return np.abs(np.diff(x)).sum()


def odd_zeros(x):
    return sum(1 if sum(x[i] == 0 for i in clique) % 2 else -1 for clique in CLIQUES)


def trap(x):
    return sum(4 if ones == 4 else 3 - ones for ones in x.reshape(-1, 4).sum(axis=1).tolist())


TRAP_TERMS = {
    edge: -3 / 16 if order == 1 else 5 / 16
    for start in range(0, N, 4)
    for order in range(1, 5)
    for edge in combinations(range(start, start + 4), order)
}
# The function, its terms, its constant, and what is partial on 0..5.
CASES = {
    "ones": (np.sum, {(i,): 0.5 for i in range(N)}, 10, set()),
    "checkerboard": (checkerboard, {(i, i + 1): -0.5 for i in range(N - 1)}, 9.5, {(5,)}),
    "odd-zeros": (odd_zeros, dict.fromkeys(CLIQUES, -1.0), 0, {(2,), (5,), (0, 1)}),
    "trap": (trap, TRAP_TERMS, 5 * 21 / 16, {(4,), (5,), (4, 5)}),
}


def learn(f, n=N, seed=0, learner="subset-walsh-paper", **options):
    return eda.learn_structure(f, n, learner=learner, seed=seed, progress=False, **options)


@pytest.mark.parametrize("name", CASES)
def test_the_probe_gives_the_papers_table(name):
    f, terms, _, partial = CASES[name]
    for seed in range(2):
        probe = eda.subset_walsh(f, N, range(6), samples=20, seed=seed)
        assert {edge for edge, status in probe.status.items() if status == "partial"} == partial
        assert {edge: probe.mean[edge] for edge, s in probe.status.items() if s == "yes"} == {
            edge: c for edge, c in terms.items() if max(edge) < 6 and edge not in partial
        }


@pytest.mark.parametrize("name", CASES)
def test_the_literal_learner_finds_the_exact_model(name):
    f, terms, constant, _ = CASES[name]
    result = learn(f)
    assert result.stop_reason == "converged"
    assert result.model == eda.WalshModel(N, terms, constant)


def test_each_edge_has_the_partial_coefficient_that_led_to_it():
    reasons = learn(odd_zeros).reasons
    assert set(reasons) == set(CLIQUES) - {(19,)}
    for edge, (partial, variable) in reasons.items():
        assert sorted((*partial, variable)) == list(edge)


@pytest.mark.parametrize("seed", range(2))
def test_the_literal_learner_agrees_with_the_full_transform(seed):
    rng = np.random.default_rng(seed)
    tables = [(rng.choice(11, 3, replace=False), rng.random((2, 2, 2))) for _ in range(4)]

    def f(x):
        return sum(table[tuple(x[scope])] for scope, table in tables)

    assert learn(f, 11, seed).model.terms == pytest.approx(eda.walsh_transform(f, 11).terms)


def test_later_backgrounds_undo_what_too_few_samples_got_wrong():
    result = learn(trap, learner=make_learner("subset-walsh-paper", samples=4))
    assert result.model.terms == pytest.approx(TRAP_TERMS)


@pytest.mark.parametrize("failure", [np.nan, -np.inf])
def test_failed_points_do_not_spoil_the_model(failure):
    result = learn(
        lambda x: failure if x[[1, 4, 9, 13, 18]].all() else checkerboard(x), on_error="skip"
    )
    assert result.model.terms == pytest.approx(CASES["checkerboard"][1])


def test_a_function_with_no_sparse_model_ends_with_a_small_one():
    result = learn(lambda x: hash(tuple(x.tolist())) % 1000, 20, batch_size=20)
    assert not result.trust.exact
    assert len(result.model.terms) < 100
    assert result.fitness == max(result.values)
