"""The DEUM loop: learn the structure, fit the network, sample it, evaluate, and learn again."""

from dataclasses import replace

import numpy as np

from eda.arrays import Edge, Floats, Indices
from eda.search.approximate import Approximation, guided_generation
from eda.search.exact import ExactSearch, mispredicted
from eda.search.fresh import points_left, topped_up
from eda.search.noise import Estimates
from eda.search.population import population_generation
from eda.search.progress import Progress
from eda.search.protocol import Batch, Context, Learner, Probing, Structure
from eda.search.report import Report, Trust
from eda.search.trust import Forecasts
from eda.walsh.fitting import fit_complete, fit_model, with_singles
from eda.walsh.model import WalshModel

SPARE_POINTS = 10
"""With this many more random points than terms, a fit is almost surely determined."""

ROWS_PER_TERM, FEWEST_ROWS = 4, 2000
"""An approximate fit reads this many of the fittest rows, and as many of the newest."""


class Deum:
    """One run's search. It knows no budget: the driver stops it."""

    def __init__(self, learner: Learner, context: Context) -> None:
        self.learner = learner
        self.context = context
        self.model = WalshModel(context.n)
        self.edges = 0
        """How many interactions the model has."""
        self.converged = False
        """Whether an exact model has held on fresh checks, or an approximate run has stalled."""
        self._structure = Structure()
        self._fitted_edges: list[Edge] = []
        self._unjudged = 0
        self._exact = ExactSearch(context)
        self._forecasts = Forecasts()
        self._estimates = Estimates(context.archive)
        self._progress = Progress(context)

    def run(self) -> Probing[None]:
        """Ask for points until none is left. Every generation asks for at least one."""
        context, archive = self.context, self.context.archive
        while context.noisy or points_left(context):
            before = len(archive)
            structure = yield from self._learn()
            if structure.model is None:
                structure = yield from self._fit(structure)
            self._adopt(structure)

            self._unjudged = len(archive)
            yield from self._sample(structure)
            if context.noisy and context.optimising:
                yield from self._estimates.race(context, len(archive) - before)
            if len(archive) == before:
                yield from self._any_point()

            context.surprises = self._judge(self._unjudged)
            if structure.exact:
                self.converged = self._exact.converged
            else:
                self.converged = self._progress.stalled(
                    self._trust(structure).r2, structure.settled
                )

    def report(self) -> Report:
        """What is known now. Asking changes nothing in the run."""
        context, archive = self.context, self.context.archive
        structure = getattr(self.learner, "snapshot", lambda: self._structure)()
        hints = structure.hints if isinstance(structure, Approximation) else ()
        if not (context.noisy or points_left(context)) and np.isfinite(archive.values).all():
            whole = fit_complete(archive.points(), archive.values)
            return Report(
                whole, Trust(exact=True, checks=len(archive), complete=True), structure.reasons
            )
        model = structure.model
        if model is None or not (model.terms or structure.exact):
            edges = with_singles(context.n, structure.edges)
            model = self.model if edges == self._fitted_edges else self._least_squares(edges)
        checked = self._exact.held and model.terms.keys() == self.model.terms.keys()
        if checked and not self._compare(self._unjudged)[-1]:  # the run may have ended on a miss
            trust = Trust(exact=True, checks=self._exact.held)
        else:
            trust = self._trust(structure)
        estimate = self._estimates.best() if context.noisy else None
        return Report(model, trust, structure.reasons, estimate, hints)

    def _learn(self) -> Probing[Structure]:
        before = len(self.context.archive)
        learning = self.learner.learn(self.context)
        structure = learning if isinstance(learning, Structure) else (yield from learning)
        if isinstance(self._structure, Approximation):  # its points test the last model too
            self._judge(before)
        return structure

    def _sample(self, structure: Structure) -> Probing[None]:
        if structure.exact:
            return self._exact.generation(structure, self.model)
        if isinstance(structure, Approximation):
            return guided_generation(self.context, structure)
        return population_generation(self.context, self.model)

    def _trust(self, structure: Structure) -> Trust:
        own = structure.trust if isinstance(structure, Approximation) else None
        return own or self._forecasts.trust()

    def _fit(self, structure: Structure) -> Probing[Structure]:
        """Give the structure its coefficients, after making sure of a point for each."""
        context, archive = self.context, self.context.archive
        edges = with_singles(context.n, structure.edges)
        unchanged, self._fitted_edges = edges == self._fitted_edges, edges
        if unchanged and self._exact.held:
            return replace(structure, model=self.model)
        missing = len(edges) + SPARE_POINTS - len(archive.usable())
        if unchanged and structure.exact and structure.settled:
            missing = max(missing, len(edges) // SPARE_POINTS)  # the points so far were too alike
        if missing > 0 and len(points := topped_up(context, [], missing)):
            yield Batch(points, "fitting")
        model = self._least_squares(edges)
        rows = self._fitting_rows(edges)
        wrong = mispredicted(
            structure, model, archive.values[rows], model.predict(archive.points(rows))
        )
        hopeless = unchanged and structure.settled and wrong.any()  # no edge came to mend it
        return replace(structure, model=model, exact=structure.exact and not hopeless)

    def _fitting_rows(self, edges: list[Edge]) -> Indices:
        """Selection: the fittest rows, with the newest for the shape of the rest."""
        archive, count = self.context.archive, max(ROWS_PER_TERM * len(edges), FEWEST_ROWS)
        return np.union1d(archive.fittest(count), archive.usable()[-count:])

    def _least_squares(self, edges: list[Edge]) -> WalshModel:
        archive, rows = self.context.archive, self._fitting_rows(edges)
        return fit_model(archive.points(rows), archive.values[rows], edges)

    def _adopt(self, structure: Structure) -> None:
        assert structure.model is not None
        if not structure.exact or structure.model.terms.keys() != self.model.terms.keys():
            self._exact.doubt()
            self.converged &= not structure.exact
        self._structure, self.model = structure, structure.model
        self.edges = sum(len(edge) > 1 for edge in self.model.terms)

    def _any_point(self) -> Probing[None]:
        """Keep a run moving in which neither the learner nor the model had anything new."""
        points = topped_up(self.context, [], self.context.batch_size)
        yield Batch(points if len(points) else self.context.random_points(1), "checking")

    def _judge(self, first_row: int) -> list[int]:
        """Score the model on rows that came after it, and return those that it mispredicted."""
        values, predictions, surprises = self._compare(first_row)
        self._forecasts.record(values, predictions)
        if surprises:
            self._exact.doubt()
        return surprises

    def _compare(self, first_row: int) -> tuple[Floats, Floats, list[int]]:
        """The usable values from this row on, their predictions, and the mispredicted rows."""
        archive = self.context.archive
        rows = first_row + np.flatnonzero(np.isfinite(archive.values[first_row:]))
        values, predictions = archive.values[rows], self.model.predict(archive.points(rows))
        wrong = mispredicted(self._structure, self.model, values, predictions)
        return values, predictions, rows[wrong].tolist()
