"""Guessing the terms next to a new one, for as long as guesses of that kind come true."""

from collections import Counter, defaultdict

from eda.arrays import Edge
from eda.learners.subset_walsh.flips import joined, without
from eda.learners.subset_walsh.ranking import MAX_ORDER, Ranker
from eda.learners.subset_walsh.residuals import Residuals
from eda.search.protocol import Reason

Kind = tuple[int, int]
"""A candidate's order, and a code for how well the known terms support it."""

MIN_HIT_RATE = 1 / 3
"""Below this hit rate, bisection finds a term for fewer evaluations than guessing."""

MIN_LISTED_RATE = 0.002
"""Below this one, candidates are not even listed, since a dense graph has n³ of them."""

MAX_SHARED = 4
"""Pairs with more shared neighbours than this are of one kind."""


class HitRates:
    """How often each kind of candidate has turned out to be a term."""

    def __init__(self) -> None:
        self._hits: Counter[Kind] = Counter()
        self._trials: Counter[Kind] = Counter()

    def __getitem__(self, kind: Kind) -> float:
        """The rate, which starts high enough for each kind to be tried."""
        return (self._hits[kind] + 1) / (self._trials[kind] + 1.5)

    def note(self, kind: Kind, *, hit: bool, count: int = 1) -> None:
        """Score some candidates."""
        self._trials[kind] += count
        self._hits[kind] += hit * count


class Guesses:
    """The candidate terms of one variable's turn."""

    def __init__(
        self, variable: int, residuals: Residuals, ranker: Ranker, rates: HitRates
    ) -> None:
        self._variable, self._residuals, self._ranker, self._rates = (
            variable,
            residuals,
            ranker,
            rates,
        )
        self._waiting: defaultdict[Kind, dict[Edge, Reason]] = defaultdict(dict)
        self._kinds: dict[Edge, Kind] = {}
        self._shared: Counter[int] = Counter()

    def extend(self, edge: Edge) -> None:
        """Queue the candidates that a new term points to.

        A pair is supported by the neighbours that its ends share. A larger candidate is supported
        by its facets that are terms, and by being a clique of the graph.
        """
        extensions = self._residuals.model.extensions
        if len(edge) == 2 and self._variable in edge:
            neighbours = extensions[without(edge, self._variable)]
            self._shared.update(neighbours)
            for other in sorted(neighbours):
                self._queue((self._variable,), other, min(self._shared[other], MAX_SHARED))
        if len(edge) < MAX_ORDER:
            facets: Counter[int] = Counter()
            for variable in edge:
                facets.update(extensions[without(edge, variable)])
            clique = set.intersection(*(self._ranker.neighbours[variable] for variable in edge))
            for other in sorted(clique | facets.keys()):
                self._queue(edge, other, 2 * facets[other] + (other in clique))

    def pop(self) -> tuple[Edge, Reason] | None:
        """The next guess worth an evaluation: lowest order first, since the higher build on it."""
        rates, terms = self._rates, self._residuals.model.terms
        while kinds := [
            k for k, edges in self._waiting.items() if edges and rates[k] > MIN_HIT_RATE
        ]:
            best = min(kinds, key=lambda kind: (kind[0], -rates[kind]))
            edge, reason = next(iter(self._waiting[best].items()))
            if len(edge) == 2 or reason.partial in terms or edge in terms:
                return edge, reason
            del self._waiting[self._kinds.pop(edge)][edge]  # its grounds have since been refuted
        return None

    def settle(self, edge: Edge) -> None:
        """Score a candidate whose coefficient is now known, however it was found."""
        if kind := self._kinds.pop(edge, None):
            del self._waiting[kind][edge]
            self._rates.note(kind, hit=edge in self._residuals.model.terms)

    def close(self) -> None:
        """Score as misses the candidates that no signal led to."""
        for kind, edges in self._waiting.items():
            self._rates.note(kind, hit=False, count=len(edges))

    def _queue(self, partial: Edge, variable: int, support: int) -> None:
        kind = (len(partial) + 1, support)
        if variable in partial or not self._residuals.window.completed[variable]:
            return
        if (
            self._rates[kind] < MIN_LISTED_RATE
            or (edge := joined(partial, variable)) in self._residuals.measured
        ):
            return
        if old := self._kinds.get(edge):
            del self._waiting[old][edge]
        self._kinds[edge] = kind
        self._waiting[kind][edge] = Reason(partial, variable)
