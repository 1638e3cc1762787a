import numpy as np
import pytest

import eda


def tell_all(optimizer, f):
    X = optimizer.ask()
    optimizer.tell(X, [f(x) for x in X])


def test_a_result_exists_from_the_start():
    result = eda.Optimizer(5).result
    assert (result.evaluations, result.x, result.stop_reason) == (0, None, None)
    assert (result.model.n, result.history) == (5, [])
    assert "Stopped" not in str(result)


@pytest.mark.parametrize("batch_size", [None, 4])
def test_telling_one_at_a_time_in_any_order_gives_the_run_of_minimize(f, batch_size):
    optimizer = eda.Optimizer(14, seed=3, budget=24, minimize=True, batch_size=batch_size)
    while len(f.calls) < 24:
        for x in optimizer.ask()[: 24 - len(f.calls)][::-1]:
            optimizer.tell(x, f(x))
            assert optimizer.result.evaluations == len(f.calls)
    told = optimizer.result
    run = eda.minimize(f, 14, seed=3, budget=told.evaluations, batch_size=batch_size)
    assert np.array_equal(told.points, run.points)
    assert (told.fitness, told.phases) == (run.fitness, run.phases)


def test_asking_again_gives_the_points_still_waiting(climber):
    optimizer = eda.Optimizer(30, seed=0, learner=climber)
    X = optimizer.ask()
    optimizer.ask()[:] = 0
    assert np.array_equal(optimizer.ask(), X)
    optimizer.tell(X[[1, 3]], [np.nan, 8])
    assert np.array_equal(optimizer.ask(), X[[0, 2, 4, 5]])
    result = optimizer.result
    assert (result.fitness, result.x.tolist(), result.failures) == (8, X[3].tolist(), 1)


def test_points_never_asked_for_count_and_are_never_asked(f):
    optimizer = eda.Optimizer(4, seed=0)
    optimizer.tell("1111", 100)
    optimizer.ask()
    optimizer.tell([[0, 1, 0, 1]] * 2, [6, 6])
    assert (optimizer.result.evaluations, optimizer.result.fitness) == (2, 100)
    while len(optimizer.ask()):
        tell_all(optimizer, f)
    assert len(set(f.calls) - {(1, 1, 1, 1), (0, 1, 0, 1)}) == len(f.calls) == 14
    assert (optimizer.ask().shape, optimizer.result.stop_reason) == ((0, 4), "exhausted")


@pytest.mark.parametrize(
    ("X", "values", "message"),
    [
        (["001", "010"], [1], "one value for each of 2"),
        (["001", "010"], [1, None], "None for x = 010"),
        (["001", "010"], [1, np.inf], "would beat"),
        (["001", "111"], [1, 4], "noisy=True"),
        ([[0, 0, 1], [0, 2, 0]], [1, 2], "holds 2"),
    ],
)
def test_a_bad_tell_records_nothing(X, values, message):
    optimizer = eda.Optimizer(3)
    optimizer.tell("111", 3)
    with pytest.raises((TypeError, ValueError), match=message):
        optimizer.tell(X, values)
    assert optimizer.result.evaluations == 1


def test_a_search_that_was_interrupted_says_so_and_keeps_its_result():
    class Interrupted:
        def learn(self, context):
            raise KeyboardInterrupt

    optimizer = eda.Optimizer(3, learner=Interrupted())
    optimizer.tell("111", 3)
    with pytest.raises(KeyboardInterrupt):
        optimizer.ask()
    with pytest.raises(RuntimeError, match="earlier exception"):
        optimizer.ask()
    assert optimizer.result.fitness == 3


def test_a_penalty_may_be_told_twice():
    optimizer = eda.Optimizer(5)
    X = (np.arange(32)[:, np.newaxis] >> np.arange(5)) & 1
    for _ in range(2):
        optimizer.tell(X, np.where(X[:, 0], -1e300, X @ np.arange(5)))
    assert (optimizer.result.evaluations, optimizer.result.infeasible) == (32, 16)


def test_a_failed_point_may_be_told_again_and_a_noisy_one_any_number_of_times():
    optimizer = eda.Optimizer(3)
    optimizer.tell(["111", "111"], [np.nan, 3])
    assert optimizer.result.fitness == 3
    noisy = eda.Optimizer(3, noisy=True)
    noisy.tell(["111"] * 3, [1, 2, 2])
    assert noisy.result.values.tolist() == [1, 2, 2]


@pytest.mark.parametrize("noisy", [False, True])
def test_a_lab_may_close_at_any_step_without_changing_the_run(f, tmp_path, noisy):
    options = {"batch_size": 3, "noisy": noisy, "journal": tmp_path / "lab.jsonl"}
    eda.Optimizer(12, seed=7, **options).close()
    steady = eda.Optimizer(12, seed=7, batch_size=3, noisy=noisy)
    own_ideas = np.random.default_rng(0).integers(2, size=(7, 2, 12))
    for week, ideas in enumerate(own_ideas):
        with eda.Optimizer(12, **options) as lab:
            X = lab.ask()
        assert np.array_equal(X, steady.ask())
        X = np.vstack([ideas[: week % 3], X[week % 2 :]])
        with eda.Optimizer(12, **options) as lab:
            for optimizer in (lab, steady):
                optimizer.tell(X, [f(x) for x in X])
            assert np.array_equal(lab.result.points, steady.result.points)


def test_points_told_between_batches_are_replayed_in_their_place(f, tmp_path):
    first = eda.Optimizer(12, seed=0, journal=tmp_path / "lab.jsonl")
    for ideas in np.random.default_rng(0).integers(2, size=(4, 3, 12)):
        for idea in ideas:
            first.tell(idea, f(idea))
        tell_all(first, f)
    X = first.ask()
    second = eda.Optimizer(12, journal=tmp_path / "lab.jsonl")  # as when a cell is run again
    assert np.array_equal(second.ask(), X)
    assert np.array_equal(second.result.points, first.result.points)
    with pytest.raises(ValueError, match="newer one has taken its journal"):
        tell_all(first, f)
