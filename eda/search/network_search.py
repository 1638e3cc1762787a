"""The strategy for functions without an exact model: sample the network, and survey when stuck."""

import numpy as np

from eda.network.fit import REFIT_GROWTH
from eda.search.learning import Learning
from eda.search.proposer import Proposer
from eda.search.protocol import Context, Probing
from eda.search.strategy import SHORT_RUN, Ending, ModelKind, Strategy
from eda.search.survey import Survey

SURVEY_SHARE = 0.85
"""The survey's share of a generation, when a sweep's worth of search has brought no gain."""


class NetworkSearch(Strategy):
    """A generation lasts until the network's next fit is due."""

    def __init__(self, context: Context, learning: Learning, proposer: Proposer) -> None:
        super().__init__(context, learning, proposer)
        self.survey = Survey(context)

    def generation(self, last: Ending) -> Probing[Ending]:
        """Learn, search, and survey."""
        context, survey = self.context, self.survey
        structure = yield from self.learning.learn()
        if (kind := self._kind_of(structure)) is not ModelKind.APPROXIMATE:
            return Ending(kind)
        self.proposer.given = structure.model
        if not structure.grow:
            edges = structure.edges if structure.model is None else structure.model.terms
            for model in context.models.values():
                model.adopt(edges, grow=False)
        due = context.network.rows_until_due(len(context.archive.usable()))
        size = max(due, int(REFIT_GROWTH * self.learning.spent), 1)
        surveyed = int(self._survey_share() * size)
        yield from self._spend(self.proposer.propose, size - surveyed)
        yield from self._spend(survey.draw, surveyed)
        survey.judge()
        self.learning.find_surprises()
        stalled = structure.settled and self._has_stalled(survey.improved_at)
        return Ending(kind, stalled and not (len(survey.rows) and survey.promising))

    def _survey_share(self) -> float:
        context, archive = self.context, self.context.archive
        if not context.optimising:
            return 1.0
        long = min(len(archive), context.left) >= SHORT_RUN * context.sweep
        # Survey points rarely gain, so counting them would keep a search stuck for good.
        surveyed = np.count_nonzero(self.survey.rows >= archive.improved_at)
        stuck = context.noisy or len(archive) - archive.improved_at - surveyed >= context.sweep
        return SURVEY_SHARE * bool(long and stuck and self.survey.promising)
