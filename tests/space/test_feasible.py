import itertools
import math

import numpy as np
import pytest

import eda
from eda.search.archive import Archive
from eda.space.feasible import FeasibleSet
from eda.space.space import Space

MIXED = {"a": [False, True], "b": ["on", "off"], "c": [0, 1], "oil": ["x", "y", "z"], "t": range(4)}
START = {"a": True, "b": "off", "c": 0, "oil": "y", "t": 2}


def build(given, constraints, baseline=None):
    space = Space.of(given)
    return FeasibleSet(space, constraints, None if baseline is None else space.encode(baseline))


def drain(feasible, step=7):
    """Every point that `unseen` gives before it runs dry."""
    rng, archive = np.random.default_rng(0), Archive(feasible.space)
    while len(points := feasible.unseen(rng, step, archive)):
        for point in points:
            archive.add(point, 0.0)
    assert archive.distinct == len(archive)
    return archive.points()


def on(p):
    return [p["a"], p["b"] == "on", p["c"]]


@pytest.mark.parametrize(
    ("constraint", "meaning"),
    [
        (None, lambda p: True),
        (eda.at_most(1), lambda p: sum(on(p)) <= 1),
        (eda.at_least(1, of=["a", 1]), lambda p: any(on(p)[:2])),
        (eda.exactly(1, of="b"), lambda p: p["b"] == "on"),
        (eda.exactly(0.3, weights=[0.1, 0.2, 0.3]), lambda p: np.dot(on(p), [1, 2, 3]) == 3),
        (eda.at_most(0, of=["c", "a"], weights=[1, -1]), lambda p: p["c"] <= p["a"]),
        (
            eda.at_most(4, weights={"a": 3, "oil": {"y": 2, "z": 5}}),
            lambda p: 3 * p["a"] + {"x": 0, "y": 2, "z": 5}[p["oil"]] <= 4,
        ),
        (eda.max_changes(2), lambda p: sum(p[name] != START[name] for name in p) <= 2),
        (eda.max_changes(0), lambda p: p == START),
        (
            [eda.exactly(2), lambda p: p["t"] > 2 and p["oil"] == "z"],
            lambda p: sum(on(p)) == 2 and p["t"] == 3 and p["oil"] == "z",
        ),
    ],
)
def test_the_feasible_set_is_what_the_constraint_says(constraint, meaning):
    feasible = build(MIXED, constraint, START)
    every = np.array(list(itertools.product(*map(range, feasible.space.sizes))), dtype=np.uint8)
    wanted = np.array([meaning(p) for p in feasible.space.decode_all(every)], dtype=bool)
    assert (feasible.contains(every) == wanted).all()
    assert (
        feasible.listed(96).tolist() == sorted(drain(feasible).tolist()) == every[wanted].tolist()
    )
    assert feasible.size == wanted.sum()
    assert feasible.listed(feasible.size - 1) is None


@pytest.mark.parametrize(
    ("constraint", "most"), [(eda.exactly(6), 1.5), (lambda x: x.sum() == 6, 2)]
)
def test_rare_points_are_drawn_evenly(constraint, most):
    """A test allows only short walks, whose ends are less even."""
    points = build(80, constraint).random_points(np.random.default_rng(0), 1000)  # 1 in 4e15
    assert (points.sum(axis=1) == 6).all()
    assert len(np.unique(points, axis=0)) > 950
    assert 0.4 < points.mean(axis=0).min() * 80 / 6 < points.mean(axis=0).max() * 80 / 6 < most


def test_draws_under_a_count_have_about_the_uniform_share_of_each_size():
    points = build(60, eda.at_most(6)).random_points(np.random.default_rng(0), 2000)
    share = math.comb(60, 6) / sum(math.comb(60, k) for k in range(7))
    assert np.mean(points.sum(axis=1) == 6) == pytest.approx(share, abs=0.06)


def test_a_walk_moves_among_assignments_which_no_swap_connects():
    grid = np.arange(64).reshape(8, 8)
    feasible = build(64, [eda.exactly(1, of=line) for line in [*grid, *grid.T]])
    points = feasible.random_points(np.random.default_rng(0), 300)
    assert feasible.contains(points).all()
    assert len(np.unique(points, axis=0)) > 280


@pytest.mark.parametrize("constraint", [eda.exactly(2), lambda x: x.sum() == 2])
def test_a_few_points_in_a_huge_space_are_all_found(constraint):
    assert len(drain(build(30, constraint), step=50)) == math.comb(30, 2)


def test_only_candidates_exist():
    candidates = np.array([[0, 0, 1], [1, 1, 1], [0, 0, 1], [1, 0, 0]])
    feasible = FeasibleSet(Space.of(3), eda.at_most(2), candidates=candidates)
    assert sorted(drain(feasible).tolist()) == [[0, 0, 1], [1, 0, 0]]
    assert feasible.contains(np.array([[0, 0, 0], [1, 0, 0]])).tolist() == [False, True]
    assert feasible.broken(np.ones(3)) == "at_most(2)"


@pytest.mark.parametrize(
    ("given", "constraints", "message"),
    [
        (5, eda.at_least(6), r"at_least\(6\): the sum is always at most 5"),
        (
            60,
            [eda.at_most(9), eda.at_most(2), eda.at_least(1), eda.at_least(3, of=range(5))],
            r"constraints at_most\(2\) and at_least\(3, of=\[0, 1, 2, 3, 4\]\) contradict",
        ),
        (40, eda.exactly(7, weights=[2] * 40), r"no point meets the constraint exactly\(7"),
        (4, lambda x: False, "no point meets the lambda on line"),
        (40, lambda x: False, "no point was found.*baseline"),
        (4, lambda x: x.sum() - 2.5, "must return True or False"),
        (4, eda.max_changes(1), "give a baseline"),
        (4, eda.at_most(1, weights=[1, 2]), "2 weights for 4 variables"),
        (4, eda.at_most(1, weights=[1, 2, np.nan, 1]), "weight of 'x2' must be finite"),
        (4, eda.at_most(1, of=[0, 0]), "'x0' twice"),
        (4, eda.at_most, "needs a number"),
        (4, "sum(x) < 3", "a constraint is"),
        (MIXED, eda.at_most(1, of=["oil"]), "'oil' has 3 levels"),
        (MIXED, eda.at_most(1, of=["oils"]), "did you mean 'oil'"),
    ],
)
def test_a_bad_constraint_is_refused_with_its_cause(given, constraints, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build(given, constraints)
