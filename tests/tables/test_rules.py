from itertools import combinations, product

import numpy as np
import pytest

from eda.space.feasible import FeasibleSet
from eda.space.space import Space
from eda.tables.rules import find_rules


def allowed(space, points):
    rules = find_rules(space, np.array(points, dtype=space.dtype))
    feasible = FeasibleSet(space, [rule.constraint(space) for rule in rules])
    return set(map(tuple, feasible.listed(2**14).tolist()))


def valid_configuration(x):
    """One page size; one cache size if there is a cache; an implication; an exclusion."""
    return sum(x[:3]) == 1 and sum(x[4:7]) == x[3] and x[7] <= x[8] and x[9] + x[10] < 2


@pytest.mark.parametrize(
    "valid",
    [valid_configuration, lambda x: sum(x) == 4, lambda x: sum(x[:5]) <= 1 and x[5] == x[6]],
)
def test_a_sample_of_configurations_shows_their_rules(valid):
    every = [x for x in product((0, 1), repeat=13) if valid(x)]
    sample = np.random.default_rng(0).permutation(every)[:200]
    assert allowed(Space.of(13), sample) == set(every)


def test_a_level_may_exclude_a_switch():
    space = Space.of({"solvent": ["oil", "water", "wax"], "hot": [0, 1], "n": range(30)})
    points = np.array([x for x in product(range(3), (0, 1), range(30)) if x[:2] != (1, 1)])
    assert [r.describe(space) for r in find_rules(space, points)] == [
        "never solvent=water with hot=1"
    ]


@pytest.mark.parametrize(("n", "rows", "share"), [(5, 8, 0.5), (20, 24, 0.5), (12, 60, 0.1)])
def test_independent_columns_seldom_show_a_rule(n, rows, share):
    tables = np.random.default_rng(1).random((60, rows, n)) < share
    assert sum(bool(find_rules(Space.of(n), t.astype(np.uint8))) for t in tables) <= 3


@pytest.mark.parametrize("changes", [(0, 1), (1,), (0, 1, 2)])
def test_a_scan_of_few_changes_does_not_forbid_more(changes):
    chosen = [some for count in changes for some in combinations(range(25), count)]
    points = np.array([[i in some for i in range(25)] for some in chosen], dtype=np.uint8)
    assert find_rules(Space.of(25), points) == []
