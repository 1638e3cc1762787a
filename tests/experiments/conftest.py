from dataclasses import replace
from functools import partial

import pytest

import runners
from runners.experiments.records import RunRecord, Settings


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """A small, quiet comparison, made from an empty working directory into its folder `out`."""
    monkeypatch.chdir(tmp_path)
    return partial(runners.compare, out="out", seeds=2, budget=400, report=False, progress=False)


@pytest.fixture
def make_run():
    """Makes the record of a run that never took place."""

    def make(learner="a", seed=0, **fields):
        known = {"problem": "p", "family": "p", "settings": Settings("p", learner, 1000, 200)}
        return RunRecord(**known | fields, learner=learner, seed=seed)

    return make


@pytest.fixture
def results():
    """All that must be the same wherever a comparison is made."""
    return lambda comparison: [replace(run, seconds=None) for run in comparison.runs]
