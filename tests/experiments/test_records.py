import json
import shutil
from pathlib import Path

import pytest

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


def test_what_is_written_is_what_was_read(run_file):
    assert json.loads(read_run(run_file).to_json()) == json.loads(run_file.read_bytes())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format version 2.*upgrade"),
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
