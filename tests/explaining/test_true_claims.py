"""A short run measures what it says, and has a summary and a page in every state."""

import math
import time
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eda
from eda.explaining import page
from eda.explaining.wording import amount

OPTIONS = {"level": ["O1", "O2", "O3"], "pool": ["system", "arena"], "threads": [1, 2, 4, 8]}
OPTIONS |= {name: [False, True] for name in ("lto", "inline", "idle", "spare")}
TODAY = {name: levels[0] for name, levels in OPTIONS.items()} | {"threads": 2}
RANGES = {"kind": ["plain", "mixed"], "heat": eda.real(20, 90), "salt": [False, True]}
RANGES |= {"dose": eda.when(eda.real(0.1, 10, log=True), kind="mixed")}
RANGES |= {"lid": eda.when([False, True], kind="plain")}
USUAL = {"kind": "plain", "heat": 33.3333, "salt": False, "lid": True}


def seconds(o):
    base = {"O1": 34, "O2": 30, "O3": 29}[o["level"]] + 24 / o["threads"]
    return base + 1.5 * o["threads"] * (o["pool"] == "system") - 6 * (o["lto"] and o["inline"])


def taste(x):
    dose = 3 - math.log(x["dose"]) ** 2 if "dose" in x else x["lid"]
    return dose - (x["heat"] - 70) ** 2 / 500 + x["salt"] * x["heat"] / 30


def with_noise(f, seed, first=0.0):
    rng, calls = np.random.default_rng(seed), count()
    return lambda x: f(x) + rng.normal() + first * (next(calls) == 0)


@pytest.mark.parametrize(
    "options", [{}, {"batch_size": 4}, {"constraints": [eda.max_changes(5)]}], ids=str
)
def test_a_short_run_measures_its_interactions_and_shares(options):
    result = eda.minimize(seconds, OPTIONS, baseline=TODAY, budget=56, seed=0, **options)
    assert sorted(result.interactions) == [("lto", "inline"), ("pool", "threads")]
    assert (result.gain, result.gain_error) == (-23, 0)
    truth = {"level": -5, "pool": -7.5, "threads": -4.5, "lto": -3, "inline": -3}
    assert result.explain().shapley == pytest.approx(truth | {"idle": 0, "spare": 0}, abs=0.02)
    assert "lto=True and inline=True together save 6 more than they do apart" in str(result)
    proof = result.proofs["lto", "inline"]
    assert (proof.coefficient, proof.values) == (-1.5, list(map(seconds, proof.points)))


def test_a_search_that_is_still_gaining_keeps_its_evaluations():
    result = eda.maximize(
        lambda x: x @ np.sqrt(np.arange(150)), 150, baseline="0" * 150, budget=40, seed=0
    )
    assert result.phases.get("confirming", 0) <= 2


def test_a_faint_large_edge_does_not_hide_a_strong_pair():
    result = eda.maximize(lambda x: x[0] * x[1] * (5 + 0.01 * x[2]) + x[3], 4, seed=0)
    assert result.interactions == [("x0", "x1"), ("x0", "x1", "x2")]


def test_a_few_checks_do_not_make_a_model_exact():
    result = eda.maximize(lambda x: x @ np.arange(1, 11), 10, budget=60, seed=0)
    assert (result.trust.exact, result.trust.matched) == (False, True)


def test_a_noisy_gain_is_fair_after_a_cold_first_run_and_idle_changes_are_undone():
    misses, idle = [], 0
    for seed in range(5):
        f = with_noise(seconds, seed, first=30)
        result = eda.minimize(f, OPTIONS, baseline=TODAY, budget=60, noisy=True, seed=seed)
        misses.append((result.gain - seconds(result.x) + seconds(TODAY)) / result.gain_error)
        idle += result.x["idle"] + result.x["spare"]
    assert abs(np.mean(misses)) < 1 and np.abs(misses).max() < 3.5
    assert idle <= 2


def test_pure_noise_shows_no_improvement():
    f = with_noise(lambda x: 10, 0)
    result = eda.minimize(f, OPTIONS, baseline=TODAY, budget=40, noisy=True, seed=0)
    assert "no improvement was shown" in str(result).splitlines()[0]
    assert "Shares" not in str(result)


def test_a_wild_draw_is_named_and_stays_in_the_mean():
    f, calls = with_noise(lambda x: x.sum(), 0), count()
    result = eda.maximize(
        lambda x: f(x) + 500 * (next(calls) == 98), 4, budget=100, noisy=True, seed=0
    )
    assert result.fitness > 40
    assert "far from the other draws, but counted in the mean: 50" in str(result)


