"""The default learner: climb, grow exactly, and turn to statistics if residuals never vanish."""

from eda.learners.statistical import StatisticalGrowth
from eda.learners.subset_walsh.diagnosis import NotSparse
from eda.learners.subset_walsh.exact import ExactGrowth
from eda.search.climb import Climb
from eda.search.protocol import Context, Probing, Structure


class SubsetWalsh:
    """Grows the hypergraph from partial signals in the residual. It has no options."""

    def __init__(self) -> None:
        self._climb: Climb | None = None
        self._growth: ExactGrowth | StatisticalGrowth | None = None

    def learn(self, context: Context) -> Probing[Structure]:
        """Do one generation's learning."""
        if self._growth is None and context.noisy:
            self._growth = StatisticalGrowth()
        elif self._growth is None:
            self._climb = Climb(context)
            yield from self._climb.run()
            context.effects = self._climb.effects
            self._growth = StatisticalGrowth() if self._climb.unbounded else ExactGrowth(context)
        try:
            return (yield from self._growth.learn(context))
        except NotSparse as verdict:
            self._growth = StatisticalGrowth(edges=verdict.hints)
            return (yield from self._growth.learn(context))

    def snapshot(self) -> Structure:
        """What is known in the middle of a generation."""
        if self._growth:
            return self._growth.snapshot()
        if self._climb:
            return Structure(model=self._climb.model(), exact=True, settled=False)
        return Structure()
