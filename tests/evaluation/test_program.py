import json
import shlex
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest

import eda
from problems import Program
from problems.placeholders import filled

X = np.array([1, 0, 1, 1])


def shell(script):
    return Program(["sh", "-c", script])


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("read bits; echo starting; echo $bits", 1011),
        (r"printf 'log\r\n  -2.5e1 \r\n\r\n'", -25),
        (r"printf '\377\n7'", 7),
        ("yes | head -n 500000; yes | head -n 500000 >&2; echo 3", 3),
        ("echo -inf", -np.inf),
    ],
)
def test_the_last_line_is_the_value(script, value):
    assert shell(script)(X) == value


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("ending", ["", "\r\n"])
def test_the_output_may_end_with_a_json_object(indent, ending):
    outcomes = {"time": 1.5, "size": None, "cost": np.inf, "runs": [{"time": 2}]}
    output = '{"step": 1}\n{ not JSON\n' + json.dumps(outcomes, indent=indent) + ending
    assert Program(["printf", "%s", output])(X) == outcomes


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("seq 99 >&2; echo 1; exit 3", r"status 3; its error output ends with:\n90\n(.|\n)*99$"),
        ("kill -9 $$", "killed by signal 9"),
        ("true", "printed no value"),
        ("echo score: 5", "'score: 5', is not a number"),
        ("""echo '{"time": 1}'; echo "{'time': 2}" """, "not valid JSON; write names in double"),
        ("""echo '{"time": 1}'; echo done""", "'done', is not a number or a JSON object"),
    ],
)
def test_a_failure_shows_its_cause(script, message):
    with pytest.raises(eda.EvaluationError, match=message):
        shell(script)(X)


def test_no_shell_reads_the_command(tmp_path):
    program = Program(f"'{sys.executable}' -c 'import sys; print(len(sys.argv))' * ; $HOME > x")
    assert program(X) == 6


@pytest.mark.parametrize(
    ("command", "interpreted"),
    [
        ('sh -c "echo {v}"', True),
        ('sh -c -- "echo {v}"', True),
        ("sh -ec {v}", True),
        ('env bash -c -e "echo {v}"', True),
        ('bash -c -o pipefail "echo {v}"', True),
        ('bash --rcfile run.sh +x -c "echo {v}"', True),
        ("""sh -c 'echo "$1" {v}' sh 1""", True),
        ("""sh -c '"$@"' sh bash -c -e 'echo {v}'""", True),
        ('sh start.sh sh -c "echo {v}"', True),
        ("""sh -c 'echo "$1"' sh {v}""", False),
        ("""bash -c -e 'echo "${@}"' sh --note={v}""", False),
        ("""sh -c 'echo "$@"' sh --colour {v}""", False),
        ("sh run.sh --colour {v}", False),
        ("bash -e run.sh {v}", False),
    ],
)
def test_a_level_is_refused_where_a_real_shell_would_run_it(
    command, interpreted, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run.sh").write_text('echo "$@"')
    (tmp_path / "start.sh").write_text('"$@"')
    level = "$(touch marker)"
    subprocess.run(filled(shlex.split(command), {"v": level}), capture_output=True, check=True)
    assert (tmp_path / "marker").exists() == interpreted
    with pytest.raises(ValueError, match="interpret") if interpreted else nullcontext():
        Program(command, {"v": ["plain", level]})
    assert Program(command, {"v": ["plain", "-O2"]}).words == shlex.split(command)


def test_a_command_that_cannot_start_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain").touch()
    (tmp_path / "simulate").touch(mode=0o755)
    for command, message in [
        ("./missing --fast", "no program './missing'"),
        ("./plain", "chmod"),
        ("simulate", "write ./simulate"),
        ("", "empty"),
        ("echo 'open", "quotation"),
    ]:
        with pytest.raises((OSError, ValueError), match=message):
            Program(command)


def test_a_program_that_hangs_is_killed_at_the_timeout(tmp_path, wait_for, is_running):
    pid = tmp_path / "pid"
    program = shell(f"read x; [ $x = 11 ] && echo $$ > {pid} && exec sleep 600; echo $x")
    result = eda.maximize(program, 2, budget=4, workers=2, timeout=1.5, on_error="skip")
    assert (result.fitness, result.failures) == (10, 1)
    wait_for(lambda: not is_running(int(pid.read_text())))


@pytest.mark.parametrize(
    ("platform", "words"),
    [
        ("win32", [r"C:\sim\run.exe", "C:\\My files\\", r"\\server\a#b"]),
        ("linux", ["C:simrun.exe", "C:\\My files\\", r"\servera#b"]),
    ],
)
def test_a_backslash_escapes_except_on_windows(monkeypatch, platform, words):
    with monkeypatch.context() as patch:
        patch.setattr("shutil.which", str)
        patch.setattr(sys, "platform", platform)
        program = Program(r"C:\sim\run.exe 'C:\My files\' \\server\a#b")
    assert program.words == words


def test_json_in_place_of_a_number_is_a_failure_that_can_be_skipped():
    script = """read x; [ "$x" = 11 ] && echo '{"error": "no licence"}' || echo 1"""
    program = Program(["sh", "-c", script])
    result = eda.maximize(program, 2, on_error="skip", seed=0)
    assert (result.evaluations, result.failures, result.fitness) == (4, 1, 1)
    with pytest.raises(eda.EvaluationError, match="for named outcomes, give objectives"):
        eda.maximize(program, 2, seed=0)
