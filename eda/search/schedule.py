"""Every rule for what the next evaluations are for, and for when the search has settled."""

import math
from collections.abc import Callable

import numpy as np

from eda.network.fit import REFIT_GROWTH
from eda.search.baseline import reverted
from eda.search.climb import Climb
from eda.search.evidence import looks_sparse
from eda.search.exact import CHECKS_PER_CELL, MOST_CHECKS, ExactSearch
from eda.search.fitter import Fitter
from eda.search.moves import Guide
from eda.search.noise import Estimates
from eda.search.population import population_generation
from eda.search.proposer import Proposer
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.search.survey import Survey
from eda.search.trust import Forecasts
from eda.walsh.fitting import with_singles
from eda.walsh.model import WalshModel

# Lengths are in sweeps. A sweep tries each other level of each variable, so n bits have one of n.

LEAST_EXACT, AMPLE = 7, 16
"""Exact growth needs so many sweeps, and with so many it is tried without asking for evidence."""

SHORT_RUN = 10
"""So many sweeps go to the network alone, before a late try of exact growth or any survey."""

OVERRUN, TELLING_PROGRESS = 1.5, 0.15
"""Exact growth ends if, this far through, it looks set to need this many times what is left."""

SURVEY_SHARE = 0.85
"""The survey's share of a generation, when a sweep's worth of search has brought no gain."""

PATIENCE, LEAST_PATIENCE = 30, 300
"""A run has settled when its second half, of at least so many sweeps and rows, gained nothing."""

MOST_IDLE, IDLE_BATCHES = 30, 2
"""Exact growth is stuck after so many generations in a row of at most so many batches."""

LARGE_GAP = 8
"""During exact growth, the network is fitted to fill a batch only if that lacks so many points."""


