"""What a result says of named outcomes, in every state of a run."""

import pickle

import numpy as np
import pytest

import eda
from eda.run.replay import result_of_journal

GOAL = {"objectives": {"speed": "max", "size": "min"}, "require": ["heat <= 3"]}


def build(x):
    x = np.asarray(x)
    return {
        "speed": float(x @ [5, 3, 2, 1, 0, 0] + 2 * x[0] * x[1]),
        "size": float(10 + x @ [4, 1, 3, -2, 0, 1]),
        "heat": float(2 * x[0] + 2 * x[2]),
        "lines": float(x.sum()),
    }


def true_front(points):
    rows = [each for each in map(build, points) if each["heat"] <= 3]
    pairs = {(each["speed"], each["size"]) for each in rows}
    return {a for a in pairs if not any(b != a and b[0] >= a[0] and b[1] <= a[1] for b in pairs)}


def check(result):
    pairs = [(each.outcomes["speed"], each.outcomes["size"]) for each in result.front]
    assert pairs == sorted(true_front(result.points), reverse=True)
    assert all(each.outcomes == build(each.x) for each in result.front)
    assert any((each.x == result.x).all() for each in result.front) or result.x is None
    for name, values in result.outcomes.items():
        assert values.tolist() == [build(x)[name] for x in result.points]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    journal, seen = tmp_path_factory.mktemp("outcomes") / "run.jsonl", []
    return (
        eda.optimize(build, 6, **GOAL, budget=40, seed=0, journal=journal, callback=seen.append),
        seen,
        journal,
    )


def test_the_front_is_that_of_the_evaluated_points_at_every_moment(run):
    result, seen, journal = run
    for each in (result, *seen, pickle.loads(pickle.dumps(result)), result_of_journal(journal)):
        check(each)
    assert len(result.front) >= 3
    assert (result.chance, result.nearest_miss) == (1.0, None)


def test_each_outcome_has_a_model_in_its_own_sign_and_an_explanation(run):
    for result in (run[0], pickle.loads(pickle.dumps(run[0])), result_of_journal(run[2])):
        assert list(result.models) == ["speed", "size", "heat", "lines"]
        for name, model in result.models.items():
            assert model.at(result.points) == pytest.approx(result.outcomes[name], abs=0.1)
            shares = result.explain(outcome=name).shapley
            assert sum(shares.values()) == pytest.approx(
                build(result.x)[name] - build([0] * 6)[name], abs=0.1
            )
    with pytest.raises(ValueError, match="no outcome 'sped', only 'speed'"):
        result.explain(outcome="sped")
    with pytest.raises(KeyError, match="no outcome 'sped'"):
        result.models["sped"]


def test_a_partly_told_batch_counts():
    optimizer = eda.Optimizer(6, **GOAL, seed=0)
    assert (optimizer.result.front, optimizer.result.x) == ([], None)
    points = optimizer.ask(12)
    optimizer.tell(points[2:], [build(x) for x in points[2:]])
    result = optimizer.result
    optimizer.tell(points[:2], [build(x) for x in points[:2]])
    assert len(result.points) == 10
    check(result)
    check(optimizer.result)


def test_a_row_that_lacks_an_outcome_is_no_failure_and_no_answer():
    optimizer = eda.Optimizer(6, **GOAL, seed=0)
    points = optimizer.ask(3)
    rows = [{"size": 1, "heat": 0}, {"speed": 1, "size": 9, "heat": 0}, None]
    optimizer.tell(points, rows)
    assert optimizer.result.failures == 1
    assert (optimizer.result.x == points[1]).all()
    optimizer.tell(points[0], {"speed": 2})
    assert [each.outcomes for each in optimizer.result.front] == [
        {"speed": 2, "size": 1, "heat": 0}
    ]


def test_without_a_point_that_meets_the_requirements_there_is_no_answer():
    result = eda.optimize(
        build, 6, objectives={"speed": "max"}, require="size <= 7", budget=30, seed=0
    )
    assert (result.x, result.front, result.chance, result.history) == (None, [], None, [])
    assert result.nearest_miss.outcomes["size"] == 8
    with pytest.raises(ValueError, match="no point meets the requirements"):
        result.explain()
    assert result.explain(result.nearest_miss.x, outcome="size").value == 8


def test_one_number_is_the_outcome_named_value():
    result = eda.minimize(lambda x: build(x)["size"], 6, budget=20, seed=0)
    [(x, outcomes)] = result.front
    assert (x.tolist(), outcomes) == (result.x.tolist(), {"value": 8})
    assert result.outcomes["value"].tolist() == result.values.tolist()
    assert result.models == {"value": result.model}
    assert result.explain(outcome="value").shapley == result.explain().shapley
