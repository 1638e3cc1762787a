import numpy as np
import pytest

import eda
from runners.experiments.references import REFERENCES, run_reference

SPACE = {"colour": ["red", "green", "blue"], "size": range(300), "wide": [False, True]}


@pytest.fixture(params=["random", "one-plus-one", "gomea"])
def name(request):
    if request.param == "gomea":
        pytest.importorskip("gomea")
    return request.param


@pytest.fixture(params=REFERENCES)
def any_name(request):
    for module, _ in REFERENCES[request.param].needs:
        pytest.importorskip(module)
    return request.param


def recording(f):
    def recorded(x):
        recorded.seen.append(tuple(x.values()) if isinstance(x, dict) else tuple(x))
        return f(x)

    recorded.seen = []
    return recorded


def test_each_distinct_point_is_charged_once_up_to_the_budget(name):
    seen = []

    def f(x):
        seen.append(tuple(x))
        return x.sum()

    trace = run_reference(name, f, 40, budget=300, seed=0)
    assert len(seen) == len(set(seen)) == trace.evaluations == 300
    assert trace.values.tolist() == [sum(x) for x in seen]
    assert (trace.stop_reason, trace.fitness) == ("budget", trace.x.sum())


def test_a_seed_fixes_the_run(name):
    first, again, other = (run_reference(name, np.sum, 30, budget=200, seed=s) for s in (0, 0, 1))
    assert first.values.tolist() == again.values.tolist() != other.values.tolist()


def test_minimising_stops_at_the_target(name):
    trace = run_reference(name, np.sum, 8, budget=1000, target=0, seed=0, minimize=True)
    assert (trace.stop_reason, trace.values[-1], trace.x.sum()) == ("target", 0, 0)


@pytest.mark.parametrize("n", [1, 3, 10])
def test_a_budget_beyond_the_space_still_ends(name, n):
    trace = run_reference(name, np.sum, n, budget=10**6, seed=0)
    assert trace.fitness == n
    assert trace.evaluations <= 2**n


def test_no_infeasible_point_is_evaluated_and_the_baseline_comes_first(any_name):
    f, baseline = recording(lambda x: x @ np.arange(20)), [1] * 3 + [0] * 17
    rules = {"constraints": [eda.exactly(3), lambda x: not x[19]], "baseline": baseline}
    trace = run_reference(any_name, f, 20, budget=12, seed=0, **rules)
    assert len(set(f.seen)) == trace.evaluations == 12
    assert all(sum(x) == 3 and not x[19] for x in f.seen)
    assert f.seen[0] == tuple(baseline)


def test_levels_reach_the_function_by_name(any_name):
    f = recording(lambda x: x["size"] * (x["colour"] == "blue"))
    if any_name == "gomea":
        with pytest.raises(ValueError, match="only variables of two levels"):
            run_reference(any_name, f, SPACE, budget=12)
        return
    trace = run_reference(any_name, f, SPACE, budget=12, seed=0, batch_size=4)
    assert len(set(f.seen)) == 12
    assert trace.fitness == f(trace.x) == trace.values.max()


def test_the_ea_swaps_its_way_to_the_best_subset():
    weights, rules = np.arange(40), [eda.exactly(4)]
    trace = run_reference("one-plus-one", weights.dot, 40, budget=600, seed=0, constraints=rules)
    assert np.flatnonzero(trace.x).tolist() == [36, 37, 38, 39]


@pytest.mark.parametrize("name", ["one-plus-one", "optuna-tpe"])
def test_a_batch_is_chosen_before_any_of_its_values_is_seen(name):
    pytest.importorskip("optuna")
    plain = recording(np.sum)
    spiked = recording(lambda x: x.sum() + 99 * (len(spiked.seen) == 13))
    for f in (plain, spiked):
        run_reference(name, f, 12, budget=24, seed=0, batch_size=6)
    assert plain.seen[:18] == spiked.seen[:18]
    assert plain.seen[18:] != spiked.seen[18:]


def test_under_noise_every_call_is_charged_and_the_best_mean_wins():
    draws = iter([9, 0, 0, 0, 0, 0] + [0] * 30)
    f = recording(lambda x: 5 if x[0] else next(draws))
    trace = run_reference("random", f, 1, budget=20, seed=0, noisy=True)
    assert (len(f.seen), trace.x.tolist(), trace.fitness) == (20, [1], 5)


def test_skipped_failures_are_charged(name):
    trace = run_reference(name, lambda x: 1 / int(x.sum()), 2, budget=9, seed=0, on_error="skip")
    assert (trace.fitness, trace.evaluations, np.isnan(trace.values).sum()) == (1, 4, 1)
