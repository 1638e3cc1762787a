"""What every learner must do. A new entry of LEARNERS is tested here without further ado."""

import math
from copy import deepcopy
from itertools import product

import numpy as np
import pytest

import eda
from eda.learners import LEARNERS, make_learner

pytestmark = [pytest.mark.parametrize("name", LEARNERS), pytest.mark.filterwarnings("error")]

N = 14
LINEAR = eda.WalshModel(N, {(i,): (i - 6.5) / 3 for i in range(N)}, 1.0)
CHAIN = eda.WalshModel(N, {(0,): 0.5} | {(i, i + 1): (-1) ** i for i in range(N - 1)})
RUGGED = eda.WalshModel(N, CHAIN.terms | {(0, 5, 9): 1.5, (2, 3, 7, 11): -2.0})
ALL_POINTS = np.array(list(product([0, 1], repeat=N)))


def learner_for(name, model):
    return make_learner(name, edges=model.terms) if name == "known" else make_learner(name)


def run(name, model, function=None, *, solver=eda.maximize, learner=None, seed=0, **options):
    """The result, and every point that the function was called with."""
    calls = []

    def recorded(x):
        calls.append(tuple(x))
        return (function or model.predict)(x)

    learner = learner or learner_for(name, model)
    return solver(recorded, model.n, learner=learner, seed=seed, progress=False, **options), calls


@pytest.mark.parametrize("budget", [1, 2, 30])
def test_the_budget_is_exact_and_no_point_is_repeated(name, budget):
    result, calls = run(name, RUGGED, budget=budget)
    assert result.evaluations == len(calls) == len(set(calls)) == budget
    assert result.stop_reason == "budget"
    assert result.fitness == RUGGED.predict(result.x) == RUGGED.predict(calls).max()
    assert result.model.n == N


def test_the_seed_alone_fixes_a_call(name):
    def look(result):
        return result.evaluations % 20 == 0 and result.model is None

    learner, options = learner_for(name, RUGGED), {"budget": 60, "batch_size": 10}
    first = run(name, RUGGED, learner=learner, **options)[1]
    assert first == run(name, RUGGED, learner=deepcopy(learner), callback=look, **options)[1]
    assert first[:10] != run(name, RUGGED, learner=learner, seed=1, budget=10, batch_size=10)[1]


@pytest.mark.parametrize("n", [1, 2, 5])
def test_a_tiny_space_is_exhausted(name, n):
    model = eda.WalshModel(n, {(0,): 1.0, tuple(range(n)): 2.0})
    result, calls = run(name, model, budget=100)
    assert (result.stop_reason, len(calls), result.fitness) == (
        "exhausted",
        2**n,
        sum(model.terms.values()),
    )


@pytest.mark.parametrize("value", [0.0, 0.1])
def test_a_constant_function_has_no_terms(name, value):
    result, _ = run(name, eda.WalshModel(N, constant=value))
    assert (result.stop_reason, result.fitness, result.model.terms) == ("converged", value, {})


def test_a_linear_function_is_learned_exactly(name):
    result, _ = run(name, LINEAR, solver=eda.learn_structure)
    assert result.trust.exact
    assert result.model.terms == pytest.approx(LINEAR.terms)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_a_chain_is_learned_exactly_at_any_scale(name, scale):
    options = {"solver": eda.learn_structure} | ({"budget": 100} if name == "univariate" else {})
    result, _ = run(name, CHAIN, lambda x: scale * CHAIN.predict(x), **options)
    if name == "univariate":
        assert not (result.trust.exact or result.trust.matched)
        assert not result.model.strongest()
    else:
        assert result.model.terms == pytest.approx({e: scale * c for e, c in CHAIN.terms.items()})


@pytest.mark.parametrize("batch_size", [1, 8])
def test_it_minimises_too(name, batch_size):
    lowest = LINEAR.predict(ALL_POINTS).min()
    options = {"target": lowest, "budget": 1500, "batch_size": batch_size}
    assert run(name, LINEAR, solver=eda.minimize, **options)[0].fitness == lowest


@pytest.mark.parametrize("failure", [math.nan, -math.inf])
def test_it_carries_on_around_failed_points(name, failure):
    values = LINEAR.predict(ALL_POINTS)
    fails = (np.random.default_rng(0).random(2**N) < 0.1) & (values < values.max())

    def function(x):
        return failure if fails[x @ 2 ** np.arange(N)[::-1]] else LINEAR.predict(x)

    result, calls = run(name, LINEAR, function, budget=300, batch_size=10, on_error="skip")
    assert len(set(calls)) == len(calls) == 300
    assert result.fitness == values.max()
    assert np.isfinite(list(result.model.terms.values())).all()


def test_it_ends_when_every_point_fails(name):
    result, calls = run(name, CHAIN, lambda x: math.nan, budget=700, on_error="skip")
    assert (result.x, result.stop_reason, result.model.terms) == (None, "outage", {})
    assert len(calls) == result.failures == 64


def test_it_ends_on_a_function_with_no_structure(name):
    table = np.random.default_rng(0).normal(size=(2,) * N)
    result, calls = run(name, CHAIN, lambda x: table[tuple(x)], budget=200, batch_size=50)
    assert result.fitness == max(table[x] for x in calls)
    assert not result.trust.exact


@pytest.mark.parametrize("n", [2, 8])
def test_it_finds_a_good_point_under_noise(name, n):
    rng, model = np.random.default_rng(0), eda.WalshModel(n, {(i,): 1.0 for i in range(n)})
    result, calls = run(
        name,
        model,
        lambda x: model.predict(x) + rng.normal(0, 0.2),
        noisy=True,
        budget=100,
        batch_size=10,
    )
    assert len(calls) == 100
    assert result.x.all()
