"""A Dask cluster is never a silent wait, and repeats neither the function nor its calls."""

import os
import threading
import time
import warnings

import cloudpickle
import numpy as np
import pytest

import eda
import runners
from eda.evaluation import cluster as watching
from eda.evaluation import executor
from problems import Problem

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

QUIET = {
    "dashboard_address": "127.0.0.1:0",
    "silence_logs": 50,
    "host": "127.0.0.1",
    "protocol": "tcp",
}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(executor, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr(watching, "WARNING_SECONDS", 0.1)
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 0.5)


@pytest.fixture
def mortal():
    """A cluster with one worker, which nothing restarts."""
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **QUIET) as cluster:
        cluster.workers[0].instantiate = cluster.workers[0].close
        yield cluster


def test_the_first_worker_is_waited_for_with_a_warning():
    with (
        distributed.LocalCluster(n_workers=0, processes=False, **QUIET) as cluster,
        distributed.Client(cluster) as client,
        warnings.catch_warnings(action="always"),
    ):

        def scale_up_late(message, *_):
            if "no workers" in str(message):
                threading.Timer(2 * watching.PATIENCE_SECONDS, cluster.scale, [1]).start()

        warnings.showwarning = scale_up_late
        assert eda.maximize(np.sum, 2, executor=client, max_time=60).fitness == 2


@pytest.mark.filterwarnings("ignore:the Dask cluster")
def test_a_search_gives_up_a_cluster_that_lost_its_workers(mortal):
    def f(x):
        return os._exit(1) if x.all() else x.sum()

    with distributed.Client(mortal) as client, pytest.raises(ConnectionError) as caught:
        eda.maximize(f, 2, x0=["01", "11"], executor=client, batch_size=1, on_error="skip")
    assert "lost all its workers" in str(caught.value)
    assert caught.value.result.fitness == 1


@pytest.mark.filterwarnings("ignore:the Dask cluster")
def test_so_does_a_comparison(mortal, tmp_path):
    fatal = Problem("fatal", 4, lambda x: os._exit(1))
    with pytest.raises(ConnectionError, match="lost all its workers"):
        runners.compare(fatal, "random", seeds=1, out=tmp_path, scheduler=mortal.scheduler_address)


def test_a_scheduler_that_goes_away_ends_the_search():
    with (
        distributed.LocalCluster(n_workers=0, processes=False, **QUIET) as cluster,
        distributed.Client(cluster.scheduler_address, timeout=1) as client,
        warnings.catch_warnings(action="always"),
    ):
        warnings.showwarning = lambda message, *_: "no workers" in str(message) and cluster.close()
        with pytest.raises(ConnectionError, match="cluster was lost"):
            eda.maximize(np.sum, 2, executor=client)


def test_a_function_that_the_cluster_cannot_load_is_an_error(mortal, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def f(x): return x.sum()")
    monkeypatch.syspath_prepend(tmp_path)
    from only_here import f

    with distributed.Client(mortal) as client:
        with pytest.raises(eda.EvaluationError, match=r"could not load.*only_here"):
            eda.maximize(f, 5, budget=4, executor=client, on_error="skip")
        assert client.submit(abs, -1).result() == 1


def test_with_dasks_own_retries_no_point_is_evaluated_more_than_twice(tmp_path):
    def f(x):
        with (tmp_path / "calls").open("a") as calls:
            calls.write(f"{x.sum()}")
        time.sleep(0.05)
        return os._exit(1) if x.all() else x.sum()

    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **QUIET) as cluster,
        distributed.Client(cluster) as client,
        pytest.MonkeyPatch.context() as patch,
    ):
        assert cluster.scheduler.allowed_failures > 1
        patch.setattr(watching, "WARNING_SECONDS", 120)
        patch.setattr(watching, "PATIENCE_SECONDS", 120)
        result = eda.maximize(f, 2, x0=["11", "01"], budget=2, executor=client, on_error="skip")
    assert np.array_equal(result.values, [np.nan, 1], equal_nan=True)
    assert (tmp_path / "calls").read_text().count("2") == 2
    assert (tmp_path / "calls").read_text().count("1") <= 2


def test_a_large_function_is_in_no_task_and_leaves_the_scheduler_afterwards(mortal):
    table, sizes = np.random.default_rng(0).random(2**17), []
    with distributed.Client(mortal) as client:
        submit = client.submit
        client.submit = lambda *task: sizes.append(len(cloudpickle.dumps(task))) or submit(*task)
        result = eda.maximize(lambda x: table[x.sum()], 12, budget=5, executor=client)
        assert result.values.tolist() == table[result.points.sum(axis=1)].tolist()
        assert len(sizes) == 5
        assert max(sizes) + len(cloudpickle.dumps(mortal.scheduler.task_metadata)) < 2000
