import inspect
import io
import pickle
import re
import sys
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

import eda
from eda import limits
from eda.evaluation import driver
from eda.evaluation.evaluator import drive
from eda.extras import require
from eda.search.protocol import Batch


class Scripted:
    def __init__(self, *requests):
        self.requests = requests

    def learn(self, context):
        while True:
            yield from (request for request in self.requests)


@pytest.mark.parametrize("budget", [1, 2, 7, 30])
@pytest.mark.parametrize("batch_size", [1, 4])
def test_the_budget_is_exact_and_no_point_is_repeated(f, budget, batch_size):
    result = eda.maximize(f, 12, budget=budget, batch_size=batch_size, seed=0)
    assert len(f.calls) == len(set(f.calls)) == result.evaluations == budget
    assert sum(result.phases.values()) == budget
    assert result.stop_reason == "budget"
    assert result.points.tolist() == [list(x) for x in f.calls]
    assert result.fitness == f(result.x) == result.values.max()


def test_a_smaller_budget_gives_a_prefix_and_a_drawn_seed_repeats_the_run(f):
    long = eda.maximize(f, 14, budget=50)
    short = eda.maximize(f, 14, budget=30, seed=long.seed)
    # The second half of the short run may go to confirming its answer.
    assert np.array_equal(short.points[:15], long.points[:15])


def test_it_stops_at_the_very_evaluation_that_reaches_the_target(f, climber):
    result = eda.maximize(f, 10, target=50, seed=0, learner=climber)
    assert result.stop_reason == "target"
    assert result.values[-1] >= 50 > result.values[:-1].max()
    assert result.history[-1] == (len(f.calls), result.fitness)


@pytest.mark.parametrize("chunk", [1, 2, 8])
@pytest.mark.parametrize(("noisy", "calls"), [(False, 2), (True, 5)])
def test_repeats_are_free_unless_the_run_is_noisy(f, chunk, noisy, calls):
    a, b = [0, 1, 0], [0, 0, 1]

    def probing():
        first = yield Batch(np.array([a, a, b, a]), ["one", "one", "two", "two"])
        second = yield np.array([b])
        return [*first, *second]

    assert drive(probing(), f, 3, noisy=noisy)[0] == [2, 2, 3, 2, 3]
    assert len(f.calls) == calls
    learner = Scripted(Batch(np.array([a, a, b, a]), ["one", "one", "two", "two"]))
    result = eda.maximize(
        f, 3, budget=calls - noisy, noisy=noisy, batch_size=chunk, learner=learner
    )
    assert result.phases == ({"one": 2, "two": 2} if noisy else {"one": 1, "two": 1})


def test_minimize_reports_everything_in_the_functions_own_sign(f):
    result = eda.minimize(lambda x: f(x) + 5, 10, seed=0)
    assert (result.fitness, result.stop_reason) == (5, "converged")
    assert not result.x.any()
    assert result.model.terms[(0, 9)] == pytest.approx(-0.75)
    assert result.model.predict(result.points) == pytest.approx(result.values)
    fitnesses = [step.fitness for step in result.history]
    assert fitnesses == sorted(set(fitnesses), reverse=True)
    assert eda.minimize(f, 10, target=0, seed=0).stop_reason == "target"


def test_only_learn_structure_stops_at_convergence_despite_a_budget(f):
    learned = eda.learn_structure(f, 16, budget=2000, seed=0)
    assert (learned.stop_reason, learned.trust.exact) == ("converged", True)
    free = eda.maximize(f, 16, seed=0)
    assert eda.maximize(f, 16, budget=free.evaluations + 9, seed=0).stop_reason == "budget"
    watched = eda.maximize(f, 16, budget=2000, seed=0, callback=lambda run: run.converged)
    assert (watched.stop_reason, watched.trust.exact) == ("callback", True)
    assert watched.evaluations == pytest.approx(free.evaluations, rel=0.1)


@pytest.mark.parametrize("n", [1, 2, 4])
def test_a_small_space_is_exhausted_and_modelled_exactly(f, n):
    result = eda.maximize(f, n, budget=10**12, seed=0)
    assert (result.stop_reason, result.evaluations) == ("exhausted", 2**n)
    assert result.model.predict(result.points) == pytest.approx(result.values)


def test_a_constant_function():
    result = eda.maximize(lambda x: 7, 20, seed=0)
    assert (result.fitness, result.stop_reason) == (7, "converged")
    assert result.model.strongest(min_order=1) == []