class Schedule:
    """Chooses between exact growth and the network, and shares out each generation."""

    def __init__(self, context: Context, fitter: Fitter, *, can_probe: bool) -> None:
        self._context, self._archive, self._fitter = context, context.archive, fitter
        self.exact, self.survey = ExactSearch(context), Survey(context)
        self.estimates = Estimates(context.archive)
        self.forecasts = Forecasts()
        self.climb: Climb | None = None
        self.probing = self.converged = False
        self._proposer = Proposer(context, fitter)
        self._guide = Guide()
        self._sweep = max(int((context.space.sizes - 1).sum()), 1)
        self._may_probe = can_probe and not (context.noisy or context.feasible.constrained)
        self._began: int | None = None
        self._probed_from = self._idle = self._highest_order = self._tidied = 0

    def choose_method(self, last: Structure) -> Probing[None]:
        """Decide whether this generation's learning is exact growth, and climb before it starts."""
        if self.probing:
            spent, progress = len(self._archive) - self._probed_from, last.progress or 0.0
            overruns = (
                progress >= TELLING_PROGRESS and spent * (1 / progress - 1) > OVERRUN * self._left
            )
            self.probing = last.exact and not (overruns and self._context.optimising)
        elif self._may_probe and not last.exact and (yield from self._exact_is_due()):
            self._may_probe, self.probing = False, True
            self.climb = Climb(self._context)
            yield from self.climb.run()
            self._context.effects, self._probed_from = self.climb.effects, len(self._archive)
            self.probing, self.climb = not self.climb.unbounded, None

    def generation(self, structure: Structure, learned: int) -> Probing[None]:
        """Spend what follows a generation's learning, which itself took `learned` evaluations."""
        context, before, model = self._context, len(self._archive), structure.model
        if structure.logarithm:
            model = self._fitter.least_squares(
                with_singles(context.n, structure.edges), logarithm=True
            )
        if model is not None and structure.exact and not structure.logarithm:
            yield from self._exact_generation(structure, model, learned)
            settled = self.exact.converged
        else:
            if model is not None and (structure.logarithm or context.plain):
                yield from population_generation(context, model)
            else:
                yield from self._network_generation(structure, learned)
            settled = structure.settled and self._has_stalled()
        if context.noisy and context.optimising:
            yield from self.estimates.resample(context, learned + len(self._archive) - before)
        elif (
            context.optimising
            and self._tidied != self._archive.improved_at
            and (settled or self._is_ending())
        ):
            yield from reverted(context, model if structure.exact else None)
            self._tidied = self._archive.improved_at
        self.converged = settled

    def more(self, count: int) -> Batch:
        """Further points for a batch that is short."""
        exact = self.probing or self.exact.held
        return self._proposer.propose(count, self._guide if exact and count < LARGE_GAP else None)

    @property
    def _left(self) -> float:
        """The evaluations still planned. A run that has outlived its plan has none."""
        left = (self._context.budget or 0) - len(self._archive)
        return left if left > 0 else math.inf

    def _exact_is_due(self) -> Probing[bool]:
        context, archive, sweep = self._context, self._archive, self._sweep
        first, self._began = (
            self._began is None,
            len(archive) if self._began is None else self._began,
        )
        needed = LEAST_EXACT * sweep
        if self._left < (min(needed, sweep + len(context.prior)) if context.prior else needed):
            return not context.optimising and first and self._left >= 2 * sweep
        if not first or len(archive.usable()) > 2 * sweep:  # earlier data may be enough
            return len(archive) - self._began >= SHORT_RUN * sweep
        if context.prior or not context.optimising or AMPLE * sweep <= self._left < math.inf:
            return True
        return (yield from looks_sparse(context))

    def _exact_generation(
        self, structure: Structure, model: WalshModel, learned: int
    ) -> Probing[None]:
        """Try the model's best point, search where the model cannot lead, and check it."""
        context, before, predicted = self._context, len(self._archive), True
        self._guide = Guide([edge for edge in model.terms if len(edge) > 1], model.at)
        if not structure.settled:
            self.exact.doubt()
        if context.optimising:
            value, predicted = yield from self.exact.try_best(structure, model)
            order = max(map(len, model.terms), default=0)
            too_rare_for_checks = (
                order > self._highest_order and CHECKS_PER_CELL << order > MOST_CHECKS
            )
            self._highest_order = max(order, self._highest_order)
            no_value = structure.settled and not np.isfinite(value)
            if too_rare_for_checks or no_value or self._idle >= MOST_IDLE or self.exact.converged:
                predicted &= not (yield from self._search_while_gaining())
        if predicted and structure.settled:
            yield from self.exact.check(structure, model)
        spent = learned + len(self._archive) - before
        self._idle = self._idle + 1 if spent <= IDLE_BATCHES * context.batch_size else 0

    def _search_while_gaining(self) -> Probing[bool]:
        first, record = self._archive.improved_at, None
        while self._archive.improved_at != record and not self._context.plain:
            record = self._archive.improved_at
            yield from self._spend(
                lambda count: self._proposer.propose(count, self._guide), SHORT_RUN * self._sweep
            )
        if gained := self._archive.improved_at != first:
            self.exact.doubt()
        return gained

    def _network_generation(self, structure: Structure, learned: int) -> Probing[None]:
        """Search until the next fit is due, after a survey if the search is stuck."""
        context, archive, network = self._context, self._archive, self._context.network
        if not self._fitter.grows:
            network.set_edges(structure.edges if structure.model is None else structure.model.terms)
        size = max(network.rows_until_due(len(archive.usable())), int(REFIT_GROWTH * learned), 1)
        long = len(archive) >= SHORT_RUN * self._sweep and self._left >= SHORT_RUN * self._sweep
        # Survey points rarely gain, so counting them would keep a search stuck for good.
        surveyed = np.count_nonzero(self.survey.rows >= archive.improved_at)
        stuck = context.noisy or len(archive) - archive.improved_at - surveyed >= self._sweep
        share = (
            SURVEY_SHARE * (long and stuck and self.survey.promising) if context.optimising else 1
        )
        if context.optimising:
            yield from self._spend(self._proposer.propose, size - int(share * size))
        yield from self._spend(self.survey.draw, int(share * size))
        self.survey.judge()

    def _spend(self, source: Callable[[int], Batch], count: int) -> Probing[None]:
        """Evaluate full batches from a source until there are so many more rows."""
        context, end = self._context, len(self._archive) + count
        while len(self._archive) < end:
            batch = source(max(context.batch_size - len(context.pending), 1))
            if not len(batch.points):
                return
            yield batch

    def _is_ending(self) -> bool:
        return self._left <= 2 * REFIT_GROWTH * len(self._archive)

    def _has_stalled(self) -> bool:
        context, archive = self._context, self._archive
        last = max(self.survey.improved_at, archive.improved_at if context.optimising else 0)
        waited = len(archive) - last >= max(last, PATIENCE * self._sweep, LEAST_PATIENCE)
        return waited and (context.plain or not self.survey.promising or not len(self.survey.rows))
