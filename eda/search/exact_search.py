"""The strategies for a model that gives every value: a learner has one, or grows one."""

import numpy as np

from eda.arrays import Edge
from eda.search.climb import Climb
from eda.search.evidence import find_link, looks_sparse, squares_of
from eda.search.exact import CHECKS_PER_CELL, MOST_CHECKS, ModelChecks, may_be_exact
from eda.search.learning import Learning
from eda.search.moves import Guide
from eda.search.proposer import Proposer
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.search.strategy import SHORT_RUN, Ending, ModelKind, Strategy
from eda.walsh.model import WalshModel

LINK_VARIABLES = 5
"""After the climb, a link is fitted to the pairs among so many variables that have an effect."""

OVERRUN, TELLING_PROGRESS = 1.5, 0.15
"""Exact growth ends if, this far through, it looks set to need this many times what is left."""

MOST_IDLE, IDLE_BATCHES = 30, 2
"""Exact growth is stuck after so many generations in a row of at most so many batches."""

LARGE_GAP = 8
"""Beside an exact model, the network is fitted to fill a batch only if that lacks so many."""


class SparsityTest(Strategy):
    """A few evaluations that tell whether exact growth is worth its price."""

    def generation(self, last: Ending) -> Probing[Ending]:
        """Test whether random pairs of variables add up, on any scale that a run can afford."""
        long = self.context.left >= SHORT_RUN * self.context.sweep
        sparse = yield from looks_sparse(self.context, on_any_scale=long)
        return Ending(ModelKind.GROWING if sparse else ModelKind.APPROXIMATE)


class ExactSearch(Strategy):
    """Tries the model's best point, searches where the model cannot lead, and checks it."""

    def __init__(self, context: Context, learning: Learning, proposer: Proposer) -> None:
        super().__init__(context, learning, proposer)
        self._checks, self._guide = ModelChecks(context), Guide()
        self._checked: set[Edge] | None = None  # the edges of the model that is being checked
        self._idle = self._highest_order = self._verified = 0
        self._outdone = False  # whether a local search has beaten a model that checks cannot test

    @property
    def checks_passed(self) -> int:  # type: ignore[override]
        """How many fresh points the model has predicted since it last changed."""
        return self._checks.held

    def generation(self, last: Ending) -> Probing[Ending]:
        """Learn, sample, and check."""
        structure = yield from self.learning.learn()
        return (yield from self._follow(structure, ModelKind.EXACT))

    def more(self, count: int) -> Batch:
        """Local moves that the model ranks, unless the gap is worth a fit of the network."""
        return self.proposer.propose(count, self._guide if count < LARGE_GAP else None)

    def snapshot(self) -> Structure:
        """The model that is being checked, or else what the learner has so far."""
        return self.learning.structure if self.checks_passed else super().snapshot()

    def _follow(self, structure: Structure, kind: ModelKind) -> Probing[Ending]:
        """Spend a generation on a structure, or hand it over if it is not exact."""
        context, archive, model = self.context, self.context.archive, structure.model
        if model is None or self._kind_of(structure) is not ModelKind.EXACT:
            self._checked = None
            return Ending(self._kind_of(structure))
        if not structure.settled or model.terms.keys() != self._checked:
            self._checks, self._checked = ModelChecks(context), set(model.terms)
        self._guide = Guide([edge for edge in model.terms if len(edge) > 1], model.at)
        before = len(archive) - self.learning.spent
        held = not context.optimising or (yield from self._sample(structure, model))
        if held and structure.settled:
            held = yield from self._checks.check(structure, model)
        idle = len(archive) - before <= IDLE_BATCHES * context.batch_size
        self._idle = self._idle + 1 if idle else 0
        # A model that has passed its first checks must also give every earlier value.
        trusted = held and self.checks_passed > 0
        self.learning.find_surprises(self._verified if trusted else None)
        self._verified = len(archive) if trusted else 0
        if context.surprises or not held:
            self._checks = ModelChecks(context)
        return Ending(kind, self._checks.converged)

    def _sample(self, structure: Structure, model: WalshModel) -> Probing[bool]:
        """Whether the model's best point was as predicted, and no search found a better one."""
        has_value, predicted = yield from self._checks.try_best(structure, model)
        order = _order(model) if structure.settled else 0  # until then, there are no checks
        too_rare_for_checks = order > self._highest_order and not _checks_can_see(order)
        self._highest_order = max(order, self._highest_order)
        no_value = structure.settled and not has_value
        checked = predicted and self._checks.converged
        if too_rare_for_checks or no_value or self._idle >= MOST_IDLE or checked:
            # Given time, the network learns where the function has no value. This model cannot.
            short = self.context.left < SHORT_RUN * self.context.sweep
            guide = self._guide if has_value or short else None
            gained = yield from self._search_while_gaining(guide)
            self._outdone = gained and not _checks_can_see(order)
            predicted &= not gained
        return predicted

    def _search_while_gaining(self, guide: Guide | None) -> Probing[bool]:
        context, archive = self.context, self.context.archive
        first, record = archive.improved_at, None
        while archive.improved_at != record and not context.plain:
            record = archive.improved_at
            yield from self._spend(
                lambda count: self.proposer.propose(count, guide), SHORT_RUN * context.sweep
            )
        return archive.improved_at != first


