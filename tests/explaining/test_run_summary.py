"""What a run's summary says, on functions whose answers are known."""

import re

import numpy as np
import pytest

import eda

NAMES = list("abcdefgh")


def rows(text):
    """Each label with its lines, joined."""
    found = re.findall(r"(?m)^(\S.{11}) (.*(?:\n {13}.*)*)", str(text))
    return {label.strip(): " ".join(lines.split()) for label, lines in found}


def lock(x):
    return 10 + 8 * x[0] * x[1] * x[2] + 20 * x[3] - 3 * x[4]


@pytest.fixture(scope="module")
def told():
    return rows(eda.maximize(lock, 8, names=NAMES, baseline="00001000", seed=0))


def test_the_gain_comes_first_and_then_the_changes(told):
    assert list(told)[:5] == ["Best value", "Best point", "Set to 1", "Set to 0", "Shares"]
    assert told["Best value"] == "38 (31, or 443%, above the baseline's 7)"


def test_changes_that_do_nothing_are_not_advised(told):
    assert (told["Set to 1"], told["Set to 0"]) == ("a, b, c, d", "e")


def test_a_product_is_one_effect(told):
    assert told["Together"] == "a, b and c together gain 8 more than their parts add up to"
    assert told["Interactions"] == "a × b × c"


def test_a_long_answer_is_given_in_full():
    space = {f"option{i}": ["off", "on"] for i in range(50)}
    baseline = dict.fromkeys(space, "off")
    result = eda.maximize(
        lambda x: list(x.values()).count("on"), space, baseline=baseline, target=50, seed=0
    )
    assert rows(result)["Change"] == ", ".join(f"{name}=on (was off)" for name in space)


def test_a_baseline_that_is_best_is_kept():
    told = rows(eda.minimize(np.sum, 6, baseline="000000", seed=0))
    assert told["Change"] == "nothing"
    assert "nothing better was found" in told["Best value"]


@pytest.mark.parametrize(("budget", "verdict"), [(5, "not looked at yet"), (None, "none")])
def test_no_interactions_are_told_apart_from_no_look(budget, verdict):
    result = eda.maximize(lambda x: x @ np.arange(1, 21), 20, budget=budget, seed=0)
    assert rows(result)["Interactions"] == verdict


def test_learning_does_not_lead_with_a_best_value():
    told = rows(eda.learn_structure(lock, 8, names=NAMES, seed=0))
    assert "Best value" not in told
    assert told["Importance"].startswith("d ")


def test_a_run_without_a_value_says_so():
    told = rows(eda.maximize(lambda x: -np.inf, 6, budget=10, seed=0))
    assert told["Best value"] == "none: no point has had a finite value"
    assert "10 infeasible" in told["Evaluations"]
