"""First-improvement hill climbing, which also measures what changing each variable does."""

from collections import deque
from math import isclose, isnan, nan

import numpy as np

from eda.arrays import Edge, Floats, Indices, Points
from eda.search.groups import GroupSize
from eda.search.protocol import Batch, Context, Probing
from eda.search.tasks import Task, TaskPool, value_at
from eda.walsh.link import Link
from eda.walsh.model import WalshModel

SWEEPS, PLATEAU_SWEEPS = 4, 6
"""The most sweeps over the variables, and the most where most changes have no effect."""

PATIENCE = 100
"""A sweep ends when so many changes in a row, at most n, bring no gain."""

IDLE_SWEEPS = 2
"""On a plateau, gains wait on a lucky drift, so the climb ends after so many sweeps without one."""

UNCHANGED = 8
"""Effects are taken to be up to date once so many in a row are what they were last time."""

UNBOUNDED_GROWTH = 2
"""Orders are taken to have no bound if climbing multiplies the variables that matter by this."""

SAME = 1e-9
"""Effects that differ by less than this share are the same."""


class Climb:
    """Changes the variables in a random order, keeping each change that does no harm.

    Where few variables have an effect, they are changed in groups, and a group that has one is
    halved. With several workers, the changes that were kept are joined and evaluated together.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self.point: Points = np.zeros(context.n, dtype=context.space.dtype)
        self.effects: Floats = np.where(context.space.sizes > 1, np.nan, 0.0)
        """What changing each variable from its present level did when last tried."""
        self._ends = np.full((context.n, 2), np.nan)  # the two values behind each effect
        self.unbounded = False
        """Whether more variables matter as fitness rises, so that no sparse model will fit."""
        self._requested: Points | None = None

    def run(self) -> Probing[None]:
        """Climb from the best point known.

        One sweep will do if only the model is wanted, or if a prior says where its edges are.
        """
        context, archive = self._context, self._context.archive
        yield from self._find_start()
        order = context.rng.permutation(context.n)
        yield from self._sweep(order)
        if not context.optimising or context.prior:
            return
        if (active := int(np.count_nonzero(self.effects))) >= context.n / 2:
            yield from self._sweep(np.tile(order, SWEEPS - 1), min(PATIENCE, context.n))
            return
        records = [archive.best_row]
        while len(records) < PLATEAU_SWEEPS and records.count(records[-1]) <= IDLE_SWEEPS:
            order, idle = context.rng.permutation(context.n), self.effects == 0
            yield from self._sweep(order[~idle[order]])
            yield from self._sweep(order[idle[order]])
            records.append(archive.best_row)
        self.unbounded = bool(np.count_nonzero(self.effects) >= UNBOUNDED_GROWTH * max(active, 1))

    def effects_on(self, link: Link | None) -> Floats:
        """The effects on a link's scale."""
        if link is None:
            return self.effects
        return np.where(self.effects == 0, 0.0, np.diff(link(self._ends))[:, 0])

    def model(self) -> WalshModel:
        """The effects of the two-level variables so far, as a model with no interactions."""
        archive, space = self._context.archive, self._context.space
        effects = np.nan_to_num(self.effects) * (space.sizes == 2)
        slopes = (effects * np.where(self.point, -0.5, 0.5)).tolist()
        terms: dict[Edge, float] = {(i,): slope for i, slope in enumerate(slopes) if slope}
        best = 0.0 if archive.best_row is None else float(archive.values[archive.best_row])
        return WalshModel(space.n if space.binary else space, terms, best + effects.sum() / 2)

    def _find_start(self) -> Probing[None]:
        context, first = self._context, True
        while context.archive.best_row is None:
            points = context.random_points(context.batch_size)
            if not first:  # undeclared constraints often leave only the sparse or the dense
                extremes = (context.space.sizes - 1) * context.rng.integers(2)
                held = context.rng.random(points.shape) < context.rng.random((len(points), 1))
                points = np.where(held, extremes, points).astype(points.dtype)
            yield Batch(points, "climbing")
            first = False
        self._move_to_best()

    def _sweep(self, order: Indices, patience: float = np.inf) -> Probing[None]:
        """Try these variables in turn, and end at the best point known."""
        order = order[self._context.space.sizes[order] > 1]
        archive, size, waiting = self._context.archive, GroupSize(), deque(order.tolist())
        expected = self.effects[order[:UNCHANGED]]
        record, idle = archive.best_row, 0

        def next_task() -> Task[float] | None:
            nonlocal record, idle
            if archive.best_row != record:
                record, idle = archive.best_row, 0
            done = len(order) - len(waiting)
            if done == UNCHANGED + self._context.batch_size - 1 and expected.any():
                idle += len(order) * np.allclose(self.effects[order[:UNCHANGED]], expected, SAME, 0)
            if not waiting or idle >= min(patience, len(order)):
                return None
            group = [waiting.popleft() for _ in range(min(size(), len(waiting)))]
            idle += len(group)
            return self._test(group, size)

        pool = TaskPool(self._context, next_task)
        while batch := pool.next_batch():
            yield batch
        if self.point not in archive:
            yield Batch(self.point[None], "climbing")
        rows = archive.rows_of(self.point)
        if not (rows and archive.values[rows[0]] == archive.values[archive.best_row]):
            self._move_to_best()

    def _test(self, group: list[int], size: GroupSize, gain: float = nan) -> Task[float]:
        """Find the effects within a group, whose joint gain may be known. Returns that gain."""
        if isnan(gain) or (gain and len(group) == 1):
            gain = yield from self._try(group)
        if gain == 0 or len(group) == 1:
            size.note(len(group), hit=gain != 0)
            if gain == 0:
                self.effects[group] = 0
            return gain
        first = yield from self._test(group[: len(group) // 2], size)
        rest = 0.0 if isclose(gain, first, rel_tol=SAME) else gain - first
        yield from self._test(group[len(group) // 2 :], size, rest)
        return gain

    def _try(self, group: list[int]) -> Task[float]:
        """The gain of changing a group. The change is kept if it is neutral, or one and a gain."""
        context = self._context
        yield None
        if self.point is not self._requested and self.point not in context.archive:
            self._requested = self.point
            yield from value_at(context, self.point, "climbing")
            yield None
        base, trial, sizes = self.point, self.point.copy(), context.space.sizes[group]
        trial[group] = (base[group] + context.rng.integers(1, sizes)) % sizes
        after = yield from value_at(context, trial, "climbing")
        if isnan(before := (yield from value_at(context, base, "climbing"))):
            self._move_to_best()
        gain = after - before
        if len(group) == 1:
            self.effects[group], self._ends[group] = gain, (before, after)
        if gain == 0 or (gain > 0 and len(group) == 1):
            self._move(np.where(trial != base, trial, self.point))
        return gain

    def _move_to_best(self) -> None:
        archive = self._context.archive
        assert archive.best_row is not None
        self._move(archive.points(archive.best_row))

    def _move(self, point: Points) -> None:
        moved = point != self.point
        self.effects[moved], self._ends[moved] = -self.effects[moved], self._ends[moved, ::-1]
        self.point = point
