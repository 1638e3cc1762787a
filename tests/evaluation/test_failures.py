import signal
import zlib

import numpy as np
import pytest

import eda


def unlucky(x):
    """True of one point in twenty."""
    return zlib.crc32(x.tobytes()) % 20 == 0


def failing_at(call, f, error):
    def function(x):
        if len(f.calls) + 1 == call:
            raise error
        return f(x)

    return function


@pytest.mark.parametrize("batch_size", [1, 4])
@pytest.mark.parametrize(
    ("error", "reason"), [(KeyError("oops"), "error"), (KeyboardInterrupt(), "interrupted")]
)
def test_an_exception_propagates_with_the_partial_result(f, error, reason, batch_size):
    with pytest.raises(type(error)) as caught:
        eda.maximize(failing_at(23, f, error), 20, seed=0, batch_size=batch_size)
    result = caught.value.result
    assert caught.value is error
    assert (result.stop_reason, result.evaluations) == (reason, 22)
    assert result.fitness == max(f(x) for x in result.points)
    assert reason in result.summary()


def test_a_failure_of_the_first_point_names_it(f):
    with pytest.raises(ZeroDivisionError, match="x = 0110") as caught:
        eda.minimize(lambda x: 1 / 0, 4, x0="0110")
    result = caught.value.result
    assert (result.x, result.fitness, result.history) == (None, np.inf, [])
    assert "no point" in result.summary()


@pytest.mark.parametrize(
    ("run", "value"), [(eda.maximize, np.nan), (eda.maximize, np.inf), (eda.minimize, -np.inf)]
)
def test_nan_and_an_infinitely_good_value_are_failures(run, value):
    def f(x):
        return value if x[0] else 1.0

    with pytest.raises(eda.EvaluationError, match="x = 100"):
        run(f, 3, x0=["000", "100"])
    result = run(f, 3, budget=8, on_error="skip")
    assert (result.fitness, result.failures, result.x[0]) == (1, 4, 0)


def test_a_run_in_which_every_point_fails_says_why():
    result = eda.maximize(lambda x: {}["key"], 12, budget=40, on_error="skip", seed=0)
    assert (result.x, result.evaluations, result.failures) == (None, 40, 40)
    assert "KeyError: 'key'" in result.summary()


def test_one_bad_row_does_not_fail_the_rest_of_a_matrix(climber):
    def rows(X):
        if any(map(unlucky, X)):
            raise ValueError
        return X.sum(axis=1)

    result = eda.maximize(
        rows, 30, vectorized=True, on_error="skip", budget=200, seed=0, learner=climber
    )
    failed = [unlucky(x) for x in result.points.astype(np.int64)]
    assert np.isnan(result.values).tolist() == failed
    assert any(failed)


def test_a_trap_is_solved_although_one_point_in_twenty_fails():
    def trap(x):
        if unlucky(x) and not x.all():
            raise RuntimeError("diverged")
        ones = x.reshape(8, 5).sum(axis=1)
        return np.where(ones == 5, 5, 4 - ones).sum()

    result = eda.maximize(trap, 40, budget=10_000, target=40, on_error="skip", seed=0)
    assert result.stop_reason == "target"
    assert result.failures > 0


def test_a_weighted_sum_is_solved_among_infeasible_points():
    weights = np.random.default_rng(0).uniform(1, 10, 40)
    best = np.sort(weights)[-18:].sum()
    result = eda.maximize(
        lambda x: -np.inf if x.sum() > 18 else weights @ x,
        40,
        budget=10_000,
        target=best - 1e-9,
        seed=0,
    )
    assert (result.stop_reason, result.failures) == ("target", 0)


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_during_a_hung_evaluation(start_script, tmp_path, wait_for, is_running, workers):
    process = start_script(f"""
        import os, pathlib, signal, time, eda
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def f(x):
            if x.all():
                pathlib.Path(f"hung-{{os.getpid()}}").touch()
                time.sleep(600)
            return x.sum()

        try:
            eda.maximize(f, 3, x0=["100", "110", "111"], budget=3, workers={workers})
        except KeyboardInterrupt as stop:
            print(stop.result.stop_reason, stop.result.evaluations, stop.result.fitness)
    """)
    wait_for(lambda: any(tmp_path.glob("hung-*")))
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=120)[0] == "interrupted 2 2.0\n"
    assert not is_running(next(tmp_path.glob("hung-*")).name.removeprefix("hung-"))
