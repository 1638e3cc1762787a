"""What the evaluations go to, by the budget and the evidence."""

import itertools
import zlib

import numpy as np
import pytest

import eda
import problems
from eda.search.survey import Survey

TRAP = problems.load("trap:n=60,k=5,shuffle,mask")
PROBES = {"signalling", "locating", "measuring"}


def maximize(f, n, seed=0, **options):
    return eda.maximize(f, n, seed=seed, progress=False, **options)


def glass(side, seed):
    rng, n = np.random.default_rng(seed), side**2
    right = [(i, i - i % side + (i + 1) % side) for i in range(n)]
    model = eda.WalshModel(
        n, {e: rng.normal() for e in right + [(i, (i + side) % n) for i in range(n)]}
    )
    return model, model.predict(eda.anneal(model, seed=0))[0] - 1e-9


@pytest.mark.parametrize("budget", [480, None])
def test_a_sparse_function_gets_exact_growth(budget):
    assert maximize(TRAP, 60, budget=budget, target=60).evaluations < 400


@pytest.mark.parametrize("budget", [60, 480, None])
def test_a_bent_function_gets_the_network_from_the_start(budget):
    def stop(result):
        return result.evaluations - result.phases.get("diagnosing", 0) >= 33

    result = maximize(lambda x: TRAP(x) + TRAP(x) ** 3 / 1000, 60, budget=budget, callback=stop)
    assert result.phases["sampling"] > 20 and result.phases.get("diagnosing", 0) <= 22
    assert not result.phases.keys() & {"climbing", *PROBES}


@pytest.mark.parametrize(("sweeps", "grows"), [(8, False), (12, True)])
def test_a_link_is_sought_only_with_the_budget_to_use_it(sweeps, grows):
    def stop(result):
        return bool(result.phases.keys() & {"climbing", "sampling"})

    result = maximize(lambda x: np.exp(TRAP(x) / 10), 60, budget=60 * sweeps, callback=stop)
    assert ("climbing" in result.phases) == grows


def test_exact_growth_gives_way_when_it_cannot_finish():
    nk = problems.load("nk:n=30,k=4")
    phases = maximize(nk, 30, budget=480, batch_size=4).phases
    assert 0 < sum(phases.get(phase, 0) for phase in PROBES) < 280


def test_a_gain_earns_a_sweep_of_search_before_the_next_survey(monkeypatch):
    n, drawn, surveyed, draw = 40, set(), [], Survey.draw

    def recorded(survey, count):
        batch = draw(survey, count)
        drawn.update(point.tobytes() for point in batch.points)
        return batch

    def stretches():
        return [len(list(run)) for _, run in itertools.groupby(surveyed)]

    def f(x):  # no structure, and one gain: where the search resumes after the first survey
        surveyed.append(x.astype(np.uint8).tobytes() in drawn)
        return 2.0 if stretches()[2:] == [1] else zlib.crc32(x) / 2**32

    monkeypatch.setattr(Survey, "draw", recorded)
    maximize(f, n, budget=2000, callback=lambda result: len(stretches()) > 5)
    _, _, gaining, survey, search, *_ = stretches()
    assert gaining < n <= gaining + survey
    assert gaining + search >= n


def test_earlier_rows_lead_straight_to_the_optimum():
    model, best = glass(6, 0)
    X = np.random.default_rng(0).integers(2, size=(700, 36))
    result = maximize(model.predict, 36, data=(X, model.predict(X)), target=best)
    assert result.evaluations <= 20


def test_a_knapsack_with_a_declared_limit_is_solved_and_modelled():
    problem = problems.load("knapsack:n=40")
    result = maximize(problem, 40, constraints=problem.constraints, budget=400)
    assert (result.fitness, result.trust.exact) == (problem.optimum, True)


def test_infeasible_values_are_learned_and_avoided():
    weights = np.arange(1.0, 21)
    result = maximize(lambda x: weights @ x if x.sum() <= 8 else -np.inf, 20, budget=90)
    assert result.fitness >= 0.97 * weights[-8:].sum()
    assert np.isinf(result.values[45:]).mean() < 0.5  # three random points in four are


@pytest.mark.parametrize("link", [float, np.exp])
def test_changes_that_do_nothing_are_undone(link):
    def f(x):
        return link(x[0] + 2 * x[1] + 3 * x[2] + 0.5 * x[3])

    result = maximize(f, 16, baseline=np.zeros(16, int), budget=70 if link is np.exp else None)
    assert np.flatnonzero(result.x).tolist() == [0, 1, 2, 3]
