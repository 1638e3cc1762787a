"""Objectives, requirements, and which rows they make best."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eda.search.goal import Goal, read_requirement
from eda.search.outcomes import OutcomeArchive
from eda.space.space import Space


@pytest.mark.parametrize(
    ("text", "outcome", "sign", "bound"),
    [
        ("purity >= 95", "purity", 1, 95),
        ("run time<=baseline", "run time", -1, 200),
        ("size ≤ 1.05 * baseline", "size", -1, 210),
        ("size <= baseline*2 - 1e1", "size", -1, 390),
        (" yield (%) > -3 ", "yield (%)", 1, math.nextafter(-3, 0)),
    ],
)
def test_requirements_are_read(text, outcome, sign, bound):
    requirement = read_requirement(text)
    read = requirement.outcome, requirement.sign, requirement.bound({outcome: 200})
    assert read == (outcome, sign, bound)


@pytest.mark.parametrize(
    "text",
    ["purity = 95", "1 <= ph <= 7", ">= 3", "a <= b", "a <= 1e999", "a <= exit()", "a <= 1,5"],
)
def test_other_text_is_refused_and_never_run(text):
    with pytest.raises(ValueError, match="cannot read the requirement"):
        read_requirement(text)


@pytest.mark.parametrize(
    ("objectives", "cause"),
    [
        ({"a": "most"}, '\'a\' must be "max" or "min"'),
        (["a"], "names and directions"),
        (dict.fromkeys("abcde", "max"), "at most 4 objectives"),
    ],
)
def test_bad_objectives_are_refused(objectives, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Goal.of(objectives)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 7), *[st.integers(0, 4)] * 3]), min_size=1, max_size=20))
def test_the_front_is_that_of_each_points_means(rows):
    archive = OutcomeArchive(Space(3), Goal.of({"a": "max", "b": "min"}, ["c <= baseline"]))
    points = np.unpackbits(np.arange(8, dtype=np.uint8)[:, None], axis=1)[:, 5:]
    archive.baseline = points[rows[-1][0]]
    for point, *values in rows:
        archive.add(points[point], dict(zip("abc", map(float, values), strict=True)))
    table = np.array(rows)
    means = {point: table[table[:, 0] == point, 1:].mean(axis=0) for point in table[:, 0]}
    met = {(a, b) for a, b, c in means.values() if c <= means[rows[-1][0]][2]}
    best = [p for p in met if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in met)]
    assert sorted(tuple(means[table[row, 0]][:2]) for row in archive.front) == sorted(best)
    assert archive.best_row in archive.front
    assert archive.of("b").values.tolist() == (-table[:, 2]).tolist()


def test_the_nearest_miss_leads_until_a_point_meets_the_requirements():
    archive = OutcomeArchive(Space(2), Goal.of({"a": "max"}, ["b >= 10"]))
    for point, a, b in [([0, 0], 9.0, 2.0), ([0, 1], 1.0, 8.0), ([1, 0], 5.0, 4.0)]:
        archive.add(np.array(point, dtype=np.uint8), {"a": a, "b": b})
    assert (archive.front.tolist(), archive.best_row) == ([], 1)
    archive.add(np.ones(2, dtype=np.uint8), {"a": 0.0, "b": 10.0})
    assert (archive.front.tolist(), archive.best_row) == ([3], 3)
