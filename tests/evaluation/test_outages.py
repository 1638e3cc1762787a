"""A function that goes down, retries, and failures that are redone."""

import math
from collections import Counter

import numpy as np
import pytest

import eda
from eda.evaluation.driver import Request
from eda.evaluation.outage import SUSPICIOUS_STREAK, Streak


def down_from(call, f):
    def function(x):
        value = f(x)
        if len(f.calls) >= call:
            raise ConnectionError("no licence")
        return value

    return function


@pytest.mark.parametrize(
    ("call", "options"),
    [(9, {}), (1, {"batch_size": 14}), (9, {"asynchronous": True, "batch_size": 6})],
)
def test_after_an_outage_the_same_call_goes_on_as_if_there_was_none(f, tmp_path, call, options):
    options |= {"budget": 84, "seed": 0, "on_error": "skip"}
    stopped = eda.maximize(down_from(call, f), 20, journal=tmp_path / "run.jsonl", **options)
    assert (stopped.stop_reason, stopped.evaluations) == ("outage", len(f.calls))
    assert stopped.evaluations - stopped.failures == call - 1
    assert stopped.failures < 2.3 * SUSPICIOUS_STREAK
    assert "no licence" in stopped.summary()
    f.calls.clear()
    resumed = eda.maximize(f, 20, journal=tmp_path / "run.jsonl", **options)
    assert (len(f.calls), resumed.failures) == (85 - call, 0)
    assert np.array_equal(resumed.points, eda.maximize(f, 20, **options).points)


@pytest.mark.parametrize("fails", [lambda x: x[3], lambda x: x.sum() % 2, lambda x: x.sum() > 10])
def test_a_function_that_fails_on_half_of_its_space_runs_on(fails):
    result = eda.maximize(
        lambda x: None if fails(x) else x.sum(), 21, budget=150, on_error="skip", seed=0
    )
    assert (result.stop_reason, result.fitness > 9) == ("budget", True)
    assert "returned None" in result.hints[0]


def test_a_long_streak_of_bad_points_is_no_outage_if_a_good_one_still_works():
    bad = [f"1{k:07b}" for k in range(100)]
    options = {"x0": ["00000000", *bad], "on_error": "skip", "budget": 103}
    result = eda.maximize(lambda x: math.nan if x[0] else 1, 8, **options)
    assert (result.stop_reason, result.phases) == ("budget", {"start": 101, "retesting": 2})


def test_a_slow_success_does_not_end_the_streak_of_jobs_that_started_later():
    streak, requests = Streak(), [Request(np.zeros(1), "test") for _ in range(4)]
    for started, failed in [(0, True), (2, True), (3, True), (1, False)]:
        streak.note(requests[started], started, failed=failed)
    assert list(streak.failures) == requests[2:]


@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_a_point_is_tried_again_and_counts_once(f, on_error):
    tries = Counter()

    def flaky(x):
        tries[x.tobytes()] += 1
        return [1 / (tries[x.tobytes()] - 1) * math.nan, f(x)][tries[x.tobytes()] > 2]

    options = {"budget": 40, "seed": 0, "batch_size": 40, "on_error": on_error}
    result = eda.maximize(flaky, 10, retries=2, **options)
    assert (result.evaluations, result.failures, tries.total()) == (40, 0, 120)
    assert "80 calls" in result.hints[0]
    with pytest.raises(eda.EvaluationError, match="NaN"):
        eda.maximize(flaky, 11, retries=1)


def test_redone_failures_take_their_old_places(f, tmp_path):
    options = {"budget": 16, "seed": 0, "on_error": "skip", "journal": tmp_path / "run.jsonl"}
    first = eda.maximize(lambda x: None if x[:2].any() else f(x), 10, **options)
    f.calls.clear()
    second = eda.maximize(lambda x: None if x[0] else f(x), 10, redo_failures=True, **options)
    assert 0 < len(f.calls) == first.failures - second.failures
    assert sorted(second.points.tolist()) == sorted(first.points.tolist())
    third = eda.maximize(lambda x: 1 / 0, 10, **options)
    assert np.array_equal(third.values, second.values, equal_nan=True)
    assert eda.maximize(f, 10, redo_failures=True, **options).failures == 0


def test_none_is_a_mistake_unless_failures_are_skipped():
    with pytest.raises(TypeError, match="None for x = 101"):
        eda.maximize(lambda x: None, 3, x0="101")
    rows = lambda X: [None if x[0] else 1 for x in X]  # noqa: E731
    assert eda.maximize(rows, 3, vectorized=True, on_error="skip").failures == 4
