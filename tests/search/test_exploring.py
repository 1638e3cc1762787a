"""The search on ranges and conditions, and what it does when it has stalled."""

import numpy as np
import pytest

import eda
from eda.search.untried import LEVEL_VARIANCE, PAIR_VARIANCE, Untried
from eda.space.space import Space


def test_untried_levels_and_pairs_add_variance():
    space = Space.of({"a": ["x", "y"], "b": ["p", "q", "r"]})
    untried = Untried(space).after(np.array([[0, 0], [1, 1]]))
    variances = untried.variances(np.array([[0, 0], [0, 1], [0, 2]]))
    assert variances == pytest.approx([0, PAIR_VARIANCE / 6, PAIR_VARIANCE / 6 + LEVEL_VARIANCE])
    assert not untried.after(np.array([[0, 1], [0, 2], [1, 0], [1, 2]]))


def test_a_stalled_search_finds_the_one_good_level_of_a_poor_branch():
    space = {
        "rate": eda.real(0, 1),
        "heat": eda.real(0, 1),
        "blocked": [False, True],
        "block": eda.when(eda.integer(1, 14), blocked=True),
    }

    def f(p):
        bonus = {None: 0, 9: 1}.get(p.get("block"), -1)
        return bonus - (p["rate"] - 0.3) ** 2 - (p["heat"] - 0.6) ** 2

    assert eda.maximize(f, space, budget=60, seed=0).x.get("block") == 9


def test_an_optimum_is_found_to_a_thousandth_of_its_range():
    space = {"x": eda.real(-3, 7), "n": eda.integer(0, 10**9)}
    result = eda.minimize(
        lambda p: (p["x"] / 10 - 0.123) ** 2 + (p["n"] / 1e9 - 0.77) ** 2, space, budget=70, seed=0
    )
    assert result.x == {"x": pytest.approx(1.23, abs=0.01), "n": pytest.approx(7.7e8, abs=1e6)}


def test_a_range_without_an_effect_does_not_take_the_budget():
    space = {"idle": eda.integer(100, 500), "k": eda.integer(1, 30)}
    result = eda.maximize(lambda x: -abs(x["k"] - 4), space, budget=30, seed=1)
    assert 1 <= sum(point["k"] == 4 for point in result.points) <= 5


def test_a_batch_on_ranges_is_not_one_point_four_times():
    space = {"a": eda.real(0, 1), "b": eda.real(0, 1), "c": eda.real(0, 1)}
    rows = np.random.default_rng(0).random((15, 3))
    optimizer = eda.Optimizer(space, seed=0)
    optimizer.tell([dict(zip(space, row, strict=True)) for row in rows], rows.sum(axis=1))
    batch = np.array([list(point.values()) for point in optimizer.ask(4)])
    assert len(np.unique(np.round(4 * batch), axis=0)) == 4


def test_the_network_tries_only_swaps_of_the_best_subset():
    worth = np.random.default_rng(0).random(30)
    options = {"constraints": [eda.exactly(5)], "budget": 25, "seed": 0}
    result = eda.maximize(lambda x: np.sqrt(worth @ x) + x[:15].sum() % 2, 30, **options)
    for row in range(10, 20):
        best = result.points[result.values[:row].argmax()]
        assert np.count_nonzero(result.points[row] != best) == 2


def test_a_front_is_not_sought_beyond_an_objective_at_its_bound():
    def f(p):
        cost = p["a"] ** 2 + p["b"] ** 2 + (p["c"] - 0.5) ** 2
        return {"errors": max(0.0, 1 - 2 * p["a"] - p["b"]), "cost": cost}

    space, goal = dict.fromkeys("abc", eda.real(0, 1)), {"errors": "min", "cost": "min"}
    result = eda.optimize(f, space, objectives=goal, budget=40, batch_size=4, seed=0)
    assert np.mean(result.outcomes["errors"][12:] == 0) < 0.4
    assert min(point.outcomes["errors"] for point in result.front) == 0
