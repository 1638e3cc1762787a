"""Exact growth with a prior, idle variables, an infeasible region, and values that come late."""

import numpy as np
import pytest

import eda
import problems
from eda.learners.subset_walsh.backlog import Backlog
from eda.learners.subset_walsh.flips import FlipModel
from eda.learners.subset_walsh.residuals import Residuals
from eda.search.archive import Archive
from eda.search.protocol import Context
from eda.search.tasks import TaskPool, value_at

TRAP = problems.load("trap:n=60,k=4,shuffle,mask")


def solved(f, n, target, **options):
    options = {"budget": 20 * n, "seed": 0, "progress": False} | options
    result = eda.maximize(f, n, target=target - 1e-9, **options)
    assert result.stop_reason == "target"
    return result.evaluations


def test_new_couplings_on_a_known_torus_take_one_evaluation_each():
    torus = problems.load("ising:n=100,shuffle").true_model()
    rng = np.random.default_rng(0)
    truth = eda.WalshModel(100, {edge: rng.normal() for edge in torus.terms})
    result = eda.learn_structure(truth.predict, 100, prior=torus, seed=0, progress=False)
    assert dict(result.model.terms) == pytest.approx(dict(truth.terms))
    assert result.evaluations - result.phases["checking"] <= 450


def test_a_wrong_prior_costs_little_and_is_not_believed():
    wrong = problems.load("trap:n=60,k=4,shuffle,mask", seed=5).true_model()
    cold, misled = (
        eda.learn_structure(TRAP, 60, prior=prior, seed=0, progress=False)
        for prior in (None, wrong)
    )
    assert misled.model.terms.keys() == TRAP.true_model().terms.keys()
    assert misled.evaluations < 1.5 * cold.evaluations


@pytest.mark.parametrize(("n", "bound"), [(600, 1200), (20_000, 3000)])
def test_idle_variables_are_passed_in_groups(n, bound):
    assert solved(lambda x: TRAP(x[:60]), n, TRAP.optimum) <= bound


@pytest.mark.parametrize("seed", range(4))
def test_an_infeasible_region_does_not_end_exact_growth(seed):
    def f(x):
        return -np.inf if x[0] and x[1] else TRAP(x[2:])

    assert solved(f, 62, TRAP.optimum, seed=seed) < 500


def test_a_larger_edge_among_many_pairs_is_not_taken_for_a_pair():
    rng = np.random.default_rng(0)
    terms = {(i, i + 1): rng.normal() for i in range(29)} | {(3, 11, 20): 1.0, (7, 15, 26): -0.6}
    truth = eda.WalshModel(30, terms)
    for seed in range(2):
        model = eda.learn_structure(truth.predict, 30, seed=seed, progress=False).model
        assert dict(model.terms) == pytest.approx(terms)


def test_a_task_goes_on_as_soon_as_its_own_value_is_in():
    context = Context(4, np.random.default_rng(0), Archive(4), batch_size=2)
    slow, quick, following, infeasible = np.eye(4, dtype=np.uint8)
    seen = []

    def task(*points):
        for point in points:
            seen.append((yield from value_at(context, point, "locating")))

    tasks = iter([task(slow), task(quick, infeasible, following)])
    pool = TaskPool(context, lambda: next(tasks, None))
    assert pool.next_batch().partial
    context.pending[slow.tobytes()] = slow
    context.archive.add(quick, 7.0)
    assert np.array_equal(pool.next_batch().points, [slow, infeasible])
    assert np.array_equal(pool.next_batch().points, [slow, following])
    assert np.array_equal(seen, [7.0, np.nan], equal_nan=True)


def test_a_point_of_the_climb_checks_the_last_of_its_flips_to_be_completed():
    archive = Archive(4)
    for point, value in ([0, 0, 0, 0], 0), ([1, 0, 1, 0], -1), ([1, 1, 1, 1], -2):
        archive.add(np.array(point, dtype=np.uint8), value)
    residuals = Residuals(
        Context(4, np.random.default_rng(0), archive), FlipModel(archive.points(0), 0.0)
    )
    backlog, signals = Backlog(residuals), []
    for variable in 2, 1, 0, 3:
        backlog.release(variable)
        signals.append(residuals.window.residuals[residuals.signals(variable)].tolist())
        residuals.window.move([variable], inside=True)
    assert signals == [[], [], [-1], [-2]]


def test_a_deceptive_step_behind_idle_variables_is_crossed():
    def steps(x):  # each block of four leading ones is worse than none, until it is whole
        ones = int(x.cumprod().sum())
        return ones - 2 * (ones % 4)

    assert eda.maximize(steps, 16, budget=1000, target=16, seed=0).stop_reason == "target"
