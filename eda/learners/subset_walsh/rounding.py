"""Telling the rounding of values from faint but real structure."""

import numpy as np

from eda.arrays import Edge, Floats
from eda.learners.subset_walsh.residuals import Residuals
from eda.search.tasks import Task
from eda.walsh.precision import is_single_precision

FAINT = 1 / 16
"""A term may be rounding if it is under this share of a typical effect, and on their grid."""

NEGLIGIBLE = 1e-4
"""Under this share it needs no grid, if terms like it are everywhere."""

GRID_UNITS = 10
"""A rounding term is at most this many units of the grid."""

WIDER = 32
"""Nor does it need a grid if it is within this factor of the rounding that is tolerated already."""

TRIALS, CHANGES = 9, 5
"""Of so many further flips, so many change rounding. Only an edge's own variables change a term."""

TOO_COARSE = 4
"""If n steps of rounding add up to more than this many typical effects, they hide real edges."""


class Rounding:
    """Tests faint terms, and widens the tolerance when one turns out to be rounding."""

    def __init__(self, residuals: Residuals, effects: Floats) -> None:
        self._residuals = residuals
        self._effects = np.abs(effects[np.abs(effects) > 0])
        self._typical = float(np.median(self._effects)) if len(self._effects) else 0.0
        self._strong = np.flatnonzero(np.abs(effects) >= self._typical * (1 - FAINT))
        self._step, self._candidates = 0.0, 0
        archive = residuals.context.archive
        # The errors of a float32 sum cling to its addends as real terms do, so no test would tell.
        values = archive.values[archive.usable()]
        if residuals.context.link is None and is_single_precision(values):
            residuals.tolerate(2 * float(np.finfo(np.float32).eps) * float(np.abs(values).max()))

    @property
    def too_coarse(self) -> bool:
        """Whether the tolerance has grown so wide that an exact model would mean nothing."""
        return self._step * self._residuals.context.n > TOO_COARSE * self._typical

    def explains(self, residual: float, flips: Edge, *, everywhere: bool = False) -> Task[bool]:
        """Whether a residual that needs the last two of these flips is only rounding.

        Unless such terms are everywhere, only the 1st, 2nd, 4th... candidate is worth the test.
        """
        step = abs(residual)
        if len(flips) < 2 or not 0 < step < FAINT * self._typical:
            return False
        gridless = max(WIDER * self._residuals.rounding, everywhere * NEGLIGIBLE * self._typical)
        if step > gridless and not self._on_grid(step):
            return False
        self._candidates += 1
        due = everywhere or self._candidates.bit_count() == 1
        if not (due and (yield from self._varies_with_any_flip(flips))):
            return False
        self._step, self._candidates = max(self._step, step), 0
        return self._residuals.tolerate(step / 2)

    def _on_grid(self, step: float) -> bool:
        multiples = self._effects[:, None] / step * np.arange(1, GRID_UNITS + 1)
        return bool((np.abs(multiples - multiples.round()) < 1e-3).mean(axis=0).max() > 0.9)

    def _varies_with_any_flip(self, flips: Edge) -> Task[bool]:
        """Whether the last pair's coefficient changes, by about its own size, with any variable."""
        background, pair = flips[:-2], flips[-2:]
        others = self._residuals.context.rng.permutation(np.setdiff1d(self._strong, flips))
        if not abs(own := (yield from self._coupling(pair, background))) > 0:
            return False
        changes = 0
        for other in others[:TRIALS].tolist():
            coupling = yield from self._coupling(pair, (*background, other))
            changes += 1 / 4 < abs(coupling / own - 1) < 5
        return changes >= CHANGES

    def _coupling(self, pair: Edge, background: Edge) -> Task[float]:
        """The pair's entry in its subset Walsh transform on one background, times ±4."""
        total = 0.0
        for part, sign in (pair, 1), (pair[:1], -1), (pair[1:], -1), ((), 1):
            total += sign * (yield from self._residuals.rise(background + part, "diagnosing"))
        return total
