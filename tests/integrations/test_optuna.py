import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

import eda

optuna = pytest.importorskip("optuna")
pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore::optuna.exceptions.ExperimentalWarning",
    "ignore:Fixed parameter",
    "ignore:.*constraints_func",
)

WEIGHTS = {"red": 3, "green": 0, None: 1, 7: 2}


def mixed(trial):
    colour = trial.suggest_categorical("colour", list(WEIGHTS))
    count = trial.suggest_int("count", 0, 40, step=2)
    share = trial.suggest_float("share", 0.1, 0.9, step=0.1)
    size = trial.suggest_int("size", 1, 16, log=True)
    trial.suggest_int("fixed", 3, 3)
    return WEIGHTS[colour] + abs(count - 14) / 8 + 4 * abs(share - 0.3) + abs(math.log2(size / 4))


def switches(trial, n=12):
    return sum((i + 1) * trial.suggest_categorical(f"s{i}", [False, True]) for i in range(n))


def study_of(sampler=None, **options):
    return optuna.create_study(sampler=sampler or eda.OptunaSampler(seed=0), **options)


def settings(study):
    return [tuple(sorted(trial.params.items(), key=str)) for trial in study.trials]


def assert_believed(study):
    """The search holds each trial as it was, and nothing else."""
    result = study.sampler.result
    assert set(result.values) == {trial.value for trial in study.trials}
    assert len(set(settings(study))) <= result.evaluations <= len(study.trials)
    for trial in study.trials:
        rows = np.flatnonzero(result.values == trial.value)
        assert any(trial.params.items() <= result.points[row].items() for row in rows)


class Spy(optuna.samplers.RandomSampler):
    def __init__(self):
        super().__init__(seed=0)
        self.trials = set()

    def sample_independent(self, study, trial, *parameter):
        self.trials.add(trial.number)
        return super().sample_independent(study, trial, *parameter)


@pytest.fixture
def stored(tmp_path):
    url = f"sqlite:///{tmp_path / 'study.db'}"
    return {"storage": url, "study_name": "shared", "load_if_exists": True}


def test_it_searches_every_kind_of_discrete_parameter_and_repeats_nothing():
    study = study_of()
    study.optimize(mixed, n_trials=90)
    assert study.best_value < 0.6  # 4 of the 12,096 points are so good
    assert len(set(settings(study))) == 90
    assert study.sampler.result.x.keys() == {"colour", "count", "share", "size"}


def test_a_seed_fixes_each_study_that_a_sampler_serves():
    sampler = eda.OptunaSampler(seed=1)
    first, again, other = (study_of(each, study_name="s") for each in (sampler, sampler, None))
    for study in (first, again, other):
        study.optimize(switches, n_trials=12)
    assert settings(first) == settings(again) != settings(other)


@pytest.mark.parametrize(("direction", "best"), [("minimize", 0), ("maximize", 78)])
def test_it_learns_from_the_trials_of_another_sampler(direction, best):
    study = study_of(optuna.samplers.RandomSampler(seed=0), direction=direction)
    study.optimize(switches, n_trials=40)
    assert study.best_value != best
    study.sampler = pickle.loads(pickle.dumps(eda.OptunaSampler(seed=0)))
    study.optimize(switches, n_trials=4)
    assert study.best_value == best


def test_processes_share_a_study_and_a_restart_goes_on_from_it(stored):
    study_of(**stored)
    script = (
        "import eda, optuna\n"
        f"study = optuna.create_study(sampler=eda.OptunaSampler(seed=0), **{stored})\n"
        "study.optimize(lambda t: sum((i + 1) * t.suggest_categorical(f's{i}', [False, True])\n"
        "    for i in range(12)), n_trials=15)"
    )
    workers = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [worker.wait() for worker in workers] == [0, 0]
    study = study_of(**stored)
    study.optimize(switches, n_trials=8)
    assert study.best_value == 0
    assert not set(settings(study)[:30]) & set(settings(study)[30:])


def test_running_trials_are_not_given_out_again(stored):
    here, there = study_of(**stored), study_of(**stored)
    here.optimize(lambda trial: switches(trial, 4), n_trials=4)
    for study in (here, there) * 6:
        switches(study.ask(), 4)
    assert len(set(settings(here))) == 16


