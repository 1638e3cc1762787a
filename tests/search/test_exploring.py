"""The search on ranges and conditions, and what it does when it has stalled."""

import numpy as np
import pytest

import eda
from eda.search.untried import LEVEL_VARIANCE, PAIR_VARIANCE, Untried
from eda.space.space import Space


def test_untried_levels_and_pairs_add_variance():
    space = Space.of({"a": ["x", "y"], "b": ["p", "q", "r"]})
    untried = Untried(space).after(np.array([[0, 0], [1, 1]]))
    variances = untried.variances(np.array([[0, 0], [0, 1], [0, 2]]))
    assert variances == pytest.approx([0, PAIR_VARIANCE / 6, PAIR_VARIANCE / 6 + LEVEL_VARIANCE])
    assert not untried.after(np.array([[0, 1], [0, 2], [1, 0], [1, 2]]))


def test_a_stalled_search_finds_the_one_good_level_of_a_poor_branch():
    space = {
        "rate": eda.real(0, 1),
        "heat": eda.real(0, 1),
        "blocked": [False, True],
        "block": eda.when(eda.integer(1, 14), blocked=True),
    }

    def f(p):
        bonus = {None: 0, 9: 1}.get(p.get("block"), -1)
        return bonus - (p["rate"] - 0.3) ** 2 - (p["heat"] - 0.6) ** 2

    assert eda.maximize(f, space, budget=60, seed=0).x.get("block") == 9


def test_an_optimum_is_found_to_a_thousandth_of_its_range():
    space = {"x": eda.real(-3, 7), "n": eda.integer(0, 10**9)}
    result = eda.minimize(
        lambda p: (p["x"] / 10 - 0.123) ** 2 + (p["n"] / 1e9 - 0.77) ** 2, space, budget=70, seed=0
    )
    assert result.x == {"x": pytest.approx(1.23, abs=0.01), "n": pytest.approx(7.7e8, abs=1e6)}
