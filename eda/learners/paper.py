"""The paper's method done literally: Algorithm 1 on a subset, extended wherever σ is not zero."""

import numpy as np

from eda import checks, limits
from eda.arrays import Bits, Edge, Floats
from eda.learners.measuring import subset_values
from eda.learners.scope import refuse_constraints, refuse_levels, within_budget
from eda.search.protocol import Batch, Context, Probing, Reason, Structure
from eda.walsh.model import WalshModel
from eda.walsh.subset import mean_and_deviation, random_backgrounds, rounding_error
from eda.walsh.transform import settings, walsh_coefficients

MAX_UNSETTLED_GENERATIONS = 10
"""A model that fresh backgrounds still change after so many generations is not going to hold."""


class PaperLearner:
    """Grows edges from each variable, by transforming what the model does not yet explain.

    Each subset is transformed on `samples` random backgrounds. A subset of `max_order` variables
    that is still partial means that the function has no sparse model: growth then ends, and the
    edges so far are left to be fitted. It also ends in time for a search within the budget.
    """

    def __init__(self, *, samples: int = 20, max_order: int = 8) -> None:
        self.samples = checks.whole_number("samples", samples, least=2)
        self.max_order = checks.whole_number("max_order", max_order, most=limits.MAX_SUBSET)
        self._model: WalshModel | None = None
        self._reasons: dict[Edge, Reason] = {}
        self._tolerance = 0.0
        self._unsettled = 0
        self._sparse = True

    def learn(self, context: Context) -> Probing[Structure]:
        """Grow from every variable on fresh backgrounds, unless the model is holding."""
        if self._model is None:
            self.start(context)
        self._sparse &= not context.noisy and self._unsettled < MAX_UNSETTLED_GENERATIONS
        if self._sparse and (self._model is None or self._unsettled or context.surprises):
            finished = yield from within_budget(self._generation(context), context)
            self._sparse &= finished
        return self.snapshot()

    def start(self, context: Context) -> None:
        """Refuse a run before any evaluation. Algorithm 1 needs every setting of a subset."""
        refuse_levels("subset-walsh-paper", context)
        refuse_constraints("subset-walsh-paper", context)

    def snapshot(self) -> Structure:
        """What has been found so far."""
        edges = self._model.terms if self._model else {}
        reasons = {edge: reason for edge, reason in self._reasons.items() if edge in edges}
        if not self._sparse:
            return Structure(edges, reasons=reasons)
        return Structure(
            model=self._model,
            exact=True,
            tolerance=self._tolerance * max(1, len(edges)) ** 0.5,  # the terms' errors add up
            settled=not self._unsettled,
            reasons=reasons,
        )

    def _generation(self, context: Context) -> Probing[None]:
        before = self._model = self._model or WalshModel(context.n)
        self._unsettled += 1
        surprises = context.archive.points(np.array(context.surprises[: self.samples], int))
        backgrounds = np.vstack(
            [random_backgrounds(self.samples, context.n, context.rng), surprises]
        )
        for variable in range(context.n):
            yield from self._grow((variable,), backgrounds, None)
        yield from self._measure_constant(backgrounds)
        if self._model.terms == before.terms and not context.surprises:
            self._unsettled = 0

    def _grow(self, subset: Edge, backgrounds: Bits, reason: Reason | None) -> Probing[bool]:
        """Add the edges that hold all of the subset. Return whether the model changed."""
        changed = False
        while self._sparse:
            coefficients = yield from self._coefficient(subset, backgrounds, "measuring")
            measured = np.isfinite(coefficients)
            if measured.sum() < 2:
                break
            coefficients, usable = coefficients[measured], backgrounds[measured]
            mean, std = mean_and_deviation(coefficients, self._tolerance)
            if not std:  # Table I: "yes" or "no"
                if mean:
                    self._add(subset, float(mean), reason)
                return changed or bool(mean)
            if len(subset) == self.max_order:
                self._sparse = False
                break
            ends = usable[[coefficients.argmin(), coefficients.argmax()]]
            if (found := (yield from self._bisect(subset, ends))) is None:
                break
            variable, background = found
            larger = tuple(sorted((*subset, variable)))
            extended = np.vstack([backgrounds, background])
            if not (yield from self._grow(larger, extended, Reason(subset, variable))):
                break
            changed = True
        return changed

    def _bisect(self, subset: Edge, ends: Bits) -> Probing[tuple[int, Bits] | None]:
        """A variable that the subset's coefficient changes with, and a background where it does."""
        low, high = ends
        at_low, at_high = yield from self._coefficient(subset, ends, "locating")
        candidates = np.setdiff1d(np.flatnonzero(low != high), subset)
        while len(candidates) > 1:
            first, second = np.array_split(candidates, 2)
            middle = low.copy()
            middle[first] ^= 1
            [at_middle] = yield from self._coefficient(subset, middle[np.newaxis], "locating")
            if not np.isfinite(at_middle):
                return None
            if abs(at_middle - at_low) >= abs(at_high - at_middle):
                candidates, at_high = first, at_middle
            else:
                candidates, low, at_low = second, middle, at_middle
        return (int(candidates[0]), low) if len(candidates) else None

    def _coefficient(self, subset: Edge, backgrounds: Bits, phase: str) -> Probing[Floats]:
        """The whole subset's coefficient in f - model on each background; NaN where f failed."""
        assert self._model is not None
        values = yield from subset_values(subset, backgrounds, phase)
        finite = np.isfinite(values)
        self._tolerance = max(self._tolerance, rounding_error(values[finite]))
        points = np.repeat(backgrounds, values.shape[1], axis=0)
        points[:, subset] = np.tile(settings(len(subset)), (len(backgrounds), 1))
        residuals = values - self._model.predict(points).reshape(values.shape)
        return walsh_coefficients(np.where(finite, residuals, np.nan))[:, -1]

    def _add(self, edge: Edge, coefficient: float, reason: Reason | None) -> None:
        """Add to an edge's coefficient. This also undoes a "yes" that came from too few samples."""
        assert self._model is not None
        terms = dict(self._model.terms)
        total = terms.pop(edge, 0.0) + coefficient
        if abs(total) > self._tolerance:
            terms[edge] = total
        if reason:
            self._reasons.setdefault(edge, reason)
        self._model = WalshModel(self._model.n, terms, self._model.constant)

    def _measure_constant(self, backgrounds: Bits) -> Probing[None]:
        assert self._model is not None
        residuals = (yield Batch(backgrounds, "measuring")) - self._model.predict(backgrounds)
        if np.isfinite(residuals).any():
            shift = float(np.median(residuals[np.isfinite(residuals)]))
            self._model = WalshModel(self._model.n, self._model.terms, self._model.constant + shift)
