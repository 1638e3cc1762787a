"""Probes beside the best point, which show where the model most needs completing."""

from collections.abc import Iterator

import numpy as np

from eda.arrays import Bits, Floats
from eda.learners.subset_walsh.admission import Admission
from eda.learners.subset_walsh.residuals import Residuals, latest_best
from eda.search.climb import SAME, UNCHANGED
from eda.search.tasks import Task, value_at

RANKING_SHARE = 0.35
"""At most this share of the evaluations goes to ranking the variables that wait."""


class NearOptimum:
    """Tests the model's ties with the best point, and ranks the waiting variables there."""

    def __init__(self, residuals: Residuals, admission: Admission, costs: Floats) -> None:
        self._residuals, self._context = residuals, residuals.context
        self._admission, self._costs = admission, costs
        self._ranked_at = len(self._context.archive)
        self._changed = False

    def tasks(self) -> Iterator[Task[object]]:
        """One generation's probes."""
        if (tie := self._tie()) is not None:
            yield self._residuals.at(tie, "signalling")
        waiting, size = self._admission.waiting, len(self._context.archive)
        if 0 < len(waiting) < RANKING_SHARE * (size - self._ranked_at):
            self._ranked_at, self._changed = size, False
            best, value = latest_best(self._context)
            for count, variable in enumerate(self._context.rng.permutation(waiting).tolist()):
                if count >= UNCHANGED + self._context.batch_size - 1 and not self._changed:
                    self._ranked_at *= 2  # wait longer next time
                    break
                yield self._measure_cost(variable, best, value)
            moved = best != self._residuals.model.anchor
            self._admission.rank(np.where(moved, -1.0, self._costs))

    def _tie(self) -> Bits | None:
        """A new point that flips one edge of the best point, and that the model rates the same.

        Blocks that interact only as wholes show in no other check, so such a tie may be false.
        """
        model, archive = self._residuals.model, self._context.archive
        best = latest_best(self._context)[0] ^ model.anchor
        level = model.predict(best)[0]
        edges = [edge for edge in model.terms if len(edge) > 1]
        for index in self._context.rng.permutation(len(edges))[: len(best)]:
            flips = best ^ self._residuals.flips_of(edges[index])
            tied = abs(model.predict(flips)[0] - level) <= SAME * abs(
                model.terms.get(edges[index], 0)
            )
            if tied and flips ^ model.anchor not in archive:
                return flips
        return None

    def _measure_cost(self, variable: int, best: Bits, value: float) -> Task[None]:
        point = best ^ self._residuals.flips_of([variable])
        cost = value - (yield from value_at(self._context, point, "ranking"))
        for row in self._context.archive.rows_of(point):
            self._admission.backlog.add(row)
        self._changed |= not np.isclose(cost, self._costs[variable], SAME, 0)
        self._costs[variable] = cost
