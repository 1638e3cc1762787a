"""The baselines on levels, under constraints and with few evaluations."""

import numpy as np
import pytest

import eda
import problems
from eda.learners import make_learner
from eda.learners.baselines.rounds import Population
from eda.search.archive import Archive
from eda.space.feasible import FeasibleSet
from eda.space.space import Space


def learned(name, f, space, *, budget=None, constraints=(), calls=1):
    """A learner's structure and evaluations, without the search around it."""
    space, learner = Space.of(space), make_learner(name)
    archive, feasible = Archive(space), FeasibleSet(space, constraints)
    context = eda.Context(space.n, np.random.default_rng(0), archive, budget=budget)
    context.feasible = feasible
    for call in range(calls):
        for point in context.random_points(5 if call and len(archive) < 70 else 0):
            archive.add(point, f(space.decode(point)))  # what the search does between rounds
        learning, values = learner.learn(context), None
        try:
            while True:
                batch = learning.send(values)
                points = getattr(batch, "points", batch)
                values = np.array([f(space.decode(point)) for point in points], dtype=float)
                for point, value in zip(points, values, strict=True):
                    if point not in archive:
                        archive.add(point, value)
        except StopIteration as stop:
            structure = stop.value
        context.surprises = [0]
    return structure, archive


@pytest.mark.parametrize("name", ["group-l1", "chi-square"])
def test_the_strongest_edges_on_mixed_levels_are_the_true_ones(name):
    space = {"a": list("xyz"), "b": list("xyz"), "c": range(1000), "d": [0, 1], "one": ["only"]}
    space |= {f"idle{i}": list("pqrs") for i in range(15)}

    def f(x):
        return (x["a"] == x["b"]) + (x["c"] < 500) * (2 * x["d"] - 1) - x["d"] + 0.5

    structure, _ = learned(name, f, space)
    assert {(0, 1), (2, 3)} <= set(structure.edges)
    assert len(structure.edges) < 30


@pytest.mark.parametrize("name", ["group-l1", "chi-square", "lasso"])
def test_a_population_is_feasible_and_shows_an_interaction(name):
    rules = [eda.exactly(6)]
    structure, archive = learned(name, lambda x: x[0] == x[9], 16, constraints=rules)
    assert set(archive.points().sum(axis=1)) == {6}
    assert (0, 9) in structure.edges


@pytest.mark.parametrize(
    "name", ["group-l1", "chi-square", "lasso", "pairwise-probing", "subset-walsh-paper"]
)
def test_the_end_of_a_small_budget_is_left_to_the_search(name):
    structure, archive = learned(name, problems.load("nk:n=30"), 30, budget=100, calls=8)
    assert 60 <= len(archive) <= 75
    assert structure.settled


def test_a_first_population_leaves_room_for_later_ones():
    assert len(learned("group-l1", np.sum, 30, budget=100)[1]) == 25
    assert len(learned("group-l1", np.sum, 30)[1]) == 600


def test_the_levels_of_a_long_range_are_pooled_in_order():
    population = Population(Space.of({"size": range(1000)}))
    population.points = np.tile([[0], [249], [250], [999]], (4, 1)).astype(np.uint16)
    population.values = -np.arange(16.0)
    assert population.selected().ravel().tolist() == [0, 0, 1, 3, 0]


@pytest.mark.parametrize(
    ("name", "space", "constraints", "message"),
    [
        ("lasso", {"a": ["x", "y", "z"]}, (), "two levels, and 'a' has 3"),
        ("pairwise-probing", {"a": range(4)}, (), "two levels, and 'a' has 4"),
        ("subset-walsh-paper", {"a": range(4)}, (), "two levels, and 'a' has 4"),
        ("pairwise-probing", 9, [eda.at_most(3)], "every point to be feasible"),
        ("subset-walsh-paper", 9, [eda.at_most(3)], "every point to be feasible"),
        ("group-l1", {key: [f"L{i}" for i in range(2000)] for key in "abc"}, (), "weights"),
    ],
)
def test_what_a_learner_cannot_do_is_refused_at_once(name, space, constraints, message):
    with pytest.raises(ValueError, match=message):
        eda.maximize(pytest.fail, space, learner=name, constraints=constraints)
