"""The default learner returns the very terms of a sparse function, whatever their shape."""

from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eda
import problems
from eda.learners.subset_walsh.flips import FlipModel

PAPER = ["ones:n=20", "checkerboard:n=20", "odd-zeros", "trap:n=20,k=4"]
SHAPES = [
    "trap:n=42,k=7",
    "trap:n=40,k=5,overlap=1,cyclic",
    "nk:n=30,k=3,neighbours=random",
    "ising:n=36",
    "maxsat:n=25",
    "odd-zeros:n=40,cliques=25,k=5",
    "hiff:n=32,block=4",
]


def learned(f, n, seed, **options):
    result = eda.learn_structure(f, n, seed=seed, progress=False, **options)
    assert result.stop_reason in ("converged", "exhausted")
    return result


def assert_same(model, truth, **tolerance):
    assert dict(model.terms) == pytest.approx(dict(truth.terms), **tolerance)
    assert model.constant == pytest.approx(truth.constant, abs=1e-8)


@pytest.mark.parametrize("spec", PAPER)
def test_the_papers_functions_come_out(spec):
    problem = problems.load(spec)
    for seed in range(2):
        assert_same(learned(problem, problem.n, seed).model, problem.true_model())


@pytest.mark.parametrize(("spec", "batch_size"), list(zip(SHAPES, cycle([1, 8]))))
def test_other_shapes_come_out_alone_and_side_by_side(spec, batch_size):
    problem = problems.load(f"{spec},shuffle,mask", seed=0)
    result = learned(problem, problem.n, 10, batch_size=batch_size)
    assert_same(result.model, problem.true_model())
    assert result.trust.exact


edges = st.sets(st.integers(0, 17), min_size=1, max_size=4).map(lambda s: tuple(sorted(s)))
coefficients = st.sampled_from([-2.0, -1.0, 1.0, 2.0, 0.37, -41.5])


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.dictionaries(edges, coefficients, max_size=14), st.integers(0, 99))
def test_any_sparse_function_comes_out(terms, seed):
    truth = eda.WalshModel(18, terms, 3.0)
    assert_same(learned(truth.predict, 18, seed).model, truth)


@pytest.mark.parametrize("seed", range(4))
def test_coefficients_twelve_orders_apart_among_idle_variables(seed):
    rng = np.random.default_rng(seed)
    terms = {
        tuple(sorted(rng.choice(30, 1 + i % 3, replace=False).tolist())): size * rng.choice([-1, 1])
        for i, size in enumerate(np.geomspace(1e-6, 1e6, 25))
    }
    truth = eda.WalshModel(45, terms)
    assert_same(learned(truth.predict, 45, seed).model, truth, rel=0, abs=1e-8)


def test_whole_numbers_with_some_small_couplings_are_not_taken_for_rounding():
    rng = np.random.default_rng(0)
    matrix = np.triu(rng.integers(-100, 101, (50, 50)) * (rng.random((50, 50)) < 0.15))
    points = rng.integers(2, size=(50, 50))
    for seed in range(2):
        model = learned(lambda x: x @ matrix @ x, 50, seed).model
        assert model.predict(points) == pytest.approx([x @ matrix @ x for x in points])


def test_a_faint_edge_beside_a_strong_one_is_not_taken_for_rounding():
    truth = eda.WalshModel(18, {(0, 1, 4, 5): -41.5, (2, 3): -1.0})
    for seed in range(10, 20):
        assert_same(learned(truth.predict, 18, seed).model, truth)


def test_every_edge_has_a_reason_that_holds_it():
    problem = problems.load("odd-zeros")
    result = learned(problem, problem.n, 0)
    interactions = [edge for edge in result.model.terms if len(edge) > 1]
    assert len(interactions) == 6
    for edge in interactions:
        partial, variable = result.reasons[edge]
        assert variable not in partial
        assert set(edge) <= {*partial, variable}


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 63), st.integers(-3, 3)), max_size=12), st.integers(0, 63))
def test_flips_convert_to_the_full_transform_after_every_change(changes, anchor_bits):
    anchor = np.array([anchor_bits >> i & 1 for i in range(6)], dtype=np.uint8)
    model = FlipModel(anchor, 5.0)

    def f(x):
        return 5.0 + sum(c for edge, c in model.terms.items() if (x ^ anchor)[list(edge)].all())

    for bits, coefficient in changes:
        model.set(tuple(i for i in range(6) if bits >> i & 1), float(coefficient))
        assert_same(model.to_walsh(1e-12)[0], eda.walsh_transform(f, 6))
