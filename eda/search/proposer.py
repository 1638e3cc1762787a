"""The rivals for each evaluation of the search: the network's choice, and the local moves."""

from typing import ClassVar

import numpy as np

from eda.arrays import Edge, Indices, Points
from eda.network.posterior import Posterior
from eda.sampling.sample import sample_optima
from eda.search import moves
from eda.search.acquisition import Acquisition
from eda.search.failures import log_chance_of_value
from eda.search.fresh import FIRST_POINTS, Taken, balanced_points, skewed_points, stacked
from eda.search.guided import Guided
from eda.search.local import IteratedSearch, Move
from eda.search.models import OutcomeModel
from eda.search.moves import Guide, Position
from eda.search.protocol import Batch, Context
from eda.search.untried import Untried
from eda.walsh.model import WalshModel

MOVES: dict[Move, float] = {
    moves.cheapest_change: 4,
    moves.cheap_changes: 3,
    moves.random_changes: 1,
    moves.edge_change: 0.5,
    moves.ranked_changes: 1,
    moves.ranked_swap: 1,
}
"""Each kind of local move, with its weight among them while none is gaining."""

SWAP, NETWORK = list(MOVES).index(moves.ranked_swap), len(MOVES)
"""Places among the rivals: that of the move that keeps to constraints, and the network's."""

NETWORK_ODDS, EVEN_AT = 30.0, 500
"""The network starts with these odds against all moves, which are even by so many batches."""

MEMORY = 4
"""A rival's record fades over this many times n steps."""

PRIOR_GAINS, PRIOR_STEPS = 0.5, 20
"""A rival without a record is taken to have gained this often in so many steps."""

START_SHARE, MOST_STARTS = 0.2, 16
"""On ordered levels the start grows to 4 points a level, up to this share and size."""

ROWS_PER_SPARE_CHOICE = 150
"""For each so many rows of a run the network chooses one more point ahead, to save time."""

TRIES = 8
"""A move to a known or forbidden point is free, and is drawn again up to this often."""

SWEEPS = 200
"""An approximate model does not deserve long annealing."""


