"""The summary, the page and the table of a run with named outcomes say what is true."""

import base64
import csv
import math
import pickle
import re

import numpy as np
import pytest

import eda

SPACE = {
    "level": ["O2", "O3", "Os"],
    "inline": [False, True],
    "strip": [False, True],
    "pipe": [False, True],
    "align": [False, True],
}
BASELINE = {name: levels[0] for name, levels in SPACE.items()}
BOTH = {"time": "min", "size": "min"}


def build(x):
    time = {"O2": 100, "O3": 90, "Os": 115}[x["level"]] - 6 * x["inline"]
    size = {"O2": 400, "O3": 460, "Os": 330}[x["level"]] + 30 * x["inline"] - 50 * x["strip"]
    return {
        "time": time + x["align"] * (3 - 5 * x["inline"]),
        "size": size,
        "files": 3 + x["strip"],
    }


def noisy_build(seed):
    rng = np.random.default_rng(seed)
    return lambda x: build(x) | {"time": build(x)["time"] + rng.normal()}


def rows(result):
    """A summary's lines by their labels, with single spaces."""
    found, own = {}, []
    for line in result.summary().splitlines():
        own = found.setdefault(line[:13].strip(), []) if line[0] != " " else own
        own.append(" ".join(line[13:].split()))
    return found


@pytest.fixture(scope="module")
def result():
    return eda.optimize(build, SPACE, objectives=BOTH, baseline=BASELINE, budget=48, seed=0)


def test_each_variable_has_its_true_part(result):
    said = rows(result)
    assert {line.split()[0] for line in said["Trades"][1:]} == {"level", "inline"}
    assert said["Helps"][1:] == ["strip False → True size -50"]
    assert [line.split()[0] for line in said["Depends"][1:]] == ["align"]
    assert said["No effect"][1:] == ["pipe"]
    assert said["Interactions"] == ["time inline × align", "size none"]


def test_the_front_and_the_recorded_outcomes_stand_against_the_baseline(result):
    said, answer = rows(result), build(result.x)
    assert said["Front"][2] == "baseline 100 400"
    assert f"answer {answer['time']} {answer['size']}" in said["Front"]
    assert said["Front"][3].startswith("82 440") and said["Front"][-1].startswith("115 280")
    assert said["Also"] == ["files 4 (1, or 33.3%, above the baseline's 3)"]
    assert not any(each.x["pipe"] for each in result.front)


def test_a_miss_names_the_requirement_that_it_breaks(tmp_path):
    needs = ["size <= 250", "time <= 2 * baseline"]
    result = eda.optimize(
        build,
        SPACE,
        objectives={"time": "min"},
        require=needs,
        baseline=BASELINE,
        budget=30,
        batch_size=5,
        seed=0,
    )
    said = rows(result)
    assert said["Answer"][0].startswith("none, since no evaluated point meets")
    assert said["Requires"] == [
        "size <= 250: BROKEN, by 30",
        "time <= 2 * baseline, which is 200: met",
    ]
    assert "size &lt;= 250: BROKEN, by 30" in result.report(tmp_path / "run.html").read_text(
        "utf-8"
    )


def test_one_objective_shows_what_it_has_cost_in_the_other_outcomes():
    result = eda.optimize(
        build, SPACE, objectives={"time": "min"}, baseline=BASELINE, budget=30, seed=0
    )
    assert rows(result)["Best value"] == ["time 82 (18, or 18%, below the baseline's 100)"]
    assert rows(result)["Recorded"][0] == "size 490 (90, or 22.5%, above the baseline's 400)"


def test_under_noise_the_answer_is_measured_afresh_and_a_steady_outcome_is_exact():
    result = eda.optimize(
        noisy_build(0),
        SPACE,
        objectives={"time": "min"},
        require="size <= baseline",
        baseline=BASELINE,
        noisy=True,
        budget=70,
        seed=0,
    )
    assert build(result.x)["size"] <= 400
    assert build(result.x)["time"] <= 94
    assert result.chance == 1
    assert result.fitness == pytest.approx(build(result.x)["time"], abs=3 * result.standard_error)
    assert result.front[0].outcomes == build(result.x) | {"time": result.fitness}
    assert "after the point was chosen" in rows(result)["How sure"][0]


def test_a_lucky_draw_does_not_meet_a_requirement():
    optimizer = eda.Optimizer(
        2, objectives={"gain": "max"}, require="load <= 5", noisy=True, seed=0
    )
    rng = np.random.default_rng(0)
    for x, gain, load in [([0, 0], 1, 2), ([0, 1], 2, 3), ([1, 0], 8, 6)] * 10:
        optimizer.tell(x, {"gain": gain + rng.normal(), "load": load + rng.normal()})
    optimizer.tell([1, 1], {"gain": 9, "load": 4.9})
    assert optimizer.result.x.tolist() == [0, 1]
    assert 0.9 < optimizer.result.chance <= 1


