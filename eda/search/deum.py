"""The DEUM loop: learn the structure, fit the network, sample it, evaluate, and learn again."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from eda.arrays import Floats
from eda.search.approximate import Approximation, guided_generation
from eda.search.exact import ExactSearch, mispredicted
from eda.search.fitter import Fitter
from eda.search.fresh import points_left, topped_up
from eda.search.noise import Estimates
from eda.search.population import population_generation
from eda.search.progress import Progress
from eda.search.protocol import Batch, Context, Learner, Probing, Structure
from eda.search.report import Report, Trust
from eda.search.trust import Forecasts
from eda.walsh.fitting import fit_complete
from eda.walsh.model import WalshModel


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
        self._fitter = Fitter(context)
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
            structure = yield from self._learn()  # the edges K of eq. 4
            if structure.model is None:  # their coefficients α_K, unless the learner measured them
                structure = yield from self._fitter.fit(structure, holding=self._exact.held > 0)
            self._adopt(structure)

            self._unjudged = len(archive)
            yield from self._sample(structure)
            if context.noisy and context.optimising:
                yield from self._estimates.race(context, len(archive) - before)
            if len(archive) == before:
                yield from self._any_point()

            context.surprises = self._judge(self._unjudged)  # the next generation's signals
            self.converged = self._has_converged(structure)

    def more(self, count: int) -> Batch:
        """That many further feasible points, beside those evaluated or pending."""
        context = self.context
        if context.noisy:
            return Batch(context.random_points(count), "sampling")

        class Seen:
            def __contains__(self, point: Any) -> bool:
                return point in context.archive or point.tobytes() in context.pending

        return Batch(context.feasible.unseen(context.rng, count, Seen()), "sampling")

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
            model = self._fitter.model_of(structure)
        checked = self._exact.held and model.terms.keys() == self.model.terms.keys()
        if checked and not self._compare(self._unjudged)[-1]:  # the run may have ended on a miss
            trust = Trust(exact=True, checks=self._exact.held)
        else:
            unfinished = structure.exact and not structure.settled
            trust = replace(self._trust(structure), unfinished=unfinished)
        estimate = self._estimates.best() if context.noisy else None
        return Report(model, trust, structure.reasons, estimate, hints)

    def _learn(self) -> Probing[Structure]:
        before = len(self.context.archive)
        learning = self.learner.learn(self.context)
        structure = (yield from learning) if isinstance(learning, Generator) else learning
        if not isinstance(structure, Structure):
            raise TypeError(f"a learner must return an eda.Structure, not {structure!r:.80}")
        if isinstance(self._structure, Approximation):  # its points test the last model too
            self._judge(before)
        return structure

    def _sample(self, structure: Structure) -> Probing[None]:
        if structure.logarithm:
            guide = self._fitter.model_of(structure, logarithm=True)
            return population_generation(self.context, guide)
        if structure.exact:
            return self._exact.generation(structure, self.model)
        if isinstance(structure, Approximation):
            return guided_generation(self.context, structure)
        return population_generation(self.context, self.model)

    def _has_converged(self, structure: Structure) -> bool:
        if structure.exact and not structure.logarithm:
            return self._exact.converged
        return self._progress.stalled(self._trust(structure).r2, structure.settled)

    def _trust(self, structure: Structure) -> Trust:
        own = structure.trust if isinstance(structure, Approximation) else None
        return own or self._forecasts.trust()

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
