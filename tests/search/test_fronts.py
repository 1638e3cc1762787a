"""Exact growth for several outcomes, against enumeration."""

import zlib
from functools import cache

import moocore
import numpy as np
import pytest

import eda

BITS = np.indices([2] * 14).reshape(14, -1).T


def traps(n, k):
    """A shuffled and masked trap, and its inverse."""
    rng = np.random.default_rng(n)
    blocks, mask = rng.permutation(n).reshape(-1, k), rng.integers(2, size=n)
    scores = np.append(np.arange(k - 1, -1, -1), k)

    def f(x):
        ones = (x ^ mask)[blocks].sum(axis=1)
        return {"trap": scores[ones].sum(), "inverse": scores[k - ones].sum()}

    return f


@cache
def parts(seed, n=14, levels=2):
    """A sum of five tables and of single effects, for one point or for rows of them."""
    rng = np.random.default_rng(seed)
    edges = [*(rng.choice(n, 2 + (levels == 2), replace=False) for _ in range(5))]
    edges += list(np.arange(n)[:, None])
    tables = [rng.normal(size=[levels] * len(edge)) for edge in edges]
    return lambda x: sum(t[tuple(x[..., e].T)] for e, t in zip(edges, tables, strict=True))


def best_rows(columns, objectives, met=slice(None)):
    gains = np.column_stack([columns[name][met] for name in objectives])
    maximise = [direction == "max" for direction in objectives.values()]
    return gains[moocore.is_nondominated(gains, maximise=maximise)]


def assert_front(result, objectives, expected):
    found = [[point.outcomes[name] for name in objectives] for point in result.front]
    assert np.array(sorted(found)) == pytest.approx(np.array(sorted(expected.tolist())), 1e-12, 0)


@pytest.mark.parametrize("options", [{}, {"budget": 800, "batch_size": 6}])
def test_a_trap_and_its_inverse_give_all_9_values(options):
    objectives = {"trap": "max", "inverse": "max"}
    result = eda.optimize(traps(40, 5), 40, objectives=objectives, seed=1, **options)
    assert_front(result, objectives, np.array([(32 + k, 40 - k) for k in range(9)]))
    assert result.evaluations <= 800
    assert result.stop_reason == ("budget" if options else "converged")


@pytest.mark.parametrize("scales", [(1e200, -1e-200), (1e-12, 2, -3, 1e12)])
def test_the_front_is_whole_and_each_outcome_has_its_own_exact_model(scales):
    def f(x):
        return {f"f{k}": scale * (parts(k)(x) - 1000 * k) for k, scale in enumerate(scales)}

    objectives = {f"f{k}": "max" if scale > 0 else "min" for k, scale in enumerate(scales)}
    result = eda.optimize(f, 14, objectives=objectives, budget=1000, seed=2)
    assert_front(result, objectives, best_rows(f(BITS), objectives))
    for k, (name, values) in enumerate(f(BITS).items()):
        assert result.models[name].predict(BITS) == pytest.approx(values, abs=abs(scales[k]) / 1e8)
        assert sum(len(edge) == 3 for edge in result.models[name].terms) == 5
    assert "(all)  exact so far" in str(result)


def test_a_concave_front_is_found_though_no_weighted_sum_has_its_middle():
    def f(x):
        ones = x[..., :6].sum(axis=-1)
        return {"a": ones**2 + x[..., 6:].sum(axis=-1), "b": (6 - ones) ** 2}

    objectives = {"a": "max", "b": "max"}
    result = eda.optimize(f, 40, objectives=objectives, seed=0)
    assert_front(result, objectives, np.array([(k**2 + 34, (6 - k) ** 2) for k in range(7)]))


def test_levels_in_batches_of_ask_and_tell():
    def f(x):
        return {"a": parts(0, 8, 3)(x), "b": parts(1, 8, 3)(x)}

    objectives = {"a": "max", "b": "min"}
    space = {f"v{i}": [0, 1, 2] for i in range(8)}
    optimizer = eda.Optimizer(space, objectives=objectives, budget=400, seed=3)
    for count in np.resize([5, 1, 4], 120):
        points = optimizer.ask(count)
        optimizer.tell(points, [f(np.array(list(point.values()))) for point in points])
    every = np.indices([3] * 8).reshape(8, -1).T
    assert_front(optimizer.result, objectives, best_rows(f(every), objectives))


@pytest.mark.parametrize(
    ("require", "test"),
    [
        (["count <= 4"], lambda own: own["count"] <= 4),
        (["count < 4"], lambda own: own["count"] < 4),
        (["count >= 11", "count <= 11"], lambda own: own["count"] == 11),
        (["cost <= baseline - 3"], lambda own: own["cost"] <= own["cost"][0] - 3),
        (["gain <= 1"], lambda own: own["gain"] <= 1),
    ],
)
def test_one_objective_under_requirements(require, test):
    def f(x):
        return {"gain": parts(0)(x), "cost": parts(1)(x), "count": x.sum(axis=-1)}

    options = {"objectives": {"gain": "max"}, "require": require, "baseline": BITS[0]}
    result = eda.optimize(f, 14, budget=400, seed=4, **options)
    assert result.fitness == f(BITS)["gain"][test(f(BITS))].max()
    assert result.trust.exact


def test_failed_points_cost_the_models_nothing():
    def f(x):
        return {"a": parts(0)(x), "b": parts(1)(x)}

    def failing(x):
        return f(x) | ({"b": None} if zlib.crc32(x.tobytes()) % 25 == 0 else {})

    result = eda.optimize(failing, 14, objectives={"a": "max", "b": "max"}, budget=400, seed=0)
    assert result.models["b"].predict(BITS) == pytest.approx(f(BITS)["b"])


def test_the_network_takes_over_if_one_outcome_is_inexact():
    weights = np.random.default_rng(0).normal(size=(4, 14))

    def f(x):
        return {"a": parts(0)(x), "b": np.sin((x - 0.5) @ weights.T / 2).sum(axis=-1)}

    objectives = {"a": "max", "b": "max"}
    result = eda.optimize(f, 14, objectives=objectives, budget=230, batch_size=5, seed=0)
    found = best_rows(result.outcomes, objectives)
    volumes = [
        moocore.hypervolume(front, ref=[f(BITS)[name].mean() for name in objectives], maximise=True)
        for front in (found, best_rows(f(BITS), objectives))
    ]
    assert volumes[0] > 0.9 * volumes[1]
    assert not result.trust.exact


def test_a_small_budget_goes_to_the_network_alone():
    objectives = {"trap": "max", "inverse": "max"}
    result = eda.optimize(traps(12, 3), 12, objectives=objectives, budget=40, batch_size=5, seed=0)
    assert not {"diagnosing", "climbing"} & set(result.phases)
