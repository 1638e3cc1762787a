import math

import pytest

from runners.experiments.summary import summarise


@pytest.fixture
def runs_of(make_run):
    def make(learner, hits):
        return [
            make_run(
                learner,
                seed,
                optimum=10.0,
                evaluations=600,
                evaluations_to_optimum=hit,
                best_fitness=10.0 if hit else 9.0,
            )
            for seed, hit in enumerate(hits)
        ]

    return make


def test_expected_running_time_charges_the_failures(runs_of, make_run):
    crashed = make_run("a", 3, error="RuntimeError: the worker died")
    (row,) = summarise([*runs_of("a", [100, 300, None]), crashed])
    assert (row.runs, row.successes, row.errors) == (4, 2, 1)
    assert row.ert == (100 + 300 + 600 + 1000) / 2
    assert row.ert_interval[0] < row.ert < row.ert_interval[1] == math.inf
    assert row.success_interval == pytest.approx((0.15, 0.85), abs=0.001)


def test_an_instance_of_unknown_optimum_is_no_failure(runs_of, make_run):
    unknown = make_run("a", 2, n=50, evaluations=600, best_fitness=11.0)
    (row,) = summarise([*runs_of("a", [100, 300]), unknown])
    assert (row.runs, row.attempts, row.successes, row.ert) == (3, 2, 2, 200)


def test_the_sign_test_is_paired_by_seed_against_the_leader(runs_of):
    _, quick, slow, never = summarise(
        runs_of("known", [1] * 6)
        + runs_of("quick", [10, 20, 30, 40, 50, 60])
        + runs_of("slow", [11, 21, 31, 41, 51, 60])
        + runs_of("never", [None] * 6)
    )
    assert (quick.leads, quick.p_value) == (True, None)
    assert (slow.leads, slow.p_value) == (False, 2 / 2**5)
    assert (never.ert, never.ert_interval, never.p_value) == (math.inf, None, 2 / 2**6)


@pytest.mark.parametrize(("minimize", "leader"), [(True, "low"), (False, "high")])
def test_without_an_optimum_the_best_value_leads(make_run, minimize, leader):
    values = {"low": 1.0, "high": 2.0}
    rows = summarise(make_run(k, best_fitness=v, minimize=minimize) for k, v in values.items())
    assert [row.learner for row in rows if row.leads] == [leader]
    assert all(row.successes is row.ert is None for row in rows)
