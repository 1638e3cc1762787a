from itertools import product
from pathlib import Path

import pytest

import eda
import problems
from eda.search.protocol import Reason
from eda.walsh.backgrounds import Backgrounds
from runners.cli.explaining import explanations, reason_fields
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


def test_explanations_are_of_the_models_terms_and_say_which_edge_was_grown():
    edges = [(0, 1), (1, 2), (3, 4), (3, 4, 5), (6, 7)]
    model = eda.WalshModel(8, dict.fromkeys(edges, 1.0), names=list("abcdefgh"))
    reasons = dict.fromkeys([(1, 2), (0, 1), (0, 1, 2)], Reason((0, 2), 1))
    reasons |= {(3, 5): Reason((3,), 5)} | dict.fromkeys([(3, 4), (3, 4, 5)], Reason((3, 5), 4))
    assert [" ".join(line.split()) for line in explanations(model, reasons)] == [
        "a × b × c (no term of its own): a × c was partial, and b completed it",
        "a × c mean +0 σ 0 no",
        "a × b × c mean +0 σ 0 no",
        "within it:",
        "a × b mean +1 σ 0 yes",
        "b × c mean +1 σ 0 yes",
        "d × e × f: d × f was partial, and e completed it",
        "d × f mean +0 σ 1 partial",
        "d × e × f mean +1 σ 0 yes",
        "within it:",
        "d × e mean +1 σ 1 partial",
        "the learner gave no reason for 1 of the interactions:",
        "g × h mean +1 σ 0 yes",
    ]
    assert reason_fields((3, 4), reasons[3, 4], Backgrounds(model))["within"] == (3, 4, 5)
    assert reason_fields((3, 4, 5), reasons[3, 4, 5], Backgrounds(model)) == {
        "mean": 1,
        "std": 0,
        "status": "yes",
        "partial": (3, 5),
        "variable": 4,
        "partial_transform": {"mean": 0, "std": 1, "status": "partial"},
    }


def test_learn_as_json_keeps_names_and_reasons(walsh):
    line = "learn checkerboard:n=12 --learner subset-walsh-paper --seed 0 --explain --json"
    found = walsh(f"{line} --out m.json --names {','.join('abcdefghijkl')}").json
    assert [term["edge"] for term in found["terms"]] == [[i, i + 1] for i in range(11)]
    assert all(sorted([*t["partial"], t["variable"]]) == t["edge"] for t in found["terms"])
    assert eda.WalshModel.load("m.json").names == tuple(found["names"]) == tuple("abcdefghijkl")


def test_learn_says_how_many_terms_it_leaves_out(walsh):
    summary = walsh("learn trap:n=12 --learner subset-walsh-paper --seed 0 --top 2").stdout
    assert "and 43 more terms" in summary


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
