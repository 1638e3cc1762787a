"""Sampling the network with cooling, for the points that promise the most."""

import numpy as np

from eda.arrays import Floats, Points
from eda.search.acquisition import Acquisition
from eda.search.fresh import Taken, distinct, stacked
from eda.search.protocol import Context

CHAINS = 3
"""Chains for one point. A batch gets more, by the square root of its size."""

TEMPERATURES = (0.5, 0.25, 0.1, 0.0, 0.0)
"""One for each step of a chain, in units of log expected improvement."""

MAX_NEIGHBOURS, SWAPS = 128, 16
"""A step chooses among at most so many single changes, and so many swaps."""

LISTED = 2048
"""A feasible set of up to this many points is rated whole."""

SHORTLIST_PER_POINT, MAX_SHORTLIST = 12, 1500
"""A batch is chosen from the best so many points that the chains have seen."""

PARTS = 4
"""Of those in one of so many parts of each range, only the best counts, or all would be alike."""


class Guided:
    """Gibbs chains on expected improvement, which start where the last ones ended."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.starts: Points = stacked(context, [])
        """Promising points from earlier calls, or from anywhere else."""
        space = context.space
        counts = space.knots - 1
        variables = np.repeat(np.arange(space.n), counts)
        shifts = 1 + np.arange(len(variables)) - (counts.cumsum() - counts)[variables]
        self._changes = np.column_stack([variables, shifts])
        # In a sample each variable counts alike, and short steps of an ordered one are likelier.
        lengths = np.minimum(shifts, space.sizes[variables] - shifts)
        chances = np.where((space.ordered & ~space.continuous)[variables], 1 / lengths, 1.0)
        chances /= np.bincount(variables, chances)[variables]
        self._chances = chances / chances.sum()

    def choose(self, promise: Acquisition, taken: Taken, count: int) -> list[Points]:
        """Up to `count` new points that are worth measuring together, and with those under way."""
        context = self._context
        pool = context.feasible.candidates
        pool = context.feasible.listed(LISTED) if pool is None else pool
        if pool is None and promise.swapping:
            pool = self._near(promise.leaders[0], taken, count)
        if pool is None:
            pool, promises = self._anneal(promise, count)
        else:
            promises = promise(pool)
        others = taken.under_way()[-MAX_SHORTLIST:]
        size = max(min(SHORTLIST_PER_POINT * (count + len(others)), MAX_SHORTLIST), count)
        pool = pool[np.argsort(-promises, kind="stable")]
        if context.space.continuous.any() and (count > 1 or len(others)):
            pool = pool[[point not in taken for point in pool]]
            pool = np.concatenate([distinct(context.space, pool, PARTS), pool])
        points = taken.new_among(pool, size)
        picks = [0][: len(points)]
        if len(points) and (count > 1 or len(others)):
            picks = promise.varied(others, points, count)
        self.starts = np.delete(points, picks, axis=0)[:CHAINS]
        return list(points[picks])

    def _near(self, point: Points, taken: Taken, count: int) -> Points | None:
        """New neighbours of a point, or None if too few are left."""
        context = self._context
        starts = np.tile(point, (CHAINS * MAX_NEIGHBOURS + count, 1))
        points = taken.new_among(context.feasible.moved(context.rng, starts))
        return points if len(points) >= count else None

    def _anneal(self, promise: Acquisition, count: int) -> tuple[Points, Floats]:
        """Every neighbour that the chains considered, and its promise."""
        context, rng, fittest = self._context, self._context.rng, promise.leaders
        width = int(CHAINS * np.sqrt(count))
        ranks = (len(fittest) ** rng.random(width)).astype(int) - 1 if len(fittest) else []
        starts = [
            *fittest[:1],
            *self.starts[: width // 3],
            *fittest[ranks],
            *context.random_points(1),
        ]
        chains, pools, promises, visited = starts[:width], [], [], set[bytes]()
        for temperature in TEMPERATURES:
            fresh = {point.tobytes(): point for point in chains if point.tobytes() not in visited}
            if not fresh:
                break
            visited.update(fresh)
            groups = self._neighbours(stacked(context, fresh.values()))
            allowed = context.feasible.contains(groups).reshape(groups.shape[:2])
            drawn = np.full(allowed.shape, -np.inf)
            drawn[allowed] = promise(groups[allowed])
            pools.append(groups[allowed])
            promises.append(drawn[allowed])
            drawn += temperature * rng.gumbel(size=drawn.shape)
            chains = list(groups[np.arange(len(groups)), drawn.argmax(axis=1)])
        return np.concatenate(pools), np.concatenate(promises)

    def _neighbours(self, points: Points) -> Points:
        """For each point: itself, its single changes or a sample of them, and some pairs."""
        context, space, rng = self._context, self._context.space, self._context.rng
        changes = self._changes
        if len(changes) > MAX_NEIGHBOURS:
            changes = rng.choice(changes, MAX_NEIGHBOURS, replace=False, p=self._chances)
        constrained = context.feasible.constrained
        pairs = rng.choice(changes, (MAX_NEIGHBOURS if constrained else SWAPS, 2))
        steps = np.concatenate([np.stack([changes, changes], axis=1), pairs])
        groups = np.repeat(points[:, None], 1 + len(steps), axis=1)
        if space.conditional:  # a variable that a move makes active may start anywhere
            anywhere = space.levels_at(rng.random(groups.shape))
            groups = np.where(space.active(groups), groups, anywhere)
        for variables, shifts in steps.transpose(1, 2, 0):
            levels = (space.snapped(points)[:, variables] + shifts) % space.sizes[variables]
            if (along := space.continuous[variables]).any():
                which = np.tile(variables[along], len(points))
                moved = space.stepped(rng, np.repeat(points, along.sum(), axis=0), which)
                levels[:, along] = moved[np.arange(len(which)), which].reshape(len(points), -1)
            groups[:, 1 + np.arange(len(steps)), variables] = levels
        groups = space.pinned(groups)
        if constrained:
            moved = context.feasible.moved(rng, np.repeat(points, len(pairs), axis=0))
            groups[:, -len(pairs) :] = moved.reshape(len(points), -1, space.n)
        return groups
