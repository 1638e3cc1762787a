import csv
import errno
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import eda
import problems
import runners
from runners.experiments import folder

LEARNER_FILE = """
import eda

class Fixed:
    def __init__(self, width: int = 2):
        self.width = width

    def learn(self, context):
        return eda.Structure(edges=[tuple(range(self.width))])
"""


class Fixed:
    def __init__(self, *edges):
        self.edges = edges

    def learn(self, context):
        return eda.Structure(edges=self.edges)


class Broken:
    def learn(self, context):
        yield context.random_points(7)
        raise ZeroDivisionError("no luck")


def rows():
    with Path("out/results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def stamps():
    return {path.name: path.stat().st_mtime_ns for path in Path("out/runs").iterdir()}


def test_a_run_goes_past_the_optimum_until_its_learner_converges(compare):
    for run in compare("trap:n=12,k=3", "subset-walsh", budget=3000).runs:
        assert run.stop_reason == "converged"
        assert run.evaluations_to_optimum < run.evaluations < 3000
        assert run.history[-1] == (run.evaluations_to_optimum, 12)
        assert run.scores == pytest.approx((1, 1, 1, 1, 0, 1))
        assert run.checkpoints[0][1].hyperedge_recall < 1
        assert run.checkpoints[-1][0] == run.evaluations


def test_a_seed_picks_the_instance_for_every_learner(compare):
    runs = compare("nk:n=10,k=2", ["subset-walsh", "random"], budget=8).runs
    instances = [problems.load("nk:n=10,k=2", seed=seed) for seed in (0, 1)]
    assert instances[0].optimum != instances[1].optimum
    for run in runs:
        assert run.optimum == instances[run.seed].optimum
        assert run.best_fitness == instances[run.seed](np.array(list(run.x), dtype=int))


def test_the_search_does_not_share_its_random_numbers_with_the_instance(compare):
    runs = compare("ones:n=64,mask", "random", budget=1, seeds=5).runs
    assert all(16 < run.best_fitness < 48 for run in runs)


def test_scoring_is_counted_apart_on_points_that_the_run_never_saw(compare):
    seen = []

    def f(x):
        seen.append(tuple(x))
        return x.sum()

    (run,) = compare(f, Fixed(), n=7, budget=60, seeds=1, held_out=100).runs
    assert (run.evaluations, run.scoring_evaluations) == (60, 68)
    assert len(seen) == len(set(seen)) == 128
    assert run.scores.held_out_r2 == pytest.approx(1)


def test_scores_count_exact_hyperedges_and_the_pairs_within_them(compare):
    truth = eda.WalshModel(9, {(0, 1, 2): 3.0, (3, 4): -4.0})
    problem = problems.Problem("p", 9, truth.predict, minimize=True, true_model=lambda: truth)

    class Told:
        def learn(self, context):  # in the sign that is maximised
            return eda.Structure(model=eda.WalshModel(9, {(0, 1): 0.0, (3, 4): 4, (0, 1, 5): 4}))

    (run,) = compare(problem, Told(), seeds=1, budget=100).runs
    assert run.scores[:5] == pytest.approx((2 / 4, 2 / 4, 1 / 2, 1 / 2, 1.0))
    assert run.best_fitness == -7


def test_what_is_unknown_is_empty_in_the_table(compare):
    compare(["checkerboard:n=6", np.sum], [Fixed(), "random"], n=6, seeds=1, budget=20)
    no_edges, reference, unknown, _ = rows()
    assert (no_edges["edge_precision"], no_edges["edge_recall"]) == ("", "0.0")
    assert reference["edge_recall"] == reference["held_out_r2"] == ""
    assert unknown["evaluations_to_optimum"] == unknown["coefficient_error"] == ""
    assert float(unknown["held_out_r2"]) == pytest.approx(1)


def test_a_bound_is_the_optimum_only_when_it_is_met(compare):
    bounded = [problems.Problem(f"at most {b}", 4, np.sum, bound=b) for b in (4, 5)]
    met, unmet = compare(bounded, "random").summaries
    assert (met.successes, unmet.successes, unmet.ert) == (2, None, None)


def test_calling_again_makes_only_the_missing_runs(compare, results):
    first = compare("trap:n=12,k=3", "random")
    Path("out/runs", first.runs[1].name).unlink()
    before = stamps()
    again = compare("trap:n=12,k=3", ["random", "one-plus-one"], seeds=3)
    assert before.items() < stamps().items()
    assert results(again)[:2] == results(first)
    assert len(rows()) == 6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"budget": 50}, r"another budget \(400, not 50\)"),
        ({"held_out": 0}, "another number of held-out points"),
        ({"learners": Fixed((0, 2))}, "another version of the learner Fixed"),
        ({"problems": lambda x: 2 * x.sum()}, "another version of the problem <lambda>"),
    ],
)
def test_changed_settings_are_never_mixed_with_old_results(compare, change, cause):
    settings = {"problems": lambda x: x.sum(), "learners": Fixed((0, 1)), "n": 6}
    old = compare(**settings).runs
    with pytest.raises(ValueError, match=cause):
        compare(**settings | change)
    assert runners.Comparison("out").runs == old
    (new,) = compare(**settings | change, redo=True, seeds=1).runs
    assert new.settings != old[0].settings
    assert len(list(Path("out/superseded").iterdir())) == 2


