import math
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest

import eda

optuna = pytest.importorskip("optuna")
pytestmark = pytest.mark.filterwarnings("error")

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


def test_other_parameters_get_one_warning_and_another_sampler():
    def objective(trial):
        rest = trial.suggest_float("rate", 0, 1) + trial.suggest_int("huge", 0, 10**9) / 10**9
        return 10 * switches(trial, 4) + rest

    study = study_of()
    with warnings.catch_warnings(record=True, action="always") as caught:
        study.optimize(objective, n_trials=30)
    (warning,) = caught
    assert "'rate' to TPESampler" in str(warning.message)
    assert warning.filename == __file__
    assert study.best_value < 2


def test_conditional_parameters_and_ranges_that_vary():
    def objective(trial):
        if trial.suggest_categorical("kind", ["tree", "line"]) == "line":
            return 5 + trial.suggest_int("degree", 1, 4)
        depth = trial.suggest_int("depth", 1, 6)
        return abs(depth - 4) + abs(trial.suggest_int("leaves", 0, depth) - 3)

    study = study_of()
    study.optimize(objective, n_trials=50)
    assert study.best_value == 0


def test_a_noisy_objective_may_outlast_its_space():
    rng, study = np.random.default_rng(0), study_of()
    study.optimize(lambda trial: switches(trial, 3) + rng.normal(0, 0.1), n_trials=30)
    assert not any(study.sampler.result.x.values())


def test_several_objectives_are_refused():
    with pytest.raises(ValueError, match="one objective"):
        study_of(directions=["minimize"] * 2).optimize(lambda t: (switches(t), 0), n_trials=1)


def test_without_optuna_only_creating_the_sampler_fails():
    script = "import sys; sys.modules['optuna'] = None; from eda import *; OptunaSampler()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install "walsh-eda[optuna]"' in done.stderr.splitlines()[-1]