def test_a_change_that_was_never_made_alone_is_marked_as_predicted():
    points = np.random.default_rng(0).integers(2, size=(40, 16))
    outcomes = {"speed": 3 * points[:, 0] + points[:, 1], "size": 2 * points[:, 0] + points[:, 2]}
    goal = {"objectives": {"speed": "max", "size": "min"}}
    said = rows(eda.Optimizer(16, **goal, data=(points, outcomes), seed=0).result)
    assert [line.split()[0] for line in said["Trades"][1:]] == ["x0"]
    assert {line[:8] for line in said["Helps"][1:]} == {"x1 0 → 1", "x2 1 → 0"}
    assert all(line.endswith("(predicted)") for line in said["Trades"][1:] + said["Helps"][1:])


def test_the_saved_front_is_read_back_and_its_text_is_no_formula(tmp_path):
    space = {"=flag": ["-O2", "=A1", "größe"], "n": eda.when(eda.integer(1, 3), {"=flag": "-O2"})}

    def f(x):
        return {
            "a": len(x["=flag"]) + x.get("n", 0) / 7,
            "@b": -len(x["=flag"]) - x.get("n", 0) / 9,
        }

    goal = {"objectives": {"a": "max", "@b": "max"}, "seed": 0}
    result = eda.optimize(f, space, **goal, budget=5)
    with result.save_front(tmp_path / "front.csv").open(encoding="utf-8-sig") as file:
        table = list(csv.reader(file))
    assert table[0] == ["'=flag", "n", "a", "'@b"]
    assert {row[0] for row in table[1:]} == {"'-O2", "'=A1", "größe"}
    assert eda.Optimizer(space, **goal, data=tmp_path / "front.csv").result.front == result.front
    with pytest.raises(ValueError, match=r"must end in \.csv or \.tsv"):
        result.save_front(tmp_path / "front.jsonl")


def test_the_page_has_the_front_and_each_outcome_and_keeps_names_as_text(tmp_path):
    def f(x):
        return {"<b>time": build(x)["time"], "size": build(x)["size"], "<i>": 1}

    result = eda.optimize(f, SPACE, objectives={"<b>time": "min", "size": "min"}, budget=12, seed=0)
    page = result.report(tmp_path / "run.html").read_text("utf-8")
    assert page.count('<details class="outcome"') == 2 and '<figure class="front">' in page
    for html in (page, result._repr_html_()):
        assert "&lt;b&gt;time" in html and "<b>time" not in html and "&lt;i&gt;" in html


@pytest.mark.parametrize("seed", range(12))
def test_a_summary_works_in_every_state(seed, tmp_path):
    rng = np.random.default_rng(seed)
    baseline = BASELINE if seed % 3 else None
    needs = (
        [[], ["size <= 380", "size >= 300"], ["size <= baseline"]][seed % 3] if seed < 10 else []
    )
    objectives = BOTH if seed % 4 < 2 else {"time": "min"}
    optimizer = eda.Optimizer(
        SPACE,
        objectives=objectives,
        require=needs,
        baseline=baseline,
        noisy=seed % 2 == 1,
        seed=seed,
    )
    for _ in range(4):
        result = optimizer.result
        assert rows(result)["Evaluations"][0].split()[0].rstrip(",") == str(result.evaluations)
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert (result.x is None) == (not result.front)
        for x in optimizer.ask(3)[int(rng.integers(2)) :]:
            odd = [None, math.nan, math.inf, 1e100]
            optimizer.tell(
                x,
                {
                    name: value if rng.random() < 0.7 else odd[rng.integers(4)]
                    for name, value in build(x).items()
                },
            )
    if seed % 5 == 0:
        assert "</html>" in optimizer.result.report(tmp_path / "run.html").read_text("utf-8")


def test_a_trade_is_shown_from_the_baseline_and_a_logarithmic_axis_has_plain_numbers(tmp_path):
    result = eda.optimize(
        lambda x: {"time": 32 / x["cache"] ** 0.5 - x["lto"], "size": x["cache"]},
        {"cache": eda.integer(1, 512, log=True), "lto": [False, True]},
        objectives={"time": "min"},
        require=["size <= 64"],
        baseline={"cache": 16, "lto": False},
        budget=40,
        batch_size=4,
        seed=0,
    )
    assert rows(result)["Trades"][1].startswith(f"cache 16 → {result.x['cache']} ")
    page = result.report(tmp_path / "run.html").read_text(encoding="utf-8")
    curves = re.search(r'class="curves">\s*<img src="[^,]*,([^"]*)', page)[1]
    assert ">100<" in base64.b64decode(curves).decode()
