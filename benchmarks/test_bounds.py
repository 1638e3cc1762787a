"""Bounds on evaluation counts and scores that take too long for the test suite.

pytest benchmarks/test_bounds.py -n auto

Each bound is about a quarter above what is measured.
"""

import zlib
from pathlib import Path
from statistics import mean

import numpy as np
import pytest

import eda
import problems
from eda.search.proposer import Proposer
from problems.loading import load_table
from runners.experiments.references import run_reference

EXACT_PHASES = ("signalling", "locating", "measuring", "diagnosing")
POELWIJK = Path(__file__).parents[2] / "shared" / "data" / "landscapes" / "Poelwijk2019.csv"
TRAP = problems.load("trap:n=50,k=5,shuffle,mask")


def to_optimum(spec, seed, link=float):
    problem = problems.load(f"{spec},shuffle,mask", seed=seed)
    result = eda.maximize(
        lambda x: link(problem(x)),
        problem.n,
        budget=8000,
        target=link(problem.optimum - 1e-9),
        seed=seed + 100,
    )
    assert result.stop_reason == "target"
    return result


@pytest.mark.parametrize(
    ("spec", "bound"),
    [
        ("ones:n=100", 101),
        ("trap:n=100,k=5", 680),
        ("trap:n=60,k=5,overlap=1,cyclic", 460),
        ("nk:n=40,k=3,neighbours=adjacent", 820),
        ("ising:n=49", 600),
        ("maxsat:n=40", 1100),
        ("hiff:n=64,block=8", 1650),
    ],
)
def test_evaluations_to_the_optimum(spec, bound):
    assert mean(to_optimum(spec, seed).evaluations for seed in range(20)) <= bound


@pytest.mark.parametrize("spec", ["ising:n=100", "maxsat:n=60"])
def test_batches_cost_little_where_terms_cancel(spec):
    problem = problems.load(f"{spec},shuffle,mask")
    serial, parallel = (
        mean(
            eda.learn_structure(problem, problem.n, seed=seed, batch_size=size).evaluations
            for seed in range(3)
        )
        for size in (1, 8)
    )
    assert parallel < 1.45 * serial


@pytest.mark.parametrize("multiple", [2, 5, 10])
def test_a_run_cut_short_is_no_worse_than_a_hill_climber(multiple):
    problem, gains = problems.load("nk:n=60,k=3,neighbours=adjacent,shuffle"), []
    for seed in range(10):
        ours = eda.maximize(problem, 60, budget=multiple * 60, seed=seed, progress=False)
        theirs = run_reference("one-plus-one", problem, 60, budget=multiple * 60, seed=seed)
        gains.append(ours.fitness - theirs.fitness)
    assert mean(gains) > 0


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
    assert max(to_optimum("trap:n=100,k=5", seed, link).evaluations for seed in range(3)) < 900


def test_a_complete_graph_of_pairs_is_learned_exactly():
    matrix = np.triu(np.random.default_rng(0).normal(size=(30, 30)), 1)
    result = eda.maximize(lambda x: x @ matrix @ x, 30, seed=0)
    assert result.trust.exact
    assert sum(len(edge) == 2 for edge in result.model.terms) == 30 * 29 / 2
    assert result.evaluations < 1200


def test_the_network_beats_local_moves_alone(monkeypatch):
    def mean_cost():
        costs = [problems.load("facility-location:n=30", seed=seed) for seed in range(3)]
        return mean(eda.minimize(f, 30, budget=45, seed=0).fitness for f in costs)

    guided = mean_cost()
    monkeypatch.setattr(Proposer, "GUIDED", False)
    assert guided < mean_cost() - 0.5


def scrambled(x):
    return zlib.crc32(x.tobytes()) / 2**32


@pytest.mark.parametrize(
    "f",
    [
        scrambled,
        lambda x: TRAP(x) + scrambled(x),
        lambda x: TRAP(x) + TRAP(x) ** 3 / 1000,
        problems.load("leading-ones:n=50,shuffle,mask"),
    ],
    ids=["no structure", "noise", "no known link", "leading ones"],
)
@pytest.mark.parametrize("seed", range(3))
def test_little_is_spent_on_an_exact_model_that_cannot_be_had(f, seed):
    result = eda.maximize(f, 50, budget=700, seed=seed, progress=False)
    assert sum(result.phases.get(phase, 0) for phase in EXACT_PHASES) < 150
    assert not result.trust.exact


@pytest.mark.parametrize("batch_size", [1, 8])
def test_leading_ones_is_climbed_sooner_than_by_a_one_plus_one_ea(batch_size):
    # That EA needs 0.86 n² evaluations on average.
    options = {"budget": int(0.86 * 50**2), "target": 50, "batch_size": batch_size}
    assert eda.maximize(lambda x: x.cumprod().sum(), 50, seed=0, **options).stop_reason == "target"


@pytest.mark.parametrize("link", [np.square, np.log1p, lambda value: np.exp(20 * value)])
def test_the_edges_behind_a_monotone_link_are_found(link):
    trap = problems.load("trap:n=24,k=4,shuffle,mask")
    result = eda.maximize(lambda x: link(trap(x)), trap.n, budget=2000, seed=0)
    assert trap(result.x) == trap.optimum
    assert result.model.terms.keys() >= {edge for edge in trap.true_model().terms if len(edge) > 1}


@pytest.mark.skipif(not POELWIJK.exists(), reason="the table is not here")
def test_a_tenth_of_a_real_landscape_predicts_the_rest():
    table = load_table(POELWIJK)
    shown, rest = np.split(np.random.default_rng(0).permutation(8192), [819])
    errors = eda.fit_table(table.X[shown], table.y[shown]).predict(table.X[rest]) - table.y[rest]
    assert 1 - np.mean(errors**2) / table.y[rest].var() >= 0.93
