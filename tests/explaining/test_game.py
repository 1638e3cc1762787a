"""Shapley values and effects in closed form, against their definitions."""

import math
from itertools import combinations, permutations

import numpy as np
import pytest

from eda import WalshModel
from eda.explaining.game import Game
from eda.space.space import Space
from eda.walsh.dense import Dense

MIXED = Space.of({"a": [0, 1], "b": list("xyz"), "c": range(5), "d": [0, 1], "e": [0, 1]})


def random_game(space, seed, dense):
    rng = np.random.default_rng(seed)
    scopes = [(0, 1, 2), (2, 3), (0, 3, 4), (1, 4)]
    tables = {scope: rng.normal(size=space.sizes[list(scope)]) for scope in scopes}
    part = Dense(space, space.random_points(rng, 7), rng.normal(size=7), 2 * rng.random(5))
    baseline = space.random_points(rng, 1)[0]
    point = ((baseline + rng.integers(1, space.sizes)) % space.sizes).astype(space.dtype)
    point[seed:][:1] = baseline[seed:][:1]
    return Game(WalshModel(space, tables=tables, dense=part if dense else None), baseline, point)


def worth(game, changed):
    return game.model.at(np.where(np.isin(range(5), changed), game.point, game.baseline))


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("seed", [0, 2, 5])
@pytest.mark.parametrize("space", [Space.of(5), MIXED])
def test_shapley_values_and_effects_match_enumeration(space, seed, dense):
    game = random_game(space, seed, dense)
    worths = {e: worth(game, e) for order in range(6) for e in combinations(range(5), order)}
    expected = np.zeros(5)
    for order in permutations(range(5)):
        path = [worths[tuple(sorted(order[:count]))] for count in range(6)]
        expected[list(order)] += np.diff(path) / math.factorial(5)
    assert game.shapley() == pytest.approx(expected, abs=1e-12)
    effects = game.effects()
    for edge in list(worths)[1:]:
        parts = (each for each in worths if set(each) <= set(edge))
        moebius = sum((-1) ** (len(edge) - len(part)) * worths[part] for part in parts)
        assert effects.get(edge, 0.0) == pytest.approx(moebius, abs=1e-12)


def test_a_long_edge_is_explained_without_listing_all_its_subsets():
    game = Game(WalshModel(61, {tuple(range(61)): 1.0}), np.zeros(61, "u1"), np.ones(61, "u1"))
    assert game.shapley() == pytest.approx(np.full(61, 2 / 61))
    assert game.effects()[3, 4, 5] == 8


def test_the_dense_part_of_many_players_sums_to_the_difference():
    rng, space = np.random.default_rng(0), Space.of(600)
    dense = Dense(space, space.random_points(rng, 4), rng.normal(size=4), rng.random(600) / 30)
    game = Game(WalshModel(space, dense=dense), dense.points[0], 1 - dense.points[0])
    difference = game.model.at(game.point) - game.model.at(game.baseline)
    assert game.shapley().sum() == pytest.approx(difference, rel=1e-10)


class UnknownTerms:
    """f = α W0 + β W0 W1, where α and β have standard deviations 3 and 0.5."""

    def covariance(self, points):
        spins = 2.0 * points - 1
        columns = np.array([3 * spins[:, 0], 0.5 * spins[:, 0] * spins[:, 1]])
        return columns.T @ columns


def test_errors_are_the_posterior_deviations():
    model = WalshModel(3, {(0,): 5.0, (0, 1): 4.0, (1,): 0.01})
    model.posterior = UnknownTerms()
    game = Game(model, np.zeros(3, "u1"), np.ones(3, "u1"))
    assert game.effect_error((0, 1)) == pytest.approx(4 * 0.5)
    assert game.effect_error((0,)) == pytest.approx(math.hypot(2 * 3, 2 * 0.5))
    assert [game.shapley_error(i) for i in range(3)] == pytest.approx([2 * 3, 0, 0], abs=1e-7)
    statuses = model.subset_walsh([0, 1]).status
    assert statuses == {(0,): "no", (1,): "yes", (0, 1): "yes"}
    assert model.subset_walsh([0]).status == {(0,): "partial"}
