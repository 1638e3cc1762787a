"""The DEUM loop: learn the structure, fit the network, sample it, evaluate, and learn again."""

from dataclasses import replace

from eda.search.learning import Learning
from eda.search.protocol import Batch, Context, Learner, Probing
from eda.search.report import Report
from eda.search.reporting import report_of
from eda.search.schedule import Strategies, next_strategy
from eda.search.strategy import Ending, ModelKind, Strategy
from eda.search.trust import Forecasts


class Deum:
    """One run's search: a generation of one strategy after another. The driver stops it."""

    def __init__(self, learner: Learner, context: Context) -> None:
        self.context = context
        self.converged = False
        """Whether an exact model has held on fresh checks, or an approximate run has stalled."""
        self._learning = Learning(learner, context)
        self._strategies = Strategies(context, self._learning)
        self._search: Strategy = self._strategies.network  # the latest, but for confirming

    def run(self) -> Probing[None]:
        """Ask for points until none is left."""
        context, archive, strategies = self.context, self.context.archive, self._strategies
        ending, began = Ending(ModelKind.NONE), len(archive)
        ran_at: dict[Strategy, int] = {}
        while True:
            strategy = next_strategy(strategies, ending, context, len(archive) - began)
            if strategy is not strategies.confirming:
                self._search, self.converged = strategy, ending.settled
            if ran_at.get(strategy) == len(archive):  # it had nothing to evaluate last time
                if not len((batch := self.more(1)).points) and not context.pending:
                    return
                yield batch
            ran_at[strategy] = len(archive)
            ending = yield from strategy.generation(ending)

    def more(self, count: int) -> Batch:
        """So many further points beside those under way, or all that are left."""
        return self._search.more(count)

    def report(self, name: str | None = None) -> Report:
        """What is known now of one of the goal's outcomes. Asking changes nothing in the run."""
        context, first = self.context, self.context.archive.goal.first
        if name is not None and name != first:
            context = replace(context, archive=context.archive.of(name))
            context.models = {name: self.context.models[name]}
        return report_of(
            context,
            self._search.structure_of(context.archive.goal.first),
            checks_passed=self._search.checks_passed,
            converged=self.converged,
            forecasts=self._learning.forecasts if context is self.context else Forecasts(),
            surveyed=self._strategies.network.survey.rows,
            estimates=self._strategies.confirming.estimates,
        )

    @property
    def edges(self) -> int:
        """How many interactions are in the fit."""
        structure = self._learning.structure
        edges = structure.model.terms if structure.model else structure.edges
        return sum(len(edge) > 1 for edge in edges)