class Proposer:
    """Gives each evaluation to a rival that is drawn in proportion to its recent rate of gains."""

    GUIDED: ClassVar[bool] = True
    """False leaves only the local moves, unranked, to measure what the network is worth."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.given: WalshModel | None = None
        """An approximate model that the learner has fitted itself."""
        self._local, self._guided = IteratedSearch(context), Guided(context)
        self._gains, self._tries = np.zeros(NETWORK + 1), np.zeros(NETWORK + 1)
        self._sent: dict[bytes, tuple[int, Position | None]] = {}
        self._read, self._best, self._network_share = 0, -np.inf, 1.0
        self._ahead: list[Points] = []
        self._sampled: Posterior | None = None
        self._edges: list[Edge] = []
        self._far: list[Points] = []
        self._untried = Untried(context.space)
        levels = context.space.sizes[context.space.ordered].max(initial=0)
        most = min(START_SHARE * (context.budget or 0), MOST_STARTS, 4 * levels)
        self._first = max(int(most), FIRST_POINTS)

    def propose(self, count: int, exact: Guide | None = None) -> Batch:
        """So many new points, or all that are left. An `exact` model takes the network's place."""
        context, archive, taken = self._context, self._context.archive, Taken(self._context)
        self._take_in()
        phases: list[str] = []
        if len(archive) < self._first or not (models := self._telling_models()):
            phases += ["starting"] * self._start(taken, count)
        else:
            posterior = models[0].posterior() if self.GUIDED and not exact else None
            if posterior and posterior is not self._sampled:
                self._adopt(posterior)
            rivals = self._draw(count, guided=posterior is not None)
            if posterior and self._far:
                rivals[0] = NETWORK
            if posterior and (wanted := int(np.count_nonzero(rivals == NETWORK))):
                phases += ["sampling"] * self._sample(models, taken, wanted)
            guide = exact or Guide()
            if posterior:
                guide = Guide(self._edges, lambda points: posterior.means(points)[0])
            phases += [
                "searching" for kind in rivals[rivals != NETWORK] if self._move(kind, guide, taken)
            ]
        points = taken.fill(count)
        if context.noisy and len(points) < count:  # a small space, in which repeats still tell
            points = np.concatenate([points, context.random_points(count - len(points))])
        return Batch(points, phases + ["surveying"] * (len(points) - len(phases)), partial=True)

    def _telling_models(self) -> list[OutcomeModel]:
        """The models that can lead the search: of the requirements alone, until those are met."""
        context, archive, goal = self._context, self._context.archive, self._context.archive.goal
        models = {name: each for name, each in context.models.items() if not each.all_alike}
        needed = goal.objectives if len(archive.front) else [r.outcome for r in goal.requirements]
        return list(models.values()) if models.keys() & needed else []

    def _start(self, taken: Taken, count: int) -> int:
        """Balanced points, and after those points of other densities, until values differ."""
        context, seen = self._context, len(self._context.archive) + len(self._context.pending)
        if len(context.archive) >= self._first:
            points = skewed_points(context, count)
        else:
            if len(self._ahead) < count:
                self._ahead = list(balanced_points(context, max(count, self._first - seen)))
            points, self._ahead = stacked(context, self._ahead[:count]), self._ahead[count:]
        return taken.choose(points[context.feasible.contains(points)])

    def _draw(self, count: int, *, guided: bool) -> Indices:
        context, shares = self._context, np.array([*MOVES.values(), 0.0])
        if context.feasible.constrained:  # most other moves would break a constraint
            shares[SWAP] = shares.sum()
        comparable = context.archive.goal.simple and not context.noisy  # as a walk needs them
        if guided and not (comparable and context.feasible.candidates is None):
            return np.full(count, NETWORK)
        if guided:
            age = len(context.archive) / max(context.batch_size, count) / EVEN_AT
            shares[NETWORK] = shares.sum() / (1 / NETWORK_ODDS + age**2)
        rates = (shares * (self._gains + PRIOR_GAINS) / (self._tries + PRIOR_STEPS)).cumsum()
        if guided:
            self._network_share = 1 - rates[NETWORK - 1] / rates[NETWORK]
        return np.asarray(np.searchsorted(rates, context.rng.random(count) * rates[-1]))

    def _adopt(self, posterior: Posterior) -> None:
        """Take up a new fit. The optimum of its hypergraph may be far from every known point."""
        context, archive = self._context, self._context.archive
        self._sampled, self._edges, self._ahead = posterior, context.network.edges, []
        self._log_chance = log_chance_of_value(context)
        if (self.given or self._edges) and archive.goal.simple:
            model, starts = (
                self.given or posterior.model(dense=False),
                archive.points(archive.fittest(1)),
            )
            self._guided.starts = sample_optima(
                model, context.rng, starts=starts, sweeps=SWEEPS, feasible=context.feasible
            )
            self._far = list(self._guided.starts)

    def _sample(self, models: list[OutcomeModel], taken: Taken, count: int) -> int:
        context, archive = self._context, self._context.archive
        self._ahead, self._far = self._far + self._ahead, []
        ahead, self._ahead = self._ahead[:count], self._ahead[count:]
        if missing := count - taken.choose(ahead):
            length = max(len(archive), context.budget or 0)
            # A new fit discards the choices that were not used.
            due = context.network.rows_until_due(len(archive.usable()))
            before_refit = int(self._network_share * max(due, 0))
            spare = min(length // ROWS_PER_SPARE_CHOICE, len(archive) // 20, before_refit)
            for model in models:
                model.update()
            promise = Acquisition(context, self._log_chance, self._untried)
            choices = self._guided.choose(promise, taken, missing + spare)
            taken.choose(choices[:missing])
            self._ahead = choices[missing:]
        self._sent.update(dict.fromkeys(taken.chosen, (NETWORK, None)))
        return len(taken.chosen)

    def _move(self, kind: int, guide: Guide, taken: Taken) -> bool:
        context, archive = self._context, self._context.archive
        for _ in range(TRIES):
            point, position = self._local.step(list(MOVES)[kind], guide)
            if not context.feasible.contains(point)[0]:
                kind = SWAP
                continue
            if taken.choose([point]):
                self._sent[point.tobytes()] = (kind, position)
                return True
            if rows := archive.rows_of(point):
                self._local.tell(position, point, archive.values[rows[-1]])
            kind = int(self._draw(1, guided=False)[0])
        return False

    def _take_in(self) -> None:
        """Credit the rivals with the values that have come since the last call."""
        archive, rows = self._context.archive, slice(self._read, None)
        self._untried = self._untried.after(points := archive.points(rows))
        for point, value in zip(points, archive.values[rows], strict=True):
            gained, self._best = value > self._best, max(self._best, value)
            gained &= archive.goal.simple  # a front gains too often to start afresh each time
            if sent := self._sent.pop(point.tobytes(), None):
                kind, position = sent
                if position:
                    gained = self._local.tell(position, point, value)
                fading = np.exp(-1 / (MEMORY * self._context.n))
                self._gains *= fading
                self._tries *= fading
                self._gains[kind] += gained
                self._tries[kind] += 1
            if gained and len(archive) > FIRST_POINTS:
                self._ahead = []  # they were chosen to beat a lower value
        self._read = len(archive)
