"""What a predicted point is worth: one rule for one objective, for several, and for requirements.

It is the integral of P(objectives >= z) over the z that no evaluated point dominates, times the
chance that the requirements are met. With one objective that is expected improvement, and with
several the expected gain in hypervolume (Emmerich et al., 2006). Outcomes count as independent, so
the integral is a sum of products over the cells of a grid through the front's points.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr, ndtr

from eda.arrays import Flags, Floats, Indices, Points
from eda.network.posterior import Posterior
from eda.search.fresh import FIRST_POINTS
from eda.search.gains import idle_variables, last_gain
from eda.search.models import OutcomeModel
from eda.search.moves import needs_swaps
from eda.search.outcomes import OutcomeArchive, undominated
from eda.search.protocol import Context
from eda.search.untried import Untried

EXPLORATION = 1.5
"""Deviations count for this much more, since expected improvement looks only one step ahead.

A volume multiplies the objectives' gains, so they share the factor.
"""

SWAP_EXPLORATION = 0.4
"""The same when k of n are chosen. Few budgets cover even the k(n - k) swaps of one point."""

STALL = 10
"""After so many evaluations without a gain that matters, untried levels count in full."""

LOG_NEVER = -1e6
"""The log of a chance so small that such a point is chosen only if there is no other."""

MOST_CELLS = 4096
"""A larger front is rounded to a grid of so many cells, which bounds the cost of a point."""

MARGIN = 0.1
"""The reference point lies at least this share of the front's extent beyond its worst corner."""

RATED_AT_ONCE = 500
"""Larger arrays leave the cache, and cost more for each point."""


