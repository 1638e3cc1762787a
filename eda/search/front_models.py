"""Each outcome's exact model, from the terms of their weighted sum, and the front of those."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from eda.arrays import Flags, Floats, Indices, Points
from eda.sampling.pareto import Criteria, spread_order
from eda.sampling.pareto_elimination import undominated_points
from eda.sampling.pareto_search import searched_points
from eda.search.exact import ROUNDING, mispredicted, tolerance_of
from eda.search.front_sum import WeightedSum
from eda.search.moves import changed
from eda.search.outcomes import OutcomeArchive
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.walsh.anchored import AnchoredTerms
from eda.walsh.model import WalshModel

SUBSTITUTES = 4
"""How many neighbours of a term's own point are tried if that fails."""

WIDEST = 0.01
"""However coarse the sum is, an outcome may be off by only this share of its range."""


class OutcomeModels:
    """The exact model of each of the goal's outcomes, for one model of their sum."""

    def __init__(self, context: Context, structure: Structure, model: WalshModel) -> None:
        """The context's archive is the `WeightedSum`."""
        assert isinstance(context.archive, WeightedSum)
        self.summed, self._structure = model, structure
        self._context, self._archive = context, context.archive
        self.structures: dict[str, Structure] = {}
        """Empty if some outcome has turned out to have no such model."""
        self._models: dict[str, WalshModel] = {}
        self._points: Points | None = None
        self._narrow, self._verified = True, 0

    def measure(self, anchor: Points) -> Probing[bool]:
        """Fix the coefficients, at points that exact growth from this anchor has mostly had.

        Returns False if those points refute the model of the sum.
        """
        context, archive = self._context, self._archive
        tolerance = tolerance_of(self._structure, self.summed)
        terms = AnchoredTerms(self.summed, anchor, tolerance / self._summands)
        own = terms.points()
        points = own.copy()
        for _ in range(1 + SUBSTITUTES):
            values = yield Batch(points, "fitting")
            if mispredicted(self._structure, self.summed, values, self.summed.at(points)).any():
                return False
            if np.isfinite(values).all():
                rows = np.array([archive.rows_of(point)[-1] for point in points])
                if (coefficients := terms.coefficients(points, archive.parts(rows))) is not None:
                    self._adopt(terms, coefficients, tolerance)
                break
            for k in np.flatnonzero(~np.isfinite(values)):
                spare = np.flatnonzero((own[k] == anchor) & (context.space.sizes > 1))
                points[k] = changed(context, own[k], context.rng.permutation(spare)[:1])
        return True

    def hold(self) -> bool:
        """Whether each outcome has been as predicted, in every row in which the sum was."""
        archive = self._archive
        rows, self._verified = np.arange(self._verified, len(archive)), len(archive)
        rows = rows[np.isfinite(archive.values[rows])]
        rows = rows[~self._missed(self._structure, archive.values[rows], rows)]
        pairs = zip(self.structures.values(), archive.parts(rows).T, strict=False)
        if any(self._missed(structure, values, rows).any() for structure, values in pairs):
            self.structures = {}
        return bool(self.structures)

    def solve(self) -> None:
        """Find the models' front or, if they are too wide to be sure of it, search on."""
        context, source = self._context, self._archive.source
        starts = source.points(np.append(source.front, self._archive.fittest(1)))
        if self._points is None:
            start = starts[-1] if source.baseline is None else source.baseline
            self._points = undominated_points(self._criteria, context.space.snapped(start))
            self._narrow = self._points is not None and len(self._points) > 0
        if not self._narrow:
            self._points = searched_points(self._criteria, starts, context.rng)

    def new_points(self, *, sure: bool) -> Points:
        """The points of that front that would add to the run's own, the most different first."""
        assert self._points is not None
        source, criteria = self._archive.source, self._criteria
        values = criteria.at(self._points)
        rows = criteria.front(values, sure=sure)
        if len(source.front):  # so a nearest miss is of no use
            rows = rows[~criteria.shortfalls(values[rows]).any(axis=1)]
        gains = np.vstack([criteria.at(source.points(source.front)), values[rows]])
        better = criteria.undominated(gains[:, : criteria.objectives]) - len(source.front)
        rows = rows[better[better >= 0]]
        points = self._points[rows[spread_order(values[rows, : criteria.objectives])]]
        return points[[point not in source for point in points]]

    @property
    def _summands(self) -> int:
        """A prediction may be off by about so many times the rounding of one value."""
        return self.summed.n + len(self.summed.terms)

    def _adopt(self, terms: AnchoredTerms, coefficients: Floats, tolerance: float) -> None:
        archive, known = self._archive, self._archive.parts(self._archive.usable())
        widest = WIDEST * np.ptp(known, axis=0) + ROUNDING * np.abs(known).max(axis=0)
        tolerances = np.minimum(tolerance / archive.weights, widest).tolist()
        for k, name in enumerate(archive.source.goal.signs):
            model = terms.model(coefficients[:, k], tolerances[k] / self._summands)
            reasons = {e: why for e, why in self._structure.reasons.items() if e in model.terms}
            self._models[name] = model
            self.structures[name] = replace(
                self._structure, model=model, tolerance=tolerances[k], reasons=reasons
            )

    def _missed(self, structure: Structure, values: Floats, rows: Indices) -> Flags:
        assert structure.model is not None
        predictions = self._archive.predictions(structure.model, rows)
        return mispredicted(structure, structure.model, values, predictions)

    @cached_property
    def _criteria(self) -> Criteria:
        source = self._archive.source
        assert isinstance(source, OutcomeArchive)
        goal, models = source.goal, self._models
        wanted = [*goal.objectives.items(), *((r.outcome, r.sign) for r in goal.requirements)]
        floors = source.bounds() * [each.sign for each in goal.requirements]
        return Criteria(
            [models[name] if sign == goal.signs[name] else -models[name] for name, sign in wanted],
            np.where(np.isnan(floors), np.inf, floors),
            np.array([self.structures[each.outcome].tolerance for each in goal.requirements]),
        )
