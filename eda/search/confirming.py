"""The strategy that spends evaluations on what the result will say."""

from eda.network.fit import REFIT_GROWTH
from eda.search.baseline import reverted
from eda.search.learning import Learning
from eda.search.noise import Estimates
from eda.search.proposer import Proposer
from eda.search.protocol import Context, Probing
from eda.search.strategy import Ending, Strategy


class Confirming(Strategy):
    """Repeats the leaders of a noisy run, and otherwise undoes the changes that do nothing."""

    def __init__(self, context: Context, learning: Learning, proposer: Proposer) -> None:
        super().__init__(context, learning, proposer)
        self.estimates = Estimates(context.archive)
        self._repeated_at, self._tidied = len(context.archive), 0

    def is_due(self, last: Ending) -> bool:
        """After each generation of a noisy run, and else when the search is settled or ending."""
        context, archive = self.context, self.context.archive
        if not context.optimising:
            return False
        if context.noisy:
            return len(archive) > self._repeated_at
        ending = context.left <= 2 * REFIT_GROWTH * len(archive)
        return self._tidied != archive.improved_at and (last.settled or ending)

    def generation(self, last: Ending) -> Probing[Ending]:
        """Confirm, and let the search go on as it had ended."""
        context, archive, structure = self.context, self.context.archive, self.learning.structure
        if context.noisy:
            yield from self.estimates.resample(context, len(archive) - self._repeated_at)
        else:
            yield from reverted(context, structure.model if structure.exact else None)
        self._repeated_at, self._tidied = len(archive), archive.improved_at
        return last
