"""The front of several models, against enumeration."""

import moocore
import numpy as np
import pytest

from eda import WalshModel
from eda.sampling import pareto
from eda.sampling.pareto import Criteria, spread_order
from eda.sampling.pareto_elimination import undominated_points
from eda.sampling.pareto_search import searched_points
from eda.space.space import Space
from eda.walsh.anchored import AnchoredTerms


def random_models(rng, count, sizes, edges=9, whole=False):
    """Sums of random tables, of very different sizes. Whole numbers make many ties."""
    space = Space.of({f"v{i}": list("abcde"[:size]) for i, size in enumerate(sizes)})
    models = []
    for _ in range(count):
        unit, tables = 1 if whole else 10.0 ** rng.integers(-9, 9), {}
        for order in rng.integers(1, 4, edges):
            edge = tuple(sorted(rng.choice(len(sizes), order, replace=False).tolist()))
            table = rng.normal(size=[sizes[i] for i in edge])
            tables[edge] = unit * (table.round() if whole else table)
        models.append(WalshModel(space, tables=tables, constant=100 * unit))
    return models


def every_point(space):
    return np.indices(space.sizes, space.dtype).reshape(space.n, -1).T


def front_of(criteria, points):
    values = criteria.at(points).round(7)
    met = values[(values[:, criteria.objectives :] >= criteria.floors - 1e-6).all(axis=1)]
    gains = met[:, [*range(criteria.objectives), 0]]
    return sorted(map(tuple, gains[moocore.is_nondominated(gains, maximise=True)].round(5)))


def problem(seed):
    rng = np.random.default_rng(seed)
    objectives, requirements = [(2, 0), (3, 0), (4, 0), (1, 1), (1, 2), (2, 1)][seed % 6]
    sizes = [2] * 13 if seed % 4 < 2 else [2, 3, 4, 1, 2, 5, 3, 2, 3]
    models = random_models(rng, objectives + requirements, sizes, whole=seed % 5 < 2)
    points = every_point(models[0].space)
    floors = np.array([np.sort(own.at(points))[len(points) * 2 // 3] for own in models])
    return Criteria(models, floors[objectives:], np.zeros(requirements)), points, rng


@pytest.mark.parametrize("seed", range(24))
def test_elimination_finds_the_whole_front(seed):
    criteria, points, rng = problem(seed)
    found = undominated_points(criteria, rng.choice(points))
    assert front_of(criteria, found) == front_of(criteria, points)


@pytest.mark.parametrize("seed", range(6))
def test_local_search_finds_the_whole_front_of_a_small_space(seed):
    criteria, points, rng = problem(seed)
    assert front_of(criteria, searched_points(criteria, points[:1], rng)) == front_of(
        criteria, points
    )


def test_ties_keep_the_levels_of_the_start():
    models = [WalshModel(6, {(0,): sign, (1, 2): 1.0}) for sign in (1.0, -1.0)]
    criteria = Criteria(models, np.empty(0), np.empty(0))
    for start in np.array([[0, 1, 1, 0, 1, 0], [1, 0, 0, 1, 1, 1]], dtype=np.uint8):
        assert (undominated_points(criteria, start)[:, 1:] == start[1:]).all()


def test_a_wide_hypergraph_is_refused_and_an_impossible_floor_gives_the_nearest_miss():
    rng, start = np.random.default_rng(0), np.zeros(30, dtype=np.uint8)
    dense = WalshModel(30, {(i, j): rng.normal() for j in range(30) for i in range(j)})
    ones = WalshModel(30, {(i,): 1.0 for i in range(30)})
    assert undominated_points(Criteria([dense, ones], np.empty(0), np.empty(0)), start) is None
    criteria = Criteria([-ones, ones], np.array([31.0]), np.zeros(1))
    assert not len(undominated_points(criteria, start))
    found = searched_points(criteria, start[None], rng)
    assert found[criteria.front(criteria.at(found))].tolist() == [[1] * 30]


def test_a_huge_front_is_thinned_evenly_and_taken_in_a_spread_order(monkeypatch):
    monkeypatch.setattr(pareto, "MOST_POINTS", 100)
    binary = WalshModel(13, {(i,): 2.0**i for i in range(13)})
    criteria = Criteria([binary, -binary], np.empty(0), np.empty(0))
    found = undominated_points(criteria, np.zeros(13, dtype=np.uint8))
    shares = binary.at(found)[spread_order(criteria.at(found))] / (2**14 - 2) + 0.5
    assert 50 < len(set(shares)) == len(found) <= 100
    assert sorted(shares[1:3]) == [0, 1]
    assert np.diff(np.sort(shares)).max() < 0.03
    assert np.diff(np.sort(shares[:9])).max() < 0.15


@pytest.mark.parametrize("sizes", [[2] * 9, [3, 2, 4, 2, 3, 5]])
def test_the_terms_of_a_sum_give_each_of_its_parts(sizes):
    rng = np.random.default_rng(1)
    parts = random_models(rng, 2, sizes, edges=4, whole=True)
    points = every_point(parts[0].space)
    summed = Criteria(parts, np.empty(0), np.empty(0)).weighted(rng.uniform(1, 2, 2))
    terms = AnchoredTerms(summed, rng.choice(points), 1e-13)
    own = terms.points()
    coefficients = terms.coefficients(own, np.column_stack([part.at(own) for part in parts]))
    for part, column in zip(parts, coefficients.T, strict=True):
        model = terms.model(column, 1e-12)
        assert model.terms.keys() == part.terms.keys()
        assert model.at(points) == pytest.approx(part.at(points), abs=1e-10)
