"""The growth step: from a variable's partial signals to the edges that complete it."""

from itertools import chain, combinations

from eda.arrays import Bits, Edge, Floats
from eda.learners.subset_walsh.diagnosis import Diagnosis
from eda.learners.subset_walsh.flips import without
from eda.learners.subset_walsh.guesses import Guesses, HitRates
from eda.learners.subset_walsh.locate import locate
from eda.learners.subset_walsh.ranking import MAX_ORDER, Ranker
from eda.learners.subset_walsh.residuals import Residuals
from eda.search.protocol import Reason
from eda.search.tasks import Task


class Growth:
    """What the turns of all variables share: the residual, and what earlier edges have taught."""

    def __init__(self, residuals: Residuals, effects: Floats) -> None:
        self.residuals = residuals
        self.diagnosis = Diagnosis(residuals, effects, residuals.model.terms)
        self.ranker = Ranker(len(effects))
        self.hit_rates = HitRates()


class Turn:
    """Finds the edges between one variable and those that are completed."""

    def __init__(self, growth: Growth, variable: int) -> None:
        self.variable = variable
        self.found = False
        """Whether any signal has been followed."""
        self.guesses = Guesses(variable, growth.residuals, growth.ranker, growth.hit_rates)
        self._growth, self._residuals = growth, growth.residuals
        self._terms = growth.residuals.model.terms
        self._located: set[Edge] = set()
        self._failed: set[Edge] = set()

    def flipped(self, background: Bits) -> Bits:
        """The background with this variable flipped too."""
        return background | self._residuals.flips_of([self.variable])

    def grow(self) -> Task[None]:
        """Add edges until no coefficient of this variable is partial (Table I of the paper)."""
        growth = self._growth
        while True:
            if guess := self.guesses.pop():
                yield from self.measure(*guess, "measuring")
            elif len(signals := self._residuals.signals(self.variable)):
                self.found = True
                yield from self._follow(signals[0])
            else:
                return
            interactions = self._residuals.model.interactions
            yield from growth.diagnosis.require_sparse(interactions, growth.ranker.interacting)

    def _follow(self, slot: int) -> Task[None]:
        """Bisect a signal down to an edge, and measure that."""
        growth, residuals, changes = self._growth, self._residuals, self._residuals.changes
        signal = residuals.window.flips[slot].copy()
        path = yield from locate(residuals, growth.ranker, self.variable, signal)
        growth.ranker.claims[path.members[1:]] -= 1
        if not path.complete and residuals.changes != changes:
            return  # another task has changed the model, and perhaps the signal
        flips, edge = (*path.unsorted, *path.members), tuple(sorted(path.members))
        residual = yield from residuals.at(residuals.flips_of(flips), "locating")
        if (yield from growth.diagnosis.is_rounding(residual, flips)):
            return
        if not path.complete or edge in self._located:
            residuals.window.forget(residuals.signals(self.variable))
            growth.diagnosis.note_dead_end(too_large=len(edge) > MAX_ORDER)
            return
        reason = Reason(without(edge, flips[-1]), flips[-1])
        if found := (yield from self.measure(edge, reason, "locating")):
            growth.ranker.learn(path, found)
        if found in (edge, None):
            self._located.add(edge)

    def measure(self, edge: Edge, reason: Reason, phase: str) -> Task[Edge | None]:
        """Measure an edge, unless its point turns out to show a smaller term instead.

        Returns the term that changed.
        """
        residuals = self._residuals
        surprising = yield from residuals.shows(residuals.flips_of(edge), phase)
        if surprising and (part := (yield from self._hidden_part(edge))):
            return part
        changed = yield from residuals.measure(edge, phase)
        self.guesses.settle(edge)
        if changed and len(edge) > 1:
            residuals.model.reasons[edge] = reason
            self._growth.ranker.connect(edge)
            self.guesses.extend(edge)
        return edge if changed else None

    def _hidden_part(self, edge: Edge) -> Task[Edge | None]:
        """Measure an edge's facets (its subsets of one variable fewer), and return a wrong one.

        An error left in a part would be absorbed by the edge, and then by its supersets in turn.
        Where terms cancel, a facet can hide one too, so the singles and pairs come first.
        """
        order = len(edge)
        if self._residuals.cancels:
            orders = sorted({1, 2, order - 1} - {0, order, order + 1})
        else:  # zero residuals on the way here rule out the larger parts that are no terms
            orders = [order - 1] if order > 1 else []
        for part in chain.from_iterable(combinations(edge, size) for size in orders):
            ruled_out = not self._residuals.cancels and len(part) > 2 and part not in self._terms
            if not (ruled_out or part in self._residuals.measured or part in self._failed):
                hidden = yield from self.measure(part, Reason(part[:-1], part[-1]), "measuring")
                if hidden in (part, None) and part not in self._residuals.measured:
                    self._failed.add(part)
                if hidden:
                    return hidden
        return None
