import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.utils.estimator_checks import parametrize_with_checks

import eda

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def regression(cases, columns, correlation=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(cases, columns)) * (1 - correlation) ** 0.5
    X += rng.normal(size=(cases, 1)) * correlation**0.5
    return X, 3 + X[:, :6] @ rng.normal(size=6) + rng.normal(size=cases)


def repeated_and_constant():
    X, y = regression(60, 9)
    return np.hstack([X, X, np.full((60, 7), 0.1)]), y


DESIGNS = {
    "tall": lambda: regression(100, 15),
    "wide": lambda: regression(30, 200, 0.5),
    "collinear": lambda: regression(100, 40, 0.999),
    "unscaled": lambda: load_breast_cancer(return_X_y=True),
    "degenerate": repeated_and_constant,
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("strength", [0.01, 1, 100])
def test_solutions_are_optimal(breach, norm, design, strength):
    X, y = DESIGNS[design]()
    groups = np.random.default_rng(1).permutation(X.shape[1]) // 4 - 1
    lasso = eda.GroupLasso(groups, strength, norm).fit(X, y)
    errors = lasso.predict(X) - y
    assert errors.mean() == pytest.approx(0, abs=1e-9)
    assert breach(lasso.coef_, 2 * errors @ X, groups, strength, norm) < 1e-3


@pytest.mark.parametrize(("shape", "size"), [((200, 1500), 3), ((12, 60), 20)])
def test_a_path_is_optimal_throughout_and_starts_at_the_critical_strength(
    breach, norm, shape, size
):
    X, y = regression(*shape)
    groups = np.arange(shape[1]) // size
    path = eda.GroupLasso(groups, norm=norm).path(X, y, strengths=20)
    for strength, w, intercept in zip(*path, strict=True):
        assert breach(w, 2 * (X @ w + intercept - y) @ X, groups, strength, norm) < 1e-3
    assert not path.weights[0].any()
    assert eda.GroupLasso(groups, 0.999 * path.strengths[0], norm).fit(X, y).coef_.any()


def test_groups_of_one_give_the_lasso(norm):
    X, y = regression(80, 20, 0.3)
    expected = Lasso(30 / (2 * 80), tol=1e-12).fit(X, y).coef_
    found = eda.GroupLasso(strength=30, norm=norm, tol=1e-9).fit(X, y).coef_
    assert found == pytest.approx(expected, abs=1e-7)
    assert np.array_equal(found == 0, expected == 0)


@pytest.mark.parametrize("options", [{"strength": 0}, {"groups": [-1] * 8}])
def test_without_a_penalty_it_is_least_squares(norm, options):
    X, y = regression(40, 8)
    lasso = eda.GroupLasso(norm=norm, fit_intercept=False, **options).fit(X, y)
    assert lasso.coef_ == pytest.approx(np.linalg.lstsq(X, y)[0])


def test_groups_may_have_names_and_the_data_is_left_alone():
    X, y = regression(40, 6)
    X = np.asfortranarray(X)
    X.flags.writeable = y.flags.writeable = False
    named = eda.GroupLasso(list("aabbcc"), 50, fit_intercept=False).fit(X, y)
    numbered = eda.GroupLasso([0, 0, 1, 1, 2, 2], 50, fit_intercept=False).fit(X, y)
    assert np.array_equal(named.coef_, numbered.coef_)


def test_it_warns_when_it_stops_early():
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        eda.GroupLasso(max_iter=1).fit(*regression(50, 20, 0.9))


@parametrize_with_checks([eda.GroupLasso(), eda.GroupLasso(norm=np.inf)])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)
