import numpy as np
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

import eda

pytestmark = pytest.mark.filterwarnings("error")

GROUPS = np.array([-1, 4, 0, 4, 0, 0, 9, 9, -2, 7, 7, 7, 7, 2])
ZEROS = np.zeros(len(GROUPS))
RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, len(GROUPS))) + 0.5 * RNG.normal(size=(150, 1))
Y = RNG.random(150) < expit(X[:, :4] @ [1, -2, 1, 1])


def logistic(w):
    scores = X @ w
    return np.logaddexp(0, scores).sum() - Y @ scores, X.T @ (expit(scores) - Y)


@pytest.mark.parametrize("strength", [0.05, 2, 15])
def test_solutions_are_optimal(breach, norm, strength):
    found = eda.minimize_group_l1(logistic, ZEROS, groups=GROUPS, strength=strength, norm=norm)
    assert found.converged
    assert breach(found.weights, logistic(found.weights)[1], GROUPS, strength, norm) < 1e-3


def test_a_path_starts_at_the_critical_strength(breach, norm):
    path = eda.group_l1_path(logistic, ZEROS + 1, groups=GROUPS, norm=norm, strengths=12)
    assert not path.weights[0, GROUPS >= 0].any()
    assert path.weights[0, GROUPS < 0].all()
    for strength, w in zip(path.strengths, path.weights, strict=True):
        assert breach(w, logistic(w)[1], GROUPS, strength, norm) < 1e-3
    below = 0.99 * path.strengths[0]
    found = eda.minimize_group_l1(logistic, ZEROS, groups=GROUPS, norm=norm, strength=below)
    assert found.weights[GROUPS >= 0].any()


def test_a_huge_strength_still_fits_the_unpenalised_weights(norm):
    found = eda.minimize_group_l1(logistic, ZEROS, groups=GROUPS, strength=1e15, norm=norm)
    assert not found.weights[GROUPS >= 0].any()
    assert np.abs(logistic(found.weights)[1][GROUPS < 0]).max() < 0.01


def test_no_strength_gives_the_plain_minimum(norm):
    found = eda.minimize_group_l1(logistic, ZEROS, groups=GROUPS, strength=0, norm=norm)
    assert np.abs(logistic(found.weights)[1]).max() < 1e-4


def test_it_agrees_with_the_least_squares_solver(norm):
    def squares(w):
        return np.sum((X @ w - Y) ** 2), 2 * X.T @ (X @ w - Y)

    found = eda.minimize_group_l1(squares, ZEROS, groups=GROUPS, strength=20, norm=norm, tol=1e-8)
    expected = eda.GroupLasso(GROUPS, 20, norm, False, tol=1e-8).fit(X, Y).coef_
    assert found.weights == pytest.approx(expected, abs=1e-7)
    assert np.array_equal(found.weights == 0, expected == 0)


def test_a_loss_may_be_infinite_outside_its_domain():
    def barrier(w):
        return (-np.log(1 - w[0]) - 50 * w[0], 1 / (1 - w) - 50) if w[0] < 1 else (np.inf, w)

    assert eda.minimize_group_l1(barrier, [0.0], strength=10).weights == pytest.approx(0.975, 1e-4)


def test_it_warns_when_it_stops_early_or_the_gradient_is_wrong():
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        assert not eda.minimize_group_l1(logistic, ZEROS, max_iter=2).converged
    with pytest.warns(ConvergenceWarning):
        eda.minimize_group_l1(lambda w: (logistic(w)[0], -logistic(w)[1]), ZEROS, max_iter=50)


def test_it_stops_soon_at_a_cliff():
    def cliff(w):
        return np.sum((w - [3, 2]) ** 2) + 100 * (w[0] > 1), 2 * (w - [3, 2])

    with pytest.warns(ConvergenceWarning, match="the loss jumps"):
        found = eda.minimize_group_l1(cliff, np.zeros(2))
    assert found.iterations < 100
    assert found.weights[0] == pytest.approx(1)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_scale_of_the_weights_does_not_matter(norm, scale):
    def scaled(w):
        value, gradient = logistic(w * scale)
        return value, gradient * scale

    found = eda.minimize_group_l1(scaled, ZEROS, groups=GROUPS, strength=2 * scale, norm=norm)
    plain = eda.minimize_group_l1(logistic, ZEROS, groups=GROUPS, strength=2, norm=norm)
    assert found.weights * scale == pytest.approx(plain.weights, abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"norm": 3}, "1, 2 or numpy.inf"),
        ({"strength": -1}, "strength must be"),
        ({"strength": np.nan}, "strength must be"),
        ({"groups": [0, 1]}, "one label for each of 14"),
        ({"start": 14}, "start must be a vector"),
        ({"max_iter": 0}, "max_iter"),
        ({"loss": lambda w: 1.0}, "value and its gradient"),
        ({"loss": lambda w: (1.0, w[:2])}, "gradient has shape"),
        ({"loss": lambda w: (np.nan, w)}, "not finite"),
    ],
)
def test_bad_input_is_refused_with_the_cause(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        eda.minimize_group_l1(**{"loss": logistic, "start": ZEROS} | changes)
