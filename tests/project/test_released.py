"""Programs written against an earlier release keep working, and what it stored opens whole."""

import json
import runpy
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import eda

HERE = Path(__file__).parent
SAMPLES = HERE.parent / "samples"


def positional(parameters):
    return parameters[: parameters.index("*")] if "*" in parameters else parameters


def broken_calls(old, new):
    """The ways in which a call that fits the old parameters could fail or change with the new."""
    names = [[each.partition("=")[0] for each in positional(side)] for side in (old, new)]
    faults = ["order"] if names[0] != names[1][: len(names[0])] else []
    optional = {each.partition("=")[0] for each in new if "=" in each}
    faults += [f"lost {each}" for each in old if each not in {*new, *optional, "*"}]
    return faults + [f"needs {each}" for each in new if "=" not in each and each not in {*old, "*"}]


@pytest.mark.parametrize(
    ("new", "faults"),
    [
        ("f n=None space=None * seed=0 data=None", []),
        ("n f * seed=0", ["order"]),
        ("f n * seed=1", ["lost seed=0"]),
        ("f n * seed=0 space", ["needs space"]),
    ],
)
def test_a_change_of_parameters_is_judged_by_the_calls_that_it_breaks(new, faults):
    assert broken_calls(["f", "n", "*", "seed=0"], new.split()) == faults


@pytest.fixture(scope="module")
def present():
    return runpy.run_path(HERE / "surface.py")["surface"]()


@pytest.mark.parametrize("release", ["cebdd7c", "aad0ea7"])
def test_the_released_surface_is_part_of_the_present_one(release, present):
    released = json.loads((SAMPLES / f"surface-{release}.json").read_text(encoding="utf-8"))
    faults = {
        name: broken_calls(old, present["parameters"].get(name, ["gone"]))
        for name, old in released["parameters"].items()
    } | {
        name: sorted(set(old) - set(present["names"].get(name, [])))
        for name, old in released["names"].items()
    }
    assert {name: found for name, found in faults.items() if found} == {}


def stripes(x):
    return 1 + int(np.sum(x[1:] != x[:-1]))


CHAIN = [(i, i + 1) for i in range(11)]


class Prober:
    """Asks for points, and uses all that the released manual says a context has."""

    def __init__(self):
        self.edges = set()

    def learn(self, context):
        assert (context.noisy, context.optimising, context.batch_size) == (False, True, 1)
        background = context.rng.integers(2, size=(1, context.n))
        for i in range(context.n - 1):
            points = np.repeat(background, 4, axis=0)
            points[:, [i, i + 1]] = [[0, 0], [0, 1], [1, 0], [1, 1]]
            values = yield points
            if values[0] + values[3] != values[1] + values[2]:
                self.edges.add((i, i + 1))
        archive = context.archive
        for row in [*archive.fittest(2), *archive.usable()[:2], *context.surprises]:
            assert stripes(archive.points(row)) == archive.values[row]
        yield context.random_points(2)
        return self.snapshot()

    def snapshot(self):
        reasons = {edge: (edge[:1], edge[1]) for edge in self.edges}
        return eda.Structure(sorted(self.edges), exact=True, tolerance=1e-9, reasons=reasons)


class Answers:
    """Asks for nothing."""

    def __init__(self, **structure):
        self.structure = structure

    def learn(self, context):
        return eda.Structure(**self.structure)


@pytest.mark.parametrize(
    "learner",
    [
        Prober,
        lambda: Answers(edges=CHAIN),
        lambda: Answers(edges=CHAIN, logarithm=True),
        lambda: Answers(model=eda.WalshModel(12, dict.fromkeys(CHAIN, -0.5), 6.5), exact=True),
    ],
)
def test_a_learner_of_the_released_protocol_finds_the_optimum_and_the_model(learner):
    result = eda.maximize(stripes, 12, learner=learner(), budget=400, seed=0)
    assert result.fitness == 12
    assert dict(result.model.strongest(11)) == pytest.approx(dict.fromkeys(CHAIN, -0.5), abs=0.05)


def evaluations(points, values):
    """Points and values as a multiset, in which NaN equals NaN."""
    return Counter((tuple(map(int, x)), str(float(v))) for x, v in zip(points, values, strict=True))


@pytest.fixture(params=["noisy", "failures", "ask-tell"])
def journal(request, tmp_path):
    """A copy of a journal that 0.1.0 wrote, the options that open it, and its evaluations."""
    path = Path(shutil.copy(SAMPLES / f"journal-v1-{request.param}.jsonl", tmp_path))
    header, *records = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    values = [np.nan if record["value"] is None else record["value"] for record in records]
    options = {"n": header["n"], "journal": path, "noisy": request.param == "noisy"}
    stored = evaluations([record["x"] for record in records], values)
    return options, header["direction"], stored


@pytest.mark.parametrize("more", [0, 10])
@pytest.mark.parametrize("path", [{}, {"seed": 99, "batch_size": 3}])
def test_a_released_journal_is_resumed_whole_and_nothing_is_paid_for_twice(journal, more, path):
    options, direction, stored = journal
    before, calls = options["journal"].read_bytes(), []

    def f(x):
        calls.append(tuple(x))
        return stripes(x)

    search = getattr(eda, direction)
    result = search(f, budget=stored.total() + more, on_error="skip", **options, **path)
    fresh = evaluations(calls, map(stripes, np.array(calls)))
    assert len(calls) == more
    assert evaluations(result.points, result.values) == stored + fresh
    assert options["noisy"] or not set(calls) & {point for point, _ in stored}
    assert options["journal"].read_bytes().startswith(before)


def test_an_optimizer_opens_a_released_journal_whole(journal):
    options, direction, stored = journal
    with eda.Optimizer(minimize=direction == "minimize", **options) as optimizer:
        asked = optimizer.ask()
        assert evaluations(optimizer.result.points, optimizer.result.values) == stored
    assert options["noisy"] or not set(map(tuple, asked)) & {point for point, _ in stored}