def test_without_a_budget_the_cap_ends_a_search_that_never_settles(f, climber, monkeypatch):
    monkeypatch.setattr(limits, "default_budget", lambda n: 5 * n)
    result = eda.maximize(f, 20, learner=climber)
    assert (result.stop_reason, result.evaluations) == ("budget", 100)
    assert "cap of 100" in result.hints[0]


def test_max_time(f, climber, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: len(f.calls))
    result = eda.maximize(f, 30, max_time=25, learner=climber)
    assert (result.stop_reason, result.evaluations) == ("time", 25)


def test_the_function_may_change_and_keep_its_argument():
    kept = []

    def vandal(x):
        assert x.dtype == np.int64
        value = x.sum()
        x[:] = len(kept)
        kept.append(x)
        return value

    result = eda.maximize(vandal, 12, budget=60, seed=0)
    assert np.array_equal(result.points.sum(axis=1), result.values)
    assert [x[0] for x in kept] == list(range(60))


@pytest.mark.parametrize(
    "one",
    [1, True, np.True_, np.float32(1), np.uint8(1), np.ones(1), np.ones((1, 1)), np.array(1.0),
     Fraction(1), Decimal(1)],
)  # fmt: skip
def test_any_real_scalar_is_a_value(one):
    result = eda.minimize(lambda x: one, 3, budget=1)
    assert result.fitness == 1
    assert type(result.fitness) is float


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize("value", ["1", 1j, (1, 2), np.ones(2), np.array(["1"]), {}, 10**400])
def test_anything_else_is_an_error_that_shows_the_value_and_the_point(value, on_error):
    with pytest.raises(TypeError, match="x = 101") as caught:
        eda.maximize(lambda x: value, 3, x0=[1, 0, 1], on_error=on_error)
    assert repr(value)[:10] in str(caught.value)


def test_a_vectorized_function_gets_matrices_and_gives_the_same_run(f, climber):
    shapes = []

    def rows(X):
        shapes.append(X.shape)
        return np.array([[f(x)] for x in X])

    options = {"budget": 41, "seed": 0, "batch_size": 4, "learner": climber}
    result = eda.maximize(rows, 20, vectorized=True, **options)
    assert np.array_equal(result.points, eda.maximize(f, 20, **options).points)
    assert max(shapes) == (4, 20)
    assert sum(count for count, _ in shapes) == 41
    with pytest.raises(TypeError, match="one value for each of 4 points"):
        eda.maximize(np.sum, 20, vectorized=True, **options)


@pytest.mark.parametrize("x0", [["0110", "1111", "0110"], np.array([[0, 1, 1, 0], [1] * 4], bool)])
def test_starting_points_come_first(f, x0):
    result = eda.maximize(f, 4, x0=x0, budget=5)
    assert f.calls[:2] == [(0, 1, 1, 0), (1, 1, 1, 1)]
    assert result.phases["start"] == 2


def test_a_callback_sees_each_batch_and_can_stop_the_run(f, climber, monkeypatch):
    seen = []
    with monkeypatch.context() as patch:
        patch.setattr("eda.search.deum.Deum.report", lambda *_: seen.append("report"))
        eda.maximize(f, 20, budget=9, learner=climber, callback=seen.append)
    assert seen.pop() == "report"  # once, at the end
    assert [run.evaluations for run in seen] == list(range(1, 10))
    assert [run.fitness for run in seen] == list(np.maximum.accumulate(seen[-1].values))
    stopped = eda.maximize(f, 20, callback=lambda run: run.evaluations == 12)
    assert (stopped.stop_reason, stopped.evaluations) == ("callback", 12)


def test_reading_the_model_in_a_callback_does_not_change_the_run(f):
    watched = eda.maximize(f, 12, budget=24, seed=0, callback=lambda run: run.model is None)
    assert np.array_equal(watched.points, eda.maximize(f, 12, budget=24, seed=0).points)


def test_a_lucky_draw_does_not_reach_a_noisy_target(climber):
    noise = np.random.default_rng(0)
    options = {"noisy": True, "budget": 1500, "seed": 0, "learner": climber}
    result = eda.maximize(lambda x: x.sum() + noise.normal(), 6, target=7, **options)
    assert result.values.max() > 7
    assert result.stop_reason == "budget"
    result = eda.minimize(lambda x: 3 * x.sum() + noise.normal(), 6, target=1.5, **options)
    assert (result.stop_reason, result.x.sum()) == ("target", 0)
    assert abs(result.fitness) < 4 * result.standard_error < 2


def test_the_summary_uses_names_and_a_result_can_be_pickled(f):
    result = eda.maximize(f, 12, seed=0, names=[f"v{i}" for i in range(12)])
    text = str(pickle.loads(pickle.dumps(result)))
    for part in ("77", "011111111111", "converged", "exact so far", "v0 × v11", "+12  v11"):
        assert part in text
    assert result.model.names == result.names


