"""Conditional variables, against an enumeration of their points."""

from itertools import product

import numpy as np
import pytest

import eda
from eda.space.feasible import FeasibleSet
from eda.space.space import Space

NESTED = {
    "degree": eda.when(eda.integer(2, 4), {"the kernel": ["poly", "anova"]}, scaled=True),
    "the kernel": eda.when(["rbf", "poly", "anova"], model="svm"),
    "model": ["svm", "tree"],
    "scaled": [False, True],
    "depth": eda.when([1, 2, 3], model="tree"),
}


def keys(points):
    return sorted(repr(sorted(point.items())) for point in points)


def random_space(rng):
    """A space with crossing conditions, and its points by the definition."""
    levels = {f"v{i}": range(rng.integers(1, 4)) for i in range(6)}
    parents = {
        name: {
            parent: [k for k in levels[parent] if k == 0 or rng.random() < 0.4]
            for parent in list(levels)[:i]
            if rng.random() < 0.3
        }
        for i, name in enumerate(levels)
    }
    points = {}
    for values in product(*levels.values()):
        point = {}
        for name, value in zip(levels, values, strict=True):
            if all(point.get(parent) in own for parent, own in parents[name].items()):
                point[name] = value
        points[repr(point)] = point
    declared = {
        name: eda.when(levels[name], parents[name]) if parents[name] else levels[name]
        for name in rng.permutation(list(levels)).tolist()
    }
    return Space.of(declared), list(points.values())


@pytest.mark.parametrize("seed", range(10))
def test_points_are_counted_listed_and_drawn_once_each(seed):
    rng = np.random.default_rng(seed)
    space, every = random_space(rng)
    weights = {
        name: dict(enumerate(range(1, size + 1)))
        for name, size in zip(space.labels, space.sizes, strict=True)
    }
    sums = [sum(level + 1 for level in point.values()) for point in every]
    bound = float(np.median(sums))
    light = [point for point, total in zip(every, sums, strict=True) if total <= bound]
    for rules, expected in (((), every), (eda.at_most(bound, weights=weights), light)):
        feasible = FeasibleSet(space, rules)
        assert feasible.size == len(expected)
        drawn = feasible.unseen(rng, 1000, [])
        for points in (feasible.listed(1000), drawn):
            assert keys(space.decode_all(points)) == keys(expected)
        moved = feasible.moved(rng, drawn)
        assert (space.encode(space.decode_all(moved)) == moved).all()
        assert feasible.contains(moved).all()
    assert Space.from_json(space.to_json()) == space


def test_a_point_holds_only_its_active_variables():
    space = Space.of(NESTED)
    tree = {"model": "tree", "scaled": True, "depth": 2}
    points = space.encode([tree, tree | {"the kernel": "poly", "degree": float("nan")}])
    assert space.decode_all(points) == [tree, tree]
    assert (points[0] == points[1]).all()
    assert space.show(points[0]) == "model=tree, scaled=True, depth=2"
    with pytest.raises(ValueError, match="gives no level for 'degree'"):
        space.encode({"model": "svm", "scaled": True, "the kernel": "poly"})


def test_an_inactive_range_adds_nothing_to_a_sum():
    parts = {"oil": eda.real(0, 100), "water": eda.real(0, 100), "kind": ["none", "salt"]}
    space = Space.of(parts | {"dose": eda.when(eda.real(5, 20), kind="salt")})
    feasible = FeasibleSet(space, eda.exactly(100, of=["oil", "water", "dose"]))
    points = space.decode_all(feasible.random_points(np.random.default_rng(0), 200))
    assert [p["oil"] + p["water"] + p.get("dose", 0) for p in points] == pytest.approx([100] * 200)
    assert 0.2 < np.mean(["dose" in point for point in points]) < 0.8


def test_a_change_of_branch_is_one_change():
    space = Space.of(NESTED)
    baseline = space.encode({"model": "tree", "scaled": False, "depth": 2})[0]
    assert FeasibleSet(space, eda.max_changes(1), baseline).size == 1 + 2 + 1 + 3


def test_a_conditional_function_has_an_exact_transform():
    def f(point):
        return point.get("degree", 0) ** 2 + point.get("depth", 7) * (1 + point["scaled"])

    space = Space.of(NESTED)
    every = space.decode_all(FeasibleSet(space).listed(100))
    assert eda.walsh_transform(f, space).predict(every) == pytest.approx(list(map(f, every)))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": eda.when(["svm", "tree"], degree=2)}, "circle: .*'model' depends on 'degree'"),
        ({"scaled": eda.when([False, True], scaled=True)}, "circle: 'scaled' depends on 'scaled'"),
        (
            {"depth": eda.when([1], modle="tree")},
            "'depth' depends on 'modle'.*did you mean 'model'",
        ),
        ({"depth": eda.when([1], model="forest")}, "'depth' applies when model = 'forest'.*'svm'"),
        ({"depth": eda.when([1], degree=[4, 5])}, "degree = 5.*from 2 to 4"),
        ({"depth": eda.when([1], model=[])}, "'depth' never applies"),
        ({"depth": eda.when([1])}, "'depth' has no condition"),
    ],
)
def test_a_bad_condition_is_refused_by_name(changes, cause):
    with pytest.raises(ValueError, match=cause):
        Space.of(NESTED | changes)


def test_a_difference_is_not_credited_to_a_variable_that_applies_at_one_end_only():
    space = {"heat": eda.real(0, 9, step=1), "kind": ["none", "salt"]}
    space["dose"] = eda.when(eda.real(0, 1), kind="salt")
    point, baseline = {"heat": 2.5, "kind": "salt", "dose": 0.123456}, {"heat": 1, "kind": "none"}
    found = eda.explain(lambda p: p["heat"] + p.get("dose", 0), space, point, baseline)
    assert dict(found.shapley) == pytest.approx({"heat": 1.5, "kind": 0.123456, "dose": 0})
