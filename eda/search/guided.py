"""Sampling the network with cooling, for the points that promise the most."""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr, ndtr

from eda.arrays import Floats, Points
from eda.network.posterior import Posterior
from eda.search.fresh import Taken, stacked
from eda.search.protocol import Context

CHAINS = 3
"""Chains for one point. A batch gets more, by the square root of its size."""

TEMPERATURES = (0.5, 0.25, 0.1, 0.0, 0.0)
"""One for each step of a chain, in units of log expected improvement."""

EXPLORATION = 1.5
"""Deviations count for this much more, since expected improvement looks only one step ahead."""

MAX_NEIGHBOURS, SWAPS = 128, 16
"""A step chooses among at most so many single changes, and so many swaps."""

LISTED = 2048
"""A feasible set of up to this many points is rated whole."""

RATED_AT_ONCE = 500
"""Larger arrays leave the cache, and cost more for each point."""

SHORTLIST_PER_POINT, MAX_SHORTLIST = 12, 1500
"""A batch is chosen from the best so many points that the chains have seen."""


class Guided:
    """Gibbs chains on expected improvement, which start where the last ones ended."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.starts: Points = stacked(context, [])
        """Promising points from earlier calls, or from anywhere else."""
        space = context.space
        variables = np.repeat(np.arange(space.n), space.sizes - 1)
        shifts = 1 + np.arange(len(variables)) - (space.offsets - np.arange(space.n + 1))[variables]
        self._changes = np.column_stack([variables, shifts])
        # In a sample each variable counts alike, and short steps of an ordered one are likelier.
        lengths = np.minimum(shifts, space.sizes[variables] - shifts)
        chances = np.where(space.ordered[variables], 1 / lengths, 1.0)
        chances /= np.bincount(variables, chances)[variables]
        self._chances = chances / chances.sum()

    def choose(
        self, posterior: Posterior, log_chance: Callable[[Points], Floats], taken: Taken, count: int
    ) -> list[Points]:
        """Up to `count` new points that are worth measuring together, and with those under way.

        `log_chance` says how likely a point is to have a value at all.
        """
        context = self._context
        feasible = context.feasible.contains(posterior.points)
        heights = (posterior.fitted() if context.noisy else posterior.scores)[feasible]
        known, best = posterior.points[feasible], heights.max(initial=posterior.scores.min())

        def rate(points: Points) -> Floats:
            means, across = posterior.means(points)
            variances = posterior.variances(points, posterior.whitened(across))
            return _log_improvement(means - best, variances) + log_chance(points)

        def promise(points: Points) -> Floats:
            parts = np.array_split(points, 1 + len(points) // RATED_AT_ONCE)
            return np.concatenate([rate(part) for part in parts])

        pool = context.feasible.candidates
        pool = context.feasible.listed(LISTED) if pool is None else pool
        if pool is None:
            pool, promises = self._anneal(promise, known[np.argsort(-heights)], count)
        else:
            promises = promise(pool)
        others = stacked(context, [*context.pending.values(), *taken.chosen.values()])[
            -MAX_SHORTLIST:
        ]
        size = max(min(SHORTLIST_PER_POINT * (count + len(others)), MAX_SHORTLIST), count)
        shortlist = Taken(context, dict(taken.chosen))
        for point in pool[np.argsort(-promises, kind="stable")]:
            if shortlist.choose([point]) and len(shortlist.chosen) >= size + len(taken.chosen):
                break
        points = stacked(context, shortlist.chosen.values())[len(taken.chosen) :]
        picks = [0][: len(points)]
        if len(points) and (count > 1 or len(others)):
            picks = _varied(posterior, others, points, best, log_chance(points), count)
        self.starts = np.delete(points, picks, axis=0)[:CHAINS]
        return list(points[picks])

    def _anneal(
        self, promise: Callable[[Points], Floats], fittest: Points, count: int
    ) -> tuple[Points, Floats]:
        """Every neighbour that the chains considered, and its promise."""
        context, rng = self._context, self._context.rng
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
        for variables, shifts in steps.transpose(1, 2, 0):
            levels = (points[:, variables] + shifts) % space.sizes[variables]
            groups[:, 1 + np.arange(len(steps)), variables] = levels
        if constrained:
            moved = context.feasible.moved(rng, np.repeat(points, len(pairs), axis=0))
            groups[:, -len(pairs) :] = moved.reshape(len(points), -1, space.n)
        return groups


def _varied(
    posterior: Posterior,
    others: Points,
    points: Points,
    best: float,
    log_chances: Floats,
    count: int,
) -> list[int]:
    """Pick in turn, each time as if the picks so far had given their predicted values."""
    both, first = np.concatenate([others, points]), len(others)
    means, across = posterior.means(both)
    known = posterior.whitened(across)
    covariance = posterior.prior_covariance(both, both) - known @ known.T
    variances, log_chances = covariance.diagonal().copy(), np.append(np.zeros(first), log_chances)
    directions = np.zeros((first + min(count, len(points)), len(both)))
    log_chances[:first], picks = -np.inf, []
    for turn, direction in enumerate(directions):
        pick = turn
        if turn >= first:
            pick = int((_log_improvement(means - best, variances) + log_chances).argmax())
            picks.append(pick - first)
        direction[:] = covariance[pick] - directions[:turn, pick] @ directions[:turn]
        direction /= np.sqrt(max(variances[pick], 0) + posterior.prior.noise)
        variances -= direction**2
        best, log_chances[pick] = max(best, means[pick]), -np.inf
    return picks


def _log_improvement(gains: Floats, variances: Floats) -> Floats:
    """The log of the expected improvement, which ranks points also where that underflows."""
    deviations = EXPLORATION * np.sqrt(np.maximum(variances, 1e-12))
    z = gains / deviations
    near = np.maximum(z, -5.0)
    exact = np.log(near * ndtr(near) + np.exp(-(near**2) / 2) / np.sqrt(2 * np.pi))
    tail = log_ndtr(np.minimum(z, -5.0)) - log_ndtr(-5.0)
    logs: Floats = np.log(deviations) + exact + tail
    return logs
