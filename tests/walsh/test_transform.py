import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard

import eda
from eda.walsh import subset, transform

N = 7
edges = st.sets(st.integers(0, N - 1), min_size=1, max_size=4).map(lambda s: tuple(sorted(s)))
sparse_terms = st.dictionaries(edges, st.floats(0.01, 9) | st.floats(-9, -0.01), max_size=8)
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def test_rows_and_coefficients_are_in_the_papers_order():
    assert transform.settings(2).tolist() == [[1, 1], [0, 1], [1, 0], [0, 0]]
    assert transform.edges_within([5, 2]) == [(), (5,), (2,), (2, 5)]


@pytest.mark.parametrize("k", range(7))
def test_the_fast_transform_is_the_hadamard_product(k):
    values = np.random.default_rng(k).normal(size=(3, 2**k))
    assert transform.walsh_coefficients(values) == pytest.approx(values @ hadamard(2**k) / 2**k)


def test_table_terms_reproduce_the_table():
    scope, table = (4, 0, 2), np.random.default_rng(0).normal(size=8)
    model = eda.WalshModel(5, transform.table_terms(scope, table))
    for x in transform.settings(5):
        assert model.predict(x) == pytest.approx(table[x[4] + 2 * x[0] + 4 * x[2]])


@seeded
@given(sparse_terms, st.sampled_from([1e-200, 1e-9, 1.0, 1e12, 1e200]))
def test_the_full_transform_recovers_a_sparse_function_at_any_scale(terms, scale):
    model = eda.WalshModel(N, {edge: c * scale for edge, c in terms.items()}, 3 * scale)
    found = eda.walsh_transform(model.predict, N)
    assert found.terms == pytest.approx(model.terms, rel=1e-9, abs=0)
    assert found.constant == pytest.approx(model.constant, rel=1e-9, abs=0)


@seeded
@given(sparse_terms, edges, st.sampled_from([1e-200, 1.0, 1e200]))
def test_table_one_agrees_with_the_true_structure(terms, chosen, scale):
    model = eda.WalshModel(N, {edge: c * scale for edge, c in terms.items()})
    probe = eda.subset_walsh(model.predict, N, chosen[::-1], samples=60, seed=0)
    partial = {tuple(v for v in edge if v in chosen) for edge in terms if set(edge) - set(chosen)}
    assert probe.status == {
        edge: "partial" if edge in partial else "yes" if edge in terms else "no"
        for edge in transform.edges_within(chosen)[1:]
    }


def test_coefficients_twelve_orders_apart_are_told_from_zero():
    model = eda.WalshModel(4, {(0, 1): 1.1e6, (1, 2): 1.3e-6, (0, 3): 1.7e-6})
    status = eda.subset_walsh(model.predict, 4, [0, 1, 2], seed=0).status
    assert {edge: s for edge, s in status.items() if s != "no"} == {
        (0,): "partial",
        (0, 1): "yes",
        (1, 2): "yes",
    }


def test_single_precision_rounding_is_not_structure():
    weights = np.random.default_rng(0).random(8, dtype=np.float32)
    model = eda.walsh_transform(lambda x: weights @ x.astype(np.float32), 8)
    assert list(model.terms) == [(i,) for i in range(8)]


def test_a_tolerance_absorbs_noise():
    rng = np.random.default_rng(0)
    probe = eda.subset_walsh(lambda x: x[0] + rng.normal(0, 0.01), 9, [0, 1], seed=0, tolerance=0.1)
    assert probe.status == {(0,): "yes", (1,): "no", (0, 1): "no"}


def test_evaluations_are_counted_and_never_repeated(monkeypatch):
    monkeypatch.setattr(
        "eda.learners.measuring.BATCH_BYTES", 15
    )  # batches that straddle backgrounds
    seen = []
    probe = eda.subset_walsh(lambda x: seen.append(tuple(x)) or x[1], 5, [0, 1, 2], samples=9)
    assert probe.evaluations == len(seen) == len(set(seen)) <= 32
    assert probe.mean[(1,)] == 0.5


def test_a_seed_fixes_the_probe_and_its_table_lists_what_is_not_zero():
    first, second = (eda.subset_walsh(lambda x: x[0] * x[9], 12, [0, 1], seed=3) for _ in "ab")
    assert first == second
    assert [line.split()[0] for line in str(first).splitlines()] == ["edge", "{0}", "2"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"subset": []}, "empty"),
        ({"subset": [0, 0]}, "twice"),
        ({"subset": [30]}, "from 0 to 29"),
        ({"subset": range(25)}, "limit is 20"),
        ({"subset": [0], "samples": 1}, "at least 2"),
        ({"subset": [0], "samples": 10**12}, "past the limit"),
        ({"subset": [0], "tolerance": -1}, "at least 0"),
        ({"subset": [0], "seed": -1}, "at least 0"),
    ],
)
def test_a_bad_probe_is_refused_before_any_evaluation(options, cause):
    with pytest.raises(ValueError, match=cause):
        eda.subset_walsh(pytest.fail, 30, **options)


def test_infeasible_points_have_no_transform():
    with pytest.raises(ValueError, match="finite values"):
        eda.walsh_transform(lambda x: -np.inf if x.all() else 0.0, 3)


@pytest.mark.parametrize("seed", range(5))
def test_twenty_backgrounds_miss_no_signal_from_two_variables_or_a_product_of_three(seed):
    ones = subset.random_backgrounds(20, 1000, np.random.default_rng(seed)).astype(int)
    assert (ones.sum(axis=0) == 10).all()
    together = (ones.T @ ones)[np.triu_indices(1000, 1)]
    assert 0 < together.min() <= together.max() < 10  # so each pair takes all four settings
    assert (ones[0] != ones[1]).all()


@pytest.mark.parametrize("samples", [1, 2, 5, 9, 40])
def test_each_background_is_uniformly_random(samples):
    rng = np.random.default_rng(0)
    draws = np.array([subset.random_backgrounds(samples, 2, rng) @ [1, 2] for _ in range(400)])
    for background in draws.T:
        assert np.bincount(background) == pytest.approx([100] * 4, abs=35)
