"""Predicting a coefficient from those of its facets, where the function repeats itself.

Functions are often sums of like parts: clauses, penalties, blocks. Once the same ratios among
facets have led to the same coefficient a few times, it is assumed and not measured. The checks
verify many such terms in one evaluation, and a wrong one is a signal like any other.
"""

from collections import Counter, defaultdict

from eda.arrays import Edge
from eda.learners.subset_walsh.flips import FlipModel

CONFIDENCE = 0.8
"""The chance of being right, by Laplace's rule, from which a coefficient is assumed."""

DIGITS = 6
Pattern = tuple[float, ...]


class Patterns:
    """For each pattern of facets, the coefficients that came with it, relative to the largest."""

    def __init__(self, model: FlipModel) -> None:
        self._terms = model.terms
        self._outcomes: defaultdict[Pattern, Counter[float | None]] = defaultdict(Counter)

    def predict(self, edge: Edge) -> float | None:
        """The edge's coefficient, if its pattern can be trusted."""
        pattern, scale = self._describe(edge)
        if not (outcomes := self._outcomes.get(pattern)):
            return None
        ((ratio, count),) = outcomes.most_common(1)
        others = outcomes.total() - count
        if ratio is None or (count + 1) / (count + 3 * others + 2) < CONFIDENCE:
            return None
        return ratio * scale

    def note(self, edge: Edge, tolerance: float) -> None:
        """Remember what an edge measured."""
        pattern, scale = self._describe(edge)
        if scale:
            coefficient = self._terms.get(edge, 0.0)
            ratio = round(coefficient / scale, DIGITS)
            simple = abs(ratio * scale - coefficient) <= tolerance
            self._outcomes[pattern][ratio if simple else None] += 1

    def _describe(self, edge: Edge) -> tuple[Pattern, float]:
        if len(edge) < 3:
            return (), 0.0
        facets = [self._terms.get(edge[:i] + edge[i + 1 :], 0.0) for i in range(len(edge))]
        scale = max(sorted(facets), key=abs)
        if not scale:
            return (), 0.0
        ratios = [round(facet / scale, DIGITS) for facet in facets]
        if len(edge) == 3:
            return (3, *sorted(ratios)), scale
        return (4, min(ratios.count(1.0), 3), *sorted(set(ratios))), scale
