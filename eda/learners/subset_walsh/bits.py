"""Exact growth on bits: the prior's edges, then each variable's turn."""

from collections.abc import Iterator

import numpy as np

from eda.arrays import Edge
from eda.learners.subset_walsh.admission import Admission
from eda.learners.subset_walsh.flips import FlipModel
from eda.learners.subset_walsh.growth import Growth, Turn
from eda.learners.subset_walsh.prior import PriorEdges
from eda.learners.subset_walsh.residuals import Residuals, latest_best
from eda.search.climb import SAME, UNCHANGED
from eda.search.protocol import Batch, Context, Reason, Structure
from eda.search.tasks import Task, TaskPool, value_at

RANKING_SHARE = 0.35
"""At most this share of the evaluations goes to ranking the variables that wait."""

COST_EXPONENT = 1.5
"""The cost of admitting a share s of the variables grows about as s to this power, or faster."""

MAX_EXTRAPOLATION = 3
"""The first variables say little of the rest, so costs are projected to this many times theirs."""


class BitGrowth:
    """Chooses the next task, and says what is known so far."""

    def __init__(self, context: Context) -> None:
        effects = np.full(context.n, np.nan) if context.effects is None else context.effects
        self._context, self._costs, self._active = context, np.abs(effects), effects != 0
        self._model = FlipModel(*latest_best(context.archive))
        self._residuals = Residuals(context, self._model)
        for variable in np.flatnonzero(np.abs(effects) > 0).tolist():
            self._residuals.revise((variable,), float(effects[variable]))
        self._growth = Growth(self._residuals, effects)
        self._admission = Admission(self._growth, self._costs)
        self._prior = PriorEdges(context)
        self._pool = TaskPool(context, self._next_task)
        self._first_turn = self._ranked_at = len(context.archive)
        self._to_rank: list[int] = []
        self._ranking = self._unchanged = self._ranked = 0
        self._settled = False

    def batches(self) -> Iterator[Batch]:
        """The probes of one generation, which the caller may cut short."""
        self._residuals.widen_window()
        self._take_in()
        self._settled = False
        self._plan_ranking()
        while batch := self._pool.next_batch():
            yield batch
        self._settled = not self._admission.waiting
        self._admission.resume()

    def snapshot(self) -> Structure:
        """The model in Walsh terms. The sampler would exploit a half-learned variable's errors."""
        model, dropped = self._model.to_walsh(self._residuals.tolerance(0))
        roundings = 2 * (16 + model.n + max(len(self._model.terms), len(model.terms)))
        return Structure(
            model=model,
            exact=True,
            tolerance=dropped + roundings * self._residuals.rounding,
            settled=self._settled,
            reasons=self._model.reasons,
            fixed=sorted(self._admission.blocked.union(self._admission.under_way())),
            progress=self._progress(),
        )

    def _progress(self) -> float:
        spent = len(self._context.archive)
        left = np.count_nonzero(self._active[self._admission.waiting])
        done = np.count_nonzero(self._active) - left
        extra = max(spent - self._first_turn - done, 0)  # beyond one check a variable
        to_come = extra * (min(1 + left / max(done, 1), MAX_EXTRAPOLATION) ** COST_EXPONENT - 1)
        return float(spent / (spent + len(self._prior) + left + to_come))

    def _next_task(self) -> Task[None] | None:
        if edge := self._prior.pop():
            self._first_turn = self._ranked_at = len(self._context.archive)
            return self._try_prior(edge)
        if self._to_rank:
            return self._rank(self._to_rank.pop())
        return self._admission.next_task()

    def _try_prior(self, edge: Edge) -> Task[None]:
        turn, terms = Turn(self._growth, edge[-1]), self._model.terms
        for variable in edge if len(edge) == 2 else ():  # the climb's effects may be out of date
            yield from self._residuals.measure((variable,), "measuring")
        for _ in range(1 + len(edge)):  # each wrong facet that comes to light ends an attempt
            if edge in terms or edge in self._residuals.measured:
                break
            yield from turn.settle(edge, Reason(edge[:-1], edge[-1]))
        self._prior.note(edge, hit=edge in terms)

    def _take_in(self) -> None:
        """Mispredicted samples are partial signals that have been paid for already."""
        context, diagnosis = self._context, self._growth.diagnosis
        for row in context.surprises:
            self._residuals.record(row, context.archive.points(row) ^ self._model.anchor)
        if self._settled and context.surprises and not len(self._residuals.signals()):
            diagnosis.note_dead_end()
        diagnosis.require_values()

    def _plan_ranking(self) -> None:
        """Measure again, at the best point, what the waiting variables' flips cost."""
        context, waiting = self._context, self._admission.waiting
        affordable = RANKING_SHARE * (len(context.archive) - self._ranked_at)
        if context.optimising and not self._to_rank and 0 < len(waiting) < affordable:
            self._to_rank = context.rng.permutation(waiting).tolist()
            self._best, self._ranked_at = latest_best(context.archive), len(context.archive)
            self._unchanged = self._ranked = 0

    def _rank(self, variable: int) -> Task[None]:
        best, value = self._best
        point = best ^ self._residuals.flips_of([variable])
        cost = value - (yield from value_at(self._context, point, "ranking"))
        self._ranked += 1
        self._unchanged += bool(np.isclose(cost, self._costs[variable], SAME, 0))
        self._costs[variable] = cost
        if self._unchanged == self._ranked == UNCHANGED:
            self._to_rank, self._ranked_at = [], 2 * self._ranked_at
        if not self._to_rank:
            self._admission.rank(np.where(best != self._model.anchor, -1.0, self._costs))
