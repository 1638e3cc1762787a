"""What an archive proves, what passes a test under noise, and which draws are a comparison."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eda.search.archive import Archive
from eda.search.comparison import in_turns, last_comparison
from eda.search.cubes import Cubes
from eda.search.significance import significant_edges
from eda.space.space import Space

SPACE = Space.of({"a": [1, 2, 3, 4], "b": list("xyz"), "c": [0, 1], "d": [0, 1], "e": [0, 1]})
POINTS = np.array(list(product(*map(range, SPACE.sizes))), dtype=SPACE.dtype)
EDGES = [edge for order in (2, 3) for edge in combinations(range(5), order)]


def archive_of(points, values):
    archive = Archive(SPACE)
    for point, value in zip(points, values, strict=True):
        archive.add(point, float(value))
    return archive


def sum_of_tables(edges, points, rng):
    edges = [*((i,) for i in range(5)), *edges]
    return sum(rng.normal(size=SPACE.sizes[list(e)])[tuple(points.T[list(e)])] for e in edges)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    edges=st.lists(st.sampled_from(EDGES), max_size=3),
    rows=st.sampled_from([1, 20, 50, len(POINTS)]),
    places=st.sampled_from([1, 3, 20]),
    offset=st.sampled_from([0, 1e6]),
    seed=st.integers(0, 999),
)
def test_cubes_prove_only_true_interactions(edges, rows, places, offset, seed):
    rng = np.random.default_rng(seed)
    points = rng.permutation(POINTS)[:rows]
    values = (10 * sum_of_tables(edges, points, rng) + offset).round(places)
    proofs = Cubes(archive_of(points, values)).proofs
    assert all(any(set(proved) <= set(edge) for edge in edges) for proved in proofs)
    assert rows < len(POINTS) or set(edges) <= set(proofs)


def test_a_small_interaction_of_counts_is_not_taken_for_rounding():
    values = POINTS.sum(axis=1) + POINTS[:, 2] * POINTS[:, 3]
    assert {e: c.contrast for e, c in Cubes(archive_of(POINTS, values)).proofs.items()} == {
        (2, 3): 1
    }


def test_the_scale_on_which_a_product_is_a_sum_is_named():
    values = np.exp(sum_of_tables([(0, 2)], POINTS, np.random.default_rng(0)) / 3)
    assert Cubes(archive_of(POINTS, values)).simpler_scale() == ("logarithm", [(0, 2)])


@pytest.mark.parametrize("noise", ["normal", "skewed", "uneven", "drifting"])
def test_under_noise_a_true_edge_passes_and_false_ones_seldom_do(noise):
    found = []
    for rng in map(np.random.default_rng, range(12)):
        points = rng.choice(POINTS, 90)
        errors = {
            "normal": rng.normal(size=90),
            "skewed": rng.lognormal(size=90) / 2,
            "uneven": rng.normal(size=90) * (0.2 + 2 * (points[:, 0] == 1) * points[:, 4]),
            "drifting": rng.normal(size=90) + np.linspace(0, 5, 90),
        }
        values = sum_of_tables([], points, rng) + 4 * points[:, 2] * points[:, 3] + errors[noise]
        found.append(significant_edges(archive_of(points, values), [(0, 4), (1, 2), (0, 1, 4)]))
    assert found.count([(2, 3)]) >= 11


def test_a_comparison_is_read_back_among_other_points_until_it_is_outdated():
    baseline, answer, rival = POINTS[:3]
    turns = in_turns(answer, baseline, 16)
    points = np.vstack([POINTS[:40], rival, answer, turns[:8], POINTS[40:42], turns[8:]])
    archive = archive_of(points, np.arange(len(points)))
    archive.baseline = baseline
    found = last_comparison(archive)
    assert (len(found.answer), len(found.baseline), found.answer[0]) == (8, 8, 43)
    for point in POINTS[50:70]:
        archive.add(point, 0.0)
    assert last_comparison(archive) is None
