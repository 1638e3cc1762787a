import json
from enum import Enum

import numpy as np
import pytest
from scipy import stats

from eda.search.archive import Archive
from eda.space.space import Space

OPTIONS = {"level": ["O1", "O2", "Os"], "inline": [True, False], "unroll": range(8, 0, -1)}
POINT = {"level": "Os", "inline": True, "unroll": 4}


def test_levels_are_numbered_with_numbers_rising_and_off_before_on():
    space = Space.of(OPTIONS | {"heat": ["yes", "no"], "flag": ["-g", ""], "pair": ["b", "a"]})
    assert space.levels[1:] == (
        (False, True), tuple(range(1, 9)), ("no", "yes"), ("", "-g"), ("b", "a"),
    )  # fmt: skip
    assert space.ordered.tolist() == [False, False, True, False, False, False]
    assert space.size == 3 * 8 * 2**4


def test_every_level_reaches_the_function_as_it_was_listed_and_is_known_again_after_storing():
    colour = Enum("colour", "RED GREEN")
    levels = [None, True, "1", 2.5, np.inf, (1, 2), [3], {"a": 1}, len, colour.RED, object()]
    space = Space.of({"any": levels, "only": ["one"], "wide": np.arange(1000)})
    points = np.array([[k, 0, 999] for k in range(len(levels))], dtype=space.dtype)
    rows = space.decode_all(points)
    assert all(row["any"] is level for row, level in zip(rows, levels, strict=True))
    assert type(rows[0]["wide"]) is int
    stored = Space.from_json(json.loads(json.dumps(space.to_json(), allow_nan=False)))
    assert stored == space
    assert (space.encode(rows) == points).all()
    assert (stored.encode(rows) == points).all()


@pytest.mark.parametrize(
    "given",
    [
        POINT,
        [POINT | {"yield": 0.3}],
        iter([POINT]),
        ["Os", True, 4],
        np.array([["Os", "TRUE", "4.0"]]),
        {"unroll": [4.0], "level": [" Os"], "inline": [1]},
    ],
)
def test_a_point_is_read_in_any_form(given):
    assert Space.of(OPTIONS).encode(given).tolist() == [[2, 1, 3]]


def test_a_data_frame_is_matched_by_name():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"heat": [1], "note": ["x"], "salt": [0]})
    space = Space.of(2, ["salt", "heat"])
    assert space.encode(frame).tolist() == space.encode(frame.iloc[0]).tolist() == [[0, 1]]
    assert space.encode(pd.DataFrame([[1, 0]])).tolist() == [[1, 0]]
    with pytest.raises(ValueError, match=r"no level for 'salt'.*'note'"):
        space.encode(frame.drop(columns="salt"))
    space = Space.of({"rate": [0.1, 0.1 + 0.2], "depth": [None, 3], "code": ["1", "x"]})
    frame = pd.DataFrame({"rate": np.float32([0.3, 0.1]), "depth": [None, 3], "code": [1, 1]})
    assert space.encode(frame).tolist() == [[1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        ((0.0, 1.0), "continuous interval.*eda.real"),
        ((1e-5, 1, "log-uniform"), "continuous interval"),
        (stats.uniform(), "continuous interval"),
        (slice(0, 1), "continuous interval"),
        ("abc", "must be a list"),
        (3, "must be a list"),
        ([], "no levels"),
        ([1, 2, True], "twice: 1 and True"),
        ([0.5, np.nan], "NaN"),
        (range(10**12), "limit of 5,000 levels"),
    ],
)
def test_bad_levels_are_refused_by_name(levels, message):
    with pytest.raises((TypeError, ValueError), match=f"'rate'.*{message}"):
        Space.of({"rate": levels})


def test_an_unknown_level_or_name_is_refused():
    with pytest.raises(ValueError, match=r"x0 has level = 'O3'.*'O1', 'O2', 'Os'"):
        Space.of(OPTIONS).encode(POINT | {"level": "O3"}, "x0")
    with pytest.raises(ValueError, match="did you mean 'unroll'"):
        Space.of(OPTIONS).index("unrol")


@pytest.mark.parametrize("given", [11, OPTIONS, {"a": range(300), "b": [0, 1]}])
def test_the_archive_gives_back_the_points_of_any_space(given):
    space = Space.of(given)
    points = space.random_points(np.random.default_rng(0), 200)
    archive = Archive(space)
    for point in points:
        archive.add(point, 0.0)
    assert (archive.points() == points).all()
    assert archive.distinct == len(np.unique(points, axis=0))
    assert 7 in archive.rows_of(points[7].astype(np.int64))
