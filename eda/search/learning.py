"""Asking the learner for its edges, giving them coefficients, and finding what they mispredict."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from eda.arrays import Edge
from eda.search.exact import may_be_exact, mispredicted
from eda.search.fresh import topped_up
from eda.search.protocol import Batch, Context, Learner, Probing, Structure
from eda.search.trust import Forecasts
from eda.walsh.fitting import MAX_TERMS, with_singles

SPARE_POINTS = 10
"""With this many more random points than terms, a fit is almost surely determined, and one that
reproduces them all is exact."""

TERMS_PER_TOP_UP = 10
"""An exact structure that still mispredicts gets one more random point for this many terms."""


class Learning:
    """A run's learner and its latest structure, which all strategies share."""

    def __init__(self, learner: Learner, context: Context) -> None:
        self.learner, self._context = learner, context
        self.structure = Structure()
        self.spent = 0
        """How many evaluations the latest structure took."""
        self.forecasts = Forecasts()
        self._learned: tuple[str, int] = ("", 0)  # by which method, and from how many rows
        self._found_exact = False
        self._edges: list[Edge] = []

    def learn(self, method: str = "learn") -> Probing[Structure]:
        """The edges K of eq. 4 and, where least squares is exact or is asked for, their α_K."""
        context, before = self._context, len(self._context.archive)
        if method == "learn" and self._learned == (method, before):  # another strategy has asked
            return self.structure
        if context.surprises or not self._found_exact:
            self._found_exact = False
            self.structure = yield from self._fitted(self._adopted((yield from self._ask(method))))
        self.spent, self._learned = len(context.archive) - before, (method, len(context.archive))
        return self.structure

    def snapshot(self) -> Structure:
        """What the learner knows now, which may be the middle of a generation."""
        return self.learner.snapshot() if hasattr(self.learner, "snapshot") else self.structure

    def find_surprises(self, first_row: int | None = None) -> None:
        """Tell the learner which rows its model gets wrong: by default, of the later ones."""
        archive, model, learned_at = self._context.archive, self.structure.model, self._learned[1]
        first_row = learned_at if first_row is None else first_row
        rows = first_row + np.flatnonzero(np.isfinite(archive.values[first_row:]))
        if model is not None:
            values, predictions = archive.values[rows], archive.predictions(model, rows)
            self.forecasts.record(values[rows >= learned_at], predictions[rows >= learned_at])
            rows = rows[mispredicted(self.structure, model, values, predictions)]
        self._context.surprises = list(rows.tolist())

    def _ask(self, method: str) -> Probing[Structure]:
        answer = getattr(self.learner, method)(self._context)
        structure = (yield from answer) if isinstance(answer, Generator) else answer
        if not isinstance(structure, Structure):
            raise TypeError(f"a learner must return an eda.Structure, not {structure!r:.80}")
        structure.edges = list(structure.edges)
        return structure

    def _adopted(self, structure: Structure) -> Structure:
        """The structure with the network's edges, if the learner leaves their growth to it."""
        if not structure.grow:
            return structure
        for model in self._context.models.values():
            model.adopt(structure.edges, grow=True)
            model.refresh()
        return replace(structure, edges=self._context.network.edges)

    def _fitted(self, structure: Structure) -> Probing[Structure]:
        context, archive = self._context, self._context.archive
        if structure.model is not None:
            return structure
        edges = with_singles(context.n, structure.edges)
        unchanged, self._edges = edges == self._edges, edges
        asked = structure.exact or structure.logarithm or context.plain
        terms = sum(map(context.network.basis.count, edges))
        missing = terms + SPARE_POINTS - len(archive.usable())
        affordable = missing <= (context.left / 2 if len(edges) > context.n else 0)
        useful = archive.goal.simple and terms <= MAX_TERMS
        if not (asked or (affordable and useful and may_be_exact(context))):
            return structure
        if unchanged and structure.exact and structure.settled:
            missing = max(missing, terms // TERMS_PER_TOP_UP)  # the points were too alike
        if missing > 0 and len(points := topped_up(context, [], missing)):
            yield Batch(points, "fitting")
        model, rows = context.model.least_squares(edges), archive.usable()
        wrong = mispredicted(
            structure, model, archive.values[rows], archive.predictions(model, rows)
        )
        if not (wrong.any() or context.noisy):
            self._found_exact = settled = structure.settled or not structure.exact
            return replace(structure, model=model, exact=True, settled=settled)
        hopeless = unchanged and structure.settled  # no edge came to mend it
        exact = structure.exact and not hopeless
        kept = exact or structure.logarithm or context.plain
        return replace(structure, model=model if kept else None, exact=exact)
