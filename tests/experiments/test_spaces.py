"""Comparisons on levels, under constraints, with noise and with time limits."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import eda
import runners
from runners.cli import main

SPACE = {"solvent": ["water", "oil", "名前"], "heat": [20, 40, 60, 80], "stir": [False, True]}
SPACE_FILE = """
[variables]
solvent = ["water", "oil"]
heat = [20, 40, 60, 80]
stir = [false, true]
[baseline]
solvent = "water"
heat = 20
stir = false
"""


def reaction(point):
    return point["heat"] * (2 if point["solvent"] == "oil" else 1) + point["stir"]


class Spy:
    def learn(self, context):
        raise ArithmeticError(f"plain={context.plain}")


def walsh_eda(*words):
    return CliRunner().invoke(main, words)


@pytest.mark.parametrize("keyword", ["n", "space"])
def test_a_function_of_levels_is_compared_within_its_constraints(compare, keyword):
    def f(point):
        assert point["heat"] < 80
        return reaction(point)

    rules = {keyword: SPACE, "constraints": [lambda point: point["heat"] < 80]}
    comparison = compare(f, ["subset-walsh", "group-l1", "one-plus-one"], seeds=1, **rules)
    for run in comparison.runs:
        assert (run.error, run.x) == (None, {"solvent": "oil", "heat": 60, "stir": True})
        assert run.evaluations <= 18
    with pytest.raises(ValueError, match="another version of the problem f"):
        compare(f, "random", space=SPACE)


@pytest.mark.parametrize("problem", ["function", "program", "grid"])
def test_the_command_takes_a_space_file_and_flags(compare, problem):
    Path("space.toml").write_text(SPACE_FILE)
    Path("model.py").write_text(
        "def f(point): return point['heat'] + point['stir']\n"
        "if __name__ == '__main__': import json; print(f(json.loads(input())))"
    )
    Path("grid.toml").write_text('problems = [{ name = "model.py:f", space = "space.toml" }]')
    words = {
        "function": ["model.py:f", "--space", "space.toml"],
        "program": ["--command", f"{sys.executable} model.py", "--space", "space.toml"],
        "grid": ["grid.toml"],
    }[problem]
    rest = "--max-changes 1 --learners random --seeds 1 --no-report"
    done = walsh_eda("compare", *words, *rest.split())
    assert done.exit_code == 0, done.output
    (run,) = runners.Comparison("comparison").runs
    assert (run.history[0], run.best_fitness, run.evaluations) == ((1, 20), 80, 6)
    assert run.constraints == ["max_changes(1)"]


def test_a_model_on_levels_is_scored_against_the_true_tables(compare):
    (run,) = compare("chain:n=5,levels=3,shuffle,mask", "known", seeds=1, budget=100).runs
    assert run.scores == pytest.approx((1, 1, 1, 1, 0, 1))
    assert run.evaluations_to_optimum <= 3


def test_where_no_run_sees_the_optimum_the_best_value_comes_first(compare):
    comparison = compare("chain:n=9", ["random", "one-plus-one"], budget=20, report=True)
    title, headings, *_ = str(comparison).splitlines()
    assert title == "chain:n=9, where no run saw the optimum"
    assert headings.split() == ["Learner", "Best", "Quartiles", "p"]
    assert "ERT" not in str(comparison)
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert f"best {comparison.summaries[0].best_fitness:.6g}" in page
    assert "9 variables, maximised" in page
    assert "∞" not in page


@pytest.mark.parametrize(
    ("problem", "learner", "message"),
    [
        ("pest-control", "lasso", "pest-control: the learner lasso takes variables of two levels"),
        ("knapsack", "subset-walsh-paper", "needs every point to be feasible"),
        ("ones", "optuna-gp", "a budget of at most 2,000"),
        ("ones", "random:plain", "takes no options"),
        ("ones", "lasso:plain=3", "plain must be true or false"),
        ({"name": "ones", "constraints": [eda.at_least(21)]}, "random", r"at_least\(21\)"),
    ],
)
def test_what_cannot_run_is_refused_before_anything_does(compare, problem, learner, message):
    with pytest.raises(ValueError, match=message):
        compare(problem, learner, budget=5000)
    assert not Path("out").exists()


def test_a_learner_may_run_as_a_plain_deum_beside_the_shared_search(compare):
    runs = compare("ones", [Spy(), {"name": Spy(), "plain": True}], seeds=1).runs
    assert [(run.learner, run.error.split()[1]) for run in runs] == [
        ("Spy", "plain=False"),
        ("Spy:plain", "plain=True"),
    ]
    line = "compare nk:n=12 --learners lasso:order=2,plain,lasso:order=2 --budget 20 --seeds 1"
    assert walsh_eda(*line.split(), "--no-report").exit_code == 0
    shared, plain = runners.Comparison("comparison").runs
    assert (plain.learner, plain.error, shared.error) == ("lasso:order=2,plain", None, None)


def test_a_noisy_run_is_scored_by_fresh_values_and_not_by_its_luckiest(compare):
    rng = np.random.default_rng(0)

    def noise(x):
        return rng.normal()

    for run in compare(noise, ["subset-walsh", "random"], n=6, budget=60, noisy=True, seeds=1).runs:
        assert run.evaluations > 30
        assert abs(run.best_fitness) < 0.7 < 1.3 < run.history[-1][1]
    with pytest.raises(ValueError, match="another choice of --noisy"):
        compare("ones", "random", budget=60)


def test_a_timeout_ends_an_evaluation_of_a_learner_and_of_a_reference(compare):
    def f(x):
        time.sleep(600 * x.all())
        return x.sum()

    options = {"n": 2, "seeds": 1, "timeout": 1, "on_error": "skip"}
    for run in compare(f, ["subset-walsh", "random"], **options).runs:
        assert (run.error, run.evaluations, run.best_fitness) == (None, 4, 1)


def test_a_run_that_version_1_can_hold_is_written_as_version_1(compare):
    compare(["ones", "knapsack", "chain"], "random", seeds=1, budget=5)
    stored = [json.loads(path.read_bytes()) for path in sorted(Path("out/runs").iterdir())]
    assert [(run["problem"], run["version"]) for run in stored] == [
        ("chain", 2),
        ("knapsack", 2),
        ("ones", 1),
    ]


def test_ranges_and_conditions_are_compared_within_their_sum(compare):
    space = dict.fromkeys("ab", eda.real(0, 100)) | {"kind": ["none", "salt"]}
    space["dose"] = eda.when(eda.real(1, 9), kind="salt")
    baseline, seen = {"a": 100 / 3, "b": 200 / 3, "kind": "none"}, []

    def f(point):
        seen.append(point)
        return point["a"]

    rules = {
        "space": space,
        "baseline": baseline,
        "constraints": [eda.exactly(100, of=["a", "b", "dose"])],
    }
    learners = ["subset-walsh", "random", "one-plus-one", "optuna-tpe"]
    for run in compare(f, learners, seeds=1, budget=14, **rules).runs:
        assert (run.error, run.evaluations, run.history[0]) == (None, 14, (1, 100 / 3))
        assert len(run.level_numbers) == 4
    for point in seen:
        assert ("dose" in point) == (point["kind"] == "salt")
        assert point["a"] + point["b"] + point.get("dose", 0) == pytest.approx(100)
