import errno
import json
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import eda

SAMPLE = Path(__file__).parents[1] / "samples" / "journal-v1.jsonl"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def run(f, climber, path):
    def call(budget, n=20, **options):
        options = {"seed": 0, "learner": climber, "journal": path} | options
        return eda.maximize(f, n, budget=budget, **options)

    return call


def same(a, b):
    return np.array_equal(a.points, b.points) and np.array_equal(a.values, b.values, equal_nan=True)


@pytest.mark.parametrize("workers", [1, 2])
def test_the_same_call_goes_on_after_kill_9(start_script, tmp_path, path, wait_for, workers):
    source = f"""
        import os, pathlib, time, eda

        def f(x):
            if os.path.exists("hang") and len(open("run.jsonl").readlines()) > 8:
                pathlib.Path("hung").touch()
                time.sleep(600)
            with open("calls", "a") as calls:
                print(x, file=calls)
            return x[:8].sum() - 2 * x[0] * x[9]

        result = eda.maximize(f, 12, budget=20, journal="run.jsonl", workers={workers})
        again = eda.maximize(f, 12, budget=20, seed=result.seed, batch_size={workers})
        print(result.evaluations, (result.points == again.points).all())
    """
    (tmp_path / "hang").touch()
    first = start_script(source)
    wait_for((tmp_path / "hung").exists)
    with pytest.raises(OSError, match="another run is using it"):
        eda.maximize(sum, 12, journal=path)
    first.kill()
    first.wait()
    finished = len(path.read_text().splitlines()) - 1
    (tmp_path / "hang").unlink()
    (tmp_path / "calls").unlink()
    assert start_script(source).communicate(timeout=120)[0] == "20 True\n"
    assert len((tmp_path / "calls").read_text().splitlines()) == (20 - finished) + 20


@pytest.mark.parametrize("options", [{}, {"batch_size": 4}, {"noisy": True, "n": 3}])
def test_a_larger_budget_extends_the_run(run, f, options):
    run(17, **options)
    assert run(17, **options).evaluations == len(f.calls) == 17
    extended = run(40, **options)
    assert len(f.calls) == 40
    assert same(extended, run(40, journal=None, **options))


def test_shuffled_records_all_count_and_none_is_repeated(climber, path):
    noise = np.random.default_rng(0)
    options = {"budget": 40, "noisy": True, "learner": climber, "journal": path}
    first = eda.minimize(lambda x: noise.normal(), 3, **options)
    header, *records = path.read_text().splitlines(keepends=True)
    random.Random(0).shuffle(records)
    path.write_text(header + "".join(records))
    second = eda.minimize(lambda x: 1 / 0, 3, **options)
    assert sorted(second.values) == sorted(first.values)


def test_records_of_another_search_order_join_the_archive(run, f):
    old = run(30, seed=1)
    new = run(50, seed=2)
    assert len(f.calls) == len(set(f.calls)) == new.evaluations == 50
    assert np.array_equal(new.points[:30], old.points)
    assert new.phases["journal"] == 30
    assert same(run(50, seed=2), new)
    assert run(10, seed=3).fitness == new.fitness  # a smaller budget forgets nothing
    assert len(f.calls) == 50


def test_a_recorded_point_that_reaches_the_target_costs_nothing(run, f):
    best = run(30, seed=1).fitness
    assert run(99, seed=2, target=best).stop_reason == "target"
    assert len(f.calls) == 30


def test_skipped_failures_are_recorded_but_one_that_stopped_the_run_is_tried_again(path):
    options = {"x0": ["00", "01", "10", "11"], "journal": path}
    with pytest.raises(ZeroDivisionError):
        eda.maximize(lambda x: 1 / (1 - int(x[1])), 2, **options)
    eda.maximize(lambda x: [0, 5, -np.inf][2 * x[0] + x[1]], 2, on_error="skip", **options)
    result = eda.maximize(lambda x: 1 / 0, 2, **options)
    assert np.array_equal(result.values, [1, 5, -np.inf, np.nan], equal_nan=True)
    for line in path.read_text().splitlines():
        json.loads(line, parse_constant=pytest.fail)


