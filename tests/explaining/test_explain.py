"""`eda.explain`, which spends evaluations on one difference."""

import numpy as np
import pytest
from scipy.special import expit

import eda

SPACE = {"oil": list("abc"), "heat": range(9), "lid": [False, True], "salt": [0, 1]}
BASELINE = {"oil": "c", "heat": 5, "lid": True, "salt": 1}
POINT = {"oil": "a", "heat": 2, "lid": False, "salt": 1}


def dish(p):
    return p["heat"] * (3 if p["oil"] == "a" else 1) + 10 * p["salt"]


def test_a_product_is_one_effect_and_is_shared_equally():
    told = eda.explain(lambda x: 8 * x[0] * x[1] * x[2] + 1, 4, names=list("abcd"))
    assert told.effects == {("a", "b", "c"): 8}
    assert list(told.shapley.values()) == pytest.approx([8 / 3, 8 / 3, 8 / 3, 0])
    assert list(told.importance.values()) == pytest.approx([4 / 7, 4 / 7, 4 / 7, 0])
    assert told.effects["c", "a", 1] == 8


def test_only_mixtures_of_the_two_points_are_evaluated(tmp_path):
    seen = []
    call = lambda p: seen.append(p) or dish(p)  # noqa: E731
    for _ in range(2):
        told = eda.explain(call, SPACE, POINT, BASELINE, journal=tmp_path / "run.jsonl")
    assert len(seen) == told.evaluations == 8
    assert all(p[name] in (POINT[name], BASELINE[name]) for p in seen for name in SPACE)
    assert told.shapley == pytest.approx({"oil": 7, "heat": -6, "lid": 0, "salt": 0})
    assert told.effects == pytest.approx({("oil",): 10, ("oil", "heat"): -6, ("heat",): -3})
    assert "oil=a × heat=2" in str(told)


def test_a_sparse_function_is_explained_exactly_within_the_budget():
    told = eda.explain(
        lambda X: (X[:, :-1] * X[:, 1:]).sum(1), 25, budget=600, vectorized=True, seed=0
    )
    assert list(told.shapley.values()) == pytest.approx([0.5, *[1] * 23, 0.5])
    assert told.evaluations <= 600


def test_a_probability_is_explained_from_few_points():
    weights = np.random.default_rng(0).normal(size=7)
    exact, told = (
        eda.explain(lambda x: expit(3 * weights @ x), 7, budget=budget, seed=0)
        for budget in (128, 50)
    )
    truth, shares = (np.array(list(each.shapley.values())) for each in (exact, told))
    assert (exact.trust.exact, told.trust.exact, told.evaluations) == (True, False, 50)
    assert shares.sum() == pytest.approx(expit(3 * weights.sum()) - 0.5, abs=1e-12)
    assert np.linalg.norm(shares - truth) < 0.05 * np.linalg.norm(truth)


def test_constraints_and_data_spare_evaluations():
    seen = []
    told = eda.explain(
        lambda x: seen.append(x.tolist()) or x @ [1, 2, 3, 4],
        4,
        constraints=[lambda x: x[0] >= x[1]],
        data=([[1, 0, 0, 0]], [1]),
    )
    assert len(seen) == 11
    assert all(x[0] >= x[1] for x in seen)
    assert sum(told.shapley.values()) == pytest.approx(10)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"point": None}, "give the point"),
        ({"point": BASELINE}, "no difference"),
        ({"budget": 1}, "at least 2"),
        ({"target": 3}, "no target"),
        ({"constraints": [eda.max_changes(1)]}, "the point breaks max_changes"),
        ({"f": lambda p: -np.inf if p == POINT else 0}, "the point has no finite value"),
    ],
)
def test_what_cannot_be_explained_is_refused(arguments, cause):
    with pytest.raises((TypeError, ValueError, eda.EvaluationError), match=cause):
        eda.explain(**{"f": dish, "n": SPACE, "point": POINT, "baseline": BASELINE} | arguments)
