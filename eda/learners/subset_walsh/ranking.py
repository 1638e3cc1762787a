"""Which variables are likely to complete an edge, learned from the edges found so far."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from eda.arrays import Edge, Floats, Indices
from eda.compiled import compiled

MAX_ORDER = 12
"""The largest edge that is grown: its transform has 2^12 terms."""

DEGREE_CLASSES = np.array([0, 1, 2, 3, 4, 5, 5, 5, 6, 6, 6, 6, 6, 7])
"""The class of each degree; higher degrees share the last."""

CLAIMED = 8
"""In place of its degree, the class of a variable that another task has found in its edge."""

INITIAL_WEIGHTS = np.array([[1.0, 1.0, 2.0, 4.0, 8.0, 4.0, 8.0, 16.0, 16.0], [1.0] * 8 + [0.2]])
"""By nearness and by degree: before any evidence, near is likelier and degree is no guide."""

INITIAL_ORDERS = np.append(0.05, 0.5 * 0.6 ** np.arange(MAX_ORDER))
"""Before any evidence, each further variable that a signal needs makes it less likely."""

MEMORY = 0.95
"""Orders rise as variables are completed, so with each new edge the older ones count for less."""


class Step(NamedTuple):
    """The candidates of one bisection, with their classes and their weights, which sum to 1."""

    candidates: Indices
    classes: Indices
    weights: Floats


class Bisection(NamedTuple):
    """The members of an edge in the order found, and the steps that found them."""

    members: list[int]
    steps: list[Step]
    unsorted: Edge = ()
    """The flips that the signal may need besides, where the bisection stopped early."""
    complete: bool = False


class Ranker:
    """Weighs a variable by its nearness to the edge in the graph, and by its degree.

    The classes' weights are those of a Plackett-Luce model, updated with each edge.
    """

    def __init__(self, n: int) -> None:
        self.neighbours: list[set[int]] = [set() for _ in range(n)]
        self.interacting: set[int] = set()
        """The variables that have a neighbour."""
        self.claims = np.zeros(n, dtype=np.int64)
        """How many unfinished paths hold each variable."""
        self._ends, self._pairs = np.empty((64, 2), dtype=np.int64), 0
        self._degrees = np.zeros(n, dtype=np.int64)
        self._orders = np.zeros(MAX_ORDER + 1)
        self._observed = np.ones(INITIAL_WEIGHTS.shape)
        self._expected = 1 / INITIAL_WEIGHTS

    def connect(self, edge: Edge) -> None:
        """Note that these variables interact."""
        for first, second in combinations(edge, 2):
            if second not in self.neighbours[first]:
                if self._pairs == len(self._ends):
                    self._ends = np.concatenate([self._ends, self._ends])
                self._ends[self._pairs] = first, second
                self._pairs += 1
                for variable, other in (first, second), (second, first):
                    self.interacting.add(variable)
                    self.neighbours[variable].add(other)
                    self._degrees[variable] += 1

    def missing(self) -> Floats:
        """The chance that a new signal needs 0, 1, 2... variables besides its first."""
        counts: Floats = self._orders + INITIAL_ORDERS / 4
        return counts / float(counts.sum())

    def weigh(self, members: list[int], candidates: Indices) -> Step:
        """How likely each candidate is to be in one edge with the members."""
        nearness = _nearness(np.array(members), self._ends[: self._pairs], len(self._degrees))
        degree = DEGREE_CLASSES.take(self._degrees[candidates], mode="clip")
        degree[self.claims[candidates] > 0] = CLAIMED
        classes = np.array([nearness[candidates], degree])
        factors = self._observed / self._expected
        weights = factors[0, classes[0]] * factors[1, degree]
        return Step(candidates, classes, weights / weights.sum())

    def learn(self, path: Bisection, edge: Edge) -> None:
        """Update the weights, now that a path has led to this edge."""
        self._orders *= MEMORY
        self._orders[len(edge) - 1] += 1
        inside = np.zeros(len(self._degrees), dtype=np.bool_)
        inside.put(edge, True)
        for member, step in zip(path.members, path.steps, strict=False):
            if not inside[member] or not (found := inside[step.candidates]).any():
                break
            factors = self._observed / self._expected
            for feature, classes in enumerate(step.classes):
                size = factors.shape[1]
                self._expected[feature] += (
                    np.bincount(classes, step.weights, size) / factors[feature]
                )
                self._observed[feature] += np.bincount(classes, found / found.sum(), size)


@compiled
def _nearness(members: Indices, ends: Indices, n: int) -> Indices:
    """Each variable's class: 0 far, 1 three steps away, 2-4 two steps away by 1-3 paths.

    Classes 5-8 are next to a member: +2 if next to all, +1 if they share further neighbours.
    """
    paths = np.zeros((4, n), dtype=np.int64)
    for member in members:
        paths[0, member] = 1
    for step in range(1, 4):
        for pair in range(len(ends)):
            first, second = ends[pair, 0], ends[pair, 1]
            paths[step, first] += paths[step - 1, second] > 0
            paths[step, second] += paths[step - 1, first] > 0
    classes = np.zeros(n, dtype=np.int64)
    for variable in range(n):
        adjacent, shared = paths[1, variable], paths[2, variable]
        if adjacent:
            classes[variable] = 5 + 2 * (adjacent == len(members)) + (shared > adjacent)
        elif shared:
            classes[variable] = 1 + min(shared, 3)
        else:
            classes[variable] = paths[3, variable] > 0
    return classes
