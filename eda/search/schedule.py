"""Which strategy gets the next generation. The table in docs/method.md has the same lines."""

import math

from eda.search.confirming import Confirming
from eda.search.exact_search import ExactSearch, GrowthSearch, SparsityTest
from eda.search.front_search import FrontSearch, SummedSparsityTest
from eda.search.learning import Learning
from eda.search.network_search import NetworkSearch
from eda.search.population import PlainDeum
from eda.search.proposer import Proposer
from eda.search.protocol import Context
from eda.search.strategy import SHORT_RUN, Ending, ModelKind, Strategy

LEAST_EXACT, AMPLE = 7, 16
"""Exact growth needs so many sweeps, and with so many it is tried without asking for evidence.

A front comes only with the finished model, so it needs the second.
"""


class Strategies:
    """A run's strategies, one of each."""

    def __init__(self, context: Context, learning: Learning) -> None:
        shared = context, learning, Proposer(context)
        self.diagnosis, self.growth = SparsityTest(*shared), GrowthSearch(*shared)
        if not context.archive.goal.simple:
            self.growth = FrontSearch(*shared)
            self.diagnosis = SummedSparsityTest(self.growth)
        self.exact, self.network = ExactSearch(*shared), NetworkSearch(*shared)
        self.plain, self.confirming = PlainDeum(*shared), Confirming(*shared)


def next_strategy(strategies: Strategies, last: Ending, context: Context, spent: int) -> Strategy:
    """The strategy that follows an ending, when the search has `spent` so many evaluations."""
    sweeps_left, first = context.left / context.sweep, last.model is ModelKind.NONE
    front_to_come = last == Ending(ModelKind.GROWING) and not context.archive.goal.simple
    if not (first or front_to_come) and strategies.confirming.is_due(last):
        return strategies.confirming
    if last.model is ModelKind.GROWING:
        return strategies.growth
    if last.model is ModelKind.EXACT:
        return strategies.exact
    if strategies.growth.possible and sweeps_left >= _least_sweeps(context, first=first):
        if first and len(context.archive.usable()) <= 2 * context.sweep:  # else data may be enough
            sure = context.prior or not context.optimising or AMPLE <= sweeps_left < math.inf
            return strategies.growth if sure else strategies.diagnosis
        if spent >= SHORT_RUN * context.sweep:
            return strategies.growth
    if last.model is ModelKind.PUBLISHED:
        return strategies.plain
    return strategies.network


def _least_sweeps(context: Context, *, first: bool) -> float:
    """What must be left for exact growth to be worth a try."""
    least: float = LEAST_EXACT if context.archive.goal.simple else AMPLE
    if context.prior:
        least = min(least, 1 + len(context.prior) / context.sweep)
    return min(least, 2) if first and not context.optimising else least
