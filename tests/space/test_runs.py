"""Whole runs on levels and under constraints, as users make them."""

import json
import math

import numpy as np
import pytest

import eda

SPACE = {"level": ["O1", "O2", "Os"], "inline": [False, True], "lto": ["off", "on"], "n": range(4)}
BASELINE = {"level": "O2", "inline": False, "lto": "off", "n": 1}


def speed(p):
    return {"O1": 0, "O2": 2, "Os": 1}[p["level"]] + 3 * p["inline"] * (p["level"] == "Os") + p["n"]


def watched(f, calls):
    return lambda point: calls.append(point) or f(point)


@pytest.mark.parametrize("solve", [eda.maximize, eda.learn_structure])
@pytest.mark.parametrize(
    "options", [{}, {"batch_size": 5}, {"noisy": True}, {"learner": "group-l1"}]
)
@pytest.mark.parametrize("constraint", [eda.exactly(4), lambda x: x.sum() == 4])
def test_no_infeasible_point_is_evaluated(solve, options, constraint):
    calls, weights = [], np.random.default_rng(0).normal(size=30)
    f = watched(lambda x: weights @ x, calls)
    result = solve(f, 30, constraints=[constraint], budget=16, seed=0, **options)
    assert len(calls) == result.evaluations == 16
    assert {x.sum() for x in calls} == {4}


def test_a_run_ends_when_no_feasible_point_is_left():
    calls = []
    constraints = [eda.max_changes(2), lambda p: p["n"] != 3]
    result = eda.maximize(
        watched(speed, calls), SPACE, baseline=BASELINE, constraints=constraints, budget=99, seed=0
    )
    assert result.stop_reason == "exhausted"
    assert calls[0] == BASELINE
    assert len({json.dumps(p) for p in calls}) == len(calls) == 1 + 6 + 13
    assert result.fitness == speed(result.x) == 5
    assert "level=Os" in result.summary().replace(" = ", "=")


def test_a_few_points_among_very_many_are_exhausted():
    result = eda.maximize(lambda x: x @ np.arange(40), 40, constraints=eda.at_most(1), budget=99)
    assert (result.stop_reason, result.evaluations) == ("exhausted", 1 + math.comb(40, 1))
    assert result.fitness == 39


def test_a_contradiction_is_refused_before_any_evaluation():
    with pytest.raises(ValueError, match="contradict"):
        eda.maximize(pytest.fail, 9, constraints=[eda.at_most(2), eda.at_least(3)])


def test_the_transforms_take_a_space():
    model = eda.walsh_transform(speed, SPACE)
    assert set(model.terms) == {(0,), (1,), (3,), (0, 1)}
    assert model.predict(BASELINE) == pytest.approx(speed(BASELINE))
    probe = eda.subset_walsh(speed, SPACE, ["inline", "lto"], samples=20, seed=0)
    assert probe.status == {(1,): "partial", (2,): "no", (1, 2): "no"}
    with pytest.raises(ValueError, match="'level' does not have two levels"):
        eda.subset_walsh(speed, SPACE, ["level"])
