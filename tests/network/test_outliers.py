import numpy as np
import pytest

from eda.outliers import outlying


@pytest.mark.parametrize(("count", "miss"), [(4, 200), (6, 60), (10, 30), (30, 20), (1600, 12)])
def test_a_wild_draw_is_found_and_chance_makes_none(count, miss):
    draws = np.random.default_rng(0).normal(size=(200, count))
    assert sum(outlying(own - np.median(own)).any() for own in draws) <= 2
    draws[:, 1] += miss
    found = [np.flatnonzero(outlying(own - np.median(own))).tolist() for own in draws]
    assert found.count([1]) >= 190


def test_slips_of_several_sizes_stand_out_from_a_long_tail():
    residuals = np.random.default_rng(0).laplace(size=1600)
    residuals[:3] = 20, -45, 110
    assert np.flatnonzero(outlying(residuals)).tolist() == [0, 1, 2]


@pytest.mark.parametrize("residuals", [[], [5.0], [0.0, 9.0], [0.0] * 30, [0.0] * 29 + [1e-4]])
def test_too_few_or_negligible_misses_are_no_outliers(residuals):
    assert not outlying(np.array(residuals), negligible=1e-3).any()