def test_threads_share_one_sampler():
    study = study_of()
    study.optimize(switches, n_trials=40, n_jobs=3)
    assert study.best_value <= 3


def test_failed_and_pruned_trials_are_passed_by():
    def objective(trial):
        value = switches(trial, 8)
        if trial.params["s0"] and trial.params["s1"]:
            raise ArithmeticError
        trial.report(-1000, step=0)
        if value > 24:
            raise optuna.TrialPruned
        return value

    study = study_of()
    study.optimize(objective, n_trials=40, catch=ArithmeticError)
    assert {trial.state.name for trial in study.trials} == {"COMPLETE", "FAIL", "PRUNED"}
    assert study.best_value == study.sampler.result.fitness == 0
    assert len(set(settings(study))) == 40


def test_floats_and_wide_ranges_are_searched_with_the_rest():
    def objective(trial):
        rate = trial.suggest_float("rate", 1e-6, 1, log=True)
        huge = trial.suggest_int("huge", 0, 10**9)
        assert trial.suggest_int("odd", 3, 99_999, step=2) % 2 == 1
        return (math.log10(rate) + 4) ** 2 / 10 + (huge / 1e9 - 0.7) ** 2

    study = study_of(eda.OptunaSampler(seed=0, independent_sampler=(spy := Spy())))
    study.optimize(objective, n_trials=35)
    assert study.best_value < 0.002  # one random point in 300 is so good
    assert spy.trials == {0}
    result = study.sampler.result
    assert (result.x, result.fitness) == (study.best_params, study.best_value)
    assert (result.evaluations, result.seed) == (35, 0)
    assert "seed 0" in str(result)


def test_nested_conditions_are_inferred_so_that_no_trial_is_repeated():
    def objective(trial):
        if trial.suggest_categorical("kind", ["tree", "line", "mean"]) != "line":
            return 5 + trial.suggest_int("depth", 1, 4) + (trial.params["kind"] == "tree")
        if trial.suggest_categorical("curved", [False, True]):
            return trial.suggest_int("degree", 2, 9)
        return 4

    study = study_of()
    study.optimize(objective, n_trials=17)  # as many as there are settings
    assert len(set(settings(study))) == 17
    assert study.sampler.result.x == {"kind": "line", "curved": True, "degree": 2}


def test_a_range_may_depend_on_another_parameter_and_a_condition_on_a_float():
    def objective(trial):
        depth = trial.suggest_int("depth", 1, 6)
        value = abs(depth - 4) + abs(trial.suggest_int("leaves", 0, depth) - 3)
        return value + (
            trial.suggest_int("extra", 1, 3) if trial.suggest_float("p", 0, 1) > 0.5 else 0
        )

    study = study_of()
    study.optimize(objective, n_trials=35)
    assert all(trial.params["leaves"] <= trial.params["depth"] for trial in study.trials)
    assert study.best_value == 0
    assert_believed(study)


def test_a_fixed_parameter_is_no_failure():
    sampler = eda.OptunaSampler(seed=0)
    study = study_of(sampler)
    study.optimize(lambda trial: switches(trial, 5), n_trials=3)
    study.sampler = optuna.samplers.PartialFixedSampler({"s4": True}, sampler)
    study.optimize(lambda trial: switches(trial, 5), n_trials=16)
    assert len({setting for setting in settings(study) if ("s4", True) in setting}) == 16
    assert sampler.result.failures == 0


def test_an_enqueued_value_is_believed_also_outside_its_range():
    study = study_of()
    for value in (None, 50, 2, None):
        study.enqueue_trial({} if value is None else {"a": value})
    study.optimize(lambda t: t.suggest_int("a", 0, 5) + t.suggest_float("b", 0, 1), n_trials=10)
    assert max(trial.params["a"] for trial in study.trials[2:]) <= 5
    assert_believed(study)


def test_a_narrowed_range_is_searched_and_not_drawn_from():
    study = study_of(eda.OptunaSampler(seed=0, independent_sampler=(spy := Spy())))
    for low, high in [(0, 100), (60, 70)]:
        study.optimize(
            lambda t, ends=(low, high): t.suggest_float("a", 0, 1) + t.suggest_int("b", *ends),
            n_trials=12,
        )
    assert spy.trials <= {0, 12}
    assert_believed(study)


