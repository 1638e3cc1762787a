from itertools import product
from pathlib import Path

import pytest

import eda
import problems
from runners.demos.paper import EXPERIMENTS


@pytest.mark.parametrize("learner", ["subset-walsh", "subset-walsh-paper"])
def test_learn_explains_saves_and_draws_the_true_model(walsh, learner):
    line = f"learn odd-zeros --learner {learner} --seed 0 --explain --out m.json --plot m.png"
    summary = walsh(line).stdout
    true_terms = dict(problems.load("odd-zeros").true_model().terms)
    assert dict(eda.WalshModel.load("m.json").terms) == pytest.approx(true_terms)
    assert Path("m.png").read_bytes().startswith(b"\x89PNG")
    [reason] = [row for row in summary.splitlines() if "x17 × x18:" in row]
    assert "was partial" in reason


def test_learn_as_json_keeps_names_and_reasons(walsh):
    line = "learn checkerboard:n=12 --learner subset-walsh-paper --seed 0 --explain --json"
    found = walsh(f"{line} --out m.json --names {','.join('abcdefghijkl')}").json
    assert [term["edge"] for term in found["terms"]] == [[i, i + 1] for i in range(11)]
    assert all(sorted([*t["partial"], t["variable"]]) == t["edge"] for t in found["terms"])
    assert eda.WalshModel.load("m.json").names == tuple(found["names"]) == tuple("abcdefghijkl")


def test_learn_says_how_many_terms_it_leaves_out(walsh):
    summary = walsh("learn trap:n=12 --learner subset-walsh-paper --seed 0 --top 2").stdout
    assert "and 41 more terms" in summary


@pytest.fixture
def table(write):
    """y = 5·a·b + c + 2·d + e + f, without the one row at which it is highest."""
    rows = [(*x, 5 * x[0] * x[1] + sum(x[2:]) + x[3]) for x in product((0, 1), repeat=6)]
    write("t.csv", "a,b,c,d,e,f,y\n" + "\n".join(",".join(map(str, row)) for row in rows[:-1]))


def test_learn_fits_an_incomplete_table(walsh, table):
    found = walsh("learn t.csv --json").json
    assert found["r2"] > 0.99
    assert found["promising"] == [{"x": "111111", "predicted": pytest.approx(10, abs=0.1)}]
    summary = walsh("learn t.csv --explain --plot t.pdf").stdout
    assert "a × b" in summary
    assert "111111  predicted" in summary


def test_a_table_refuses_what_does_not_apply(walsh, table):
    assert "walsh-eda learn" in walsh("run t.csv", 1).stderr
    assert "--budget does not apply" in walsh("learn t.csv --budget 10", 2).stderr


@pytest.mark.parametrize("subset", ["0-5", "0..5", "'0 1 2, 3-5'", "{0,1,2,3,4,5}"])
def test_probe(walsh, subset):
    rows = walsh(f"probe odd-zeros --subset {subset} --seed 0 --json").json["coefficients"]
    assert {tuple(row["edge"]): row["status"] for row in rows if row["status"] != "no"} == {
        (0, 4, 5): "yes",
        (2,): "partial",
        (5,): "partial",
        (0, 1): "partial",
    }


def test_probe_by_name(walsh, write):
    write("t.csv", "a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,4\n")
    summary = walsh("probe t.csv --subset b --seed 0 --plot p.svg").stdout
    assert "1 b" in summary
    assert "partial" in summary
    assert "<svg" in Path("p.svg").read_text()


def test_demo_paper_agrees_with_the_paper(walsh):
    assert walsh("demo paper --out plots").stdout.count("This agrees with the paper.") == 4
    assert sorted(path.name for path in Path("plots").iterdir()) == ["paper.pdf", "paper.png"]


def test_the_demo_notices_a_missed_signal():
    trap = EXPERIMENTS[-1]
    verdicts = {tuple(trap.disagreements(trap.run(samples=2, seed=seed))) for seed in range(12)}
    assert verdicts == {(), ((4,), (5,), (4, 5))}
