"""Objectives and requirements on the command line and in space files."""

import sys
from itertools import product
from pathlib import Path

import pytest

from problems.space_file import read_space

VARIABLES = "[variables]\nheat = [60, 80, 100]\nstir = [false, true]\nlight = [false, true]\n"
GOAL = 'require = ["purity >= 95"]\n[objectives]\nyield = "max"\n'
LAB = """
def react(x):
    heat, stir = (x["heat"] - 60) // 20, x["stir"]
    cost = 1 + heat + 4 * stir
    return {"yield": 50 + 10 * heat + 5 * stir, "purity": 99 - 3 * heat, "cost": cost}

if __name__ == "__main__":
    import json
    print("starting")
    print(json.dumps(react(json.loads(input()))))
"""
RUN = "run lab.py:react --space space.toml --seed 0 --budget 12"
BOTH = "--objective yield:max --objective cost:min"
BASELINE = "--baseline heat=60,stir=false,light=false"


@pytest.fixture(autouse=True)
def files(write):
    write("lab.py", LAB)
    write("space.toml", VARIABLES)


def test_the_json_has_the_answer_the_front_and_the_findings(walsh):
    said = walsh(f"{RUN} {BASELINE} {BOTH} --require 'purity >= 95' --json").json
    assert [tuple(each["outcomes"].values()) for each in said["front"]] == [
        (65, 96, 6),
        (60, 96, 2),
        (50, 99, 1),
    ]
    assert said["x"] == {"heat": 80, "stir": False, "light": False}
    assert said["outcomes"] == {"yield": 60, "purity": 96, "cost": 2}
    assert said["baseline_outcomes"] == {"yield": 50, "purity": 99, "cost": 1}
    assert said["requirements"] == [
        {"text": "purity >= 95", "met": True, "bound": 95, "value": 96, "chance": 1}
    ]
    assert {name: own["part"] for name, own in said["variables"].items()} == {
        "heat": "trades",
        "stir": "trades",
        "light": "no_effect",
    }
    assert said["findings"]["purity"]["shapley"] == {"heat": pytest.approx(-3)}


def test_a_miss_has_no_answer(walsh):
    ended = walsh(f"{RUN} --objective yield:max --require 'purity >= 100' --json --out m.json", 1)
    assert "no evaluated point meets the requirements" in ended.stderr
    assert "Saved the model of yield in m.json" in ended.stderr
    said = ended.json
    assert (said["x"], said["outcomes"], said["front"]) == (None, None, [])
    assert said["nearest_miss"]["outcomes"]["purity"] == 99
    assert not said["requirements"][0]["met"]


def test_a_program_s_journal_is_reported_and_resumed_with_another_goal(walsh, write):
    write("space.toml", GOAL + VARIABLES)
    program = f"{Path(sys.executable).as_posix()} -I -S lab.py"
    line = f"run --command '{program}' --space space.toml --journal run.jsonl --budget 12"
    first = walsh(line).stdout
    assert "maximise yield" in first and "yield  65\nRequires     purity >= 95: met" in first
    assert "yield  65" in walsh("report run.jsonl --front front.csv").stdout
    assert Path("front.csv").read_text().splitlines()[1].endswith("65.0,96.0,6.0")
    write("lab.py", "raise SystemExit(1)")
    assert walsh(f"{line} --objective cost:min --json").json["outcomes"]["cost"] == 1


def test_a_table_is_looked_up_or_given_as_data(walsh, write):
    rows = [
        f"{a},{b},{c},{10 * a + 5 * b + c},{7.5 * a + b}" for a, b, c in product((0, 1), repeat=3)
    ]
    write("all.csv", "\n".join(["a,b,c,speed,size", *rows]))
    said = walsh("run all.csv --objective speed:max --require 'size < 8' --json").json
    assert (said["x"], said["outcomes"]) == ("101", {"speed": 11, "size": 7.5})
    walsh(f"{RUN} --objective yield:max --objective cost:min --front front.csv")
    said = walsh(
        f"{RUN} --budget 1 --data front.csv --objective yield:max --objective cost:min --json"
    ).json
    assert said["front"][0]["outcomes"]["yield"] == 75


def test_learn_models_the_one_objective_of_a_space_file(walsh, write):
    write("space.toml", GOAL + VARIABLES)
    assert walsh("learn lab.py:react --space space.toml --json").json["fitness"] == 75
    walsh(f"{RUN} {BOTH} --front front.csv")
    assert "cost" in walsh("learn front.csv --objective cost:min").stdout.splitlines()[0]
    assert "one outcome" in walsh(f"learn front.csv {BOTH}", status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        GOAL + VARIABLES,
        VARIABLES + '[Objectives]\nyield = "max"\nrequire = "purity >= 95"',
        '[objectives]\nyield = "max"\n' + VARIABLES + 'require = ["purity >= 95"]',
        VARIABLES.partition("\n")[2] + GOAL,
    ],
)
def test_a_goal_is_read_wherever_it_stands_in_the_file(text, write, tmp_path):
    write("space.toml", text)
    declared = read_space(tmp_path / "space.toml")
    assert declared.space.labels == ("heat", "stir", "light")
    assert (declared.objectives, declared.require) == ({"yield": "max"}, ("purity >= 95",))


def test_a_variable_may_have_the_name_of_a_section(write, tmp_path):
    write(
        "space.toml",
        'require = ["all", "any"]\nobjective = ["a<b", "c"]\nobjectives = { integer = [1, 3] }',
    )
    declared = read_space(tmp_path / "space.toml")
    assert (declared.space.n, declared.goal()) == (3, None)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{RUN} --objective yeild:max", "no outcome 'yeild'"),
        (f"{RUN} --objective yield:up", 'must be "max" or "min"'),
        (f"{RUN} --objective yield:max --minimize", "leave out --column, --minimize"),
        (f"{RUN} --require 'cost < 3'", "needs an objective too"),
        (f"{RUN} --objective yield:max --require 'cost = 3'", "cannot read the requirement"),
        (f"{RUN} --objective yield:max --require 'cost < baseline'", "needs a baseline"),
        (RUN, "--objective"),
        (f"{RUN} --objective yield:max --journal a.csv --front a.csv", "would overwrite"),
        ("run trap:n=10 --objective yield:max", "takes no objectives"),
        (
            "learn lab.py:react --space space.toml --objective yield:max --objective cost:min",
            "one outcome",
        ),
        (
            "compare lab.py:react --space space.toml --objective yield:max",
            "ranks runs by one number",
        ),
    ],
)
def test_a_mistake_is_named(walsh, line, message):
    said = walsh(line, status=None)
    assert said.exit_code and message in " ".join(said.stderr.split())