def test_a_file_cut_anywhere_is_resumed(run, f, path):
    whole = run(3, n=8)
    content = path.read_bytes()
    ends = [end for end, byte in enumerate(content) if byte in b"}\n"]
    for size in sorted({*range(12), *range(0, len(content), 7), *ends}):
        path.write_bytes(content[:size])
        f.calls.clear()
        assert same(run(3, n=8), whole)
        assert len(f.calls) == min(3, 4 - content[:size].count(b"}"))
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "\n\n"),
    ],
)
def test_the_stored_sample_is_read(path, resave):
    path.write_bytes(resave(SAMPLE.read_text()).encode())
    result = eda.minimize(lambda x: 1 / 0, 6, budget=5, journal=path)
    assert (result.fitness, result.x.tolist()) == (-2.25, [0, 0, 1, 1, 0, 0])
    assert (result.evaluations, result.failures, result.seed) == (5, 1, 11)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"n": 6', '"n": 7', "n = 7, not n = 6"),
        ("minimize", "maximize", "direction maximize, not minimize"),
        ('"version": 1', '"version": 99', "version 99"),
        ('"seed": 11', '"seed": "x"', "seed"),
        ("4.5}", "4.", "line 2 is damaged"),
        ("4.5", '"4.5"', 'line 2 is damaged: "value"'),
        ("4.5", "NaN", 'line 2 is damaged: "value"'),
        ("111111", "111211", 'line 3 is damaged: "x"'),
        ("111111", "11111", 'line 3 is damaged: "x"'),
        (SAMPLE.read_text(), "a,b\n1,2\n", "not a walsh-eda journal"),
        (SAMPLE.read_text(), "my only copy of these notes", "not a walsh-eda journal"),
        (SAMPLE.read_text(), '{"format": "other"}', "not a walsh-eda journal"),
    ],
    ids=lambda text: text[:20],
)
def test_a_refused_file_is_left_as_it_was(f, path, old, new, cause):
    content = SAMPLE.read_text().replace(old, new)
    content += '{"x": "01' * content.endswith("}\n")  # not even a torn line is tidied away
    path.write_text(content)
    for _ in range(2):  # the first refusal must let go of the lock
        with pytest.raises(ValueError, match=cause):
            eda.minimize(f, 6, journal=path)
    assert (path.read_text(), f.calls, list(path.parent.iterdir())) == (content, [], [path])


def test_bad_options_create_no_journal_and_a_folder_is_refused(f, path):
    with pytest.raises(ValueError, match="unknown learner"):
        eda.maximize(f, 6, journal=path, learner="best")
    assert not path.exists()
    with pytest.raises(ValueError, match="not a file"):
        eda.maximize(f, 6, journal=path.parent)


def test_an_optimizer_reads_the_journal_of_a_run(path):
    shutil.copy(SAMPLE, path)
    with eda.Optimizer(6, minimize=True, journal=path) as optimizer:
        assert (optimizer.result.evaluations, optimizer.result.fitness) == (5, -2.25)


def test_forked_workers_do_not_keep_the_lock(start_script, path, tmp_path, wait_for):
    first = start_script(
        """
        import multiprocessing, os, pathlib, time, eda
        from concurrent.futures import ProcessPoolExecutor

        pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        for budget in (2, 4):
            eda.maximize(sum, 9, budget=budget, executor=pool, journal="run.jsonl")
        with eda.Optimizer(9, journal="run.jsonl"):
            pool.shutdown()
            if not os.fork():  # a child that outlives its parent, until its input closes
                pathlib.Path("forked").touch()
                os.read(0, 1)
                os._exit(0)
            time.sleep(600)
    """,
        stdin=subprocess.PIPE,
    )
    with first.stdin:
        wait_for((tmp_path / "forked").exists)
        with pytest.raises(OSError, match="another run is using it"):
            eda.maximize(sum, 9, journal=path)
        first.kill()
        first.wait()
        assert eda.maximize(sum, 9, budget=1, journal=path).evaluations == 4


def test_a_file_system_without_locks_brings_a_warning(run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    for budget in (3, 5):
        with pytest.warns(UserWarning, match="cannot lock .*No locks available"):
            assert run(budget).evaluations == budget


def test_a_search_that_has_left_the_path_late_goes_the_same_way_again(run, f, path):
    run(30)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:25] + lines[26:]))
    first = run(50)
    assert (first.phases["journal"], len(f.calls)) == (5, 51)
    assert same(run(50), first)
    assert len(f.calls) == 51
