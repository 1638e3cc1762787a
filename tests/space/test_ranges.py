"""Ranges of reals and integers: their grids, values off them, steps and sums."""

import math
import pickle

import numpy as np
import pytest

import eda
from eda.space.feasible import FeasibleSet
from eda.space.space import Space

RANGES = [
    eda.real(0, 1),
    eda.real(-0.123456789, 7.7),
    eda.real(1e-4, 5, log=True),
    eda.real(1e-30, 1e30, log=True),
    eda.real(1000, 1000.001),
    eda.real(61.2, 110, step=0.5),
    eda.real(0, 1000, step=0.001),
    eda.real(0.1, 500, log=True, step=0.05),
    eda.integer(-3, 4),
    eda.integer(4, 100_000, log=True),
    eda.integer(7, 10**9 + 7),
    eda.integer(0, 2**63 - 1),
    eda.integer(1, 4096, step=8),
]


def rng():
    return np.random.default_rng(0)


def column(space, points, name="x"):
    return np.array([point[name] for point in space.decode_all(points)])


@pytest.mark.parametrize("declared", RANGES, ids=repr)
def test_a_grid_is_small_and_fine_and_holds_only_values_of_the_range(declared):
    space = Space.of({"x": declared})
    own, values = space.variables[0], list(space.levels[0])
    assert 1 < len(values) <= 20_002
    assert declared.low <= values[0] < values[-1] <= declared.high
    assert {type(value) for value in values} == {int if declared.whole else float}
    assert own.allows(np.arange(own.size)).all()
    if declared.step is None:
        assert (values[0], values[-1]) == (declared.low, declared.high)
    finest = np.diff(own.amounts) < 1.001 * (declared.step or declared.whole)
    assert (finest | (np.diff(own.scale.positions) < 1e-3)).all()
    assert space.encode([{"x": x} for x in values[::97]]).ravel().tolist() == [
        *range(0, own.size, 97)
    ]
    assert Space.from_json(space.to_json()) == space == pickle.loads(pickle.dumps(space))


def test_values_have_few_digits():
    space = Space.of({"x": eda.real(0.3, 0.93), "y": eda.real(1e-4, 5, log=True)})
    assert all(float(f"{value:.4g}") == value for own in space.levels for value in own)


@pytest.mark.parametrize(
    "declared", [eda.real(-1, 1), eda.real(1, 9, log=True, step=0.5)], ids=repr
)
def test_any_number_survives_a_round_trip(declared):
    space, draws = Space.of({"x": declared}), rng()
    values = [0.0, *(draws.normal(size=200) * 10.0 ** draws.integers(-140, 140, 200)).tolist()]
    points = space.encode({"x": values})
    assert (points >= 0).all()
    assert column(space, points).tolist() == values
    assert space.variables[0].values(points[:, 0]).tolist() == values
    assert (space.encode([space.plain_point(point) for point in points]) == points).all()


def test_draws_are_uniform_on_the_scale_of_a_range():
    space = Space.of({"x": eda.integer(1, 10**6, log=True), "y": eda.integer(1, 4)})
    points = space.random_points(rng(), 8000)
    assert np.mean(column(space, points) < 1000) == pytest.approx(0.52, abs=0.03)
    assert np.bincount(points[:, 1]) / 8000 == pytest.approx([0.25] * 4, abs=0.02)


def test_a_step_is_as_likely_on_one_scale_as_on_another():
    space = Space.of({"x": eda.real(0, 1), "c": list("abc"), "k": ["fixed"]})
    start = np.repeat(space.encode({"x": 0.50001234, "c": "a", "k": "fixed"}), 4000, axis=0)
    moved = space.stepped(rng(), start, np.tile([0, 1, 2], (4000, 1)))
    decades = np.histogram(np.abs(column(space, moved) - 0.5), [5e-5, 9.5e-4, 0.01, 0.1, 1])[0]
    assert decades / 4000 == pytest.approx([0.25] * 4, abs=0.03)
    assert set(column(space, moved, "c")) == {"b", "c"}
    assert not moved[:, 2].any()


