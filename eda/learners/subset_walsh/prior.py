"""Trying a related problem's edges first, for as long as they turn out to be real."""

from collections import deque
from itertools import combinations

from eda.arrays import Edge
from eda.learners.subset_walsh.guesses import MIN_HIT_RATE
from eda.learners.subset_walsh.ranking import MAX_ORDER
from eda.search.protocol import Context

MIN_TRIALS = 6
"""An order is dropped only after so many of its edges, lest a few misses hide a good prior."""


class PriorEdges:
    """The prior's edges and their subsets, lowest order first. Each order is judged by itself."""

    def __init__(self, context: Context) -> None:
        by_order: list[set[Edge]] = [set() for _ in range(MAX_ORDER + 1)]
        for edge in context.prior:
            if len(edge) <= MAX_ORDER:
                by_order[len(edge)].add(tuple(sorted(edge)))
        for order in range(MAX_ORDER, 2, -1):  # a Walsh term has a flip term on every subset
            for edge in by_order[order]:
                by_order[order - 1].update(combinations(edge, order - 1))
        self._waiting: deque[Edge] = deque()
        for edges in map(sorted, by_order[2:]):
            self._waiting.extend(edges[i] for i in context.rng.permutation(len(edges)))
        self._hits, self._trials = [0] * len(by_order), [0] * len(by_order)

    def __len__(self) -> int:
        return len(self._waiting)

    def pop(self) -> Edge | None:
        """The next edge that is worth measuring."""
        while self._waiting:
            order = len(edge := self._waiting.popleft())
            hits, trials = self._hits[order], self._trials[order]
            if trials < MIN_TRIALS or hits >= MIN_HIT_RATE * trials:
                return edge
        return None

    def note(self, edge: Edge, *, hit: bool) -> None:
        """Record whether an edge was real."""
        self._hits[len(edge)] += hit
        self._trials[len(edge)] += 1
