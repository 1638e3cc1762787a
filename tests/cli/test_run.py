import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

TRAP = """
def fitness(x):
    ones = x.reshape(-1, 5).sum(axis=1)
    return sum(5 if u == 5 else 4 - u for u in ones)
"""

FAILS_ON_FIFTH_CALL = """
calls = []
def f(x):
    calls.append(x)
    print("chatter")
    return sum(x) if len(calls) != 5 else {}["missing"]
"""


def test_it_stops_at_the_known_optimum_and_repeats_with_a_seed(walsh):
    line = "run trap:n=20,k=4 --budget 1e4 --seed 1 --json"
    found = walsh(line).json
    assert (found["x"], found["fitness"], found["stop_reason"]) == ("1" * 20, 20, "target")
    assert found == walsh(line).json


def test_a_trap_in_a_users_file_is_solved_without_a_budget(walsh, write):
    write("problems.py", TRAP)
    found = walsh("run problems.py:fitness --n 40 --seed 0 --json").json
    assert (found["fitness"], found["stop_reason"]) == (40, "converged")
    assert found["evaluations"] < 3000


def test_the_summary(walsh):
    summary = walsh("run checkerboard:n=3 --target 9 --budget 8 --names a,b,c --seed 0").stdout
    assert "3 bits, maximise fitness (optimum 2)" in summary
    assert "Best value   2" in summary
    assert "Set to 1" in summary


def test_target_direction_and_starting_point(walsh):
    found = walsh("run ones:n=6 --minimize --target 1 --x0 111111 --x0 000100 --json").json
    assert (found["x"], found["fitness"], found["evaluations"]) == ("000100", 1, 2)


def test_feasibility_is_stated(walsh, write):
    write("f.wcnf", "h 1 2 0\n3 -1 0\n4 -2 0\n")
    best = walsh("run f.wcnf --budget 4 --json").json
    assert (best["x"], best["fitness"], best["feasible"]) == ("10", 3, True)
    assert "hard clauses violated: 1" in walsh("run f.wcnf --budget 1 --x0 00").stdout


def test_known_is_fed_a_minimised_files_terms(walsh, write):
    write("f.qubo", "p qubo 0 40 40 0\n" + "".join(f"{i} {i} {(-1) ** i}\n" for i in range(40)))
    assert walsh("run f.qubo --learner known --budget 20 --seed 0 --json").json["fitness"] == -20


def test_a_learner_of_ones_own_gets_its_options(walsh, write):
    write(
        "mine.py",
        "import eda\n"
        "class Chain:\n"
        "    def __init__(self, *, step: int = 1):\n"
        "        print('step', step)\n"
        "    def learn(self, context):\n"
        "        return eda.Structure([(i, i + 1) for i in range(context.n - 1)])\n",
    )
    result = walsh("run checkerboard --learner mine.py:Chain:step=2 --budget 2000 --seed 0 --json")
    assert (result.json["fitness"], result.stderr) == (19, "step 2\n")


def test_a_failure_shows_the_best_so_far_and_the_users_line(walsh, write):
    write("model.py", FAILS_ON_FIFTH_CALL)
    result = walsh("run model.py:f --n 12 --json", 1)
    assert result.json["stop_reason"] == "error"
    assert result.json["fitness"] == result.json["x"].count("1")
    assert 'model.py", line 6' in result.stderr
    assert "KeyError: 'missing'" in result.stderr
    assert result.stderr.count("File ") == 1


def test_a_failure_in_a_worker_shows_the_users_line(walsh, write):
    write("model.py", "def f(x):\n    raise ValueError('no good')\n")
    result = walsh("run model.py:f --n 4 --workers 2 --json", 1)
    assert result.json["x"] is result.json["fitness"] is None
    assert 'model.py", line 2' in result.stderr
    assert result.stderr.count("File ") == 1


@pytest.mark.parametrize("code", ["def f(x): sys.exit()", "sys.exit(0)"])
def test_an_exit_in_the_users_code_is_a_failure_with_its_line(walsh, write, code):
    write("model.py", f"import sys\n{code}\n")
    assert 'model.py", line 2' in walsh("run model.py:f --n 4", 1).stderr