def test_a_resumed_noisy_run_ends_with_a_comparison_and_its_journal_gives_the_same(tmp_path):
    from eda.run.replay import result_of_journal

    options = {"baseline": TODAY, "noisy": True, "seed": 0, "journal": tmp_path / "run.jsonl"}
    for budget in (30, 64):
        result = eda.minimize(with_noise(seconds, budget), OPTIONS, budget=budget, **options)
    assert all(point in (result.x, TODAY) for point in result.points[-10:])
    stored = result_of_journal(options["journal"])
    assert (stored.x, stored.gain, stored.gain_error) == (result.x, result.gain, result.gain_error)


def test_a_noisy_run_that_is_stopped_by_time_ends_with_a_comparison(monkeypatch):
    f, calls = with_noise(seconds, 0), []
    monkeypatch.setattr(time, "monotonic", lambda: float(len(calls)))
    options = {"baseline": TODAY, "noisy": True, "max_time": 60, "seed": 0}
    result = eda.minimize(lambda x: calls.append(x) or f(x), OPTIONS, **options)
    assert result.stop_reason == "time"
    assert "8 draws after the point was chosen" in str(result)


def test_nothing_is_claimed_of_an_inactive_variable(tmp_path):
    result = eda.maximize(taste, RANGES, baseline=USUAL, budget=50, seed=0)
    shares = result.explain().shapley
    assert (result.x["kind"], shares["dose"], shares["lid"]) == ("mixed", 0, 0)
    assert shares["kind"] == pytest.approx(2 - math.log(result.x["dose"]) ** 2, abs=0.05)
    assert result.interactions == [("heat", "salt")]
    assert "(was not in use)" in str(result) and "lid" not in str(result)
    assert "<h2>Ranges</h2>" in result.report(tmp_path / "run.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (5.489588857, 0.022, "5.49 ± 0.02"),
        (-7.4998, 0.14, "-7.50 ± 0.14"),
        (12345, 310, "12300 ± 300"),
        (3, 1e-9, "3"),
    ],
)
def test_a_number_is_rounded_to_its_error(value, error, text):
    assert amount(value, error, sign="") == text


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    problem=st.sampled_from([(OPTIONS, TODAY, seconds), (RANGES, USUAL, taste), (3, "010", sum)]),
    with_baseline=st.booleans(),
    noisy=st.booleans(),
    minimize=st.booleans(),
    steps=st.lists(
        st.tuples(
            st.integers(1, 7), st.integers(0, 2), st.sampled_from([0, 0, 0, 1, math.nan, math.inf])
        ),
        max_size=5,
    ),
)
def test_a_summary_and_a_page_work_in_every_state(
    tmp_path_factory, problem, with_baseline, noisy, minimize, steps
):
    space, baseline, f = problem
    options = {
        "baseline": baseline if with_baseline else None,
        "noisy": noisy,
        "minimize": minimize,
    }
    optimizer = eda.Optimizer(space, budget=20, seed=0, **options)
    for asked, untold, fixed in steps:
        if len(points := optimizer.ask(asked)[untold:]):
            optimizer.tell(points, [fixed * (1 if minimize else -1) or f(x) for x in points])
    result = optimizer.result
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "embedded", lambda figure: "")  # drawing is what takes the time
        html = result.report(tmp_path_factory.getbasetemp() / "state.html").read_text("utf-8")
    for text in (str(result), result._repr_html_(), html):
        assert "Best value" in text
        assert not {"nan", "+nan", "inf", "None"} & set(text.split())


def test_the_sum_of_the_smaller_shares_has_an_error_that_holds():
    worth = np.arange(1.0, 15)
    f = with_noise(lambda x: worth @ x, 0)
    told = eda.maximize(f, 14, baseline=[0] * 14, budget=60, noisy=True, seed=0).explain()
    *shown, rest = told.largest_shares(3)
    truth = worth @ told.point - sum(worth[each.edge[0]] for each in shown)
    assert 0 < abs(rest.value - truth) <= 2 * rest.error < truth


def test_a_space_that_was_run_through_has_a_model_although_some_points_failed():
    space = {"kind": list("abcdef"), "size": [1, 2, 4, 8], "fast": [False, True]}

    def f(x):
        value = 3 * "cafdbe".index(x["kind"]) + x["size"] * x["fast"]
        return math.nan if (x["kind"], x["size"]) == ("d", 2) else value

    result = eda.maximize(f, space, budget=100, batch_size=24, on_error="skip", seed=0)
    assert result.stop_reason == "exhausted" and not result.trust.unfinished
    known = [point for point in result.points if not math.isnan(f(point))]
    assert result.model.predict(known) == pytest.approx(list(map(f, known)), abs=0.5)
