"""Full batches, `ask(count)`, and an Optimizer that is stored and taken up again."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import eda
from eda.run.replay import result_of_journal

SAMPLES = Path(__file__).parents[1] / "samples"
SPACE = {"solvent": ["water", "ethanol", None], "stir": [False, True], "heat": [20, 40.5, 60]}


def distinct(*batches):
    return len({tuple(x) for batch in batches for x in batch})


def test_maximize_fills_every_batch(f):
    sizes = []
    rows = lambda X: sizes.append(len(X)) or list(map(f, X))  # noqa: E731
    eda.maximize(rows, 12, vectorized=True, batch_size=24, budget=100, baseline="0" * 12, seed=0)
    assert (sizes, distinct(f.calls)) == ([24, 24, 24, 24, 4], 100)


def test_counted_asks_give_further_points_until_none_is_left(f):
    optimizer = eda.Optimizer(6, seed=0, budget=10)
    first, second = optimizer.ask(10), optimizer.ask(7)
    optimizer.tell(first[1:], list(map(f, first[1:])))
    assert np.array_equal(optimizer.ask(), [first[0], *second])
    third, rest = optimizer.ask(30), optimizer.ask(30)
    assert [len(batch) for batch in (first, second, third, rest)] == [10, 7, 30, 17]
    assert distinct(first, second, third, rest) == 64
    assert optimizer.ask(3).shape == optimizer.ask(0).shape == (0, 6)


def test_counted_asks_and_a_batch_size_give_the_run_of_maximize(f):
    run = eda.maximize(f, 14, seed=1, budget=48, batch_size=8)
    for count in (8, None):
        optimizer = eda.Optimizer(14, seed=1, budget=48, batch_size=8)
        for _ in range(6):
            X = optimizer.ask(count)
            optimizer.tell(X[::-1], list(map(f, X[::-1])))
        assert np.array_equal(optimizer.result.points, run.points)


def test_expected_points_are_not_asked_for():
    optimizer = eda.Optimizer(3, seed=0)
    optimizer.expect(["000", "111", "111"])
    assert distinct(optimizer.ask(8), [(0, 0, 0), (1, 1, 1)]) == 8 == len(optimizer.ask())


def through_pickle(optimizer, options):
    return pickle.loads(pickle.dumps(optimizer))


def through_journal(optimizer, options):
    optimizer.close()
    return eda.Optimizer(**options)


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize(
    ("stored", "journal"),
    [(through_pickle, False), (through_pickle, True), (through_journal, True)],
)
def test_storing_an_optimizer_between_any_two_calls_changes_nothing(
    f, tmp_path, stored, journal, noisy
):
    options = {"n": 10, "noisy": noisy, "journal": tmp_path / "lab.jsonl" if journal else None}
    lab = eda.Optimizer(**options)
    steady = eda.Optimizer(10, noisy=noisy, seed=lab.result.seed)
    untold = []
    for count, idea in zip([4, 1, 6, 3], np.eye(10, dtype=int), strict=False):
        lab = stored(lab, options)
        X = lab.ask(count)
        assert np.array_equal(X, steady.ask(count))
        *told, last = *untold, *X
        untold = [last]
        for rows in ([idea], told):
            lab = stored(lab, options)
            for optimizer in (lab, steady):
                optimizer.tell(rows, list(map(f, rows)))
    assert np.array_equal(stored(lab, options).result.points, steady.result.points)


def test_rows_asked_last_time_are_taken_after_the_options_have_changed(f, tmp_path):
    asked = []
    for seed in range(3):
        with eda.Optimizer(10, seed=seed, journal=tmp_path / "lab.jsonl") as lab:
            if asked:
                lab.tell(asked[-1], list(map(f, asked[-1])))
            asked.append(lab.ask(5))
            assert np.array_equal(lab.ask(), asked[-1])  # nothing else is waited for
            assert lab.result.evaluations == 5 * seed
    assert distinct(*asked) == 15


def test_reopening_to_tell_ones_own_rows_leaves_nothing_waiting(tmp_path):
    for row in ("0000", "1111"):
        with eda.Optimizer(4, journal=tmp_path / "lab.jsonl", batch_size=3) as lab:
            lab.tell(row, 1)
    with eda.Optimizer(4, journal=tmp_path / "lab.jsonl", batch_size=3) as lab:
        assert len(lab.ask(14)) == 14


def test_a_journal_has_the_oldest_version_that_can_hold_it(tmp_path):
    def version(name):
        return json.loads((tmp_path / name).read_text().splitlines()[0])["version"]

    with eda.Optimizer(4, names=list("abcd"), baseline="0000", journal=tmp_path / "bits") as lab:
        lab.tell(lab.ask(), [1])
        assert version("bits") == 1
        lab.ask(2)
        assert version("bits") == 2
    with eda.Optimizer({"version": [1, 5]}, baseline={"version": 1}, journal=tmp_path / "x") as lab:
        lab.ask(1)
    assert (version("x"), result_of_journal(tmp_path / "x").baseline) == (2, {"version": 1})


@pytest.fixture
def sample(tmp_path):
    return shutil.copy(SAMPLES / "journal-v2.jsonl", tmp_path)


def test_the_stored_sample_of_version_2_is_read_in_any_order_of_the_space(sample):
    backwards = {name: SPACE[name][::-1] for name in reversed(SPACE)}
    results = [eda.Optimizer(space, journal=sample).result for space in (SPACE, backwards)]
    for result in (*results, result_of_journal(sample)):
        assert (result.evaluations, result.failures, result.infeasible) == (6, 1, 1)
        assert (result.x, result.fitness) == ({"solvent": None, "stir": True, "heat": 40.5}, 9.5)
    assert result.baseline_fitness == 2


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        (3, "named levels, not for bits"),
        (SPACE | {"salt": [0, 1]}, "no level for 'salt'"),
        ({"heat": [20, 40.5, 61]}, "with the variable 'solvent'"),
        (SPACE | {"stir": [lambda: 0, lambda: 1]}, "two levels of 'stir' are written alike"),
    ],
)
def test_a_journal_of_another_space_is_refused(sample, space, cause):
    with pytest.raises(ValueError, match=cause):
        eda.Optimizer(space, journal=sample)
    assert Path(sample).read_bytes() == (SAMPLES / "journal-v2.jsonl").read_bytes()


def test_a_journal_of_levels_that_is_cut_in_its_header_starts_afresh(sample):
    header = Path(sample).read_bytes().splitlines()[0]
    for size in range(0, len(header), 7):
        Path(sample).write_bytes(header[:size])
        assert eda.Optimizer(SPACE, journal=sample).result.evaluations == 0
