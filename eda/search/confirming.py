"""The strategy that spends evaluations on what the result will say."""

import math

import numpy as np

from eda.arrays import Points
from eda.network.fit import REFIT_GROWTH
from eda.search.baseline import difference, mixtures_to_measure, reverted, without_idle_changes
from eda.search.comparison import OUTDATED, draws_wanted, in_turns
from eda.search.exact import FEWEST_CHECKS, ROUNDS, ModelChecks
from eda.search.gains import last_gain
from eda.search.learning import Learning
from eda.search.noise import LOWER_BOUND_Z, TRUSTED_DRAWS
from eda.search.probes import Prober
from eda.search.proposer import Proposer
from eda.search.protocol import Batch, Context, Probing
from eda.search.selection import estimates_of, frozen_answer
from eda.search.strategy import Ending, ModelKind, Strategy

LARGEST_SHARE, SMALL_SHARE = 0.4, 0.05
"""Measuring takes at most the first share of a budget, and the second even if the search gains."""

PER_VARIABLE = 3
"""About so many evaluations for each variable measure its share and its interactions."""

ROWS_PER_PROBE = 50
"""For each so many rows, one more point is probed before the suspects are ranked again."""


class Confirming(Strategy):
    """Measures the answer's shares and the interactions or, under noise, compares it afresh.

    That is left to the end of a run, when the answer is known.
    """

    def __init__(self, context: Context, learning: Learning, proposer: Proposer) -> None:
        super().__init__(context, learning, proposer)
        self.estimates = estimates_of(context)
        self._probers = {
            name: Prober(context, context.archive.of(name))
            for name in context.archive.goal.objectives
        }
        self._ran_at = self._began = len(context.archive)
        self._confirmed_at = 0

    def is_due(self, last: Ending) -> bool:
        """After each generation of a noisy run, and else when the search is settled or ending."""
        context, archive = self.context, self.context.archive
        if len(archive) == self._ran_at:
            return False
        if not context.optimising:  # only the network's edges are in doubt
            doubtful = self.learning.structure.grow and not (context.noisy or self._confirmed_at)
            return doubtful and (last.settled or self._is_ending())
        if context.noisy:
            return True
        if not len(archive.front):  # until the requirements are met, there is nothing to confirm
            return False
        return self._confirmed_at < archive.improved_at and (last.settled or self._is_ending())

    def generation(self, last: Ending) -> Probing[Ending]:
        """Confirm, and let the search go on as it had ended."""
        if self.context.noisy:
            yield from self._under_noise(last)
        elif not self.context.optimising or (yield from self._finish_search(last)):
            yield from self._measure()
        self._ran_at = len(self.context.archive)
        return last

    def _finish_search(self, last: Ending) -> Probing[bool]:
        """Search until it is time, and undo idle changes. Say whether there is more to measure."""
        context, archive, structure = self.context, self.context.archive, self.learning.structure
        exact = structure.model if structure.exact and archive.goal.simple else None
        if not last.settled and last.model is ModelKind.APPROXIMATE:
            yield from reverted(context, exact)
            while self._allowance() < self._left < math.inf and (yield from self._search()):
                pass
        elif exact is not None and structure.settled and not last.settled:
            yield from ModelChecks(context).try_best(structure, exact)
        yield from reverted(context, exact)
        self._confirmed_at = archive.improved_at
        # An exact model needs no more once it has passed its checks, and growth must finish first.
        return not (context.plain or (structure.exact and last.settled == structure.settled))

    def _measure(self) -> Probing[None]:
        context, archive = self.context, self.context.archive
        self._confirmed_at, allowed = archive.improved_at, min(self._left, self._allowance())
        # A few of many mixtures would do little for the shares.
        shares = context.optimising and len(mixtures_to_measure(context, archive)[0]) <= 2 * allowed
        end = len(archive) + allowed
        while len(archive) < end and len(
            points := self._next_points(end - len(archive), shares=shares)
        ):
            yield Batch(points, "confirming")
            self._confirmed_at = archive.improved_at

    def _next_points(self, most: float, *, shares: bool) -> Points:
        """Each change undone and made alone, the suspected interactions, and other mixtures."""
        context, archive = self.context, self.context.archive
        count = int(min(max(context.batch_size, len(archive) // ROWS_PER_PROBE), most))
        alone, others = mixtures_to_measure(context, archive) if shares else ([], [])
        points = alone[:count]
        for name in list(self._probers):
            if len(points) < count:  # the objectives take turns
                prober = self._probers[name] = self._probers.pop(name)
                points += prober.points(context.models[name].network.edges, count - len(points))
        points += others[: max(count - len(points), 0)]
        return np.array(points)

    def _under_noise(self, last: Ending) -> Probing[None]:
        """Repeat the leaders, and compare when the run ends."""
        context, archive = self.context, self.estimates.archive
        if len(archive.eligible()) < 2:
            return
        baseline = archive.baseline
        if (
            baseline is not None
            and not np.isin(archive.rows_of(baseline), archive.eligible()).any()
        ):
            baseline = None
        wanted = draws_wanted(self._length, baseline=baseline is not None)
        fresh = len(archive) < OUTDATED * self._confirmed_at
        if wanted and not fresh and self._left <= wanted + 1.5 * self._generation():
            while wanted + context.batch_size <= self._left < math.inf and (
                yield from self._search()
            ):
                pass
            wanted = int(min(self._left, 2 * wanted))
        elif self._left < math.inf or fresh or not (wanted and last.settled):
            yield from self.estimates.resample(context, len(archive) - self._ran_at)
            # The end may come without warning, so the baseline must not rest on one draw.
            draws = 0 if baseline is None else len(archive.rows_of(baseline))
            if baseline is not None and self._left == math.inf and draws < math.log2(len(archive)):
                yield Batch(baseline[np.newaxis], "repeating")
            return
        size = -(-wanted // context.batch_size) * context.batch_size
        yield Batch(in_turns(self._frozen(baseline), baseline, size), "comparing")
        self._confirmed_at = len(archive)

    def _frozen(self, baseline: Points | None) -> Points:
        """The model's best, or an often drawn leader that may be as good, less idle changes."""
        context, archive = self.context, self.context.archive
        if not archive.goal.simple:
            return frozen_answer(context, baseline)
        model = context.model.fork().fitted_to(archive.usable())
        row, draws = self.estimates.leader()
        own = [] if baseline is None else archive.rows_of(baseline)
        rows = np.setdiff1d(archive.eligible(), own)
        answer = archive.points(row)
        if len(rows):
            rival = archive.points(int(rows[archive.predictions(model, rows).argmax()]))
            if draws < TRUSTED_DRAWS or row in own or self._surely_beats(rival, answer):
                answer = rival
        if baseline is None:
            return answer
        return without_idle_changes(context, [model], answer, baseline)

    def _surely_beats(self, rival: Points, leader: Points) -> bool:
        """Judged without the rival's own draws, since one wild draw may be why it was chosen."""
        if (rival == leader).all():
            return False
        archive = self.context.archive
        others = np.setdiff1d(archive.usable(), archive.rows_of(rival))
        lead, error = difference(self.context.model.fork().fitted_to(others), rival, leader)
        return lead > LOWER_BOUND_Z * error

    def _search(self) -> Probing[bool]:
        """Search for one batch, since a generation would leave too little. Say if it did."""
        before = len(self.context.archive)
        yield from self._spend(self.proposer.propose, 1)
        return len(self.context.archive) > before

    @property
    def _left(self) -> float:
        """The evaluations that the budget and the clock still allow."""
        return min(self.context.left, self.context.left_in_time)

    @property
    def _length(self) -> float:
        """The run's evaluations, with those to come if their number is known."""
        return (
            len(self.context.archive) - self._began + (self._left if self._left < math.inf else 0)
        )

    def _generation(self) -> float:
        """The most that the search's next generation is likely to take."""
        checks = FEWEST_CHECKS / ROUNDS * self._is_checking()
        return max(2 * REFIT_GROWTH * len(self.context.archive), self.context.batch_size, checks)

    def _is_checking(self) -> bool:
        return self.learning.structure.exact and self.learning.structure.settled

    def _is_ending(self) -> bool:
        return self._left <= self._allowance() + self._generation()

    def _allowance(self) -> float:
        """The evaluations that may go to measuring: as many as have gained next to nothing."""
        context, archive = self.context, self.context.archive
        idle = len(archive)
        if context.optimising and not self._is_checking() and len(archive.front):
            several = len(archive.goal.objectives) > 1  # then every new point of the front counts
            idle -= max(archive.improved_at if several else last_gain(archive), self._began)
            idle *= idle >= context.sweep  # or it has not stalled yet
        idle = min(idle, int(self._length) - context.sweep)  # the search keeps at least a sweep
        cost = PER_VARIABLE * context.n
        return min(cost, LARGEST_SHARE * self._length, max(idle, SMALL_SHARE * self._length))
