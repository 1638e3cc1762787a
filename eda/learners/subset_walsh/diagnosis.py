"""Noticing early that residuals will not vanish, and telling rounding from real structure."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from eda.arrays import Edge, Floats
from eda.learners.subset_walsh.lanes import Task
from eda.learners.subset_walsh.residuals import Residuals

FAINT = 1 / 16
"""A signal under this share of a typical flip's effect may be rounding."""

NEGLIGIBLE = 1e-6
"""Under this share it may be rounding even if the values lie on no grid."""

ROUNDING_TRIALS = 12
"""So many random sets of flips are tried; rounding shows in a third of them or more."""

AUDITED_VARIABLES, AUDITED_TRIPLES = 6, 8
"""The sample of random variables, and of their triples, by which density is judged."""

AFFORDABLE_BITS = 12
"""Up to this many variables, even a function with every term is learned exactly."""

TERMS_PER_VARIABLE = 400
"""Exact growth is given up beyond all pairs and this many further terms a variable."""

DEAD_ENDS = 16
"""Growth is given up after this many signals led nowhere, and one more for every four terms."""

OVERSIZED = 3
"""It is also given up when this many led past the largest order; one may be a wrong turn."""

COARSE = 1.0
"""Rounding is too coarse when n of its errors exceed this many typical effects."""


class NotSparse(Exception):
    """No exact model of an affordable size exists."""

    def __init__(self, hints: Iterable[Edge] = ()) -> None:
        self.hints = [edge for edge in hints if len(edge) > 1]
        """The edges found so far that are worth keeping."""


class Diagnosis:
    """Cheap alarms, each followed by a fair test on variables drawn at random."""

    def __init__(self, residuals: Residuals, effects: Floats) -> None:
        self._residuals, self._context = residuals, residuals.context
        self._active = np.flatnonzero(np.abs(effects) > 0)
        self._effects = np.abs(effects[self._active])
        self._typical = float(np.median(self._effects)) if len(self._active) else 0.0
        self._faint_signals = 0
        self._next_audit = 0
        self._dead_ends = self._oversized = 0

    def is_rounding(self, residual: float, size: int) -> Task[bool]:
        """Whether unrelated sets of flips show the same faint residual; if so, tolerate it."""
        residuals, rng, step = self._residuals, self._context.rng, abs(residual)
        if step > FAINT * self._typical or not self._could_be_grid(step):
            return False
        self._faint_signals += 1
        if self._faint_signals.bit_count() > 1:  # test the 1st, 2nd, 4th... such signal
            return False
        size = min(max(size, 3), len(self._active))
        pool = rng.permutation(self._active)[: 2 * size + 4]
        for variable in pool.tolist():
            yield from residuals.measure((variable,), "diagnosing")
        alike = 0
        for _ in range(ROUNDING_TRIALS):
            flips = residuals.flips_of(rng.permutation(pool)[:size])
            alike += step / 4 < abs((yield from residuals.at(flips, "diagnosing"))) < step * 4
        if alike < ROUNDING_TRIALS // 4:
            return False
        residuals.rounding = max(residuals.rounding, step / 2)
        if residuals.rounding * self._context.n > COARSE * self._typical:
            raise NotSparse
        self._faint_signals = 0
        return True

    def note_dead_end(self, *, too_large: bool) -> None:
        """Count a signal that led to no edge, and raise NotSparse if that keeps happening."""
        terms = self._residuals.model.terms
        self._dead_ends += 1
        self._oversized += too_large
        if self._oversized >= OVERSIZED or self._dead_ends > DEAD_ENDS + len(terms) / 4:
            raise NotSparse(terms)

    def require_sparse(self, interacting: int) -> Task[None]:
        """Raise NotSparse if growth, with so many variables interacting so far, will not end."""
        n, interactions = self._context.n, self._residuals.model.interactions
        if n <= AFFORDABLE_BITS and not self._context.optimising:
            return
        if interactions > n * (n / 2 + TERMS_PER_VARIABLE):
            raise NotSparse
        crowded = interacting >= 4 and interactions > 0.3 * interacting * (interacting - 1)
        if crowded and interactions >= self._next_audit and len(self._active) >= AUDITED_VARIABLES:
            self._next_audit = 4 * interactions
            if n > AFFORDABLE_BITS and (yield from self._dense_everywhere()):
                raise NotSparse

    def _could_be_grid(self, step: float) -> bool:
        """Whether all effects are multiples of the step, or of a small fraction of it."""
        multiples = self._effects[:, None] / step * np.arange(1, 9)
        on_grid = (np.abs(multiples - multiples.round()) < 1e-3).mean(axis=0) > 0.9
        return bool(on_grid.any()) or step < NEGLIGIBLE * self._typical

    def _dense_everywhere(self) -> Task[bool]:
        """Whether random triples interact, or random pairs do as under a monotone link."""
        rng = self._context.rng
        chosen = sorted(rng.choice(self._active, AUDITED_VARIABLES, replace=False).tolist())
        triples = list(combinations(chosen, 3))
        sample = [
            *combinations(chosen, 1),
            *combinations(chosen, 2),
            *(triples[i] for i in rng.permutation(len(triples))[:AUDITED_TRIPLES]),
        ]
        found: dict[Edge, float] = {}
        for edge in sample:
            rise = yield from self._residuals.rise(edge, "diagnosing")
            rise -= sum(c for subset, c in found.items() if set(subset) < set(edge))
            found[edge] = 0.0 if abs(rise) <= self._residuals.tolerance(len(edge)) else rise
        if sum(abs(c) > 0 for edge, c in found.items() if len(edge) == 3) >= AUDITED_TRIPLES / 2:
            return True
        # A link bends the sum, so each pair's term is about a constant times its singles' product.
        with np.errstate(divide="ignore", invalid="ignore"):
            bends = np.array(
                [np.divide(found[i, j], found[i,] * found[j,]) for i, j in combinations(chosen, 2)]
            )
            return bool(np.mean(np.abs(bends / np.nanmedian(bends) - 1) < 0.5) > 0.7)
