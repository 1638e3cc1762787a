"""A claim about the model holds on every point of the run, at the scale of the good ones."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eda
import problems

TRAP = problems.load("trap:n=16,k=4,shuffle,mask")
WEIGHTS = np.arange(1.0, 19)
PENALTIES = [30.0, 1e6, 1e9, 1e13, 1e20, 1e300, sys.float_info.max]
RULES = {
    "pair": lambda x: x[0] and x[1],
    "few": lambda x: x.sum() < 4,
    "many": lambda x: x.sum() > 13,
}


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(
    penalty=st.sampled_from(PENALTIES),
    offset=st.sampled_from([0.0, -50.0, 1e9, 1e15]),
    rule=st.sampled_from(list(RULES)),
    added=st.booleans(),
)
def test_a_claim_is_borne_out(penalty, offset, rule, added):
    def f(x):
        value = offset + TRAP(x[2:])
        return value * added - penalty if RULES[rule](x) else value

    result = eda.maximize(f, 18, budget=330, batch_size=6, seed=0, progress=False)
    assert "Evaluations" in str(result)
    penalised = any("penalties" in hint for hint in result.hints)
    kept = np.array([not (penalised and RULES[rule](x)) for x in result.points])
    values = result.values[kept]
    errors = np.abs(result.model.predict(result.points[kept]) / 2 - values / 2) * 2
    if result.trust.exact:
        assert (errors <= 0.5 + 1e-14 * np.abs(values)).all()
    elif not result.trust.misses and (result.trust.r2 or 0) > 0.999:
        assert errors.max() <= max(TRAP.optimum, 0.1 * np.ptp(values))


@pytest.mark.parametrize("penalty", [1e9, 1e20, sys.float_info.max])
def test_a_huge_penalty_means_infeasible(penalty):
    result = eda.minimize(lambda x: penalty if x[0] and x[1] else -TRAP(x[2:]), 18, seed=0)
    assert (result.fitness, result.trust.exact) == (-TRAP.optimum, True)
    assert len(result.model.terms) == len(TRAP.true_model().terms)
    assert result.infeasible == np.count_nonzero(result.values == penalty) > 0
    assert "penalties" in result.hints[0]


@pytest.mark.parametrize("seed", range(2))
def test_a_function_that_is_flat_at_the_usual_density_is_solved(seed):
    weights, options = np.arange(1, 41), {"budget": 1500, "target": 190, "seed": seed}
    result = eda.maximize(lambda x: weights @ x if x.sum() <= 5 else 0, 40, **options)
    assert (result.fitness, result.trust.exact) == (190, False)


def test_a_function_that_never_differs_says_so():
    assert "same value" in eda.maximize(lambda x: 3, 30, seed=0).hints[0]


def test_a_penalty_that_random_points_never_meet_is_not_hidden_by_r2():
    result = eda.minimize(lambda x: WEIGHTS @ x + 100 * max(0, 3 - x.sum()), 18, budget=300, seed=0)
    errors = np.abs(result.model.predict(result.points) - result.values)
    assert not result.trust.exact
    assert errors.max() < 50 or result.trust.misses > 0