class GrowthSearch(ExactSearch):
    """Exact growth: a climb, and then the learner's `probe` for as long as that is affordable."""

    def __init__(self, context: Context, learning: Learning, proposer: Proposer) -> None:
        super().__init__(context, learning, proposer)
        self._tried = False
        self._climb: Climb | None = None
        self._probed_from = 0

    @property
    def possible(self) -> bool:
        """Whether it may still be tried, which it is only once."""
        able = hasattr(self.learning.learner, "probe") and not self.context.feasible.constrained
        return able and not self._tried and may_be_exact(self.context)

    def generation(self, last: Ending) -> Probing[Ending]:
        """Climb if this is the first, and then grow, sample and check."""
        archive, structure = self.context.archive, Structure()
        if (self._tried or (yield from self._climbed())) and not (
            self._outdone or self._overruns()
        ):
            structure = yield from self.learning.learn("probe")
        # A flat penalty on a count or a sum is a term of all its variables, and spoils every fit.
        model = structure.model
        stuck = model is None or not _checks_can_see(_order(model)) or self._idle >= MOST_IDLE
        if (stuck and archive.penalties.suspect_floor(archive.values)) or not structure.exact:
            return Ending(self._kind_of(Structure()))
        return (yield from self._follow(structure, ModelKind.GROWING))

    def snapshot(self) -> Structure:
        """During the climb, its effects are all that is known."""
        if self._climb:
            return Structure(model=self._climb.model(), exact=True, settled=False)
        return super().snapshot()

    def _climbed(self) -> Probing[bool]:
        """Climb, and find the scale. Returns whether a sparse model may still exist."""
        context = self.context
        self._tried = context.model.grows = True
        self._climb = climb = Climb(context)
        yield from climb.run()
        if not climb.unbounded:
            active = context.rng.permutation(np.flatnonzero(np.abs(climb.effects) > 0))
            squares = squares_of(context, climb.point, active[:LINK_VARIABLES])
            context.link = yield from find_link(context, squares)
        context.effects = climb.effects_on(context.link)
        self._climb, self._probed_from = None, len(context.archive)
        return not climb.unbounded

    def _overruns(self) -> bool:
        context, progress = self.context, self.learning.structure.progress or 0.0
        spent = len(context.archive) - self._probed_from
        telling = context.optimising and progress >= TELLING_PROGRESS
        return telling and spent * (1 / progress - 1) > OVERRUN * context.left


def _order(model: WalshModel) -> int:
    return max(map(len, model.terms), default=0)


def _checks_can_see(order: int) -> bool:
    return CHECKS_PER_CELL << order <= MOST_CHECKS
