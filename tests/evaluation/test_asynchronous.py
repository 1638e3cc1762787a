"""Workers that do not wait for each other. A simulated cluster keeps these free of timing."""

import heapq
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import eda
from eda import heartbeat
from eda.search.protocol import Batch


class Cluster:
    """Eight workers on a clock of their own, with log-normal durations."""

    def __init__(self, objective, seed, sigma):
        self.objective, self.rng, self.sigma = objective, np.random.default_rng(seed), sigma
        self.now = self.work = 0.0
        self.running = []

    def submit(self, ticket, job):
        assert len(self.running) < 8
        seconds = self.rng.lognormal(sigma=self.sigma)
        self.work += seconds
        heapq.heappush(self.running, (self.now + seconds, ticket, job))

    def collect(self):
        ended = []  # several at once, as when the search has been busy
        while self.running and (not ended or self.running[0][0] < self.now + 0.01):
            self.now, ticket, job = heapq.heappop(self.running)
            ended.append((ticket, self.objective(job)))
        return ended

    def close(self):
        pass


class Scattering:
    def learn(self, context):
        while True:
            yield Batch(context.random_points(context.batch_size), "random", partial=True)


@pytest.fixture
def run(monkeypatch):
    def call(f, n, sigma=1, **options):
        made = []

        def backend(objective, _):
            made.append(Cluster(objective, 0, sigma))
            return made[0]

        monkeypatch.setattr("eda.run.dispatch._backend", backend)
        monkeypatch.setattr("time.perf_counter", lambda: made[0].now + 1e-9 if made else 0)
        result = eda.maximize(f, n, **{"workers": 8, "seed": 0} | options)
        return result, made[0].work / (8 * made[0].now or 1)

    return call


def test_workers_stay_busy_and_waiting_ones_bring_a_hint(run, f):
    result, busy = run(f, 30, budget=400, asynchronous=True, learner=Scattering())
    assert len(f.calls) == len(set(f.calls)) == result.evaluations == 400
    assert (busy > 0.85, result.hints) == (True, ())
    result, busy = run(f, 30, budget=80, learner=Scattering())
    assert f"{1 - busy:.0%} of the time. With asynchronous=True" in result.hints[0]
    assert run(f, 30, sigma=0.1, budget=80, learner=Scattering())[0].hints == ()


def test_points_under_way_at_the_target_are_finished_and_counted(run, f):
    result, _ = run(f, 16, target=135, asynchronous=True)
    assert (result.stop_reason, result.evaluations) == ("target", len(f.calls))
    assert run(f, 4, budget=99, asynchronous=True)[0].evaluations == 16


def test_a_resumed_run_follows_its_journal_and_repeats_nothing(run, f, tmp_path):
    options = {"budget": 45, "asynchronous": True, "journal": tmp_path / "run.jsonl"}

    def dying(x):
        if len(f.calls) == 25:
            raise KeyboardInterrupt
        return f(x)

    with pytest.raises(KeyboardInterrupt) as stop:
        run(dying, 20, **options)
    del f.calls[stop.value.result.evaluations :]
    result, _ = run(f, 20, **options)
    assert len(f.calls) == len(set(f.calls)) == result.evaluations == 45
    assert "journal" not in result.phases  # every record answered a request of the search


def test_a_partial_batch_is_resumed_while_its_points_are_pending(run, f):
    class Eager:
        def learn(self, context):
            points = context.random_points(8)
            values = yield Batch(points, "first", partial=True)
            assert np.isnan(values).sum() == len(context.pending) > 0
            values = yield Batch(points, "again")
            assert not np.isnan(values).any()
            while True:
                yield Batch(context.random_points(8), "done")

    result, _ = run(f, 30, budget=30, asynchronous=True, learner=Eager())
    assert (result.phases["first"], "again" in result.phases) == (8, False)
    assert result.phases["done"] > 0


def test_a_noisy_target_is_confirmed_on_threads():
    noise = np.random.default_rng(0)
    with ThreadPoolExecutor(3) as threads:
        options = {"noisy": True, "executor": threads, "asynchronous": True, "budget": 1000}
        result = eda.maximize(lambda x: x.sum() + noise.normal(0, 0.1), 5, target=4.5, **options)
    assert (result.stop_reason, result.x.all()) == ("target", True)


def test_a_long_fit_shows_on_the_bar_and_ends_at_the_time_limit(f, monkeypatch, capsys):
    clock = [0]

    class Slow:
        def learn(self, context):
            yield context.random_points(5)
            while True:
                clock[0] += 1
                heartbeat.beat()

    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    result = eda.maximize(f, 30, max_time=10, learner=Slow())
    assert (result.stop_reason, clock[0], result.evaluations) == ("time", 10, len(f.calls))
    assert "fitting" in capsys.readouterr().err


def test_the_time_limit_does_not_cut_a_fit_inside_the_function(f, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: len(f.calls))
    result = eda.maximize(lambda x: (f(x), heartbeat.beat())[0], 30, max_time=3)
    assert result.evaluations == len(f.calls) == 3
