"""A search with its driver and journal: what `maximize` and `Optimizer` have in common."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from eda.checks import seed_or_drawn
from eda.evaluation.confirmation import until_confirmed
from eda.evaluation.driver import Driver
from eda.evaluation.settings import Settings
from eda.learners import make_learner
from eda.run.result import Result
from eda.search.archive import Archive
from eda.search.protocol import Batch, Context, Probing
from eda.search.report import Estimate, Report

if TYPE_CHECKING:
    from eda.evaluation.journal import Journal


class Session:
    """One run's state. Whoever owns it supplies the values and decides when to stop."""

    def __init__(self, settings: Settings, *, chunk_size: int) -> None:
        from eda.search.deum import Deum  # loads numba, so not before the options are checked

        learner = make_learner(settings.learner)
        self.settings = settings
        self.seed = seed_or_drawn(settings.seed)
        self.journal: Journal | None = None
        if settings.journal is not None:
            self.journal = self._open_journal()
        self.archive = Archive(settings.n)
        context = Context(
            settings.n,
            np.random.default_rng(self.seed),
            self.archive,
            noisy=settings.noisy,
            batch_size=settings.points_at_once,
            optimising=settings.optimising,
        )
        self.deum = Deum(learner, context)
        self.driver = Driver(
            self._search(),
            self.archive,
            noisy=settings.noisy,
            chunk_size=chunk_size,
            journal=self.journal,
        )
        self._space = None if settings.noisy else 2**settings.n

    @property
    def exhausted(self) -> bool:
        """Whether there is no point left to evaluate."""
        return self.archive.distinct == self._space

    def result(self, stop_reason: str | None = None, hints: Sequence[str] = ()) -> Result:
        """The run so far. This is cheap: the model is worked out only if it is read."""
        return Result(self, stop_reason, hints, self._reporter())

    def close(self) -> None:
        """Let go of the journal."""
        if self.journal:
            self.journal.close()

    def _open_journal(self) -> "Journal":
        from eda.evaluation.journal import Journal

        settings = self.settings
        assert settings.journal is not None
        journal = Journal(settings.journal, settings.n, minimize=settings.minimize, seed=self.seed)
        if settings.seed is None:
            self.seed = journal.seed
        return journal

    def _search(self) -> Probing[Estimate | None]:
        settings, search = self.settings, self._from_start()
        if settings.noisy and settings.target is not None:
            return until_confirmed(search, self.archive, settings.sign * settings.target)
        return search

    def _from_start(self) -> Probing[None]:
        if self.settings.x0 is not None:
            yield Batch(np.asarray(self.settings.x0), "start")
        yield from self.deum.run()

    def _reporter(self) -> Callable[[], Report]:
        if (confirmed := self.driver.answer) is None:
            return self.deum.report
        return lambda: replace(self.deum.report(), estimate=confirmed)
