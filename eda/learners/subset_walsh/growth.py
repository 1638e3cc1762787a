"""The growth step: from a variable's partial signals to the edges that complete it."""

from itertools import combinations

from eda.arrays import Bits, Edge, Floats
from eda.learners.subset_walsh.diagnosis import Diagnosis
from eda.learners.subset_walsh.flips import without
from eda.learners.subset_walsh.guesses import Guesses, HitRates
from eda.learners.subset_walsh.lanes import Task
from eda.learners.subset_walsh.locate import locate
from eda.learners.subset_walsh.odds import MOST_ORDER, Odds
from eda.learners.subset_walsh.patterns import Patterns
from eda.learners.subset_walsh.residuals import Residuals
from eda.search.protocol import Reason

FACET_RATE = 0.1
"""A new edge's larger facets are measured while more than this share of them hide a term."""


class Growth:
    """What the turns of all variables share: the residual, and what earlier edges have taught."""

    def __init__(self, residuals: Residuals, effects: Floats) -> None:
        self.residuals = residuals
        self.diagnosis = Diagnosis(residuals, effects)
        self.odds = Odds(len(effects))
        self.patterns = Patterns(residuals.model)
        self.hit_rates = HitRates()


class Turn:
    """Finds the edges between one variable and the frontier."""

    def __init__(self, growth: Growth, variable: int) -> None:
        self.variable = variable
        self.guesses = Guesses(variable, growth.residuals, growth.odds, growth.hit_rates)
        self._growth, self._residuals = growth, growth.residuals
        self._terms = growth.residuals.model.terms
        self._located: set[Edge] = set()

    def flipped(self, background: Bits) -> Bits:
        """The background with this variable flipped too."""
        return background | self._residuals.flips_of([self.variable])

    def grow(self) -> Task[None]:
        """Add edges until no coefficient of this variable is partial (Table I of the paper)."""
        growth = self._growth
        while True:
            if guess := self.guesses.pop():
                yield from self._try(*guess)
            elif len(signals := self._residuals.signals(self.variable)):
                yield from self._follow(signals[0])
            else:
                return
            yield from growth.diagnosis.require_sparse(growth.odds.interacting)

    def _try(self, edge: Edge, reason: Reason) -> Task[None]:
        """Settle a guessed edge: from its pattern if that is trusted, else from its own point."""
        if self._growth.patterns.predict(edge):
            yield from self._measure_parts(edge, 2)
        coefficient = self._growth.patterns.predict(edge)
        if coefficient is None:
            yield from self._measure(edge, reason, "measuring")
        else:
            changed = coefficient != self._terms.get(edge, 0.0)
            if changed:
                self._residuals.revise(edge, coefficient)
            self._adopt(edge, reason, changed=changed)

    def _follow(self, slot: int) -> Task[None]:
        """Bisect a signal down to an edge, and measure that."""
        growth, window = self._growth, self._residuals.window
        signal = window.flips[slot].copy()
        if (yield from growth.diagnosis.is_rounding(window.residuals[slot], int(signal.sum()))):
            return
        trail = yield from locate(self._residuals, growth.odds, self.variable, signal)
        edge = tuple(sorted(trail.members))
        if not trail.complete or edge in self._located:
            window.forget(self._residuals.signals(self.variable))
            growth.diagnosis.note_dead_end(too_large=len(edge) > MOST_ORDER)
            return
        self._located.add(edge)
        last = trail.members[-1]
        if found := (yield from self._measure(edge, Reason(without(edge, last), last), "locating")):
            growth.odds.learn(trail, found)

    def _measure(self, edge: Edge, reason: Reason, phase: str) -> Task[Edge | None]:
        """Measure an edge, after any part that its point could be mistaken for.

        Returns the first term that this changed.
        """
        residuals, found = self._residuals, None
        if (yield from residuals.shows(residuals.flips_of(edge), phase)):
            found = yield from self._measure_parts(edge, len(edge) - 1)
        changed = yield from residuals.measure(edge, phase)
        self._growth.patterns.note(edge, residuals.tolerance(len(edge)))
        self._adopt(edge, reason, changed=changed)
        return found or (edge if changed else None)

    def _measure_parts(self, edge: Edge, order: int) -> Task[Edge | None]:
        """Measure the unknown subsets of one order. Clean points vouch for them, if none cancel."""
        residuals, rates, found = self._residuals, self._growth.hit_rates, None
        if order < 1 or (order > 1 and not residuals.cancels):
            return None
        kind = (min(order, 3), -1)
        for part in combinations(edge, order):
            known = part in residuals.measured or (order > 1 and part in self._terms)
            if not known and (order <= 2 or rates[kind] > FACET_RATE):
                hidden = yield from self._measure(part, Reason(part[:-1], part[-1]), "measuring")
                rates.note(kind, hit=bool(hidden))
                found = found or hidden
        return found

    def _adopt(self, edge: Edge, reason: Reason, *, changed: bool) -> None:
        self.guesses.settle(edge)
        if changed and len(edge) > 1:
            self._residuals.model.reasons[edge] = reason
            self._growth.odds.connect(edge)
            self.guesses.extend(edge)
