"""Exact growth for a goal of several outcomes: learn their weighted sum, and evaluate the front."""

from dataclasses import replace

import numpy as np

from eda.arrays import Points
from eda.search.exact import mispredicted
from eda.search.exact_search import TELLING_PROGRESS, GrowthSearch, SparsityTest
from eda.search.fresh import FIRST_POINTS
from eda.search.front_models import OutcomeModels
from eda.search.front_sum import WeightedSum, on_the_sum
from eda.search.learning import Learning
from eda.search.proposer import Proposer
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.search.strategy import Ending, ModelKind
from eda.walsh.model import WalshModel


class FrontSearch(GrowthSearch):
    """Grows and checks a model of the sum, and evaluates the front of the outcomes' models.

    Its own `context` and `learning` are those of the sum.
    """

    def __init__(self, context: Context, learning: Learning, proposer: Proposer) -> None:
        inner = replace(context)
        super().__init__(inner, Learning(learning.learner, inner), proposer)
        self._outer, self._outer_learning = context, learning
        self._anchor: Points = np.zeros(context.n, dtype=context.space.dtype)
        self._outcomes: OutcomeModels | None = None

    def generation(self, last: Ending) -> Probing[Ending]:
        """Grow, or hand the edges to the outcomes' networks if any outcome has no exact model."""
        ending = yield from self.summed(super().generation(last))
        structure = self.learning.structure
        if ending.model is ModelKind.GROWING and (not self._outcomes or self._outcomes.hold()):
            self._outer_learning.structure = structure
            return ending
        self._outcomes, self._outer_learning.structure = None, Structure(grow=True)
        for model in self._outer.models.values():
            model.adopt(structure.edges, grow=True)
        return Ending(ModelKind.APPROXIMATE)

    def summed(self, search: Probing[Ending]) -> Probing[Ending]:
        """Run a search on the sum, which the run's first points standardise."""
        inner, outer = self.context, self._outer
        if not isinstance(inner.archive, WeightedSum):
            yield from self._spend(self.proposer.propose, FIRST_POINTS - len(outer.archive))
            inner.archive = WeightedSum(outer.archive, outer.rng)
        return (yield from on_the_sum(search, inner, outer))

    def structure_of(self, name: str) -> Structure:
        """The outcome's exact model or, while there is none, the edges that its network tests."""
        if self._outcomes and name in self._outcomes.structures:
            return self._outcomes.structures[name]
        model = self.snapshot().model
        return Structure(list(model.terms) if model else [], grow=True)

    def _climbed(self) -> Probing[bool]:
        bounded, archive = (yield from super()._climbed()), self.context.archive
        best = np.flatnonzero(archive.values == archive.values[archive.best_row])
        self._anchor = archive.points(int(best[-1]))  # where the learner's probes start
        return bounded

    def _follow(self, structure: Structure, kind: ModelKind) -> Probing[Ending]:
        model = structure.model
        if self._outcomes and self._outcomes.summed != model:
            self._outcomes = None
        if model is not None and structure.settled and not self._outcomes:
            outcomes = OutcomeModels(self.context, structure, model)
            if (yield from outcomes.measure(self._anchor)):
                self._outcomes = outcomes
        if self._outcomes and not self._outcomes.hold():
            return Ending(ModelKind.APPROXIMATE)
        return (yield from super()._follow(structure, kind))

    def _sample(self, structure: Structure, model: WalshModel) -> Probing[bool]:
        """Whether the front was as predicted, and then the same for the sum's best point."""
        if outcomes := self._outcomes:
            outcomes.solve()
            failed = False
            for sure in (False, True):  # a point on a requirement's very bound may yet miss it
                points = outcomes.new_points(sure=sure)
                while len(points):
                    step, points = np.split(points, [self.context.batch_size])
                    values = yield Batch(step, "sampling")
                    if mispredicted(structure, model, values, model.at(step)).any():
                        return False
                    failed |= not np.isfinite(values).all()
            if failed:  # the networks learn where the function has no value
                yield from self._search_while_gaining(None)
        return (yield from super()._sample(structure, model))

    def _overruns(self) -> bool:
        """An unfinished model gives no front, so growth must look set to finish in time."""
        context, progress = self.context, self.learning.structure.progress or 0.0
        needed = (len(context.archive) - self._probed_from) * (1 - progress)
        return progress >= TELLING_PROGRESS and needed > progress * context.left


class SummedSparsityTest(SparsityTest):
    """Tests the sum, in which a pair adds up only if it does in every outcome."""

    def __init__(self, growth: FrontSearch) -> None:
        super().__init__(growth.context, growth.learning, growth.proposer)
        self._growth = growth

    def generation(self, last: Ending) -> Probing[Ending]:
        """Test whether random pairs of variables add up."""
        return self._growth.summed(super().generation(last))
