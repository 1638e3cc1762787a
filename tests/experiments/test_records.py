import json
import shutil
from pathlib import Path

import pytest

import eda
import runners
from runners.experiments.records import read_run

SAMPLE = Path(__file__).parents[1] / "samples" / "comparison-v1"


@pytest.fixture
def run_file(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "out")
    return next(tmp_path.glob("out/runs/*subset-walsh*"))


def test_a_folder_of_version_1_is_read_and_counts_as_done(compare, run_file):
    comparison = compare("trap:n=8,k=4", ["subset-walsh", "random"], seeds=1, budget=100)
    learner, reference = comparison.runs
    assert (learner.evaluations_to_optimum, reference.evaluations_to_optimum) == (36, 26)
    assert learner.seconds == pytest.approx(0.37325271)
    assert dict(learner.checkpoints)[35].hyperedge_recall == 0.5
    assert (learner.hyperedges[2], reference.hyperedges) == ((0, 1, 2, 3), None)


def test_a_folder_of_version_2_is_read_and_counts_as_done(compare):
    shutil.copytree(SAMPLE.with_name("comparison-v2"), "out")
    stored = runners.Comparison("out").runs
    rules = {"constraints": [eda.at_least(1, weights={"v0": {"a": 1}})], "timeout": 60}
    comparison = compare("chain:n=3,levels=3", "random", seeds=1, budget=5, noisy=True, **rules)
    (run,) = comparison.runs
    assert [run] == stored
    assert (run.x["v0"], run.levels[2], run.settings.timeout) == ("a", ["a", "b", "c"], 60)


@pytest.mark.parametrize(
    "path", sorted(SAMPLE.parent.glob("comparison-v*/runs/*")), ids=lambda path: path.name
)
def test_what_is_written_is_what_was_read_in_the_same_version(path):
    assert json.loads(read_run(path).to_json()) == json.loads(path.read_bytes())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "format version 3.*upgrade"),
        ('"walsh-eda run"', '"other"', "not a run"),
        ("\n}", "", "damaged"),
        ('"history"', '"story"', "the field 'history' is missing"),
        ('"evaluations": 100', '"evaluations": "100"', "evaluations cannot be '100'"),
        ('"budget": 100', '"budget": 99', "does not belong with the other runs.*another budget"),
    ],
)
def test_a_newer_damaged_or_foreign_file_is_refused(run_file, old, new, message):
    run_file.write_text(run_file.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message) as refusal:
        runners.Comparison(run_file.parents[1])
    assert "seed0.json" in str(refusal.value)
