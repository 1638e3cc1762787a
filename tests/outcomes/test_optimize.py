"""`eda.optimize` and an Optimizer with objectives, with each of the other options."""

import math
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np
import pandas as pd
import pytest

import eda
from eda.run.replay import result_of_journal

# Otherwise each worker would import this file, and pytest with it.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

SPACE = {
    "heat": eda.real(60, 110),
    "catalyst": ["none", "acid", "metal"],
    "loading": eda.when(eda.integer(1, 9), catalyst=["acid", "metal"]),
    "stir": [False, True],
    "dry": [False, True],
}
BASELINE = {"heat": 80, "catalyst": "none", "stir": False, "dry": False}
BOTH = {"objectives": {"yield": "max", "cost": "min"}, "require": ["purity >= 95"], "seed": 0}
ONE = {"objectives": {"yield": "max"}, "require": ["purity >= 95"], "seed": 0}


def react(x):
    boost = {"none": 0, "acid": 1, "metal": 2}[x["catalyst"]] * x.get("loading", 0)
    return {
        "yield": x["heat"] / 2 + boost + 4 * x["stir"] + 2 * x["dry"],
        "purity": 99 - (x["heat"] - 60) / 8 + x["dry"],
        "cost": 1 + boost**1.5 + 3 * x["stir"] + x["dry"],
    }


def react_all(points):
    return pd.DataFrame(map(react, points))


def check(result, evaluations):
    """The front is that of the evaluated points, and the outcomes are theirs."""
    rows = [react(x) for x in result.points]
    assert result.evaluations == len(rows) == evaluations
    assert pd.DataFrame(result.outcomes).to_dict("records") == rows
    pairs = {(each["yield"], each["cost"]) for each in rows if each["purity"] >= 95}
    best = {a for a in pairs if not any(b != a and b[0] >= a[0] and b[1] <= a[1] for b in pairs)}
    assert {(each.outcomes["yield"], each.outcomes["cost"]) for each in result.front} == best
    assert result.x in [each.x for each in result.front]
    assert "purity >= 95: met" in str(result)


@pytest.mark.parametrize(
    ("f", "options"),
    [
        (react, {"batch_size": 7}),
        (react, {"workers": 2}),
        (react, {"executor": ThreadPoolExecutor(3), "asynchronous": True}),
        (react_all, {"vectorized": True, "batch_size": 5}),
        (react, {"baseline": BASELINE, "constraints": [eda.at_most(1, of=["stir", "dry"])]}),
    ],
)
def test_the_front_is_right_however_the_points_are_evaluated(f, options):
    result = eda.optimize(f, SPACE, **BOTH, budget=16, **options)
    check(result, 16)
    if "constraints" in options:
        assert not any(x["stir"] and x["dry"] for x in result.points)


def test_a_target_counts_only_where_the_requirements_are_met():
    start = {"heat": 110, "catalyst": "metal", "loading": 9, "stir": True, "dry": False}
    result = eda.optimize(react, SPACE, **ONE, x0=start, target=66, budget=60)
    assert result.stop_reason == "target" and result.values[0] == 77
    assert result.fitness == result.values[-1] >= 66 and react(result.x)["purity"] >= 95


def test_under_noise_a_target_and_its_requirements_are_confirmed():
    rng = np.random.default_rng(0)
    start = {"heat": 94, "catalyst": "metal", "loading": 9, "stir": True, "dry": False}

    def f(x):
        return {name: rng.normal(value, 0.5) for name, value in react(x).items()}

    result = eda.optimize(f, SPACE, **ONE, x0=[start] * 4, noisy=True, target=62, budget=150)
    assert result.stop_reason == "target" and result.chance > 0.99
    assert react(result.x)["yield"] >= 62 and react(result.x)["purity"] >= 95


def test_a_misspelt_outcome_is_named_after_it_is_journalled(tmp_path):
    calls = []
    options = {"journal": tmp_path / "run.jsonl", "budget": 12, "batch_size": 3}

    def f(x):
        calls.append(x)
        return react(x)

    with pytest.raises(ValueError, match=r"no outcome 'purty'.*is it 'purity'\?") as caught:
        eda.optimize(f, SPACE, **BOTH | {"require": "purty >= 95"}, **options)
    assert caught.value.result.evaluations == len(calls) <= 3
    assert "purty >= 95: unknown" in str(caught.value.result)
    check(eda.optimize(f, SPACE, **BOTH, **options), 12)
    assert len(calls) == 12


