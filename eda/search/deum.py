"""The DEUM loop: learn the structure, fit the network, sample it, evaluate, and learn again."""

from collections.abc import Generator

import numpy as np

from eda.search.exact import mispredicted
from eda.search.fitter import Fitter
from eda.search.protocol import Batch, Context, Learner, Probing, Structure
from eda.search.report import Report
from eda.search.reporting import report_of
from eda.search.schedule import Schedule


class Deum:
    """One run's search. The driver stops it."""

    def __init__(self, learner: Learner, context: Context) -> None:
        self.learner, self.context = learner, context
        self._fitter = Fitter(context, grows=getattr(learner, "grows_network", False))
        self._schedule = Schedule(context, self._fitter, can_probe=hasattr(learner, "probe"))
        self._structure = Structure()
        self._adopted_at = self._verified = 0

    def run(self) -> Probing[None]:
        """Ask for points until none is left. Every generation asks for at least one."""
        archive, schedule = self.context.archive, self._schedule
        while True:
            before = len(archive)
            yield from schedule.choose_method(self._structure)
            structure = yield from self._learn()  # the edges K of eq. 4
            self._adopt((yield from self._fitter.fit(structure)))  # their coefficients α_K
            yield from schedule.generation(self._structure, len(archive) - before)
            if len(archive) == before:
                if not len((batch := self.more(1)).points) and not self.context.pending:
                    return
                yield batch
            self.context.surprises = self._surprises()  # the next generation's signals

    def more(self, count: int) -> Batch:
        """So many further points beside those under way, or all that are left."""
        return self._schedule.more(count)

    def report(self) -> Report:
        """What is known now. Asking changes nothing in the run."""
        structure = self._structure
        if self._schedule.climb:
            structure = Structure(model=self._schedule.climb.model(), exact=True, settled=False)
        elif not self._schedule.exact.held and hasattr(self.learner, "snapshot"):
            structure = self.learner.snapshot()
        return report_of(self.context, structure, self._fitter, self._schedule)

    @property
    def converged(self) -> bool:
        """Whether an exact model has held on fresh checks, or an approximate run has stalled."""
        return self._schedule.converged

    @property
    def edges(self) -> int:
        """How many interactions are in the fit."""
        model = self._structure.model
        return sum(len(edge) > 1 for edge in (model.terms if model else self._structure.edges))

    def _learn(self) -> Probing[Structure]:
        if self._fitter.found_exact and not self.context.surprises:
            return self._structure  # it explains every value, so there is nothing to learn from
        learn = getattr(self.learner, "probe" if self._schedule.probing else "learn")
        learning = learn(self.context)
        structure = (yield from learning) if isinstance(learning, Generator) else learning
        if not isinstance(structure, Structure):
            raise TypeError(f"a learner must return an eda.Structure, not {structure!r:.80}")
        structure.edges = list(structure.edges)
        return structure

    def _adopt(self, structure: Structure) -> None:
        old, new = self._structure.model, structure.model
        if not (structure.exact and old and new and new.terms.keys() == old.terms.keys()):
            self._schedule.exact.doubt()
            self._schedule.converged &= not structure.exact
        self._structure, self._adopted_at = structure, len(self.context.archive)

    def _surprises(self) -> list[int]:
        """The rows that the model gets wrong, among those of this generation.

        A model that has passed its first checks must also give every earlier value.
        """
        archive, schedule, model = self.context.archive, self._schedule, self._structure.model
        first_row = self._verified if schedule.exact.held else self._adopted_at
        self._verified = len(archive) if schedule.exact.held else 0
        rows = first_row + np.flatnonzero(np.isfinite(archive.values[first_row:]))
        if model is not None:
            values, predictions = archive.values[rows], archive.predictions(model, rows)
            later = rows >= self._adopted_at
            schedule.forecasts.record(values[later], predictions[later])
            rows = rows[mispredicted(self._structure, model, values, predictions)]
        if len(rows):
            schedule.exact.doubt()
            schedule.converged &= not self._structure.exact
        return list(rows.tolist())
