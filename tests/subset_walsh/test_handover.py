"""The default learner turns to statistics early when it must, and only then."""

import zlib

import numpy as np
import pytest

import eda
import problems

EXACT_PHASES = ("signalling", "locating", "measuring", "diagnosing")
TRAP = problems.load("trap:n=50,k=5,shuffle,mask")


def scrambled(x):
    return zlib.crc32(x.tobytes()) / 2**32


@pytest.mark.parametrize(
    "f",
    [
        lambda x: TRAP(x) + scrambled(x),
        problems.load("leading-ones:n=50,shuffle,mask"),
    ],
    ids=["noise", "leading ones"],
)
def test_little_is_spent_on_an_exact_model_that_cannot_be_had(f):
    # The run is planned for 700 evaluations, and watched for the first half.
    result = eda.maximize(
        f, 50, budget=700, seed=0, batch_size=10, callback=lambda run: run.evaluations >= 350
    )
    assert sum(result.phases.get(phase, 0) for phase in EXACT_PHASES) < 150
    assert not result.trust.exact


def test_a_complete_graph_of_pairs_is_still_learned_exactly():
    matrix = np.triu(np.random.default_rng(0).normal(size=(16, 16)), 1)
    result = eda.maximize(lambda x: x @ matrix @ x, 16, seed=0, progress=False)
    assert result.trust.exact
    assert sum(len(edge) == 2 for edge in result.model.terms) == 16 * 15 / 2


def test_failed_points_are_learned_around():
    def flaky(x):
        return np.nan if scrambled(x) < 0.05 else TRAP(x)

    for seed in range(2):
        result = eda.learn_structure(flaky, 50, seed=seed, on_error="skip", progress=False)
        assert result.failures > 0
        assert dict(result.model.terms) == pytest.approx(dict(TRAP.true_model().terms))