def test_an_edited_file_is_another_problem(compare):
    Path("f.cnf").write_text("p cnf 3 1\n1 2 0\n")
    compare("f.cnf", "random")
    Path("f.cnf").write_text("p cnf 3 1\n1 -2 0\n")
    with pytest.raises(ValueError, match=r"another version of the problem f\.cnf"):
        compare("f.cnf", "random")


def test_a_process_that_outlives_an_edit_runs_the_new_code(compare):
    for value in (1, 22):
        Path("model.py").write_text(f"def f(x): return {value}")
        runs = compare("model.py:f", "random", n=3, redo=True).runs
        assert [run.best_fitness for run in runs] == [value, value]


def test_a_function_is_known_by_its_code_and_data_in_any_process(tmp_path):
    script = (
        "import sys, numpy as np\n"
        "from runners.experiments.fingerprint import of_object\n"
        "weights, words = np.arange(3), set('abcdefgh')\n"
        "def helper(x): return [weights @ x for _ in words]\n"
        "def f(x): return helper(x) or f(x)\n"
        "print(of_object(f)); weights[0] = 5; print(of_object(f))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=tmp_path
        ).split()
        for seed in "12"
    )
    assert first == second
    assert first[0] != first[1]


def test_a_failing_run_is_recorded_and_the_others_go_on(compare):
    comparison = compare("ones:n=8", [Broken(), "random"])
    broken, random = comparison.summaries
    assert (broken.errors, random.errors, random.successes) == (2, 0, 2)
    assert comparison.runs[0].evaluations == 7
    assert rows()[0]["error"] == "ZeroDivisionError: no luck"
    assert "Broken failed on ones:n=8 in 2 runs: ZeroDivisionError: no luck" in str(comparison)


@pytest.mark.parametrize("learner", ["subset-walsh", "one-plus-one"])
def test_a_function_that_fails_leaves_what_was_found_until_then(compare, learner):
    calls = iter(range(5))
    (run,) = compare(lambda x: next(calls, None), learner, n=30, seeds=1).runs
    assert (run.stop_reason, run.best_fitness) == ("error", 4)


def test_redo_repeats_the_failed_runs(compare):
    def f(x):
        return float(Path("value").read_text())

    assert all(run.error for run in compare(f, "random", n=3).runs)
    Path("value").write_text("1")
    assert all(run.error for run in compare(f, "random", n=3).runs)
    assert [run.best_fitness for run in compare(f, "random", n=3, redo=True).runs] == [1, 1]


