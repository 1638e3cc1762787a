import re
import shlex
import shutil
from pathlib import Path

import pytest

import eda

GCC_EXAMPLE = Path(__file__).parents[2] / "examples" / "gcc"

SPACE = """
[variables]
oil = ["olive oil", "rape", "none"]
salt = [false, true]
heat = { from = 1, to = 3 }

[baseline]
oil = "rape"
salt = false
heat = 1
"""

TASTE = "def f(p):\n    return p['heat'] + 4 * (p['oil'] == 'olive oil' and p['salt'])\n"


@pytest.fixture(autouse=True)
def files(write):
    write("space.toml", SPACE)
    write("taste.py", TASTE)


def test_a_function_on_a_space_is_reported_and_saved_by_name(walsh):
    line = "run taste.py:f --space space.toml --max-changes 2 --budget 50 --out model.json --json"
    found = walsh(line).json
    assert found["x"] == {"oil": "olive oil", "salt": True, "heat": 1}
    assert (found["stop_reason"], found["evaluations"]) == ("exhausted", 14)
    assert eda.WalshModel.load("model.json").names == ("oil", "salt", "heat")


def test_points_are_typed_by_name(walsh):
    line = "run taste.py:f --space space.toml --budget 2 --x0 'heat=3, oil=olive oil, salt=true'"
    assert walsh(f"{line} --json").json["fitness"] == 7


def test_a_count_constrains_a_built_in_problem(walsh):
    found = walsh("run ones:n=6 --exactly 2 --budget 99 --json").json
    assert (found["fitness"], found["evaluations"]) == (2, 15)
    assert "contradict" in walsh("run ones:n=6 --exactly 2 --at-most 1", 1).stderr


def test_earlier_data_is_free_and_its_column_can_be_named(walsh, write):
    write("old.csv", "heat,salt,oil,taste,cost\n3,TRUE,olive oil,7,0.5\n1,FALSE,none,1,9.5\n")
    line = "run taste.py:f --space space.toml --data old.csv --column taste --budget 1 --json"
    found = walsh(line).json
    assert (found["fitness"], found["evaluations"]) == (7, 1)


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_the_gcc_example_runs_as_its_file_says(walsh):
    shutil.copytree(GCC_EXAMPLE, ".", dirs_exist_ok=True)
    comments = re.sub(r"(?m)^#", "", Path("space.toml").read_text())
    words = shlex.split(re.search(r"(?s)walsh-eda (run .*?'.*?')", comments)[1])
    baseline = walsh([*words, "--budget", "1", "--json"]).json
    best = walsh([*words, "--budget", "12", "--json"]).json
    assert baseline["x"]["level"] == "O2"
    assert best["fitness"] < baseline["fitness"]


def test_a_probe_takes_a_space_but_no_constraints(walsh):
    assert "{salt}" in walsh("probe taste.py:f --space space.toml --subset salt --seed 0").stdout
    assert "constraints" in walsh("probe knapsack --subset 0-2", 1).stderr
