import json
import sys

import pytest

import eda
import problems
from eda.space.feasible import FeasibleSet
from eda.space.space import Space
from problems.space_file import read_space

CLEAN = """
[variables]
level = ["O1", "O2", "Ös"]
inline = [false, true]
cache.on = [false, true]
rate = { from = 0.1, to = 0.4, step = 0.1 }

[baseline]
level = "O2"
inline = false
cache.on = true
rate = 0.3

[[constraints]]
at_most = 1

[[constraints]]
forbid = { level = ["O1", "Ös"], inline = true }
"""

LOOSE = """
at-most = 1
baseline = { rate = 0.3, level = "O2", inline = 0, "cache.on" = "true" }
level = { levels = ["O1", "O2", "Ös"] }
inline = [true, false]
"cache.on" = [false, true]
rate = [0.4, 0.3, 0.2, 0.1]
[Constraint]
at_most = 1
weights = { level = { O1 = 1, "Ös" = 1 }, inline = 1 }
"""


@pytest.fixture
def read(tmp_path):
    def reading(text, encoding="utf-8"):
        (tmp_path / "space.toml").write_bytes(text.encode(encoding))
        return read_space(tmp_path / "space.toml")

    return reading


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (LOOSE, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN, "utf-16"),
    ],
)
def test_a_space_file_declares_variables_baseline_and_constraints(read, text, encoding):
    space, baseline, constraints, *_ = read(text, encoding)
    assert space.names == ("level", "inline", "cache.on", "rate")
    assert space.levels[3] == (0.1, 0.2, 0.3, 0.4)
    assert baseline == {"level": "O2", "inline": False, "cache.on": True, "rate": 0.3}
    assert FeasibleSet(space, constraints).size == (3 * 2 + 1) * 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "declares nothing"),
        ("a = [True, False]", "line 1.*lower case"),
        ("a = 3", "'a' needs a list of levels"),
        ("a = { min = 0.0, max = 1.0 }", "'a' is a continuous interval"),
        ("a = { from = 1, to = 1e12, step = 1 }", "'a' is past the limit"),
        ("a = { from = 8, to = 1 }", "must rise"),
        ("[variables]\na = [0, 1]\n[basline]\na = 0", "'basline' is none of the sections"),
        ("a = [0, 1]\nb = [0, 1]\n[baseline]\na = 0", "no level for 'b'"),
        ("a = [0, 1]\n[baseline]\na = 2", "a = 2, which is not among"),
        ("a = [0, 1]\n[baseline]\na = 1\nat_most = 1", "no variable 'at_most'"),
        ("a = [0, 1]\n[constraints]\natmost = 1", "not 'atmost'"),
        ("a = [0, 1]\n[constraints]\nof = ['a']", "needs one of"),
        ("a = [0, 1]\n[constraints]\nexactly = 1\nof = ['b']", "no variable 'b'"),
        ("a = [0, 1]\nconstraints = ['a < 1']", "a constraint is a table"),
    ],
)
def test_a_fault_is_named_with_the_file(read, text, message):
    with pytest.raises(ValueError, match=rf"space\.toml: .*{message}"):
        read(text)


def test_a_further_constraint_makes_the_known_optimum_a_bound(read):
    problem = problems.load("ones:n=9", space=read("at_most = 4"))
    assert (problem.optimum, problem.bound) == (None, 9)
    assert problem.constraints == (eda.at_most(4),)
    with pytest.raises(ValueError, match="variables of its own"):
        problems.load("ones:n=1", space={"a": [0, 1]})


def test_a_program_gets_each_level_as_one_word_and_the_point_as_json(tmp_path):
    point = {"say": "two words; $HOME {on}", "on": True, "n": 3, "empty": ""}
    log = tmp_path / "log.json"
    script = (
        "import sys, json; json.dump([sys.argv[2:], input()], open(sys.argv[1], 'w')); print(1)"
    )
    words = ["{say}", "--on={on},{n}", "{empty}", "{{n}}", "${n}", "END { print }"]
    space = {name: [level] for name, level in point.items()}
    assert problems.Program([sys.executable, "-c", script, log, *words], space)(point) == 1
    given, line = json.loads(log.read_text())
    assert given == [point["say"], "--on=true,3", "", "{n}", "${n}", "END { print }"]
    assert json.loads(line) == point


def test_a_misspelt_name_and_a_level_that_a_shell_would_read_are_refused():
    space = {"level": ["O1", "O2"], "note": ["a b", "c"]}
    with pytest.raises(ValueError, match="did you mean 'level'"):
        problems.Program([sys.executable, "-{levl}"], space)
    with pytest.raises(ValueError, match="interpret its level 'a b'"):
        problems.Program(["sh", "-ec", "echo {level} {note}"], space)


RANGES = """
[variables]
kernel = ["rbf", "poly"]
rate = { real = [1e-4, 5], log = true }
tree.width = { integer = [4, 100000], log = true }
tree.leaves = { from = 1, to = 3, when = { kernel = ["rbf"] } }
degree = { levels = [2, 3, 4], when = { kernel = "poly" } }
heat = { real = [60, 110], when = { tree.leaves = 2 } }
fft.real = [false, true]

[baseline]
kernel = "poly"
rate = 0.0123456789
tree.width = 77777
degree = 3
heat = 70.5
fft.real = true
"""


def test_ranges_and_conditions_are_those_of_python(tmp_path):
    (path := tmp_path / "space.toml").write_text(RANGES)
    space, baseline, *_ = read_space(path)
    assert space == Space.of(
        {
            "kernel": ["rbf", "poly"],
            "rate": eda.real(1e-4, 5, log=True),
            "tree.width": eda.integer(4, 100_000, log=True),
            "tree.leaves": eda.when([1, 2, 3], kernel="rbf"),
            "degree": eda.when([2, 3, 4], kernel="poly"),
            "heat": eda.when(eda.real(60, 110), {"tree.leaves": 2}),
            "fft.real": [False, True],
        }
    )
    assert list(baseline.values()) == ["poly", 0.0123456789, 77777, 3, 70.5, True]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[1e-4, 5]", "[0, 5]", "'rate'.*above zero"),
        ("[1e-4, 5]", "[1, 2, 5]", "'rate' needs the two ends"),
        ("[60, 110]", "[110, 60]", "'heat'.*empty"),
        ("5], log", "5], lg", "'rate' needs a list of levels"),
        ('{ kernel = "poly" }', '"poly"', "'degree' needs a table of parents"),
        ('{ kernel = "poly" }', '{ kernel = "polly" }', "'degree' applies when kernel = 'polly'"),
        ("degree = 3", "", "the baseline gives no level for 'degree'"),
    ],
)
def test_a_bad_range_or_condition_is_refused_by_name(tmp_path, old, new, cause):
    (path := tmp_path / "space.toml").write_text(RANGES.replace(old, new))
    with pytest.raises(ValueError, match=cause):
        read_space(path)


def test_a_command_leaves_out_the_options_of_inactive_variables():
    space = {"kind": ["a", "b"], "x": eda.real(0, 1), "k": eda.when([1, 2], kind="b")}
    script = (
        "import sys, json; print(json.dumps({'words': len(sys.argv), 'size': len(sys.argv[-1])}))"
    )
    words = ["--x={x}", "--k={k}", "--k", "{k}", "k={k}", "-k{k}", "first", "{k}"]
    program = problems.Program([sys.executable, "-c", script, *words], space)
    assert program({"kind": "b", "x": 0.5, "k": 2}) == {"words": 9, "size": 1}
    assert program({"kind": "a", "x": 0.5}) == {"words": 4, "size": 0}
