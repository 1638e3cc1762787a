import math
import zlib

import numpy as np
import pytest

import eda
import problems

TRAP = problems.load("trap:n=16,k=4,shuffle,mask")
TRUE_EDGES = {edge for edge in TRAP.true_model().terms if len(edge) > 1}


def maximize(function, n, *, seed=0, **options):
    return eda.maximize(function, n, seed=seed, progress=False, **options)


def edges(result):
    return {edge for edge in result.model.terms if len(edge) > 1}


def with_noise(function, sigma):
    noise = np.random.default_rng(0)
    return lambda x: function(x) + sigma * noise.normal()


@pytest.mark.parametrize("link", [np.square, np.log1p, lambda value: math.exp(20 * value)])
def test_the_edges_behind_a_monotone_link_are_found(link):
    result = maximize(lambda x: link(TRAP(x)), TRAP.n, budget=1000)
    assert TRAP(result.x) == TRAP.optimum
    assert edges(result) >= TRUE_EDGES
    assert not result.hints


def test_declared_noise_gives_the_optimum_its_edges_and_an_error_bar():
    result = maximize(with_noise(TRAP, 1.0), TRAP.n, budget=2000, batch_size=20, noisy=True)
    assert TRAP(result.x) == TRAP.optimum
    assert abs(result.fitness - TRAP.optimum) < 4 * result.standard_error < 1
    assert len(edges(result) ^ TRUE_EDGES) <= 3
    assert 0.7 < result.trust.r2 < 0.95 and not result.trust.exact


def test_pure_noise_has_next_to_no_edges():
    result = maximize(with_noise(lambda x: 0.0, 1.0), 20, budget=800, batch_size=20, noisy=True)
    assert len(edges(result)) <= 2
    assert result.trust.r2 < 0.1


def test_a_bent_function_is_not_taken_for_a_noisy_one():
    assert not maximize(lambda x: x.sum() ** 2.0, 20, budget=300, batch_size=10).hints


@pytest.mark.parametrize("deviation", [0.2, 1.0])
def test_undeclared_noise_gives_a_hint_and_repeats_nothing(deviation):
    seen, noisy = [], with_noise(TRAP, deviation)
    result = maximize(
        lambda x: seen.append(x.tobytes()) or noisy(x), TRAP.n, budget=300, batch_size=20
    )
    assert len(set(seen)) == len(seen) == 300
    assert "noisy=True" in result.hints[0]


def test_failing_points_do_no_harm():
    def fallible(x):
        fails = TRAP(x) < TRAP.optimum and zlib.crc32(x.tobytes()) % 20 == 0
        return math.nan if fails else TRAP(x) ** 2

    result = maximize(fallible, TRAP.n, budget=2000, target=TRAP.optimum**2, on_error="skip")
    assert result.stop_reason == "target"


@pytest.mark.parametrize("batch_size", [1, 8])
def test_leading_ones_is_climbed_sooner_than_by_a_one_plus_one_ea(batch_size):
    # That EA needs 0.86 n² evaluations on average.
    options = {"budget": int(0.86 * 24**2), "target": 24, "batch_size": batch_size}
    assert maximize(lambda x: x.cumprod().sum(), 24, **options).stop_reason == "target"


def test_a_run_without_a_budget_does_not_stop_before_the_survey_has_paid():
    result = maximize(lambda x: math.exp(TRAP(x)), TRAP.n)
    assert result.stop_reason == "converged"
    assert TRAP(result.x) == TRAP.optimum


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("noise", ["spikes", "uneven"])
def test_a_wild_draw_does_not_win(noise, seed):
    rng = np.random.default_rng(seed)

    def measured(x):
        if noise == "spikes":
            return x.sum() + 0.5 * rng.normal() + 100 * (rng.random() < 0.02)
        return x.sum() + rng.normal() * (0.3 if x[0] else 4)

    result = maximize(measured, 12, budget=300, noisy=True, batch_size=4, seed=seed)
    assert result.x.all()
    fresh = result.values[-result.phases["comparing"] :]
    has_spike = (noise, seed) == ("spikes", 0)  # it is named, and stays in the mean
    assert (fresh.max() > 50) == ("counted in the mean: 112" in str(result)) == has_spike
    assert result.fitness == pytest.approx(fresh.mean() if has_spike else 12, abs=0.5)


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("n", [1, 2, 7])
@pytest.mark.parametrize("value", [3.0, -math.inf, None])
def test_tiny_flat_and_infeasible_functions(n, noisy, value):
    result = maximize(lambda x: value or x.sum() ** 3, n, budget=600, noisy=noisy, batch_size=50)
    assert result.evaluations == (600 if noisy else 2**n)
    assert result.fitness == pytest.approx(value or n**3)