@pytest.mark.parametrize("command", ["run", "learn", "learn --json", "run --on-error skip"])
def test_a_run_without_a_value_keeps_an_earlier_model(walsh, write, command):
    write("model.py", "def f(x):\n    return x[9]\n")
    write("model.json", "earlier")
    assert "IndexError" in walsh(f"{command} model.py:f --n 4 --out model.json", 1).output
    assert Path("model.json").read_text() == "earlier"


def test_a_failure_at_the_first_point_prints_no_summary(walsh, write):
    write("model.py", "def f(x):\n    pass\n")
    result = walsh("run model.py:f --n 4", 1)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_skipping_every_point_is_a_failure_with_its_cause(walsh, write):
    write("model.py", "def f(x):\n    raise OSError('no licence')\n")
    result = walsh("run model.py:f --n 14 --on-error skip --json", 1)
    assert result.json["failures"] == result.json["evaluations"] == 64
    hint, _, error = result.stderr.splitlines()
    assert hint.endswith("The last failure was OSError: no licence")
    assert error == "Error: every evaluation failed"


@pytest.mark.parametrize("code", ["def f(:", "import no_such_module"])
def test_a_file_that_does_not_load_shows_its_line(walsh, write, code):
    write("model.py", code)
    assert 'model.py", line 1' in walsh("run model.py:f --n 4", 1).stderr


def test_failures_can_be_skipped(walsh, write):
    write("model.py", FAILS_ON_FIFTH_CALL)
    found = walsh("run model.py:f --n 12 --on-error skip --budget 30 --json").json
    assert (found["evaluations"], found["failures"]) == (30, 1)


def test_a_vectorized_function(walsh, write):
    write("model.py", "def f(X):\n    return X.sum(axis=1)\n")
    found = walsh("run model.py:f --n 3 --vectorized --batch-size 4 --budget 8 --json").json
    assert found["x"] == "111"


def test_a_journal_resumes(walsh, write):
    write("model.py", "def f(x):\n    print('called')\n    return sum(x)\n")
    line = "run model.py:f --n 30 --journal run.jsonl --json --budget"
    first, second = walsh(f"{line} 10"), walsh(f"{line} 14")
    assert (first.stderr.count("called"), second.stderr.count("called")) == (10, 4)
    assert first.json["seed"] == second.json["seed"]
    assert "journal" not in first.stderr
    assert "The journal already held 10 of these evaluations" in second.stderr


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("run --journal run.jsonl", "resumes from the journal"),
        ("compare", "makes the runs that are missing"),
    ],
)
def test_ctrl_c_says_how_to_go_on(walsh, write, command, advice):
    write("model.py", "def f(x):\n    raise KeyboardInterrupt\n")
    errors = walsh(f"{command} model.py:f --n 4 --no-progress", 130).stderr
    assert errors == f"Interrupted. The same command {advice}.\n"


def test_a_cluster_loads_the_users_file_and_its_neighbours(walsh, write):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, dashboard_address="127.0.0.1:0") as cluster:
        write("here.py", "from os import getpid")
        write("problems.py", "import here\ndef f(x):\n    return here.getpid()\n")
        line = f"run problems.py:f --n 3 --budget 2 --json --scheduler {cluster.scheduler_address}"
        assert walsh(line).json["fitness"] == cluster.workers[0].pid


def test_another_program(walsh, write):
    write("count.py", "print(input().count('1'))")
    command = shlex.quote(shlex.join([sys.executable, "-S", "count.py"]))
    assert walsh(f"run --command {command} --n 2 --minimize --budget 4 --json").json["x"] == "00"


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_prints_the_best_so_far(walsh, write):
    write(
        "slow.py",
        "import time\n"
        "def f(x):\n"
        "    if x.all():\n"
        "        return 7\n"
        "    print('waiting', flush=True)\n"
        "    time.sleep(60)\n",
    )
    line = "run slow.py:f --n 4 --x0 1111"
    with subprocess.Popen(
        [sys.executable, "-m", "runners.cli", *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stderr.readline() == "waiting\n"
        process.send_signal(signal.SIGINT)
        summary, errors = process.communicate(timeout=30)
    assert (process.returncode, errors) == (130, "Interrupted.\n")
    assert "Best value   7" in summary


def test_the_model_and_its_picture_are_saved(walsh):
    walsh("run ones:n=4 --out model.json --plot graph.svg --seed 0")
    assert '"n": 4' in Path("model.json").read_text()
    assert "<svg" in Path("graph.svg").read_text()
