"""Exact growth on variables with more than two levels."""

import numpy as np
import pytest

import eda


def summed(tables):
    return lambda point: sum(
        float(table[tuple("abcdefg".index(point[f"v{i}"]) for i in edge)])
        for edge, table in tables.items()
    )


def random_tables(edges, sizes, seed):
    rng = np.random.default_rng(seed)
    space = {f"v{i}": list("abcdefg"[:size]) for i, size in enumerate(sizes)}
    return space, {edge: rng.normal(size=[sizes[i] for i in edge]) for edge in edges}


def interactions(result):
    return {edge for edge in result.model.terms if len(edge) > 1}


CHAIN = [(i, i + 1) for i in range(19)]


@pytest.mark.parametrize("batch_size", [1, 8])
def test_a_chain_is_solved_and_learned(batch_size):
    space, tables = random_tables(CHAIN, [5] * 20, batch_size)
    best = np.zeros(5)
    for edge in CHAIN:
        best = (best[:, None] + tables[edge]).max(axis=0)
    options = {"seed": 0, "batch_size": batch_size, "progress": False}
    result = eda.maximize(summed(tables), space, budget=2000, target=best.max() - 1e-9, **options)
    assert result.stop_reason == "target"
    result = eda.learn_structure(summed(tables), space, **options)
    assert interactions(result) == set(CHAIN)
    assert result.trust.exact
    assert result.evaluations < 1200


def test_mixed_levels_and_a_triple():
    space, tables = random_tables([(0, 3, 7), (1, 2), (5,), (8, 11)], [2, 3, 4, 7] * 3, 0)
    result = eda.learn_structure(summed(tables), space, seed=0, progress=False)
    assert interactions(result) == {(0, 3), (0, 7), (3, 7), (0, 3, 7), (1, 2), (8, 11)}


def test_tables_that_are_mostly_zero():
    space, _ = random_tables([], [4] * 20, 0)
    f = summed({edge: np.eye(4) for edge in CHAIN})
    assert interactions(eda.learn_structure(f, space, seed=1, progress=False)) == set(CHAIN)
