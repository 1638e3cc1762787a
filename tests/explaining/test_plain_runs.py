"""What a summary and a page say of a run that has no gain to share out."""

import optuna
import pytest

import eda
from eda.explaining.wording import caution
from eda.search.report import Trust

SPACE = {"fast": [False, True], "cache": [False, True]}


@pytest.mark.parametrize(
    ("require", "headline"),
    [("size <= 5", "no improvement over the baseline"), ("size <= 1", "the best evaluated point")],
)
def test_a_baseline_that_was_not_beaten_is_named_if_it_meets_the_requirements(require, headline):
    result = eda.optimize(
        lambda x: {"time": 5 - x["fast"] + x["cache"], "size": 1 + x["fast"]},
        SPACE,
        objectives={"time": "min"},
        require=[require],
        baseline={"fast": True, "cache": False},
        seed=0,
    )
    assert headline in str(result).splitlines()[0]


def test_without_a_baseline_the_answer_is_no_list_of_changes(tmp_path):
    optimizer = eda.Optimizer({"fast": [False, True], "cache": eda.integer(1, 500)}, seed=0)
    points = [{"fast": True, "cache": 90}, {"fast": True, "cache": 1}, {"fast": False, "cache": 1}]
    optimizer.tell(points, [2, 2, 1])
    assert "No effect    cache=90" in str(optimizer.result)
    page = optimizer.result.report(tmp_path / "run.html").read_text(encoding="utf-8")
    assert "fast=True, cache=90" in page
    assert "changes from" not in page


def test_a_caution_rounds_r_squared_as_the_summary_does():
    trust = Trust(checks=10, r2=0.958)
    assert str(trust) in caution(trust)


@pytest.mark.parametrize("count", [1, 2])
def test_a_study_s_summary_has_the_sampler_s_own_seed(count):
    study = optuna.create_study(directions=["minimize"] * count, sampler=eda.OptunaSampler(seed=7))
    study.optimize(lambda trial: [trial.suggest_int("k", 1, 9)] * count, n_trials=3)
    assert "seed 7\n" in f"{study.sampler.result}\n"