def test_a_grid_crosses_sizes_and_options_with_paths_from_its_own_folder(compare):
    Path("study").mkdir()
    Path("study/mine.py").write_text(LEARNER_FILE)
    Path("study/problems.py").write_text("def f(x): return x[:3].prod()")
    Path("study/grid.toml").write_text(
        """
        budget = 8
        seeds = [3]
        out = "results"
        problems = [{ name = "trap", k = 3, n = [12, 6] }, { name = "problems.py:f", n = 9 }]
        learners = [{ name = "mine.py:Fixed", width = [2, 3], label = "Mine" }, "random"]
        """
    )
    comparison = compare(**runners.read_grid("study/grid.toml"))
    assert comparison.folder == Path("study/results")
    assert [(row.problem, row.learner) for row in comparison.summaries] == [
        (problem, learner)
        for problem in ("problems.py:f (n=9)", "trap:k=3,n=6", "trap:k=3,n=12")
        for learner in ("Mine (width=2)", "Mine (width=3)", "random")
    ]
    assert {run.family for run in comparison.runs} == {"problems.py:f", "trap:k=3"}
    assert [run.hyperedges for run in comparison.runs[:2]] == [[(0, 1)], [(0, 1, 2)]]


def test_labels_that_a_file_system_would_confuse_keep_their_own_runs(compare):
    labels = ["a/b", "a:b", "A/B", "../" * 100, "名前"]
    compare([{"name": "ones:n=3", "label": label} for label in labels], "random", seeds=1)
    assert sorted(row["problem"] for row in rows()) == sorted(labels)
    assert all(a.lower() != b.lower() for a, b in combinations(stamps(), 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learners": "nope"}, "unknown learner 'nope'.*subset-walsh.*one-plus-one"),
        ({"learners": "random:k=1"}, "takes no options"),
        ({"learners": []}, "at least one learner"),
        ({"learners": [Fixed(), Fixed((0, 1))]}, "two different learners are called Fixed"),
        ({"learners": Fixed}, "as an object"),
        ({"problems": "trap:q=1"}, "no option 'q'"),
        ({"problems": np.sum}, "how many bits"),
        ({"problems": 5}, "a problem is a spec"),
        ({"problems": "gone.cnf"}, "gone.cnf"),
        ({"problems": {"n": 5}}, "needs a name"),
        ({"problems": {"name": "trap", "n": []}}, "lists no values"),
        ({"budget": 0}, "budget must be at least 1"),
        ({"seeds": 10**9}, "past the limit"),
        ({"seeds": []}, "at least one seed"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "either workers or a scheduler"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(compare, change, message):
    with pytest.raises((ValueError, TypeError, OSError), match=message):
        compare(**{"problems": "ones", "learners": "random"} | change)
    assert not Path("out").exists()


def test_two_comparisons_cannot_share_a_folder_at_once(compare):
    with folder.claimed(Path("out")), pytest.raises(OSError, match="another comparison"):
        compare("ones", "random")


def test_a_file_system_without_locks_brings_a_warning(compare, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.warns(UserWarning, match="cannot lock .*No locks available"):
        assert len(compare("ones", "random").runs) == 2


def test_a_script_beside_its_own_problems_py_is_told_what_to_do(tmp_path):
    (tmp_path / "problems.py").write_text("def f(x): return x.sum()")
    (tmp_path / "study.py").write_text(
        "import runners\nprint(runners.compare('problems.py:f', 'random', n=4, report=False))"
    )
    options = {"cwd": tmp_path, "capture_output": True, "encoding": "utf-8"}
    hidden = subprocess.run([sys.executable, "study.py"], **options)
    assert "problems.py hides walsh-eda's package" in hidden.stderr
    as_advised = subprocess.run([sys.executable, "-X", "utf8", "-P", "study.py"], **options)
    assert "problems.py:f (n=4)" in as_advised.stdout