@pytest.mark.parametrize("choices", [[None, math.nan], [1, True], [0.0, False, "0", ""]], ids=str)
def test_choices_that_look_alike(choices, stored):
    def objective(trial):
        return len(repr(trial.suggest_categorical("c", choices))) + switches(trial, 2)

    study = study_of(**stored)
    study.optimize(objective, n_trials=7)
    assert study.sampler.result.fitness == study.best_value


def test_an_added_trial_with_older_choices_is_learned_from_and_not_proposed():
    older = {"colour": optuna.distributions.CategoricalDistribution(["red", "pink"])}
    study = study_of()
    for _ in range(2):
        study.add_trial(
            optuna.create_trial(params={"colour": "pink"}, distributions=older, value=9)
        )
        study.optimize(mixed, n_trials=6)
    assert [trial.params["colour"] for trial in study.trials].count("pink") == 2
    assert study.sampler.result.points[0]["colour"] == "pink"


def test_samplers_with_one_seed_draw_different_floats(stored):
    studies = [study_of(**stored) for _ in range(2)]
    for _ in range(4):
        trials = [study.ask() for study in studies]
        for trial in trials:
            trial.suggest_float("x", 0, 1)
        for study, trial in zip(studies, trials, strict=True):
            study.tell(trial, (trial.params["x"] - 0.4) ** 2)
    assert len(set(settings(studies[0]))) == 8


def test_a_sampler_that_cannot_choose_one_parameter_says_so():
    with pytest.warns(UserWarning, match="QMCSampler .* draws at random"):
        eda.OptunaSampler(independent_sampler=optuna.samplers.QMCSampler())


def test_a_pruner_that_hides_trials_from_the_sampler():
    def objective(trial):
        trial.report(value := switches(trial, 5), step=1)
        trial.should_prune()
        return value

    study = study_of(pruner=optuna.pruners.HyperbandPruner(1, 27), study_name="s")
    study.optimize(objective, n_trials=12)
    assert_believed(study)


def test_a_noisy_objective_may_outlast_its_space():
    rng, study = np.random.default_rng(0), study_of()
    study.optimize(lambda trial: switches(trial, 3) + rng.normal(0, 0.1), n_trials=30)
    assert not any(study.sampler.result.x.values())


def test_several_directions_give_the_studys_own_front():
    def objective(trial):
        x, waste = trial.suggest_int("x", 0, 7), trial.suggest_int("waste", 0, 30)
        return x + waste, math.sqrt(x) - waste

    study = study_of(directions=["minimize", "maximize"])
    study.optimize(objective, n_trials=30)
    front = sorted(tuple(point.x.values()) for point in study.sampler.result.front)
    assert front == sorted(tuple(trial.params.values()) for trial in study.best_trials)
    assert front == [(x, 0) for x in range(8)]


def test_more_than_four_objectives_are_refused_before_any_trial_runs():
    with pytest.raises(ValueError, match="at most 4 objectives"):
        study_of(directions=["minimize"] * 5).optimize(pytest.fail, n_trials=1)


@pytest.mark.parametrize("way", ["constraints_func", "set_constraint"])
def test_a_constraint_is_modelled_and_met(way):
    def excess(trial):
        return [trial.params["x"] + 2 * trial.params["y"] - 1]

    def objective(trial):
        value = trial.suggest_float("x", 0, 1) * trial.suggest_float("y", 0, 1)
        if way == "set_constraint":
            trial.set_constraint("x + 2y < 1", *excess(trial))
        return value

    if way == "set_constraint" and not hasattr(optuna.Trial, way):
        pytest.skip("it came with Optuna 5")
    other = optuna.samplers.TPESampler(constraints_func=excess, seed=0) if "func" in way else None
    study = study_of(eda.OptunaSampler(seed=0, independent_sampler=other), direction="maximize")
    study.optimize(objective, n_trials=30)
    assert 0.12 < study.best_value <= 0.125  # one random point in 750 is so good
    assert study.sampler.result.x == study.best_params


def test_without_optuna_only_creating_the_sampler_fails():
    script = "import sys; sys.modules['optuna'] = None; from eda import *; OptunaSampler()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install "walsh-eda[optuna]"' in done.stderr.splitlines()[-1]
