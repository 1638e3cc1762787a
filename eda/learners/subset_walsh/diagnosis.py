"""Every reason for which exact growth gives up, and the tests behind them."""

from collections.abc import Collection, Iterable
from itertools import combinations
from math import prod

import numpy as np

from eda.arrays import Edge, Floats
from eda.learners.subset_walsh.ranking import MAX_ORDER
from eda.learners.subset_walsh.residuals import Residuals
from eda.learners.subset_walsh.rounding import Rounding
from eda.search.tasks import Task

SAMPLED_VARIABLES, SAMPLED_TRIPLES = 6, 8
"""The sample of random variables, and of their triples, by which density is judged."""

MAX_CELLS = 2**MAX_ORDER
"""The most settings that the variables of one edge may have."""

TERMS_PER_VARIABLE = 400
"""Exact growth is given up beyond all pairs and this many further terms a variable."""

DEAD_ENDS = 16
"""It is given up after this many signals led nowhere, and one more for every four terms."""

OVERSIZED = 3
"""It is given up when this many led to an edge that is too large; one may be a wrong turn."""

FAILING = 0.3
"""It is given up when a larger share of its points fail or are infeasible."""


class NotSparse(Exception):
    """No exact model of an affordable size is within reach."""

    def __init__(self, hints: Iterable[Edge] = ()) -> None:
        super().__init__()
        self.hints = [edge for edge in hints if len(edge) > 1]
        """The edges found so far, unless they come of density or rounding and so mean nothing."""


class Diagnosis:
    """Cheap alarms, each followed by a fair test on variables drawn at random.

    `edges` is a live view of the model's edges.
    """

    def __init__(self, residuals: Residuals, effects: Floats, edges: Collection[Edge]) -> None:
        self._residuals, self._context, self._edges = residuals, residuals.context, edges
        self._rounding = Rounding(residuals, effects)
        self._active: list[int] = np.flatnonzero(np.abs(effects) > 0).tolist()
        self._first_row = len(self._context.archive)
        self._dead_ends = self._oversized = self._next_test = 0

    def affords(self, variables: Iterable[int]) -> bool:
        """Whether every setting of these variables could be measured."""
        sizes: list[int] = self._context.space.sizes[list(variables)].tolist()
        return bool(prod(sizes) <= MAX_CELLS)

    def is_rounding(self, residual: float, flips: Edge, *, everywhere: bool = False) -> Task[bool]:
        """Whether a residual is only rounding. Gives up if that is too coarse."""
        explained = yield from self._rounding.explains(residual, flips, everywhere=everywhere)
        if self._rounding.too_coarse:
            raise NotSparse
        return explained

    def note_dead_end(self, *, too_large: bool = False) -> None:
        """Count a signal that led to no edge, and give up if that keeps happening."""
        self._dead_ends += 1
        self._oversized += too_large
        if self._oversized >= OVERSIZED or self._dead_ends > DEAD_ENDS + len(self._edges) / 4:
            raise NotSparse(self._edges)

    def require_values(self) -> None:
        """Give up if too many points have no value for bisection to work."""
        values = self._context.archive.values[self._first_row :]
        if np.count_nonzero(~np.isfinite(values)) > FAILING * len(values) + DEAD_ENDS:
            raise NotSparse(self._edges)

    def require_sparse(self, interactions: int, interacting: set[int]) -> Task[None]:
        """Give up if growth, with so many interactions among these variables, will not end."""
        n = self._context.n
        if interactions > n * (n / 2 + TERMS_PER_VARIABLE):
            raise NotSparse
        pairs = len(interacting) * (len(interacting) - 1) / 2
        crowded = interactions > max(pairs / 2, SAMPLED_VARIABLES, self._next_test)
        if crowded and len(pool := sorted(interacting.union(self._active))) > SAMPLED_VARIABLES:
            self._next_test = 4 * interactions
            yield from self.require_few_triples(pool)

    def require_small_tables(self) -> None:
        """Give up if the table of a pair of typical variables is too large to measure."""
        if np.median(self._context.space.sizes) ** 2 > MAX_CELLS:
            raise NotSparse

    def require_few_triples(self, pool: list[int]) -> Task[None]:
        """Give up if these variables are dense, unless the whole model is wanted and is small."""
        wanted_whole = not self._context.optimising and self.affords(pool)
        if len(pool) >= 3 and not wanted_whole and (yield from self._is_dense(pool)):
            raise NotSparse

    def _is_dense(self, pool: list[int]) -> Task[bool]:
        """Whether random triples interact, or random pairs do as under a monotone link."""
        rng = self._context.rng
        chosen = sorted(rng.permutation(pool)[:SAMPLED_VARIABLES].tolist())
        pairs, triples = list(combinations(chosen, 2)), list(combinations(chosen, 3))
        triples = [triples[i] for i in rng.permutation(len(triples))[:SAMPLED_TRIPLES]]
        found: dict[Edge, float] = {}
        for edge in [*combinations(chosen, 1), *pairs, *triples]:
            rise = yield from self._residuals.rise(edge, "diagnosing")
            rise -= sum(c for subset, c in found.items() if set(subset) < set(edge))
            found[edge] = 0.0 if abs(rise) <= self._residuals.tolerance(len(edge)) else rise
        if len(terms := [edge for edge in triples if abs(found[edge]) > 0]) >= len(triples) / 2:
            middle = sorted(terms, key=lambda edge: abs(found[edge]))[len(terms) // 2]
            if (yield from self.is_rounding(found[middle], middle, everywhere=True)):
                return False
            # A small function can be this crowded and still have far fewer terms than points.
            return self._context.optimising or len(pool) > 2 * MAX_ORDER or all(found.values())
        # A link bends the sum, so each pair's term is about a constant times its singles' product.
        with np.errstate(all="ignore"):
            bends = np.array([np.divide(found[i, j], found[i,] * found[j,]) for i, j in pairs])
            usual = np.sort(bends)[len(bends) // 2]
            return bool(np.mean(np.abs(bends / usual - 1) < 0.5) > 0.7)
