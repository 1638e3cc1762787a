"""Quick guards on evaluation counts. benchmarks/test_bounds.py has more problems and seeds."""

from statistics import mean

import numpy as np
import pytest

import eda
import problems
from runners.experiments.references import run_reference


def to_optimum(spec, seed, link=float, **options):
    problem = problems.load(f"{spec},shuffle,mask", seed=seed)
    result = eda.maximize(
        lambda x: link(problem(x)),
        problem.n,
        budget=8000,
        target=link(problem.optimum - 1e-9),
        seed=seed + 100,
        progress=False,
        **options,
    )
    assert result.stop_reason == "target"
    return result


@pytest.mark.parametrize(
    ("spec", "bound"),
    [
        ("ones:n=100", 101),
        ("trap:n=100,k=5", 680),
        ("trap:n=60,k=5,overlap=1,cyclic", 460),
        ("ising:n=49", 600),
    ],
)
def test_evaluations_to_the_optimum(spec, bound):
    assert mean(to_optimum(spec, seed).evaluations for seed in range(2)) <= bound


def test_the_phases_account_for_every_evaluation():
    result = to_optimum("nk:n=30,k=3,neighbours=adjacent", 0)
    assert sum(result.phases.values()) == result.evaluations
    assert {"climbing", "signalling", "locating", "measuring"} <= result.phases.keys()


@pytest.mark.parametrize(
    "link",
    [
        lambda value: float(np.float32(value / 7)),
        lambda value: round(value / 7, 3),
        lambda value: value / 7 + 1e11,
    ],
    ids=["float32", "three decimals", "shifted"],
)
def test_rounding_costs_little(link):
    assert to_optimum("trap:n=100,k=5", 0, link).evaluations < 900


def test_a_sum_kept_in_float32_costs_little():
    trap = np.array([4, 3, 2, 1, 0, 5], dtype=np.float32)
    for seed in range(3):
        weights = np.random.default_rng(seed).uniform(0.5, 2, 20).astype(np.float32)

        def f(x, weights=weights):
            return np.cumsum(weights * trap[x.reshape(20, 5).sum(axis=1)])[-1]

        best = f(np.ones(100, dtype=int))
        result = eda.maximize(f, 100, budget=900, target=best, seed=seed, progress=False)
        assert result.stop_reason == "target"


def test_a_repeating_block_is_learned_for_less_than_its_terms():
    problem = problems.load("trap:n=210,k=7,shuffle,mask")
    result = eda.learn_structure(problem, problem.n, seed=0, progress=False)
    assert result.model.terms.keys() == problem.true_model().terms.keys()
    assert result.evaluations < len(result.model.terms)


def test_batches_are_kept_full():
    batches = []
    result = to_optimum("trap:n=100,k=5", 0, batch_size=8, callback=batches.append)
    assert result.evaluations / len(batches) > 6
    assert batches[0].evaluations == 8


def test_batches_cost_little_where_terms_cancel():
    problem = problems.load("ising:n=49,shuffle,mask")
    serial, parallel = (
        eda.learn_structure(problem, problem.n, seed=0, batch_size=size).evaluations
        for size in (1, 8)
    )
    assert parallel < 1.45 * serial


def test_a_model_cut_short_says_so():
    problem = problems.load("checkerboard:n=60")
    trust = eda.learn_structure(problem, 60, budget=200, seed=0).trust
    assert trust.unfinished and str(trust).endswith("may be missing")
    assert not eda.learn_structure(problem, 60, seed=0).trust.unfinished


def test_a_run_cut_short_is_no_worse_than_a_hill_climber():
    problem, gains = problems.load("nk:n=30,k=3,neighbours=adjacent,shuffle"), []
    for seed in range(2):
        ours = eda.maximize(problem, 30, budget=60, seed=seed, progress=False)
        theirs = run_reference("one-plus-one", problem, 30, budget=60, seed=seed)
        gains.append(ours.fitness - theirs.fitness)
    assert mean(gains) > 0
