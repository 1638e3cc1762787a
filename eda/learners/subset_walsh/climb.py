"""Finding the anchor by a greedy climb, so that the first probes double as search."""

import numpy as np

from eda.arrays import Floats, Indices
from eda.search.protocol import Batch, Context, Probing
from eda.walsh.model import WalshModel

PATIENCE = 0.5
"""After the first sweep, the climb ends when this share of n flips in a row bring no gain."""

MOST_SWEEPS = 6
"""It ends after this many sweeps at the latest."""

UNCHANGED = 8
"""A sweep is dropped if it begins with this many flips that do just what they did last time."""


class Climb:
    """Flips the variables in a random order, keeping each flip that does no harm."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.point, self.value = np.zeros(context.n, dtype=np.uint8), -np.inf
        self.effects: Floats = np.full(context.n, np.nan)
        """What flipping each variable away from its present state did when last tried."""

    def run(self) -> Probing[None]:
        """Climb from the best point known. If only the model is wanted, one sweep will do."""
        context = self._context
        density = 0.5
        while context.archive.best_row is None:
            draws = context.rng.random((1, context.n))
            yield Batch((draws < density).astype(np.uint8), "climbing")
            density = context.rng.random()  # constraints often leave only the sparse or the dense
        order = context.rng.permutation(context.n)
        yield from self.sweep(order)
        if context.optimising:
            yield from self.sweep(np.tile(order, MOST_SWEEPS - 1), patience=PATIENCE * context.n)

    def sweep(self, order: Indices, patience: float = np.inf) -> Probing[None]:
        """Try these flips from the best point known, a batch at a time."""
        archive, width = self._context.archive, min(self._context.batch_size, self._context.n)
        if (row := archive.best_row) is not None and archive.values[row] > self.value:
            self.point, self.value = archive.points(row), float(archive.values[row])
        idle, unchanged = 0, True
        for start in range(0, len(order), width):
            variables = order[start : start + width]
            effects, value = self.effects[variables], self.value
            yield from self._step(variables)
            idle = 0 if self.value > value else idle + width
            unchanged = unchanged and np.allclose(self.effects[variables], effects, 1e-9, 0)
            if idle >= patience or (unchanged and start + width >= UNCHANGED):
                return

    def model(self) -> WalshModel:
        """The effects seen so far, as a model with no interactions."""
        effects = np.nan_to_num(self.effects)
        slopes = (effects * np.where(self.point, -0.5, 0.5)).tolist()
        terms = {(variable,): slope for variable, slope in enumerate(slopes) if slope}
        constant = self.value + effects.sum() / 2 if np.isfinite(self.value) else 0.0
        return WalshModel(len(slopes), terms, constant)

    def _step(self, variables: Indices) -> Probing[None]:
        trials = np.tile(self.point, (len(variables), 1))
        trials[np.arange(len(variables)), variables] ^= 1
        values = yield Batch(trials, "climbing")
        gains = self.effects[variables] = np.where(np.isfinite(values), values - self.value, np.nan)
        if not len(kept := variables[gains >= 0]):
            return
        best = int(np.nanargmax(gains))
        point, value = trials[best], values[best]
        if len(kept) > 1:
            together = self.point.copy()
            together[kept] ^= 1
            (joint,) = yield Batch(together[None], "climbing")
            point, value = (together, joint) if joint >= value else (point, value)
        self.effects[point != self.point] *= -1
        self.point, self.value = point, float(value)
