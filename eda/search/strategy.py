"""What the strategies have in common. A strategy is one way to spend evaluations."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from eda.search.learning import Learning
from eda.search.proposer import Proposer
from eda.search.protocol import Batch, Context, Probing, Structure

SHORT_RUN = 10
"""So many sweeps go to the network alone, before a late try of exact growth or any survey."""

PATIENCE, LEAST_PATIENCE = 30, 300
"""A run has settled when its second half, of at least so many sweeps and rows, gained nothing."""


class ModelKind(Enum):
    """What there is to go on with."""

    NONE = auto()
    """Nothing has been learned yet."""
    GROWING = auto()
    """The function looks like a sum of small parts, and exact growth is under way."""
    EXACT = auto()
    """The learner has a model that should give every value."""
    APPROXIMATE = auto()
    PUBLISHED = auto()
    """The learner or the user has asked for the model and the sampling of published DEUM."""


class Ending(NamedTuple):
    """How a generation ended. The schedule chooses the next strategy from this."""

    model: ModelKind
    settled: bool = False
    """Whether the search would stop here if it had no budget."""


class Strategy(ABC):
    """Keeps its own state from one of its generations to the next."""

    checks_passed = 0
    """How many fresh points its model has predicted exactly since it last changed."""

    def __init__(self, context: Context, learning: Learning, proposer: Proposer) -> None:
        self.context, self.learning, self.proposer = context, learning, proposer

    @abstractmethod
    def generation(self, last: Ending) -> Probing[Ending]:
        """Spend some evaluations, or none if the model turns out to be another strategy's."""

    def more(self, count: int) -> Batch:
        """Further points for a batch that is short."""
        return self.proposer.propose(count)

    def snapshot(self) -> Structure:
        """What is known now, which may be the middle of a generation."""
        return self.learning.snapshot()

    def structure_of(self, name: str) -> Structure:
        """The same for any of the goal's outcomes. A learner's coefficients are the first one's."""
        known = self.snapshot()
        if name == self.context.archive.goal.first:
            return known
        return Structure(known.edges if known.model is None else known.model.terms, grow=known.grow)

    def _kind_of(self, structure: Structure) -> ModelKind:
        if not self.context.archive.goal.simple:  # the learner speaks of the first objective alone
            return ModelKind.APPROXIMATE
        if structure.logarithm:
            return ModelKind.PUBLISHED
        if structure.model is not None and structure.exact:
            return ModelKind.EXACT
        return ModelKind.PUBLISHED if self.context.plain else ModelKind.APPROXIMATE

    def _spend(self, source: Callable[[int], Batch], count: int) -> Probing[None]:
        """Evaluate full batches from a source until there are so many more rows."""
        context, end = self.context, len(self.context.archive) + count
        while len(context.archive) < end:
            batch = source(max(context.batch_size - len(context.pending), 1))
            if not len(batch.points):
                return
            yield batch

    def _has_stalled(self, model_improved_at: int = 0) -> bool:
        context, archive = self.context, self.context.archive
        last = max(model_improved_at, archive.improved_at if context.optimising else 0)
        return len(archive) - last >= max(last, PATIENCE * context.sweep, LEAST_PATIENCE)