def test_a_journal_resumed_with_another_goal_repeats_nothing(tmp_path):
    calls, journal = [], tmp_path / "run.jsonl"

    def f(x):
        calls.append(tuple(x.items()))
        return react(x)

    eda.optimize(f, SPACE, objectives={"purity": "max"}, budget=8, journal=journal)
    check(eda.optimize(f, SPACE, **BOTH, budget=14, journal=journal), 14)
    check(eda.optimize(f, SPACE, **BOTH, budget=14, journal=journal), 14)
    assert len(calls) == len(set(calls)) == 14


def test_a_baseline_without_the_outcome_of_a_requirement_stops_the_run(tmp_path):
    options = {"objectives": {"yield": "max"}, "require": "cost <= 2 * baseline", "budget": 12}
    options |= {"baseline": BASELINE, "on_error": "skip", "journal": tmp_path / "run.jsonl"}
    with pytest.raises(ValueError, match="needs the baseline's cost") as caught:
        eda.optimize(lambda x: None if x == BASELINE else react(x), SPACE, **options)
    assert caught.value.result.evaluations == 1
    result = eda.optimize(react, SPACE, **options, redo_failures=True)
    assert react(result.x)["cost"] <= 2 and result.failures == 0


def test_failed_and_infeasible_points_and_missing_outcomes_are_told_apart():
    def f(x):
        if x["catalyst"] == "acid":
            raise RuntimeError("it boiled over")
        return math.inf if x["heat"] > 100 else react(x) | {"cost": None} if x["stir"] else react(x)

    result = eda.optimize(f, SPACE, **BOTH, budget=30, batch_size=5, on_error="skip")
    failed = sum(x["catalyst"] == "acid" for x in result.points)
    assert result.failures == failed > 0 and f"({failed} failed" in str(result)
    assert result.front and all(
        each.outcomes == react(each.x) and not each.x["stir"] for each in result.front
    )


def test_an_optimizer_is_told_data_frames_and_survives_pickling():
    optimizer = eda.Optimizer(SPACE, **BOTH)
    for _ in range(3):
        frame = pd.DataFrame(points := optimizer.ask(5)).join(react_all(points))
        optimizer.tell(frame[:2], frame[:2])
        twin = pickle.loads(pickle.dumps(optimizer))
        for each in (optimizer, twin):
            each.tell(frame[2:], frame[2:])
    assert twin.result.front == optimizer.result.front
    check(optimizer.result, 15)
    assert twin.ask(3) == optimizer.ask(3)


def test_an_outcome_that_is_told_later_completes_its_point_also_in_the_journal(tmp_path):
    with eda.Optimizer(
        SPACE, **BOTH, baseline=BASELINE, journal=tmp_path / "run.jsonl"
    ) as optimizer:
        points = optimizer.ask(6)
        optimizer.tell(points, react_all(points).assign(purity=None))
        assert optimizer.result.x is None and optimizer.result.failures == 0
        optimizer.tell(points, react_all(points)[["purity"]])
    for result in (optimizer.result, result_of_journal(tmp_path / "run.jsonl")):
        assert result.front and all(each.outcomes == react(each.x) for each in result.front)
        assert result.standard_error is None


def test_a_confirmed_answer_keeps_a_change_that_only_a_requirement_needs():
    def f(x):
        return {
            "speed": 5 * x[0] + 3 * x[1] + 2 * x[0] * x[1],
            "heat": 4 * x[0] - 3 * x[2],
            "size": x[3] * x[4] - x[3] + x[1],
        }

    options = {"require": "heat <= 1", "baseline": [0] * 8, "budget": 50, "seed": 0}
    result = eda.optimize(f, 8, objectives={"speed": "max", "size": "min"}, **options)
    assert result.front[0].x.tolist() == [1, 1, 1, 1, 0, 0, 0, 0]
    assert "speed  x0 × x1" in str(result) and "size   x3 × x4" in str(result)


def test_what_needs_one_number_refuses_several():
    with pytest.raises(ValueError, match="learned for one outcome"):
        eda.learn_structure(react, SPACE, **BOTH)
    with pytest.raises(TypeError, match="splits one number"):
        eda.explain(react, SPACE, BASELINE | {"dry": True}, BASELINE, **BOTH)
