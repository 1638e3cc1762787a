"""Spaces, baselines, constraints, earlier data and priors, as a run takes them."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest

import eda

SPACE = {"level": ["O1", "O2", "Os"], "inline": [False, True], "unroll": range(1, 9)}
BASELINE = {"level": "O1", "inline": False, "unroll": 1}


def speed(point):
    return {"O1": 0, "O2": 5, "Os": 2}[point["level"]] + point["inline"] * point["unroll"]


class Spy:
    """Hands its context to the test, and then asks for random points."""

    def __init__(self):
        self.contexts = []

    def __deepcopy__(self, memo):
        return self

    def learn(self, context):
        self.contexts.append(context)
        while True:
            yield context.space.random_points(context.rng, 3)


def test_a_space_is_seen_in_the_users_terms_throughout():
    calls = []
    start = {"unroll": 4, "level": "Os", "inline": True}
    result = eda.maximize(
        lambda point: calls.append(point) or speed(point),
        SPACE,
        baseline=BASELINE,
        x0=start,
        seed=0,
    )
    assert calls[:2] == [BASELINE, start]
    assert result.points == calls
    assert (result.x, result.fitness) == ({"level": "O2", "inline": True, "unroll": 8}, 13)
    assert (result.baseline, result.baseline_fitness) == (BASELINE, 0)
    assert "level=O2" in repr(pickle.loads(pickle.dumps(result)))


def test_errors_name_the_levels_and_a_vectorized_function_gets_dicts():
    with pytest.raises(ZeroDivisionError, match="level=O1, inline=False, unroll=1"):
        eda.maximize(lambda point: 1 / speed(point), SPACE, baseline=BASELINE)
    result = eda.minimize(lambda rows: list(map(speed, rows)), SPACE, vectorized=True, budget=20)
    assert result.values.tolist() == list(map(speed, result.points))


@pytest.mark.parametrize(
    "space", [{"n": 2, "names": ["salt", "heat"]}, {"n": {"salt": [0, 1], "heat": [0, 1]}}]
)
def test_a_data_frame_is_told_by_column_name(space):
    optimizer = eda.Optimizer(**space)
    optimizer.tell(pd.DataFrame({"heat": [1], "salt": [0]}), pd.Series([5]))
    assert optimizer.result.space.encode(optimizer.result.x).tolist() == [[0, 1]]


@pytest.mark.parametrize("batch_size", [1, 5])
def test_no_learner_gets_an_infeasible_point_evaluated(f, batch_size):
    options = {"constraints": [eda.at_most(2)], "learner": Spy(), "batch_size": batch_size}
    result = eda.maximize(f, 6, budget=100, seed=0, **options)
    assert (result.stop_reason, result.evaluations, result.infeasible) == ("exhausted", 22, 0)
    assert max(map(sum, f.calls)) == 2


def test_an_infeasible_start_is_refused_and_an_infeasible_baseline_only_compared_with(f):
    with pytest.raises(ValueError, match="x0 holds the point 111000, which breaks"):
        eda.maximize(f, 6, constraints=[eda.exactly(2)], x0=["110000", "111000"])
    result = eda.maximize(f, 6, constraints=[eda.exactly(2)], baseline="000000", budget=5)
    assert set(map(sum, f.calls)) == {2}
    assert (result.baseline.tolist(), result.baseline_fitness) == ([0] * 6, None)
    assert "baseline breaks" in result.hints[0]


def test_data_is_free_may_hold_the_best_point_and_is_never_evaluated_again(f):
    rows = ["1111", "1111", "0001", "0001", "0010"]
    data = (rows, [-50, -48, 1, None, np.nan])
    result = eda.minimize(f, 4, data=data, baseline="1111", budget=100, seed=0)
    assert len(f.calls) == result.evaluations == len(result.points) == len(result.values) == 13
    assert not {(1, 1, 1, 1), (0, 0, 0, 1), (0, 0, 1, 0)} & set(f.calls)
    assert (result.fitness, result.baseline_fitness, result.history) == (-50, -49, [(0, -50)])
    assert (result.failures, result.data_rows) == (0, 5)
    assert eda.minimize(f, 4, data=data, target=-40).evaluations == 0


def test_rows_that_break_a_constraint_are_kept_but_are_never_the_answer(f):
    options = {"constraints": [eda.at_most(1)], "data": (["1111"], [99])}
    result = eda.maximize(f, 4, budget=50, **options)
    assert (result.fitness, result.evaluations, result.history[-1].fitness) == (4, 5, 4)
    assert "1 of the data's 1 rows" in result.hints[0]
    optimizer = eda.Optimizer(4, **options)
    optimizer.tell(["0011", "0001"], [7, 4])
    assert (optimizer.result.fitness, optimizer.result.evaluations) == (4, 2)


def test_data_from_a_table_or_a_frame_is_matched_by_name(tmp_path):
    frame = pd.DataFrame({"unroll": [3, 8], "speed": [5, 99.5], "inline": True, "level": "Os"})
    frame.to_csv(tmp_path / "old.csv", index=False)
    for data in (frame, tmp_path / "old.csv", (frame, frame["speed"])):
        result = eda.maximize(speed, SPACE, data=data, budget=2)
        assert (result.x, result.fitness) == ({"level": "Os", "inline": True, "unroll": 8}, 99.5)


def test_the_search_is_told_the_budget_with_the_data_and_the_priors_edges_by_name(f, tmp_path):
    terms = {(0, 1): 1, (1, 3): -3, (0, 2, 3): 2}
    eda.WalshModel(4, terms, names=["d", "c", "gone", "a"]).save(tmp_path / "old.json")
    spy = Spy()
    options = {"prior": tmp_path / "old.json", "data": (["00000"], [0]), "learner": spy}
    eda.maximize(f, 5, budget=20, names=list("abcde"), **options)
    assert (spy.contexts[0].budget, spy.contexts[0].prior) == (21, ((0, 2), (0, 3), (2, 3)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": ["000", "111"]}, "one point, not 2"),
        ({"data": np.zeros((5, 4))}, "a pair"),
        ({"data": (["000"], [1, 2])}, "one value for each of 1"),
        ({"data": (["000"], [np.inf])}, "would beat"),
        ({"prior": eda.WalshModel(4)}, "4 variables and the run 3"),
        ({"prior": eda.WalshModel(1, names=["z"]), "names": list("abc")}, "none of this run's"),
        ({"prior": [(0, 1)]}, "must be a WalshModel"),
        ({"retries": -1}, "retries"),
        ({"redo_failures": True, "journal": None}, "needs the journal"),
    ],
)
def test_a_bad_option_is_refused_before_any_evaluation_or_file(f, tmp_path, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        eda.maximize(f, 3, **{"journal": tmp_path / "run.jsonl"} | options)
    assert (f.calls, list(tmp_path.iterdir())) == ([], [])


@pytest.mark.parametrize("taker", [eda.maximize, eda.learn_structure, eda.Optimizer.__init__])
def test_help_describes_every_option(taker):
    _, *options = inspect.signature(taker).parameters
    assert {"n", "budget", "baseline", "constraints", "data", "prior"} < set(options)
    assert [name for name in options if f"\n    {name}: " not in taker.__doc__] == []
