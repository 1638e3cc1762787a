"""Noticing early that residuals will not vanish."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from eda.arrays import Edge, Floats
from eda.learners.subset_walsh.lanes import Task
from eda.learners.subset_walsh.residuals import Residuals
from eda.learners.subset_walsh.rounding import Rounding

AUDITED_VARIABLES, AUDITED_TRIPLES = 6, 8
"""The sample of random variables, and of their triples, by which density is judged."""

AFFORDABLE_BITS = 12
"""When only the model is wanted, even a dense one is learned exactly on this many variables."""

TERMS_PER_VARIABLE = 400
"""Exact growth is given up beyond all pairs and this many further terms a variable."""

DEAD_ENDS = 16
"""It is given up after this many signals led nowhere, and one more for every four terms."""

OVERSIZED = 3
"""It is given up when this many led past the largest order; one may be a wrong turn."""

FAILING = 0.3
"""It is given up when a larger share of its points fail or are infeasible."""


class NotSparse(Exception):
    """No exact model of an affordable size is within reach."""

    def __init__(self, hints: Iterable[Edge] = ()) -> None:
        super().__init__()
        self.hints = [edge for edge in hints if len(edge) > 1]
        """The edges found so far, if they are worth keeping."""


class Diagnosis:
    """Cheap alarms, each followed by a fair test on variables drawn at random."""

    def __init__(self, residuals: Residuals, effects: Floats) -> None:
        self._residuals, self._context = residuals, residuals.context
        self._rounding = Rounding(residuals, effects)
        self._active: list[int] = np.flatnonzero(np.abs(effects) > 0).tolist()
        self._first_row = len(self._context.archive)
        self._dead_ends = self._oversized = self._next_audit = 0

    def is_rounding(self, residual: float, flips: Edge, *, everywhere: bool = False) -> Task[bool]:
        """Whether a residual is only rounding. Raises NotSparse if that is too coarse."""
        explained = yield from self._rounding.explains(residual, flips, everywhere=everywhere)
        if self._rounding.too_coarse:
            raise NotSparse
        return explained

    def note_dead_end(self, *, too_large: bool = False) -> None:
        """Count a signal that led to no edge, and raise NotSparse if that keeps happening."""
        terms = self._residuals.model.terms
        self._dead_ends += 1
        self._oversized += too_large
        if self._oversized >= OVERSIZED or self._dead_ends > DEAD_ENDS + len(terms) / 4:
            raise NotSparse(terms)

    def require_values(self) -> None:
        """Raise NotSparse if too many points have no value for bisection to work."""
        values = self._context.archive.values[self._first_row :]
        if np.count_nonzero(~np.isfinite(values)) > FAILING * len(values) + DEAD_ENDS:
            raise NotSparse

    def require_sparse(self, interacting: set[int]) -> Task[None]:
        """Raise NotSparse if growth, with these variables interacting so far, will not end."""
        n, interactions = self._context.n, self._residuals.model.interactions
        if interactions > n * (n / 2 + TERMS_PER_VARIABLE):
            raise NotSparse
        pairs = len(interacting) * (len(interacting) - 1) / 2
        if interactions > max(pairs / 2, AUDITED_VARIABLES, self._next_audit):
            pool = sorted(interacting.union(self._active))
            if len(pool) > (AUDITED_VARIABLES if self._context.optimising else AFFORDABLE_BITS):
                self._next_audit = 4 * interactions
                if (yield from self._dense_everywhere(pool)):
                    raise NotSparse

    def _dense_everywhere(self, pool: list[int]) -> Task[bool]:
        """Whether random triples interact, or random pairs do as under a monotone link."""
        rng = self._context.rng
        chosen = sorted(rng.choice(pool, AUDITED_VARIABLES, replace=False).tolist())
        pairs, triples = list(combinations(chosen, 2)), list(combinations(chosen, 3))
        triples = [triples[i] for i in rng.permutation(len(triples))[:AUDITED_TRIPLES]]
        found: dict[Edge, float] = {}
        for edge in [*combinations(chosen, 1), *pairs, *triples]:
            rise = yield from self._residuals.rise(edge, "diagnosing")
            rise -= sum(c for subset, c in found.items() if set(subset) < set(edge))
            found[edge] = 0.0 if abs(rise) <= self._residuals.tolerance(len(edge)) else rise
        if len(terms := [edge for edge in triples if abs(found[edge]) > 0]) >= len(triples) / 2:
            if (yield from self.is_rounding(found[terms[0]], terms[0], everywhere=True)):
                return False
            # A small function can be this crowded and still have far fewer terms than points.
            return (
                self._context.optimising or len(pool) > 2 * AFFORDABLE_BITS or all(found.values())
            )
        # A link bends the sum, so each pair's term is about a constant times its singles' product.
        with np.errstate(all="ignore"):
            bends = np.array([np.divide(found[i, j], found[i,] * found[j,]) for i, j in pairs])
            usual = np.sort(bends)[len(bends) // 2]
            return bool(np.mean(np.abs(bends / usual - 1) < 0.5) > 0.7)
