"""`eda.explain`: why a function gives the value that it does at one point."""

import math
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from eda import checks
from eda.api import solve
from eda.arrays import Flags, Floats, Indices, Points
from eda.evaluation.backend import EvaluationError
from eda.evaluation.objective import Function
from eda.explaining.coalitions import Coalitions
from eda.explaining.explanation import End, Explanation
from eda.explaining.game import Game
from eda.explaining.surrogate import surrogate
from eda.explaining.wording import is_exact
from eda.run.options import LoopOptions, known_options
from eda.search.exact import ROUNDING
from eda.search.report import Trust
from eda.space.space import Space
from eda.walsh.model import WalshModel

USUAL_BUDGET, USUAL_PER_VARIABLE = 1024, 32
"""Without a budget: all mixtures of ten variables, and ample room for exact growth on more."""


def explain(
    f: Function, n: Any = None, point: Any = None, baseline: Any = None, **options: Any
) -> Explanation:
    """Split f(point) - f(baseline) among the variables, as Shapley values and effects.

    Every evaluation takes each variable from one of the two points. For n bits they default to
    all 1s and all 0s, and likewise for variables of two levels. The other options are those of
    `maximize`. Without a budget, d variables that differ take at most 1,024 + 32d evaluations.
    """
    if not callable(f):
        raise TypeError(f"f must be a function of a point, not {reprlib.repr(f)}")
    if known_options(options).get("target") is not None:
        raise TypeError("explain searches for nothing, so it takes no target")
    if options.get("objectives") or options.get("require"):
        raise TypeError(
            'explain splits one number, so give it one, as in lambda x: f(x)["cost"]; '
            'the result of optimize has explain(outcome="cost")'
        )
    space = Space.of(n, options.pop("names", None))
    ends = np.array([_read(space, baseline, "baseline", 0), _read(space, point, "point", 1)])
    # A variable that applies at one end only comes and goes with its parent, and is no player.
    mixtures = Mixtures(space, *np.where(space.active(ends), ends, ends[::-1]))
    checked = LoopOptions(space, baseline=space.decode(ends[0]), **options)
    checked.feasible.permit(ends)
    for end, what in zip(ends, ("baseline", "point"), strict=True):
        if rule := checked.feasible.broken(end):
            raise ValueError(f"the {what} breaks {rule}, so it has no value to explain")
    players = mixtures.players
    if not len(players):
        raise ValueError("the point is the baseline, so there is no difference to explain")

    game = mixtures.game_space()
    options = {"learner": Coalitions(), **options, **_on_game(checked, mixtures, game)}
    function = Mixed(f, mixtures, game, checked.vectorized)
    result = solve(function, game, optimising=False, **options)
    given = mixtures.holds(checked.data_points)
    points = np.vstack([mixtures.bits(checked.data_points[given]), game.encode(result.points)])
    values = np.append(np.array(checked.data_values)[given], result.values)

    bits, finite = mixtures.bits(np.array([mixtures.baseline, mixtures.point])), np.isfinite(values)
    measured = []
    for end, own, what in zip(ends, bits, ("baseline", "point"), strict=True):
        if not len(repeats := values[finite & (points == own).all(axis=1)]):
            cause = f"the {what} has no finite value, so there is no difference to explain"
            raise EvaluationError(" ".join([f"{cause}.", *result.hints]))
        measured.append(End(end, math.fsum(repeats / len(repeats))))
    model, trust = result.model, result.trust
    if not is_exact(trust) and not _gives(model, trust, points[finite], values[finite]):
        rng = np.random.default_rng(result.seed)
        model, trust = surrogate(game, points[finite], values[finite], rng, noisy=checked.noisy)
    model = model.renamed(Space(game.n, game.names))
    pair = (measured[0], measured[1])
    return Explanation(Game(model, *bits), space, pair, trust, result.evaluations, players.tolist())


@dataclass(frozen=True)
class Mixtures:
    """The points that take each variable from the baseline or from the point."""

    space: Space
    baseline: Points
    point: Points

    @property
    def players(self) -> Indices:
        """The variables that differ."""
        return np.flatnonzero(self.baseline != self.point)

    def game_space(self) -> Space:
        """Those variables with their two levels, so that journals and errors name them."""
        space, players = self.space, self.players.tolist()
        levels = [
            (space.levels[i][self.baseline[i]], space.levels[i][self.point[i]]) for i in players
        ]
        return Space(len(players), tuple(space.labels[i] for i in players), tuple(levels))

    def holds(self, points: Points) -> Flags:
        """Whether each row is a mixture."""
        mixed = (points == self.baseline) | (points == self.point) | ~self.space.active(points)
        return np.asarray(mixed.all(axis=1))

    def bits(self, points: Points) -> Points:
        """Mixtures as rows with a 1 for each player that is taken from the point."""
        return np.asarray((points == self.point)[:, self.players], dtype=np.uint8)

    def points(self, bits: Points) -> Points:
        """The reverse."""
        points = np.tile(self.baseline, (len(bits), 1))
        points[:, self.players] = np.where(bits, self.point[self.players], points[:, self.players])
        return points


@dataclass(frozen=True)
class Mixed:
    """A function of the whole space, as one of the players alone. Workers can be sent it."""

    function: Function
    mixtures: Mixtures
    game: Space
    vectorized: bool

    def __call__(self, given: Any) -> object:
        points, space = self.mixtures.points(self.game.encode(given)), self.mixtures.space
        return self.function(
            space.decode_all(points) if self.vectorized else space.decode(points[0])
        )


def _read(space: Space, given: Any, what: str, default: int) -> Points:
    if given is None:
        if default and (space.sizes > 2).any():
            raise TypeError("give the point to explain, as in explain(f, space, point, baseline)")
        return np.minimum(default, space.sizes - 1).astype(space.dtype)
    if len(points := space.encode(given, what)) != 1:
        raise ValueError(f"{what} must be one point, not {len(points):,}")
    return np.asarray(points[0])


def _on_game(checked: LoopOptions, mixtures: Mixtures, game: Space) -> dict[str, Any]:
    """The options that speak of points, for the game. Points that are no mixtures are left out."""

    def within(points: Points) -> Any:
        return game.decode_all(mixtures.bits(points[mixtures.holds(points)]))

    def is_feasible(given: Any) -> bool:
        return bool(feasible.contains(mixtures.points(game.encode(given)))[0])

    feasible, data = checked.feasible, checked.data_points
    places = {variable: place for place, variable in enumerate(mixtures.players.tolist())}
    edges = [tuple(places[i] for i in edge if i in places) for edge in checked.prior_edges]
    budget = checked.budget or USUAL_BUDGET + USUAL_PER_VARIABLE * game.n
    return {
        "budget": checks.whole_number("the budget of an explanation", budget, least=2),
        "x0": within(np.vstack([mixtures.point, checked.starts])),
        "data": (within(data), np.array(checked.data_values)[mixtures.holds(data)])
        if len(data)
        else None,
        "constraints": [is_feasible] * bool(feasible.constraints),
        "candidates": None if feasible.candidates is None else within(feasible.candidates),
        "prior": WalshModel(game, dict.fromkeys(edges, 1.0)) if edges else None,
    }


def _gives(model: WalshModel, trust: Trust, points: Points, values: Floats) -> bool:
    """Whether exact growth has finished and gives every value, though its checks were cut short."""
    close = np.abs(model.at(points) - values) <= ROUNDING * np.ptp(values)
    return not trust.unfinished and model.dense is None and bool(close.all())
