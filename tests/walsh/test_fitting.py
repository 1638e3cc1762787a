import numpy as np
import pytest

from eda.walsh.fitting import fit_model, with_singles
from eda.walsh.model import WalshModel

TRUTH = WalshModel(12, terms={(0,): 1e6, (1, 2): -0.5, (3, 7, 11): 1e-5}, constant=4.0)
POINTS = np.random.default_rng(0).integers(2, size=(60, 12), dtype=np.uint8)


def test_coefficients_far_apart_are_recovered_and_absent_ones_left_out():
    model = fit_model(POINTS, TRUTH.predict(POINTS), with_singles(12, [*TRUTH.terms, (4, 5)]))
    assert model.terms == pytest.approx(TRUTH.terms, abs=1e-8)
    assert model.constant == pytest.approx(4.0)


def test_fewer_points_than_terms_are_interpolated():
    values = np.arange(5.0)
    model = fit_model(POINTS[:5], values, with_singles(12, []))
    assert model.predict(POINTS[:5]) == pytest.approx(values)


def test_the_logarithm_makes_a_product_sparse():
    values = np.prod(np.where(POINTS[:, :2], np.e**2, 1.0), axis=1)
    model = fit_model(POINTS, values, with_singles(12, [(0, 1)]), logarithm=True)
    assert model.terms == pytest.approx({(0,): 1.0, (1,): 1.0})
    with pytest.raises(ValueError, match="above 0"):
        fit_model(POINTS, values - 1, [(0,)], logarithm=True)


@pytest.mark.parametrize("edge", [(0, 12), (-1, 3), (2, 2)])
def test_an_impossible_edge_is_refused(edge):
    with pytest.raises(ValueError, match="from 0 to 11"):
        with_singles(12, [edge])
