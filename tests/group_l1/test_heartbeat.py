"""A long fit lets the run around it keep its time limit."""

import numpy as np
import pytest

import eda
from eda import heartbeat

rng = np.random.default_rng(0)
X = rng.integers(2, size=(40, 6))


@pytest.mark.parametrize(
    "fit",
    [
        lambda: eda.GroupLasso(strength=0.1).fit(X, X.sum(axis=1)),
        lambda: eda.minimize_group_l1(lambda w: (np.cosh(w - 3).sum(), np.sinh(w - 3)), [0, 0]),
        lambda: eda.PairwiseMRF(0.1).fit(X),
        lambda: eda.PairwiseMRF(edges="tree").fit(X),
    ],
)
def test_a_fit_can_be_stopped_midway(fit):
    beats = []

    def listen():
        beats.append(None)
        if len(beats) == 4:
            raise heartbeat.OutOfTimeError

    with heartbeat.listening(listen), pytest.raises(heartbeat.OutOfTimeError):
        fit()
