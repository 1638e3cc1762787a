import itertools

import numpy as np
import pytest

import eda
from eda.sampling.sample import sample_optima
from eda.space.feasible import FeasibleSet
from eda.space.space import Space
from eda.walsh.dense import Dense


def random_model(sizes, edges, rng):
    space = Space.of({f"v{i}": range(size) for i, size in enumerate(sizes)})
    tables = {edge: rng.normal(size=[sizes[i] for i in edge]) for edge in edges}
    return eda.WalshModel(space, tables=tables)


def every_point(space):
    return np.array(list(itertools.product(*map(range, space.sizes))), dtype=space.dtype)


CONSTRAINTS = [
    [],
    [eda.exactly(2)],
    [eda.max_changes(3), eda.at_least(1, of=[0, 1])],
    [eda.at_most(5, weights={"v0": 3, "v1": 2, "v2": 4, "v6": {1: 2}})],
    [eda.at_most(3), lambda p: p["v6"] != p["v5"] or p["v0"]],
]


@pytest.mark.parametrize("constraints", CONSTRAINTS)
@pytest.mark.parametrize("sizes", [[2] * 10, [2, 2, 2, 2, 1, 3, 4, 5]])
@pytest.mark.parametrize("held", [[], [1, 5]])
def test_the_best_feasible_point_is_found_with_fixed_variables_held(sizes, constraints, held):
    rng = np.random.default_rng(len(sizes) + len(held))
    edges = [tuple(sorted(rng.choice(len(sizes), 3, replace=False).tolist())) for _ in range(9)]
    model = random_model(sizes, edges, rng)
    feasible = FeasibleSet(model.space, constraints, np.zeros(len(sizes), dtype=np.uint8))
    fixed = np.isin(range(len(sizes)), held)
    starts = feasible.random_points(rng, 3)
    rows = sample_optima(
        model, rng, count=3, starts=starts, sweeps=300, fixed=fixed, feasible=feasible
    )
    assert feasible.contains(rows).all()
    assert (rows[:, fixed] == starts[:, fixed]).all()
    assert (model.at(rows) >= model.at(starts) - 1e-9).all()
    rivals = every_point(model.space)
    rivals = rivals[feasible.contains(rivals) & (rivals[:, held] == starts[0, held]).all(axis=1)]
    assert model.at(rows[0]) == pytest.approx(model.at(rivals).max())


@pytest.mark.parametrize("seed", range(3))
def test_a_knapsack_is_solved(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.integers(1, 100, size=(2, 40))
    capacity = weights.sum() // 2
    best = np.zeros(capacity + 1)
    for value, weight in zip(values, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    model = eda.WalshModel(40, {(i,): value / 2 for i, value in enumerate(values)})
    [x] = eda.anneal(model, constraints=eda.at_most(capacity, weights=weights), seed=seed)
    assert x @ weights <= capacity
    assert x @ values == best[-1]


def test_a_chain_of_levels_is_solved_and_given_as_dicts():
    model = random_model([5] * 20, [(i, i + 1) for i in range(19)], np.random.default_rng(0))
    best = model.table((0,))
    for i in range(1, 20):
        best = (best[:, np.newaxis] + model.table((i - 1, i))).max(axis=0) + model.table((i,))
    rows = eda.anneal(model, chains=2, seed=0)
    assert list(rows[0]) == [f"v{i}" for i in range(20)]
    assert model.predict(rows) == pytest.approx(best.max() + model.constant)


def test_a_network_of_levels_that_is_too_wide_to_eliminate_is_annealed():
    rng = np.random.default_rng(0)
    planted, pairs = rng.integers(4, size=16), itertools.combinations(range(16), 2)
    tables = {pair: rng.random((4, 4)) for pair in pairs}
    for (i, j), table in tables.items():
        table[planted[i], planted[j]] = 1.0
    model = eda.WalshModel({f"v{i}": list("abcd") for i in range(16)}, tables=tables)
    assert sample_optima(model, rng)[0].tolist() == planted.tolist()


@pytest.mark.parametrize("constraints", [[], eda.at_most(1)])
def test_the_first_row_keeps_its_start_where_the_model_is_indifferent(constraints):
    space = Space.of({"a": [0, 1], "b": [0, 1], "c": range(9), "d": range(9)})
    model = eda.WalshModel(space, {(0,): 1.0, (1,): 2.0})
    start, feasible = np.array([[0, 0, 4, 7]]), FeasibleSet(space, constraints)
    rows = sample_optima(model, np.random.default_rng(0), count=9, starts=start, feasible=feasible)
    assert rows[0, 1:].tolist() == [1, 4, 7]
    assert len(set(rows[:, 2])) > 1


def test_only_candidates_are_proposed():
    model = eda.WalshModel(3, {(0,): 1.0, (1,): 2.0, (2,): 4.0})
    feasible = FeasibleSet(model.space, candidates=np.array([[1, 1, 0], [0, 0, 1], [0, 0, 0]]))
    assert sample_optima(model, np.random.default_rng(0), feasible=feasible).tolist() == [[0, 0, 1]]


def test_anneal_maximises_the_dense_part_too():
    rng, space = np.random.default_rng(0), Space.of(10)
    dense = Dense(space, space.random_points(rng, 30), rng.normal(size=30), np.full(10, 0.3))
    model = eda.WalshModel(space, {(0, 1): 0.05}, dense=dense)
    best = model.at(every_point(space)).max()
    assert model.predict(eda.anneal(model, seed=0)) == pytest.approx([best])
