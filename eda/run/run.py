"""One run's state: ask and tell, and the journal from which both are replayed."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eda.arrays import Points
from eda.checks import seed_or_drawn
from eda.evaluation.confirmation import until_confirmed
from eda.evaluation.driver import Driver, Request
from eda.evaluation.journal import Journal
from eda.evaluation.journal_format import Ask, Header
from eda.learners import make_learner
from eda.limits import MAX_BATCH_SIZE
from eda.run.options import Options
from eda.run.outcomes_result import OutcomesResult
from eda.run.result import Result
from eda.run.snapshot import Snapshot
from eda.search.archive import Archive
from eda.search.goal import Goal, Measurement, Requirement
from eda.search.outcomes import OutcomeArchive
from eda.search.protocol import Batch, Context, Probing
from eda.search.report import Estimate


class Run:
    """A search with its data and its journal. The owner supplies values and decides when to stop.

    Points are level numbers here, and measurements are in the function's own sign.
    """

    def __init__(
        self,
        options: Options,
        goal: Goal,
        *,
        optimising: bool = True,
        plain: bool = False,
        target: float | None = None,
        asynchronous: bool = False,
    ) -> None:
        self.options, self.space = options, options.space
        self.batch_size = options.batch_size or 1
        self.goal = goal
        self.outcome_names: dict[str, None] = {}
        """Those that any evaluation has had, as an ordered set."""
        self.seed = seed_or_drawn(options.seed)
        self.archive = self._archive_of_data()
        self._learner = make_learner(options.learner)
        self._asynchronous = asynchronous
        self._size = None if options.noisy else options.feasible.size
        self.journal = None
        if options.journal is not None:
            stated = self.space.stated(options.baseline)
            header = Header(self.space, goal, self.seed, options.baseline_point, stated)
            self.journal = Journal(options.journal, header)
            self.seed = self.journal.codec.header.seed if options.seed is None else self.seed
        self._blank = Context(
            self.space.n,
            np.random.default_rng(),
            self.archive,
            noisy=options.noisy,
            batch_size=self.batch_size,
            optimising=optimising,
            feasible=options.feasible,
            budget=options.budget and options.budget + len(self.archive),
            prior=options.prior_edges,
            target=None if target is None else goal.sign * target,
            plain=plain,
        )
        try:
            self._start_search()
        except BaseException:
            self.close()
            raise

    @property
    def exhausted(self) -> bool:
        """Whether there is no point left to evaluate."""
        driver = self.driver
        ended = driver.finished and driver.answer is None and not driver.waiting
        return ended or self.archive.distinct == self._size

    def ask(self) -> None:
        """Have a batch waiting in the driver: the present one until it is done, then the next."""
        driver, size = self.driver, self.options.batch_size
        more = self.deum.more if size and self._blank.optimising else None
        if self._asynchronous and size:
            # One value at a time, so that the order of the journal's lines fixes the path.
            while True:
                if driver.held:
                    driver.commit_first()
                driver.take(size - len(driver.waiting) - len(driver.held), more, eager=True)
                if not driver.held:
                    return
        if not (driver.waiting or self.exhausted):
            driver.context.batch_size = self.batch_size
            driver.take(size or MAX_BATCH_SIZE, more)

    def ask_further(self, count: int, *, replaying: bool = False) -> list[Request]:
        """Hand out this many points beside those that are waiting."""
        driver, after = self.driver, self.driver.issued
        driver.commit()
        driver.context.batch_size = count
        taken = driver.take(count, self.deum.more, eager=bool(driver.waiting))
        if self.journal and not replaying:
            self.journal.note(Ask(count, after, checksum(taken)))
        return taken

    def record(self, request: Request, value: Measurement, error: str | None = None) -> None:
        """Take a new evaluation, and write it to the journal."""
        if self.journal:
            self.journal.record(request, value, error)
        self.enter(request, value)

    def enter(self, request: Request, value: Measurement) -> None:
        """Take an evaluation that needs no line in the journal."""
        driver = self.driver
        driver.record(request, value)
        if isinstance(value, dict):
            self.outcome_names |= dict.fromkeys(value)
        if not (driver.waiting or self._asynchronous):
            driver.commit()

    def restart(self) -> None:
        """Drop the search and all that waits, and begin another from the evaluations so far."""
        old = self.driver
        old.commit()
        self._start_search()
        self.driver.evaluations, self.driver.phases = old.evaluations, old.phases

    def result(self, stop_reason: str | None = None, hints: Sequence[str] = ()) -> Result:
        """The run so far. This is cheap: the model is worked out only if it is read."""
        snapshot = Snapshot.of(
            self.driver,
            seed=self.seed,
            stop_reason=stop_reason,
            converged=self.deum.converged,
            hints=(*hints, *self._hints),
            confirmed=self.driver.answer,
        )
        return (OutcomesResult if self.goal.named else Result)(snapshot, self.deum.report)

    def close(self) -> None:
        """Let go of the journal."""
        if self.journal:
            self.journal.close()

    def _archive_of_data(self) -> Archive:
        options, goal = self.options, self.goal
        archive = OutcomeArchive(self.space, goal) if goal.named else Archive(self.space, goal)
        archive.baseline = options.baseline_point
        points, values = options.data_points, options.data_values
        feasible = options.feasible.contains(points)
        for point, value, allowed in zip(points, values, feasible.tolist(), strict=True):
            self.check_value(point, value)
            archive.add(
                point, value if isinstance(value, dict) else goal.value(value), feasible=allowed
            )
        if isinstance(archive, OutcomeArchive):
            self.outcome_names = dict.fromkeys(archive.columns)
        self._hints = []
        if broken := np.count_nonzero(~feasible):
            self._hints.append(
                f"{broken:,} of the data's {len(points):,} rows are not feasible: the first "
                f"breaks {options.feasible.broken(points[~feasible][0])}. "
                "They inform the model, but cannot be the answer."
            )
        baseline = options.baseline_point
        if baseline is not None and (rule := options.feasible.broken(baseline)):
            self._hints.append(f"The baseline breaks {rule}, so it was not evaluated.")
        return archive

    def check_value(self, point: Points, value: Measurement) -> None:
        """Refuse a given value that is infinitely good."""
        if best := self.goal.unbeatable(value):
            raise ValueError(f"{best} for x = {self.space.show(point)} would beat every value")

    @property
    def lacks_outcomes(self) -> bool:
        """Whether the goal needs an outcome that no evaluation has had, or the baseline has not."""
        unknown = self.outcome_names and self.goal.signs.keys() - self.outcome_names.keys()
        return bool(unknown or self._without_bound())

    def check_outcomes(self) -> None:
        """Raise an error that names such an outcome."""
        if self.outcome_names:
            self.goal.check_names(self.outcome_names, "the function has returned")
        for each in self._without_bound():
            raise ValueError(
                f"the requirement {each.text!r} needs the baseline's {each.outcome}, but the "
                "baseline gave none; give a number as the bound, or a baseline that works"
                + ", or try it again with redo_failures"
                * bool(self.journal)
            )

    def _without_bound(self) -> list[Requirement]:
        """The requirements that compare with an outcome which the evaluated baseline lacks."""
        archive = self.archive
        if not (isinstance(archive, OutcomeArchive) and archive.baseline is not None):
            return []
        if archive.baseline not in archive:
            return []
        pairs = zip(self.goal.requirements, archive.bounds(), strict=True)
        return [requirement for requirement, bound in pairs if np.isnan(bound)]

    def _start_search(self) -> None:
        from eda.search.deum import Deum  # loads numba, so not before the options are checked

        rng = np.random.default_rng(self.seed)
        context = replace(self._blank, rng=rng, surprises=[], pending={})
        self.deum = Deum(make_learner(self._learner), context)
        search: Probing[Estimate | None] = self._from_start()
        if context.noisy and context.target is not None:
            search = until_confirmed(self._from_start(), self.archive, context.target)
        self.driver = Driver(search, context)

    def _from_start(self) -> Probing[None]:
        if len(self.options.starts):
            yield Batch(self.options.starts, "start")
        yield from self.deum.run()


def checksum(requests: list[Request]) -> int:
    """A number by which replay can tell whether it has handed out the same points."""
    return zlib.crc32(b"".join(request.point.tobytes() for request in requests))