def test_a_sweep_does_not_grow_with_the_steps():
    wide = [eda.integer(1, 100), eda.integer(1, 10**9), eda.real(0, 1), range(5000)]
    assert len({Space.of({"x": own}).sweep for own in wide}) == 1


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([20, 21, 22, 90, 100], [0, 0.0125, 0.025, 0.875, 1]),
        ([1, 2, 4, 8, 16], [0, 0.25, 0.5, 0.75, 1]),
        ([0, 0.001, 0.01, 0.1], [0, 0.21, 0.57, 1]),
        ([1, 5, math.inf], [0, 0.5, 1]),
    ],
)
def test_a_list_is_measured_by_value_on_its_most_even_scale(levels, expected):
    positions = Space.of({"x": levels}).variables[0].scale.positions
    assert positions == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        (eda.real(5, 1), "empty"),
        (eda.real(1, 1), "empty"),
        (eda.integer(3, 2), "empty"),
        (eda.real(0, 1, log=True), "above zero"),
        (eda.integer(-1, 9, log=True), "above zero"),
        (eda.real(0, math.inf), "size"),
        (eda.real(math.nan, 1), "size"),
        (eda.real("0", 1), "not a number"),
        (eda.integer(0.5, 4), "whole number"),
        (eda.real(0, 1, step=0), "step"),
        (eda.real(0.1, 0.4, step=0.5), "no multiple"),
        (eda.real(1, 2, log="no"), "True or False"),
    ],
)
def test_a_bad_range_is_refused_by_name(declared, cause):
    with pytest.raises((TypeError, ValueError), match=f"'rate'.*{cause}"):
        Space.of({"rate": declared})


@pytest.mark.parametrize("option", ["baseline", "x0"])
@pytest.mark.parametrize("value", [11, 2.5, "many"])
def test_a_point_to_evaluate_must_lie_in_its_ranges(option, value):
    with pytest.raises(ValueError, match=f"{option} has x = .*not a whole number from 1 to 10"):
        eda.Optimizer({"x": eda.integer(1, 10)}, **{option: {"x": value}})


PARTS = {"oat": eda.real(0, 100), "rice": eda.real(5, 12.5), "pea": eda.real(0, 100, step=0.5)}
SALT = {"salt": eda.real(0.001, 50, log=True)}


@pytest.mark.parametrize(
    ("space", "bounds"),
    [
        (PARTS, [(100, [1, 1, 1])]),
        (PARTS | SALT, [(100, [1, 1, 1, 1])]),
        (PARTS, [(100 / 3, [0.3, math.pi, 0.7])]),
        (PARTS | SALT, [(100, [1, 1, 1, 1]), (14, [0.13, 0.07, 0.22, 0])]),
        (dict.fromkeys("abcde", eda.integer(0, 10**6)), [(10**6, [1] * 5)]),
        (dict.fromkeys("abc", eda.integer(0, 20)), [(20, [1] * 3)]),
    ],
)
def test_points_and_moves_keep_exact_sums_of_ranges(space, bounds):
    rules = [eda.exactly(total, of=list(space), weights=weights) for total, weights in bounds]
    feasible, draws = FeasibleSet(Space.of(space), rules), rng()
    points = feasible.random_points(draws, 100)
    moved = feasible.moved(draws, points)
    assert len(np.unique(points, axis=0)) > 60
    assert (moved != points).any(axis=1).mean() > 0.3
    assert feasible.contains(np.vstack([points, moved])).all()
    values = [
        list(point.values()) for point in feasible.space.decode_all(np.vstack([points, moved]))
    ]
    for total, weights in bounds:
        assert np.dot(values, weights) == pytest.approx(total, rel=1e-9)


def test_mixtures_are_spread_over_the_simplex_and_have_few_digits():
    space = Space.of(dict.fromkeys("abc", eda.real(0, 100)))
    points = FeasibleSet(space, eda.exactly(100, of=list("abc"))).random_points(rng(), 1000)
    for name in "abc":
        values = column(space, points, name)
        assert np.quantile(values, [0.25, 0.5, 0.75]) == pytest.approx([13.4, 29.3, 50], abs=5)
        assert (values.round(2) == values).all()


def test_a_sum_is_judged_by_the_values_as_given():
    space = Space.of(dict.fromkeys("abc", eda.real(0, 100)))
    feasible = FeasibleSet(space, eda.exactly(100, of=list("abc")))
    thirds = space.encode([dict.fromkeys("abc", 100 / 3), dict.fromkeys("abc", 33.3333)])
    assert feasible.contains(thirds).tolist() == [True, False]
    with pytest.raises(ValueError, match="the sum is always at most 300"):
        FeasibleSet(space, eda.at_least(301, of=list("abc")))


def test_changes_are_counted_from_a_baseline_off_the_grid():
    space = Space.of({f"x{i}": eda.real(0, 1, step=0.001) for i in range(6)})
    baseline = space.encode(dict.fromkeys(space.labels, 0.12345))[0]
    feasible = FeasibleSet(space, eda.max_changes(2), baseline)
    points = feasible.moved(rng(), feasible.random_points(rng(), 200))
    assert (points != baseline).sum(axis=1).max() == 2
    assert feasible.contains(points).all()
    assert len(np.unique(points, axis=0)) > 150
