"""Exact growth, cut into the generations of the EDA."""

from dataclasses import replace

import numpy as np

from eda.learners.subset_walsh.flips import FlipModel
from eda.learners.subset_walsh.frontier import Frontier
from eda.learners.subset_walsh.growth import Growth
from eda.learners.subset_walsh.lanes import Lanes
from eda.learners.subset_walsh.residuals import Residuals, latest_best
from eda.search.climb import UNCHANGED
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.walsh.model import WalshModel

GENERATION = 0.15
"""The model is sampled each time the archive has grown by this share, and by n/2 at least."""

ROUNDS = 10
"""Sampling fills only one place in a batch, so at least this many batches come between."""

REVISIT = 0.35
"""At most this share of the evaluations goes to ranking the variables that wait."""


class ExactGrowth:
    """Learns a model that reproduces every value, anchored at the best point known."""

    def __init__(self, context: Context) -> None:
        effects = np.full(context.n, np.nan) if context.effects is None else context.effects
        self._costs = np.abs(effects)
        self._model = FlipModel(*latest_best(context.archive))
        self._residuals = Residuals(context, self._model)
        for variable in np.flatnonzero(np.isfinite(effects)).tolist():
            self._residuals.revise((variable,), float(effects[variable]))
        self._growth = Growth(self._residuals, effects)
        self._frontier = Frontier(self._growth, effects)
        self._lanes = Lanes(context.batch_size, self._frontier.next_task)
        self._ranked_at = len(context.archive)
        self._settled = False

    def learn(self, context: Context) -> Probing[Structure]:
        """Take in the mispredicted samples, and grow until it is time to sample again."""
        self._take_in(context)
        archive, self._settled = context.archive, False
        if context.optimising:
            yield from self._rank_waiting(context)
        until = len(archive) + max(
            len(archive) * GENERATION, context.n / 2, ROUNDS * context.batch_size
        )
        while len(archive) < until:
            if (batch := self._lanes.next_batch()) is None:
                self._settled = not self._frontier.waiting
                self._frontier.resume()
                break
            yield batch
        return self._for_sampling(self.snapshot())

    def snapshot(self) -> Structure:
        """The model so far, in Walsh terms."""
        model, dropped = self._model.to_walsh(self._residuals.tolerance(0))
        roundings = 2 * (16 + model.n + max(len(self._model.terms), len(model.terms)))
        return Structure(
            model=model,
            exact=True,
            tolerance=dropped + roundings * self._residuals.rounding,
            settled=self._settled,
            reasons=self._model.reasons,
        )

    def _for_sampling(self, structure: Structure) -> Structure:
        """Hold half-learned variables at the anchor, or the sampler would exploit their errors."""
        assert structure.model is not None
        terms, constant = dict(structure.model.terms), structure.model.constant
        for variable in self._frontier.under_way():
            hold = sum(abs(c) for edge, c in terms.items() if variable in edge) * 2
            sign = 1 if self._model.anchor[variable] else -1
            terms[variable,] = terms.get((variable,), 0.0) + sign * hold
            constant -= hold
        return replace(structure, model=WalshModel(structure.model.n, terms, constant))

    def _take_in(self, context: Context) -> None:
        """Mispredicted samples are partial signals that have been paid for already."""
        anchor, diagnosis = self._model.anchor, self._growth.diagnosis
        for row in context.surprises:
            self._residuals.record(row, context.archive.points(row) ^ anchor)
        if self._settled and context.surprises and not len(self._residuals.signals()):
            diagnosis.note_dead_end()
        diagnosis.require_values()

    def _rank_waiting(self, context: Context) -> Probing[None]:
        """Measure the waiting variables' flips at the best point, and admit the cheapest first."""
        waiting, archive = self._frontier.waiting, context.archive
        if not 0 < len(waiting) < REVISIT * (len(archive) - self._ranked_at):
            return
        best, value = latest_best(archive)
        order, same = context.rng.permutation(waiting), 0
        for start in range(0, len(order), context.batch_size):
            variables = order[start : start + context.batch_size]
            points = np.tile(best, (len(variables), 1))
            points[np.arange(len(variables)), variables] ^= 1
            costs = value - (yield Batch(points, "ranking"))
            same += np.isclose(costs, self._costs[variables], 1e-9, 0).sum()
            self._costs[variables] = costs
            if UNCHANGED <= same == start + len(variables):
                break
        self._frontier.rank(np.where(best != self._model.anchor, -1.0, self._costs))
        self._ranked_at = len(archive) * (2 if same >= min(len(order), UNCHANGED) else 1)
