"""Earlier data and journals from a space that has changed since."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eda
from eda.run.replay import result_of_journal

SAMPLE = Path(__file__).parents[1] / "samples" / "journal-v3.jsonl"
BEFORE = {"oil": ["olive", "rape", "sesame"], "heat": [20, 35, 63, 80], "time": eda.real(0, 10)}
AFTER = {
    "oil": ["olive", "rape"],
    "heat": [20, 40, 60, 80],
    "time": eda.real(0, 5, step=0.5),
    "salt": [0, 1, 2],
}
BASELINE = {"oil": "olive", "heat": 20, "time": 1.25, "salt": 1}


def f(p):
    return 9 * (p["oil"] == "sesame") - abs(p["heat"] - 63) / 10 + p["time"] + p.get("salt", 1)


def is_proposable(p):
    listed = all(p[name] in AFTER[name] for name in ("oil", "heat", "salt"))
    return listed and (p["time"] == BASELINE["time"] or p["time"] in np.arange(0, 5.1, 0.5))


def run(space, function=f, **options):
    calls = []
    options = {"seed": 0, "progress": False} | options
    return eda.maximize(lambda p: calls.append(p) or function(p), space, **options), calls


@pytest.fixture(scope="module")
def earlier():
    return run(BEFORE, budget=20)[0]


@pytest.mark.parametrize("form", ["pair", "frame", "file"])
def test_earlier_data_is_learned_from_but_is_never_the_answer(earlier, form, tmp_path):
    frame = pd.DataFrame(earlier.points).assign(fitness=earlier.values)
    frame.to_csv(tmp_path / "old.csv", index=False)
    data = {"pair": (earlier.points, earlier.values), "frame": frame, "file": tmp_path / "old.csv"}
    result, calls = run(AFTER, budget=8, data=data[form], baseline=BASELINE)
    assert calls[0] == BASELINE
    assert all(map(is_proposable, [*calls, result.x]))
    assert result.fitness < earlier.fitness
    old = [point | {"salt": 1} for point in earlier.points]
    assert result.model.predict(old) == pytest.approx(earlier.values, abs=0.5)


def test_a_new_variable_needs_a_baseline(earlier, tmp_path):
    with pytest.raises(ValueError, match=r"data gives no level for 'salt'.*give a baseline"):
        run(AFTER, budget=8, data=(earlier.points, earlier.values))
    run(BEFORE, budget=3, journal=(path := tmp_path / "run.jsonl"))
    written = path.read_bytes()
    with pytest.raises(ValueError, match=r"journal.*no level for 'salt'.*give a baseline"):
        run(AFTER, budget=8, journal=path)
    with pytest.raises(ValueError, match=r"with the variable 'time'.*single level"):
        run({"oil": AFTER["oil"], "heat": AFTER["heat"]}, budget=8, journal=path)
    assert path.read_bytes() == written


def test_a_misspelt_column_is_not_taken_for_a_new_variable():
    data = [{"oil": "olive", "haet": 40, "time": 2}], [1.0]
    with pytest.raises(ValueError, match="data has 'haet' and no 'heat'"):
        run(AFTER, budget=8, data=data, baseline=BASELINE)


def test_a_baseline_may_give_the_level_of_a_new_variable_in_another_branch(tmp_path):
    first, _ = run(BEFORE, budget=8, journal=(path := tmp_path / "run.jsonl"))
    space = BEFORE | {"salt": eda.when([0, 1, 2], oil="sesame")}
    old = [point | {"salt": 1} if point["oil"] == "sesame" else point for point in first.points]
    assert old != first.points
    assert run(space, budget=9, journal=path, baseline=BASELINE)[0].points[:8] == old
    assert result_of_journal(path).points[:8] == old


def test_two_switches_learn_from_a_third_level():
    space = {"oil": ["olive", "rape"], "salt": [False, True]}
    data = [{"oil": "sesame", "salt": True}], [9.0]
    result, calls = run(space, lambda p: p["salt"] + (p["oil"] == "rape"), budget=9, data=data)
    assert (len(calls), result.stop_reason) == (4, "exhausted")
    assert result.x == {"oil": "rape", "salt": True}
    assert "breaks the definition of 'oil' as ('olive', 'rape')" in result.hints[0]


def test_a_journal_goes_on_in_a_changed_space(tmp_path):
    path = tmp_path / "run.jsonl"
    first, _ = run(BEFORE, budget=15, journal=path)
    second, calls = run(AFTER, budget=25, journal=path, baseline=BASELINE)
    assert second.points[:15] == [point | {"salt": 1} for point in first.points]
    assert len(calls) == 10
    assert all(map(is_proposable, [*calls, second.x]))
    written = path.read_bytes()
    again, calls = run(AFTER, budget=25, journal=path, baseline=BASELINE)
    assert (again.points, calls, path.read_bytes()) == (second.points, [], written)
    assert result_of_journal(path).x == second.x

    # Old rows keep the level that the variable had when it was added, and a level may come back.
    wider = AFTER | {"oil": BEFORE["oil"], "time": BEFORE["time"], "heat": eda.real(0, 99)}
    third, _ = run(wider, budget=26, journal=path, baseline=BASELINE | {"salt": 0})
    assert third.points[:25] == second.points
    assert third.fitness >= first.fitness


def test_a_change_of_levels_raises_the_version(tmp_path):
    path = tmp_path / "run.jsonl"
    for version, levels in ((2, [1, 2, 3]), (2, [3, 2, 1]), (3, [1, 2, 4])):
        space = {"version": levels, "b": [0, 1]}
        run(space, lambda p: p["version"], budget=3, journal=path, baseline={"version": 1, "b": 0})
        header = json.loads(path.read_text().splitlines()[0])
        assert (header["version"], header["baseline"]["version"]) == (version, 1)


def test_told_values_off_the_grid_are_replayed_exactly(tmp_path):
    def session(path, rounds):
        with eda.Optimizer(BEFORE, seed=1, journal=path) as optimizer:
            for k in rounds:
                points = [*optimizer.ask(2), {"oil": "rape", "heat": 20, "time": 10 / (k + 3)}]
                optimizer.tell(points, list(map(f, points)))
            return optimizer.result.points

    session(tmp_path / "resumed.jsonl", range(3))
    resumed = session(tmp_path / "resumed.jsonl", range(3, 6))
    assert resumed == session(tmp_path / "whole.jsonl", range(6))
    assert {"oil": "rape", "heat": 20, "time": 10 / 3} in resumed


def test_a_journal_of_version_3_opens(tmp_path):
    result = result_of_journal(shutil.copy(SAMPLE, tmp_path))
    assert result.points == [
        {"kernel": "rbf", "rate": 0.0123456789, "width": 64, "shrink": True},
        {"kernel": "poly", "degree": 3, "rate": 0.5, "width": 77777, "shrink": True},
        {"kernel": "linear", "rate": 0.002, "width": 4, "shrink": True},
        {"kernel": "poly", "degree": 2, "rate": 0.03, "width": 10, "shrink": False},
        {"kernel": "rbf", "rate": 0.09, "width": 900, "shrink": False},
    ]
    assert result.x == result.points[3]
