"""What every backend owes to a caller that submits and collects."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from eda.evaluation.backend import InProcess
from eda.evaluation.executor import OnExecutor
from eda.evaluation.pool import Pool
from eda.evaluation.shipping import Parcel


def once_it_exists(path):
    while not path.exists():
        time.sleep(0.01)
    return path.name


@pytest.mark.parametrize("kind", ["pool", "threads"])
def test_jobs_come_and_go_while_a_slow_one_is_under_way(kind, tmp_path):
    parcel, gate = Parcel(once_it_exists, once_it_exists), tmp_path / "gate"
    backend = Pool(parcel, 2) if kind == "pool" else OnExecutor(parcel, ThreadPoolExecutor(2))
    with closing(backend):
        try:
            backend.submit(70, gate)
            for ticket in range(3):
                backend.submit(ticket, tmp_path)
                assert backend.collect() == [(ticket, tmp_path.name)]
        finally:
            gate.touch()
        assert backend.collect() == [(70, "gate")]
        assert backend.collect() == []


def test_in_process_no_job_is_done_before_the_last_is_collected():
    done = []
    backend = InProcess(done.append)
    backend.submit(5, "first")
    backend.submit(6, "second")
    assert (backend.collect(), done) == ([(5, None)], ["first"])
