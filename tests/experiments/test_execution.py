import multiprocessing
import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

from problems import Problem

LEARNERS = ["subset-walsh", "one-plus-one"]
SMALL = {"seeds": 1, "budget": 16}


def dies_once(marker):
    """A problem that kills the first worker to have evaluated it for a while, if armed."""

    def f(x):
        if x.sum() == 3:
            try:
                marker.unlink()
            except FileNotFoundError:
                return 3
            os.kill(os.getpid(), signal.SIGKILL)
        return x.sum()

    return Problem("dies once", 4, f, optimum=4)


@pytest.fixture
def study(compare, tmp_path):
    """Three kinds of problem, their results in this process, and an armed marker."""
    Path("problems.py").write_text("def f(x): return (x[1:] * x[:-1]).sum()")
    marker = tmp_path / "armed"
    problems = [dies_once(marker), "nk:n=10,k=2", {"name": "problems.py:f", "n": 10}]
    here = compare(problems, LEARNERS, **SMALL, out="here")
    marker.touch()
    return problems, here, marker


def test_workers_give_the_same_results_though_one_is_killed(compare, study, results):
    problems, here, marker = study
    before = set(multiprocessing.active_children())
    assert results(compare(problems, LEARNERS, **SMALL, workers=2)) == results(here)
    assert not marker.exists()
    assert set(multiprocessing.active_children()) <= before


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(compare, study, results):
    distributed = pytest.importorskip("distributed")
    problems, here, marker = study
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", silence_logs=50, **options) as cluster:
        there = compare(problems, LEARNERS, **SMALL, scheduler=cluster.scheduler_address)
    assert results(there) == results(here)
    assert not marker.exists()


def test_a_run_that_always_kills_its_worker_fails_alone(compare):
    problems = [Problem("fatal", 4, lambda x: os._exit(1)), Problem("fine", 4, np.sum)]
    fatal, fine = compare(problems, "random", seeds=1, workers=2).runs
    assert "the worker died" in fatal.error
    assert (fine.error, fine.best_fitness) == (None, 4)


def test_a_problem_that_cannot_travel_is_refused_with_the_way_out(compare):
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"cannot be sent to a worker.*file\.py:name"):
        compare(lambda x: lock.locked(), "random", n=4, workers=2)