def test_the_bar_shows_only_on_a_terminal(f, capsys, monkeypatch):
    eda.maximize(f, 8, budget=5)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    eda.maximize(f, 8, budget=5, progress=False)
    assert capsys.readouterr() == ("", "")
    eda.maximize(f, 8, budget=5, x0="10000000")
    out, err = capsys.readouterr()
    assert out == ""
    assert "best=1, edges=0" in err


def test_the_bar_shows_in_a_notebook(f, monkeypatch):
    cell = io.StringIO()
    monkeypatch.setitem(sys.modules, "ipykernel.iostream", SimpleNamespace(OutStream=io.StringIO))
    monkeypatch.setattr("sys.stderr", cell)
    eda.maximize(f, 8, budget=5, x0="10000000")
    assert "best=1, edges=0" in cell.getvalue()


def test_the_bar_starts_at_the_journals_count_and_shows_failures(tmp_path, capsys, monkeypatch):
    options = {"on_error": "skip", "journal": tmp_path / "run.jsonl"}
    eda.maximize(lambda x: np.nan, 8, budget=5, **options)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("eda.run.bar.REDRAW_SECONDS", 0)
    eda.maximize(lambda x: np.nan, 8, budget=7, **options)
    err = capsys.readouterr().err
    assert set(re.findall(r"(\d)/7", err)) == {"5", "6", "7"}
    assert "best=none, edges=0, failed=7" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": None}, "number of bits, is missing"),
        ({"n": 0}, "at least 1"),
        ({"n": 2.5}, "whole number"),
        ({"n": 10**9}, "limit of 100,000"),
        ({"n": 50_000, "budget": 10**8}, "GiB of memory"),
        ({"budget": 0}, "budget must be at least 1"),
        ({"budjet": 5}, "unknown option 'budjet'; choose from budget"),
        ({"seed": -1}, "seed"),
        ({"target": np.nan}, "target"),
        ({"on_error": "ignore"}, "'raise' or 'skip'"),
        ({"workers": 10**5}, "limit of 512"),
        ({"batch_size": 0}, "batch_size"),
        ({"timeout": 0}, "timeout"),
        ({"max_time": "1h"}, "seconds"),
        ({"executor": 4}, "concurrent.futures"),
        ({"callback": 4}, "callback"),
        ({"journal": True}, "journal must be a path"),
        ({"learner": "best"}, "subset-walsh"),
        ({"names": ["a", "b"]}, "2 names for 3 variables"),
        ({"names": ["a", "b", "a"]}, "'a' is given 2 times"),
        ({"x0": [0, 1]}, "shape"),
        ({"x0": [0, 1, -1]}, "holds -1"),
        ({"x0": [[0, 1, 1], [0]]}, "3 bits"),
    ],
)
def test_bad_options_are_refused_before_any_evaluation(f, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        eda.minimize(f, **{"n": 3} | options)
    assert not f.calls


def test_swapped_arguments(f):
    with pytest.raises(TypeError, match="function comes first"):
        eda.maximize(10, f)
    assert inspect.signature(eda.minimize) == inspect.signature(eda.maximize)


@pytest.mark.parametrize(
    ("request_", "message"),
    [(np.zeros(3), "matrix"), (np.full((1, 3), 2), "0s and 1s"), (np.ones((1, 3)), "already")],
)
def test_a_faulty_learner_is_named_and_cannot_hang_the_run(f, request_, message, monkeypatch):
    monkeypatch.setattr(driver, "MAX_FREE_REQUESTS", 100)
    with pytest.raises((ValueError, RuntimeError), match=message):
        eda.maximize(f, 3, learner=Scripted(request_))


def test_a_missing_extra_gives_the_command_that_installs_it():
    with pytest.raises(ModuleNotFoundError, match=r'pip install "walsh-eda\[dask\]"'):
        require("no_such_package", "dask")


def test_a_learners_class_is_refused_with_the_way_out():
    class Mine:
        def learn(self, context):
            return eda.Structure()

    with pytest.raises(TypeError, match=r"learner=Mine\(\)"):
        eda.maximize(np.sum, 5, learner=Mine)


@pytest.mark.parametrize("function", [eda.minimize, eda.learn_structure])
@pytest.mark.parametrize("option", ["minimize", "optimising"])
def test_the_kind_of_run_is_no_option(function, option):
    with pytest.raises(TypeError, match=f"unknown option '{option}'"):
        function(np.sum, 5, **{option: True})
