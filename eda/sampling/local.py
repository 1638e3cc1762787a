"""Iterated local search, for what compiled loops cannot read: tests, curves and a dense part."""

from functools import cached_property

import numpy as np

from eda.arrays import Flags, Points
from eda.sampling.network import ROUNDING
from eda.space.feasible import FeasibleSet
from eda.walsh.model import WalshModel

NEIGHBOURS = 512
"""A step looks at so many single changes and so many swaps, or at all if there are fewer."""

REPAIRED = 64
"""Under bounds it also looks at so many moves with repairs, which reach where swaps cannot."""

KICK = 3
"""The random moves that lead away from a local optimum."""

TESTS_PER_SWEEP, SCORES_PER_SWEEP = 4, 64
"""How many calls of a test, or values of the model, are charged as one sweep."""


class LocalSearch:
    """Takes the best feasible neighbour, and so tests only those that are better than it."""

    def __init__(
        self, model: WalshModel, feasible: FeasibleSet, fixed: Flags, rng: np.random.Generator
    ) -> None:
        self.model, self.feasible, self.fixed, self.rng = model, feasible, fixed, rng
        self._verdicts: dict[bytes, bool] = {}
        self._sweeps_left = 0.0

    def improve(self, start: Points, guess: Points, sweeps: int) -> Points:
        """A point no worse than the feasible start. The guess is good, but may be infeasible."""
        self._sweeps_left, pinned = sweeps, self.model.space.pinned
        best = self._climb(start)
        if (guess != start).any():
            best = self._better(best, self._climb(guess))
        while self._sweeps_left > 0:
            kicked = best
            for _ in range(KICK):
                kicked = self.feasible.moved(self.rng, kicked)[0]
            best = self._better(best, self._climb(pinned(np.where(self.fixed, start, kicked))))
        return best

    def nearest(self, start: Points, found: Points) -> Points:
        """A feasible point as good as both, with the start's level wherever that loses nothing."""
        least = self.model.at(found) - self._tie
        if self.model.at(start) >= least:
            return start
        point = found.copy()
        for i in np.flatnonzero(found != start):
            point[i] = start[i]
            if self.model.at(point) < least or not self._allows(point):
                point[i] = found[i]
        return point

    @cached_property
    def _tie(self) -> float:
        tables = sum(np.abs(table).max() for table in self.model.tables.values())
        magnitude = np.abs(self.model.flat.coefficients).sum() + tables + abs(self.model.constant)
        return float(ROUNDING * magnitude)

    def _better(self, holder: Points, challenger: Points) -> Points:
        gains = self.model.at(challenger) > self.model.at(holder) + self._tie
        return challenger if gains and self._allows(challenger) else holder

    def _allows(self, point: Points) -> bool:
        key = point.tobytes()
        if key not in self._verdicts:
            self._verdicts[key] = bool(self.feasible.contains(point)[0])
            self._sweeps_left -= 1 / TESTS_PER_SWEEP
        return self._verdicts[key]

    def _climb(self, point: Points) -> Points:
        """Climb to a local optimum. From an infeasible point, any feasible neighbour is a gain."""
        while True:
            near = self._neighbours(point)
            values = self.model.at(near)
            self._sweeps_left -= 1 + len(near) / SCORES_PER_SWEEP
            least = self.model.at(point) + self._tie if self._allows(point) else -np.inf
            ranked = np.argsort(-values, kind="stable")[: np.count_nonzero(values > least)]
            step = next((near[k] for k in ranked if self._allows(near[k])), None)
            if step is None:
                return point
            point = step

    def _neighbours(self, point: Points) -> Points:
        space, rng = self.model.space, self.rng
        if space.closed and not (space.conditional or space.continuous.any()):
            near = self._changes_and_swaps(point)
        else:
            variables = rng.choice(np.flatnonzero(space.active(point)), NEIGHBOURS)
            near = space.pinned(space.stepped(rng, np.tile(point, (NEIGHBOURS, 1)), variables))
        if self.feasible.constrained and (region := self.feasible.region).bounds:
            near = np.concatenate([near, region.proposed(rng, np.tile(point, (REPAIRED, 1)))])
            near = near[region.within_bounds(near)]
        changed = near != point
        useful: Points = near[changed.any(axis=1) & ~changed[:, self.fixed].any(axis=1)]
        return useful

    def _changes_and_swaps(self, point: Points) -> Points:
        space, rng = self.model.space, self.rng
        cells = rng.permutation(space.offsets[-1])[:NEIGHBOURS]
        variables = np.searchsorted(space.offsets, cells, side="right") - 1
        singles = np.tile(point, (len(cells), 1))
        singles[np.arange(len(cells)), variables] = cells - space.offsets[variables]

        # Every useful swap has a variable that is not at the commonest level.
        unusual = np.flatnonzero(point != np.bincount(point).argmax())
        pairs = len(unusual) * space.n
        i, j = np.divmod(rng.choice(pairs, min(pairs, NEIGHBOURS), replace=False), space.n)
        i = unusual[i]
        swaps = np.tile(point, (len(i), 1))
        swaps[np.arange(len(i)), i], swaps[np.arange(len(i)), j] = point[j], point[i]

        return np.concatenate([singles, swaps[space.sizes[i] == space.sizes[j]]])