class Acquisition:
    """The log of each point's worth. Scores have a row for each outcome, on its own scale."""

    def __init__(
        self,
        context: Context,
        log_chance: Callable[[Points], Floats],
        untried: Untried | None = None,
    ) -> None:
        """`log_chance` says how likely a point is to have a value at all."""
        self._context, self._log_chance_of_value = context, log_chance
        archive, goal = context.archive, context.archive.goal
        models = {name: each for name, each in context.models.items() if not each.all_alike}
        self._posteriors = [each.posterior() for each in models.values()]
        self._objectives = sum(name in goal.objectives for name in models)  # they come first
        self._lows, self._highs = np.full((2, len(models), 1), [[[-np.inf]], [[np.inf]]])
        bounds = archive.bounds() if isinstance(archive, OutcomeArchive) else ()
        for requirement, bound in zip(goal.requirements, bounds, strict=True):
            if (name := requirement.outcome) in models and np.isfinite(bound):
                row, sign = list(models).index(name), goal.signs[name]
                score = models[name].network.scale(np.array([sign * bound]))
                if sign == requirement.sign:
                    self._lows[row] = np.maximum(self._lows[row], score)
                else:
                    self._highs[row] = np.minimum(self._highs[row], score)
        objectives = list(models.values())[: self._objectives]
        if context.noisy:
            self.leaders, self._front = self._predicted_front()
        else:
            rows = context.rng.permutation(archive.front)
            fittest = archive.fittest(context.network.dense_rows)
            first = rows if len(rows) else [archive.best_row] * (archive.best_row is not None)
            self.leaders = archive.points(np.array([*dict.fromkeys([*first, *fittest])], dtype=int))
            """Known points that are worth searching near, the best first."""
            scores = [each.network.scale(each.archive.measured[rows]) for each in objectives]
            self._front = np.reshape(scores, (len(objectives), len(rows)))
        self._axes = [_Axis(each) for each in objectives]
        self._cells = self._grid(self._front)
        self._idle = np.zeros(context.n, dtype=bool)
        if archive.best_row is not None and not (context.noisy or context.space.binary):
            self._idle = idle_variables(archive, archive.best_row)
        self._untried, self._doubt = untried or None, 0.0
        self.swapping = bool(len(self.leaders)) and needs_swaps(context, self.leaders[0])
        """Whether the best point has so many neighbours that the search should stay among them."""
        self._exploration = SWAP_EXPLORATION if self.swapping else EXPLORATION
        if self._untried and len(archive.front) and not self.swapping:
            self._doubt = min((len(archive) - last_gain(archive)) / STALL, 1.0)

    def __call__(self, points: Points) -> Floats:
        """The log of each point's worth."""
        parts = np.array_split(points, 1 + len(points) // RATED_AT_ONCE)
        worths = [self._log_worth(*self._predicted(part), self._cells) for part in parts]
        return np.concatenate(worths) + self._log_chance(points)

    def varied(self, others: Points, points: Points, count: int) -> list[int]:
        """Pick in turn, each time as if `others` and the picks so far had gone as predicted."""
        both, first = np.concatenate([others, points]), len(others)
        turns = first + min(count, len(points))
        beliefs = [_Belief(posterior, both, turns) for posterior in self._posteriors]
        means, front = np.array([belief.means for belief in beliefs]), self._front
        log_chances, picks = np.append(np.full(first, -np.inf), self._log_chance(points)), []
        untried = self._untried if self._doubt else None
        for pick in range(turns):
            if pick >= first:
                variances = np.array([belief.variances for belief in beliefs]) + self._surprise(
                    untried, both
                )
                worths = self._log_worth(means, variances, self._grid(front)) + log_chances
                pick = int(worths.argmax())
                picks.append(pick - first)
            for belief in beliefs:
                belief.observe(pick)
            log_chances[pick] = -np.inf
            untried = untried and untried.after(both[[pick]])
            if self._objectives and self._meets(means[:, [pick]])[0]:
                front = np.column_stack([front, means[: self._objectives, pick]])
                front = front[:, undominated(front.T)]
        return picks

    def _log_chance(self, points: Points) -> Floats:
        """How likely each point is to have a value, other than the best point's own again."""
        archive, logs = self._context.archive, self._log_chance_of_value(points)
        if archive.best_row is not None and self._idle.any():
            best = archive.points(archive.best_row)
            logs = logs + LOG_NEVER * ((points == best) | self._idle).all(axis=1)
        return logs

    def _predicted(self, points: Points) -> tuple[Floats, Floats]:
        means, variances = np.empty((2, len(self._posteriors), len(points)))
        for row, posterior in enumerate(self._posteriors):
            means[row], variances[row] = posterior.predicted(points)
        return means, variances + self._surprise(self._untried, points)

    def _surprise(self, untried: Untried | None, points: Points) -> Floats | float:
        """The longer the search has stalled, the more variance goes to what was never tried."""
        return self._doubt * untried.variances(points) if untried and self._doubt else 0.0

    def _meets(self, scores: Floats) -> Flags:
        return np.asarray(((self._lows <= scores) & (scores <= self._highs)).all(axis=0))

    def _predicted_front(self) -> tuple[Points, Floats]:
        """Under noise the known points are judged by the models, and not by their luck."""
        first, *others = self._posteriors
        feasible = self._context.feasible.contains(first.points)
        points = first.points[feasible]
        scores = np.array([first.fitted()[feasible], *(each.means(points)[0] for each in others)])
        order = np.lexsort((-scores[0], ~self._meets(scores)))
        met = order[self._meets(scores)[order]] if self._objectives else order[:0]
        best = met[undominated(scores[: self._objectives, met].T)] if len(met) else met
        leaders = list(dict.fromkeys([*self._context.rng.permutation(best), *order]))
        return points[leaders], scores[: self._objectives, best]

    def _grid(self, front: Floats) -> tuple[list[Floats], Floats] | None:
        """Each objective's cell edges, and a 1 for each cell that the front does not dominate."""
        if not front.size:
            return None
        if len(front) == 1:
            return [front[0]], np.ones(1)
        most = round(MOST_CELLS ** (1 / len(front)))
        edges = [axis.edges(scores, most) for axis, scores in zip(self._axes, front, strict=True)]
        corners = [
            (own[1:] + own[:-1]).searchsorted(2 * row)
            for own, row in zip(edges, front, strict=True)
        ]
        reached = np.zeros([len(own) + 1 for own in edges], dtype=bool)
        reached[tuple(corners)] = True
        for axis in range(len(edges)):
            reached = np.flip(np.logical_or.accumulate(np.flip(reached, axis), axis), axis)
        return edges, 1.0 - reached[(slice(1, None),) * len(edges)]

    def _log_worth(
        self, means: Floats, variances: Floats, cells: tuple[list[Floats], Floats] | None
    ) -> Floats:
        """Until some point meets the requirements, only the chance of that counts."""
        deviations = np.sqrt(np.maximum(variances, 1e-12))
        logs = np.zeros(means.shape[1])
        for row in np.flatnonzero(np.isfinite(self._lows) | np.isfinite(self._highs)).tolist():
            above, below = means[row] - self._lows[row], self._highs[row] - means[row]
            nearer, farther = np.sort([above, below], axis=0) / deviations[row]
            inside, beyond = log_ndtr(nearer), log_ndtr(-farther)
            logs += inside + np.log1p(1e-12 - np.exp(np.minimum(beyond - inside, 0)))
        if cells is None:
            return logs
        edges, gains = cells[0], cells[1].reshape(1, -1)
        for row, own in enumerate(edges):
            leads = means[row, :, None] - own
            spreads = self._exploration ** (1 / len(edges)) * deviations[row, :, None]
            tails = _log_improvement(leads, spreads)
            logs += tails[:, 0]
            widths = -np.diff(np.exp(tails - tails[:, :1]), append=0)
            if len(own) > 1:
                widths *= self._axes[row].weights(own)
            gains = (widths[:, None] @ gains.reshape(len(gains), len(own), -1))[:, 0]
        return np.asarray(logs + np.log(np.maximum(gains[:, 0], 1e-300)))


class _Axis:
    """How volume is counted along one objective."""

    def __init__(self, model: OutcomeModel) -> None:
        values = model.archive.values[model.archive.usable()]
        self._scale = model.network.scale
        self._worst_start = self._scale(values[:FIRST_POINTS]).min()
        counts = np.unique(values, return_counts=True)[1]
        self._pile = max(counts[-1] / counts[:-1].max(initial=1), 1)

    def edges(self, scores: Floats, most: int) -> Floats:
        """The reference, and up to so many of a front's scores."""
        # A reference that followed the front alone would trap the search at one end of it.
        reference = min(scores.min() - MARGIN * np.ptp(scores), self._worst_start)
        edges = np.unique(np.append(scores, reference))
        kept: Indices = np.linspace(0, len(edges) - 1, min(len(edges), most)).round().astype(int)
        return edges[kept]

    def weights(self, edges: Floats) -> Floats:
        """What a unit of score above each edge is worth, in the objective's own units.

        A best value that is far more common than any other is likely a bound, such as no errors,
        and little lies beyond it.
        """
        slopes = np.diff(self._scale.inverse(edges)) / np.diff(edges)
        return np.asarray(np.append(slopes, slopes[-1] / self._pile**2) / (slopes.max() or 1.0))


class _Belief:
    """One outcome at some points, whose variances shrink as they are taken for measured."""

    def __init__(self, posterior: Posterior, points: Points, turns: int) -> None:
        self.means, across = posterior.means(points)
        known = posterior.whitened(across)
        self._covariance = posterior.prior_covariance(points, points) - known @ known.T
        self.variances = self._covariance.diagonal().copy()
        self._noise, self._directions = posterior.prior.noise, np.zeros((turns, len(points)))
        self._turn = 0

    def observe(self, pick: int) -> None:
        earlier, direction = self._directions[: self._turn], self._directions[self._turn]
        direction[:] = self._covariance[pick] - earlier[:, pick] @ earlier
        direction /= np.sqrt(max(self.variances[pick], 0) + self._noise)
        self.variances -= direction**2
        self._turn += 1


def _log_improvement(gains: Floats, deviations: Floats) -> Floats:
    """The log of the expected improvement, which ranks points also where that underflows."""
    z = gains / deviations
    near = np.maximum(z, -5.0)
    exact = np.log(near * ndtr(near) + np.exp(-(near**2) / 2) / np.sqrt(2 * np.pi))
    tail = log_ndtr(np.minimum(z, -5.0)) - log_ndtr(-5.0)
    logs: Floats = np.log(deviations) + exact + tail
    return logs
