"""Exact growth on bits: the prior's edges, then each variable's turn."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from eda.arrays import Edge
from eda.learners.subset_walsh.admission import Admission
from eda.learners.subset_walsh.flips import FlipModel
from eda.learners.subset_walsh.growth import Growth, Turn
from eda.learners.subset_walsh.optimum import NearOptimum
from eda.learners.subset_walsh.prior import PriorEdges
from eda.learners.subset_walsh.residuals import Residuals, latest_best
from eda.search.protocol import Batch, Context, Reason, Structure
from eda.search.tasks import Task, TaskPool

COST_EXPONENT = 1.5
"""The cost of admitting a share s of the variables grows about as s to this power, or faster."""

MAX_EXTRAPOLATION = 3
"""The first variables say little of the rest, so costs are projected to this many times theirs."""


class BitGrowth:
    """Chooses the next task, and says what is known so far."""

    def __init__(self, context: Context) -> None:
        effects = np.full(context.n, np.nan) if context.effects is None else context.effects
        self._context, self._active = context, effects != 0
        self._model = FlipModel(*latest_best(context))
        self._residuals = Residuals(context, self._model)
        for variable in np.flatnonzero(np.abs(effects) > 0).tolist():
            self._residuals.revise((variable,), float(effects[variable]))
        self._growth = Growth(self._residuals, effects)
        self._admission = Admission(self._growth, np.abs(effects))
        self._near_optimum = NearOptimum(self._residuals, self._admission, np.abs(effects))
        self._probes: Iterator[Task[object]] = iter(())
        self._prior = PriorEdges(context)
        self._pool = TaskPool(context, self._next_task)
        self._first_turn = len(context.archive)
        self._settled = False

    def batches(self) -> Iterator[Batch]:
        """The probes of one generation, which the caller may cut short."""
        self._residuals.widen_window()
        self._take_in()
        self._settled = False
        if self._context.optimising and self._admission.waiting and not self._prior:
            self._probes = chain(self._probes, self._near_optimum.tasks())
        while batch := self._pool.next_batch():
            yield batch
        self._settled = not self._admission.waiting
        self._admission.resume()

    def snapshot(self) -> Structure:
        """The model in Walsh terms. The sampler would exploit a half-learned variable's errors."""
        model, dropped = self._model.to_walsh(self._residuals.tolerance(0))
        roundings = 2 * (16 + model.n + max(len(self._model.terms), len(model.terms)))
        return Structure(
            model=model.through(self._context.link),
            exact=True,
            tolerance=dropped + roundings * self._residuals.rounding,
            settled=self._settled,
            reasons=self._model.reasons,
            fixed=sorted(self._admission.blocked.union(self._admission.under_way())),
            progress=self._progress(),
        )

    def _progress(self) -> float:
        spent = len(self._context.archive)
        left = int(self._active[self._admission.waiting].sum())
        done = int(self._active.sum()) - left
        extra = max(spent - self._first_turn - done, 0)  # beyond one check a variable
        to_come = extra * (min(1 + left / max(done, 1), MAX_EXTRAPOLATION) ** COST_EXPONENT - 1)
        return float(spent / (spent + len(self._prior) + left + to_come))

    def _next_task(self) -> Task[object] | None:
        if edge := self._prior.pop():
            self._first_turn = len(self._context.archive)
            return self._try_prior(edge)
        return next(self._probes, None) or self._admission.next_task()

    def _try_prior(self, edge: Edge) -> Task[None]:
        turn, terms = Turn(self._growth, edge[-1]), self._model.terms
        for variable in edge if len(edge) == 2 else ():  # the climb's effects may be out of date
            yield from self._residuals.measure((variable,), "measuring")
        for _ in range(1 + len(edge)):  # each wrong facet that comes to light ends an attempt
            if edge in terms or edge in self._residuals.measured:
                break
            yield from turn.measure(edge, Reason(edge[:-1], edge[-1]), "measuring")
        self._prior.note(edge, hit=edge in terms)

    def _take_in(self) -> None:
        """Mispredicted samples are partial signals that have been paid for already."""
        context, diagnosis = self._context, self._growth.diagnosis
        for row in context.surprises:
            self._residuals.record(row, context.archive.points(row) ^ self._model.anchor)
        if self._settled and context.surprises and not len(self._residuals.signals()):
            diagnosis.note_dead_end()
        diagnosis.require_values()
