import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor

import cloudpickle
import numpy as np
import pytest

import eda

# Otherwise each worker would import this file, and pytest with it.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

STARTS = ["100", "110", "111", "010", "001", "011"]


def uneven(x):
    time.sleep(0.002 * x[0])  # so that points finish out of order
    return x @ np.arange(len(x))


def pids_in(folder):
    return [int(path.name) for path in folder.iterdir()]


@pytest.fixture
def same_run(climber):
    def check(**how):
        options = {"budget": 45, "seed": 1, "batch_size": 4, "learner": climber}
        f = (lambda X: [uneven(x) for x in X]) if how.get("vectorized") else lambda x: uneven(x)
        result, serial = eda.maximize(f, 20, **options, **how), eda.maximize(uneven, 20, **options)
        assert np.array_equal(result.points, serial.points)
        assert np.array_equal(result.values, serial.values)

    return check


def test_workers_take_lambdas_and_give_the_serial_run(same_run):
    same_run(workers=2, vectorized=True)


def test_so_do_more_workers_than_the_system_can_wait_on_at_once(same_run, monkeypatch):
    def wait_for_few(pipes, seconds):
        assert len(pipes) <= 2
        return multiprocessing.connection.wait(pipes, seconds)

    monkeypatch.setattr("eda.evaluation.pool.wait", wait_for_few)
    monkeypatch.setattr("eda.evaluation.pool.PIPES_AT_ONCE", 2)
    same_run(workers=3)


def test_so_do_the_standard_executors_which_stay_usable(same_run):
    spawn = multiprocessing.get_context("spawn")
    for executor in (ThreadPoolExecutor(3), ProcessPoolExecutor(2, mp_context=spawn)):
        with executor:
            same_run(executor=executor)
            assert executor.submit(abs, -1).result() == 1


def test_a_worker_loads_no_heavy_library():
    def loaded(x):
        return len({"numba", "scipy"} & sys.modules.keys())

    assert eda.maximize(loaded, 3, budget=1, timeout=120).fitness == 0


def test_workers_run_side_by_side_and_do_not_outlive_the_run(tmp_path, is_running):
    def meet(x):
        (tmp_path / str(os.getpid())).touch()
        while len(pids_in(tmp_path)) < 2:
            time.sleep(0.01)
        return 1

    eda.maximize(meet, 3, x0=STARTS, budget=4, workers=2, timeout=120)
    assert len(pids_in(tmp_path)) == 2
    assert not any(map(is_running, pids_in(tmp_path)))


def die_leaving_a_fork():
    if os.fork() == 0:
        time.sleep(600)
    os._exit(1)


@pytest.mark.parametrize(
    "die", [lambda: os.kill(os.getpid(), signal.SIGKILL), sys.exit, die_leaving_a_fork]
)
def test_a_point_that_kills_its_worker_fails_alone(die):
    def f(x):
        time.sleep(0.05)
        return die() if x.all() else x.sum()

    result = eda.maximize(f, 3, x0=STARTS, budget=4, workers=2, on_error="skip")
    assert np.array_equal(result.values, [1, 2, np.nan, 1], equal_nan=True)
    assert "killed its worker" in result.hints[0]


def test_a_timeout_kills_the_point_and_all_that_it_started(tmp_path, is_running, wait_for):
    def f(x):
        if x.all():
            child = subprocess.Popen(["sleep", "600"])
            for pid in (os.getpid(), child.pid):
                (tmp_path / str(pid)).touch()
            child.wait()
        return x.sum()

    result = eda.maximize(f, 3, x0=STARTS, budget=6, timeout=1.5, on_error="skip")
    assert np.isnan(result.values).tolist() == [False, False, True, False, False, False]
    assert len(pids_in(tmp_path)) == 2
    wait_for(lambda: not any(map(is_running, pids_in(tmp_path))))


def test_by_default_a_timeout_stops_the_run():
    with pytest.raises(eda.EvaluationError, match=r"timeout of 0\.1 s") as caught:
        eda.maximize(lambda x: time.sleep(600), 3, timeout=0.1)
    assert caught.value.result.stop_reason == "error"


def test_workers_end_when_the_run_is_killed(start_script, tmp_path, wait_for, is_running):
    (folder := tmp_path / "pids").mkdir()
    process = start_script(
        """
        import os, pathlib, re, eda

        def f(x):
            pathlib.Path("pids", str(os.getpid())).touch()
            re.match("(a*)*b", "a" * 99)  # never ends, and holds the GIL

        eda.maximize(f, 3, x0=["100", "110"], workers=2)
        """,
        stderr=subprocess.DEVNULL,
    )
    wait_for(lambda: len(pids_in(folder)) == 2)
    process.kill()
    wait_for(lambda: not any(map(is_running, pids_in(folder))))


class Awkward(Exception):
    def __init__(self, code, where):
        super().__init__(f"code {code} in {where}")


@pytest.mark.parametrize(
    ("error", "kind"), [(KeyError, KeyError), (Awkward, eda.EvaluationError)]
)  # fmt: skip
def test_a_workers_exception_arrives_with_its_traceback(error, kind):
    def simulate(x):
        raise error(7, "solver")

    with pytest.raises(kind, match="solver") as caught:
        eda.maximize(simulate, 3, workers=2)
    assert "in simulate" in str(caught.value.__cause__)


def test_a_function_that_cannot_travel_is_an_error_even_when_skipping():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to another process"):
        eda.maximize(lambda x: lock.locked(), 3, workers=2, on_error="skip")
    with ThreadPoolExecutor(2) as threads:
        assert eda.maximize(lambda x: lock.locked(), 3, budget=4, executor=threads).fitness == 0

    class Unloadable:
        def __call__(self, x):
            return 0

        def __reduce__(self):
            return int, ("not here",)

    with pytest.raises(eda.EvaluationError, match=r"could not load.*not here"):
        eda.maximize(Unloadable(), 3, workers=2, on_error="skip")


def test_a_worker_that_dies_while_loading_is_an_error_and_no_hang():
    class Fatal:
        def __call__(self, x):
            return 0

        def __reduce__(self):
            return os._exit, (1,)

    with pytest.raises(eda.EvaluationError, match=r"could not load.*died"):
        eda.maximize(Fatal(), 3, workers=2, on_error="skip")


def test_a_worker_killed_between_batches_costs_no_point(tmp_path, is_running, wait_for):
    def f(x):
        (tmp_path / str(os.getpid())).touch()
        return x.sum()

    def kill_one(result):
        if result.evaluations == 2:
            os.kill(victim := min(pids_in(tmp_path)), signal.SIGKILL)
            wait_for(lambda: not is_running(victim))

    result = eda.maximize(f, 12, budget=10, workers=2, callback=kill_one)
    assert (result.evaluations, result.failures) == (10, 0)


def test_a_broken_executor_ends_the_run_and_a_timeout_needs_our_own_workers():
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as executor:
        with pytest.raises(ValueError, match="workers=N"):
            eda.maximize(sum, 3, executor=executor, timeout=1)
        with pytest.raises(BrokenExecutor) as caught:
            eda.maximize(
                lambda x: os._exit(1) if x.all() else 1,
                3,
                x0=STARTS,
                executor=executor,
                on_error="skip",
            )
    assert caught.value.result.evaluations == 2


def test_on_a_dask_cluster(same_run):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        same_run(executor=client.get_executor())
        noisy = eda.maximize(
            lambda x: np.random.default_rng().random(),
            3,
            x0=["111"] * 4,
            budget=4,
            noisy=True,
            executor=client,
        )
        assert len(set(noisy.values)) == 4  # Dask must not take repeats for one task
