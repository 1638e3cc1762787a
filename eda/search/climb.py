"""First-improvement hill climbing, which also measures what each variable's flip does."""

import numpy as np

from eda.arrays import Bits, Edge, Floats, Indices
from eda.search.protocol import Batch, Context, Probing
from eda.walsh.model import WalshModel

PATIENCE, SWEEPS = 100, 4
"""The climb ends when so many flips in a row (at most n) bring no gain, or after so many sweeps."""

PLATEAU_PATIENCE, PLATEAU_SWEEPS = 2.5, 6
"""Where most flips change nothing, gains wait on a lucky drift: its patience is this times n."""

UNCHANGED = 8
"""A sweep is dropped if it begins with this many flips that have the effect they had last time."""

UNBOUNDED_GROWTH = 2
"""Orders are taken to have no bound if climbing multiplies the variables that matter by this."""


class Climb:
    """Flips the variables in a random order, keeping each flip that does no harm."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.point, self.value = np.zeros(context.n, dtype=np.uint8), -np.inf
        self.effects: Floats = np.full(context.n, np.nan)
        """What flipping each variable away from its present state did when last tried."""
        self.unbounded = False
        """Whether more variables matter as fitness rises, so that no sparse model will fit."""

    def run(self) -> Probing[None]:
        """Climb from the best point known. If only the model is wanted, one sweep will do."""
        context = self._context
        order, base, density = context.rng.permutation(context.n), None, 0.5
        while context.archive.best_row is None:
            start = (context.rng.random(context.n) < density).astype(np.uint8)
            base = yield from self._step(start, order[: context.batch_size - 1])
            density = context.rng.random()  # constraints often leave only the sparse or the dense
        yield from self._sweep(order[np.isnan(self.effects[order])], base=base)
        active = self._active()
        if context.optimising and active >= context.n / 2:
            yield from self._sweep(np.tile(order, SWEEPS - 1), min(PATIENCE, context.n))
        elif context.optimising:
            yield from self._sweep(np.tile(order, PLATEAU_SWEEPS - 1), PLATEAU_PATIENCE * context.n)
            self.unbounded = self._active() >= UNBOUNDED_GROWTH * max(active, 1)

    def _sweep(
        self, order: Indices, patience: float = np.inf, base: Bits | None = None
    ) -> Probing[None]:
        """Try these flips, a batch at a time, from `base` or else the best point known."""
        archive, width = self._context.archive, min(self._context.batch_size, self._context.n)
        self._take_best()
        base, done, idle = self.point if base is None else base, 0, 0
        unchanged = self._active() >= len(self.effects) / 2  # zeros prove nothing
        while done < len(order) and idle < patience and not (unchanged and done >= UNCHANGED):
            variables = order[done : done + width - (base not in archive)]
            effects, record = self.effects[variables], archive.best_row
            base = yield from self._step(base, variables)
            done += len(variables)
            idle = idle + len(variables) if archive.best_row == record else 0
            unchanged = unchanged and np.allclose(self.effects[variables], effects, 1e-9, 0)
        if base not in archive:
            yield from self._step(base, order[:0])
        self._take_best()

    def model(self) -> WalshModel:
        """The effects seen so far, as a model with no interactions."""
        effects = np.nan_to_num(self.effects)
        slopes = (effects * np.where(self.point, -0.5, 0.5)).tolist()
        terms: dict[Edge, float] = {(i,): slope for i, slope in enumerate(slopes) if slope}
        constant = self.value + effects.sum() / 2 if np.isfinite(self.value) else 0.0
        return WalshModel(len(slopes), terms, constant)

    def _active(self) -> int:
        """How many variables have an effect."""
        return int(np.count_nonzero(self.effects))

    def _take_best(self) -> None:
        archive = self._context.archive
        if (row := archive.best_row) is not None and archive.values[row] > self.value:
            self._move(archive.points(row), archive.values[row])

    def _move(self, point: Bits, value: float) -> None:
        self.effects[point != self.point] *= -1
        self.point, self.value = point, float(value)

    def _step(self, base: Bits, variables: Indices) -> Probing[Bits]:
        """Evaluate a base and flips of it. Returns the next base: all harmless flips at once."""
        trials = np.tile(base, (1 + len(variables), 1))
        trials[1 + np.arange(len(variables)), variables] ^= 1
        values = yield Batch(trials, "climbing")  # the base is free unless it joins several flips
        if not np.isfinite(values[0]):
            self._take_best()
            return self.point
        self._move(base, values[0])
        gains = np.where(np.isfinite(values[1:]), values[1:] - values[0], np.nan)
        self.effects[variables] = gains
        if len(kept := variables[gains >= 0]):
            best = 1 + int(np.nanargmax(gains))
            self._move(trials[best], values[best])
        following = base.copy()
        following[kept] ^= 1
        return following
