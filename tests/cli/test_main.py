import os
import pickle
import subprocess
import sys
from importlib.metadata import version

import pytest

from eda.learners import LEARNERS
from problems.families import FAMILIES
from problems.formats import FORMATS
from runners.cli import COMMANDS, DEMOS

ALL_COMMANDS = ["", *COMMANDS, *(f"demo {name}" for name in DEMOS)]


@pytest.mark.parametrize("command", ALL_COMMANDS)
def test_every_help_has_an_example(walsh, command):
    assert f"walsh-eda {command}" in walsh(f"{command} --help").stdout.partition("Example")[2]


def test_no_help_loads_a_heavy_library():
    script = (
        "import sys; from runners.cli import main\n"
        f"for line in {ALL_COMMANDS}: main([*line.split(), '--help'], standalone_mode=False)\n"
        "sys.exit(', '.join({'numba', 'sklearn', 'matplotlib'} & sys.modules.keys()) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_an_unexpected_end_of_file_is_not_reported_as_the_users_abort(walsh, monkeypatch):
    monkeypatch.setattr("runners.cli.listing.listing.callback", lambda **_: pickle.loads(b""))
    assert walsh("list", 1).stderr.endswith("EOFError: Ran out of input\n")


def test_version(walsh):
    assert walsh("--version").stdout == f"walsh-eda {version('walsh-eda')}\n"


def test_list_names_everything(walsh):
    first_words = {line.split()[0] for line in walsh("list").stdout.splitlines() if line.strip()}
    assert first_words >= {*FAMILIES, *LEARNERS, *FORMATS}
    assert "cnf" not in walsh("list problems").stdout


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("walk", 2, "unknown command 'walk'; choose from run, learn"),
        ("demo nothing", 2, "choose from paper"),
        ("run ones --budjet 5", 2, "did you mean --budget?"),
        ("run ones --minimise", 2, "did you mean --minimize?"),
        ("run ones --verbose", 2, "choose from --command, --n"),
        ("run ones --budget 1.5", 2, "not a whole number"),
        ("run ones --budget 0", 1, "at least 1"),
        ("run ones --on-error ignore", 2, "'raise', 'skip'"),
        ("run", 2, "either a PROBLEM"),
        ("run ones --command true", 2, "either a PROBLEM"),
        ("run --command true", 1, "--n"),
        ("run tarp", 1, "trap"),
        ("run absent.cnf", 1, "there is no file absent.cnf"),
        ("run ones --learner best", 1, "choose from subset-walsh"),
        ("run ones --learner subset-walsh-paper:sample=3", 1, "choose from samples"),
        ("run hiff:n=64 --learner known", 1, "true terms"),
        ("run ones --vectorized", 2, "takes a matrix"),
        ("run ones --x0 01", 1, "20 bits"),
        ("learn ones --out absent/model.json", 2, "there is no folder absent"),
        ("learn ones --plot graph.gif", 2, ".png, .pdf, .svg"),
        ("probe ones", 2, "--subset"),
        ("probe ones --subset a", 1, "0-3,7"),
        ("probe ones --subset 19-20", 1, "20"),
        ("probe ones --subset 0-99999999999", 1, "at most 20"),
        ("list things", 2, "'problems', 'learners', 'references', 'formats'"),
    ],
)
def test_a_mistake_gives_one_line(walsh, line, status, words):
    result = walsh(line, status)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert words in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "run ones:n=2 --out kept.json",
        "learn table.csv --out kept.json",
        "probe ones:n=5 --subset 0,1 --plot kept.svg",
    ],
)
def test_files_are_saved_though_the_output_has_no_reader(line, tmp_path, write):
    write("table.csv", "a,b,fitness\n0,0,1\n0,1,2\n1,0,3\n1,1,7\n")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as output:
        command = [sys.executable, "-m", "runners.cli", *line.split()]
        subprocess.run(command, stdout=output, cwd=tmp_path, check=False)
    assert (tmp_path / line.split()[-1]).stat().st_size > 0
