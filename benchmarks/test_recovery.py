"""Exact models and optima, on more seeds and larger problems than the test suite has time for.

pytest benchmarks/test_recovery.py -n auto
"""

import numpy as np
import pytest

import eda
import problems


def assert_learned(problem, seed, **options):
    result = eda.learn_structure(problem, problem.n, seed=seed, **options)
    assert dict(result.model.terms) == pytest.approx(dict(problem.true_model().terms))
    assert result.trust.exact


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("spec", ["ones:n=20", "checkerboard:n=20", "odd-zeros", "trap:n=20,k=4"])
def test_the_papers_functions_come_out_on_every_seed(spec, seed):
    assert_learned(problems.load(spec), seed)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("batch_size", [1, 8])
@pytest.mark.parametrize(
    "spec",
    [
        "trap:n=42,k=7",
        "trap:n=40,k=5,overlap=1,cyclic",
        "nk:n=30,k=3,neighbours=random",
        "ising:n=36",
        "maxsat:n=25",
        "odd-zeros:n=40,cliques=25,k=5",
        "hiff:n=32,block=4",
    ],
)
def test_other_shapes_come_out_alone_and_side_by_side(spec, batch_size, seed):
    problem = problems.load(f"{spec},shuffle,mask", seed=seed)
    assert_learned(problem, seed + 10, batch_size=batch_size)


@pytest.mark.parametrize("options", [{}, {"budget": 2000, "batch_size": 6}])
def test_a_trap_and_its_inverse_give_all_21_values(options):
    rng = np.random.default_rng(100)
    blocks, mask = rng.permutation(100).reshape(-1, 5), rng.integers(2, size=100)
    scores = np.array([4, 3, 2, 1, 0, 5])

    def f(x):
        ones = (x ^ mask)[blocks].sum(axis=1)
        return {"trap": scores[ones].sum(), "inverse": scores[5 - ones].sum()}

    result = eda.optimize(f, 100, objectives={"trap": "max", "inverse": "max"}, seed=1, **options)
    found = sorted((each.outcomes["trap"], each.outcomes["inverse"]) for each in result.front)
    assert found == [(80 + k, 100 - k) for k in range(21)]
    assert result.evaluations <= 2000


@pytest.mark.parametrize("seed", range(3))
def test_a_stalled_search_finds_the_one_good_level_of_a_poor_branch(seed):
    space = {"rate": eda.real(0, 1), "heat": eda.real(0, 1), "blocked": [False, True]}
    space["block"] = eda.when(eda.integer(1, 14), blocked=True)

    def f(p):
        bonus = {None: 0, 9: 1}.get(p.get("block"), -1)
        return bonus - (p["rate"] - 0.3) ** 2 - (p["heat"] - 0.6) ** 2

    assert eda.maximize(f, space, budget=60, seed=seed).x.get("block") == 9
