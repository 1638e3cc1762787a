import numpy as np
import pytest


def _breach(weights, gradient, groups, strength, norm):
    """The optimality conditions from their definition, as a share of the strength."""
    dual = {1: np.inf, 2: 2, np.inf: 1}[norm]
    worst = np.abs(gradient[groups < 0]).max(initial=0)
    for label in set(groups[groups >= 0]):
        w, pull = weights[groups == label], -gradient[groups == label]
        worst = max(worst, np.linalg.norm(pull, dual) - strength)
        if w.any():
            worst = max(worst, abs(strength - pull @ w / np.linalg.norm(w, norm)))
        if w.any() and norm == 2:
            worst = max(worst, np.linalg.norm(pull - strength * w / np.linalg.norm(w)))
    return worst / strength


@pytest.fixture
def breach():
    return _breach


@pytest.fixture(params=[1, 2, np.inf])
def norm(request):
    return request.param
