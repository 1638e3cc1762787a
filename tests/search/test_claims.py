"""A claim about the model holds on every point of the run, at the scale of the good ones."""

import sys

import numpy as np
import pytest

import eda
import problems

TRAP = problems.load("trap:n=16,k=4,shuffle,mask")
WEIGHTS = np.arange(1.0, 19)
RULES = {
    "pair": lambda x: x[0] and x[1],
    "few": lambda x: x.sum() < 4,
    "many": lambda x: x.sum() > 13,
}


def learned(penalty, offset, rule, added):
    """A run on a penalised trap: its trust, and its model's errors beside the values."""

    def f(x):
        value = offset + TRAP(x[2:])
        return value * added - penalty if RULES[rule](x) else value

    result = eda.learn_structure(f, 18, budget=700, batch_size=6, seed=0, progress=False)
    assert "Evaluations" in str(result)
    assert any(map(RULES[rule], result.points))
    penalised = any("penalties" in hint for hint in result.hints)
    kept = np.array([not (penalised and RULES[rule](x)) for x in result.points])
    values = result.values[kept]
    errors = np.abs(result.model.predict(result.points[kept]) / 2 - values / 2) * 2
    return result.trust, errors, values


@pytest.mark.parametrize(
    ("penalty", "offset", "rule", "added"),
    [
        (30.0, 0.0, "pair", True),
        (1e13, -50.0, "pair", False),
        (1e20, 1e9, "many", False),
        (1e300, 0.0, "few", True),
        (sys.float_info.max, 1e9, "pair", True),
    ],
)
def test_a_claim_of_exactness_is_borne_out(penalty, offset, rule, added):
    trust, errors, values = learned(penalty, offset, rule, added)
    assert trust.exact
    assert (errors <= 0.5 + 1e-14 * np.abs(values)).all()


@pytest.mark.parametrize(
    ("penalty", "offset", "rule", "added"),
    [
        (30.0, -50.0, "few", False),
        (30.0, 1e9, "many", True),
        (1e6, -50.0, "many", True),
        (1e9, 1e15, "few", True),
        (1e13, 1e15, "many", False),
    ],
)
def test_a_model_that_is_far_off_does_not_pass_for_a_good_one(penalty, offset, rule, added):
    trust, errors, values = learned(penalty, offset, rule, added)
    assert errors.max() > max(TRAP.optimum, 0.1 * np.ptp(values)), "choose a harder function"
    assert not trust.exact
    assert trust.misses or (trust.r2 or 0) <= 0.999


@pytest.mark.parametrize("penalty", [1e9, 1e20, sys.float_info.max])
def test_a_huge_penalty_means_infeasible(penalty):
    result = eda.minimize(lambda x: penalty if x[0] and x[1] else -TRAP(x[2:]), 18, seed=0)
    assert (result.fitness, result.trust.exact) == (-TRAP.optimum, True)
    assert len(result.model.terms) == len(TRAP.true_model().terms)
    assert result.infeasible == np.count_nonzero(result.values == penalty) > 0
    assert "penalties" in result.hints[0]


def test_a_function_that_is_flat_at_the_usual_density_is_solved():
    weights, options = np.arange(1, 41), {"budget": 1500, "target": 190, "seed": 0}
    result = eda.maximize(lambda x: weights @ x if x.sum() <= 5 else 0, 40, **options)
    assert (result.fitness, result.trust.exact) == (190, False)


def test_a_function_that_never_differs_says_so():
    assert "same value" in eda.maximize(lambda x: 3, 30, seed=0).hints[0]


def test_a_penalty_that_random_points_never_meet_is_not_hidden_by_r2():
    result = eda.minimize(lambda x: WEIGHTS @ x + 100 * max(0, 3 - x.sum()), 18, budget=300, seed=0)
    errors = np.abs(result.model.predict(result.points) - result.values)
    assert not result.trust.exact
    assert errors.max() >= 50, "choose a harder function"
    assert result.trust.misses > 0
