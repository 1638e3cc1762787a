import numpy as np
import pytest

from runners.experiments.references import REFERENCES, run_reference


@pytest.fixture(params=REFERENCES)
def name(request):
    if request.param == "gomea":
        pytest.importorskip("gomea")
    return request.param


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
