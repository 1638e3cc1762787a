"""The true structure, supplied by the user or the problem: the ceiling for the other learners."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from eda.arrays import Edge, Floats, Points
from eda.learners.baselines.rounds import RoundLearner
from eda.search.protocol import Context, Probing, Structure
from eda.walsh.fitting import MAX_TERMS, with_singles
from eda.walsh.model import WalshModel

SIGN_POINTS, CALIBRATION_POINTS, MAX_POINTS = 2, 40, 2000
"""The points that tell a model's sign, and the fewest and most that fit its scale and offset."""

ROUNDING = 1e-12
"""An error below this share of the largest value that the model could take is rounding."""


class Known(RoundLearner):
    """Is told the `edges`, whose coefficients it fits, or a whole `model`, which it only checks.

    If the edges as given do not reproduce the values, their subsets are added, so the variables
    of each subfunction will do. The model may be of either sign: the first values tell which is
    being maximised. One that is off by a factor or a constant, or by noise, is rescaled.
    """

    def __init__(
        self, edges: Iterable[Iterable[int]] | None = None, *, model: WalshModel | None = None
    ) -> None:
        super().__init__()
        if (edges is None) == (model is None):
            raise ValueError(
                "the learner known needs either the true edges or the true model, as in "
                "learner=eda.learners.make_learner('known', edges=[(0, 1), (1, 2)])"
            )
        if not isinstance(model, WalshModel | None):
            raise TypeError(f"model must be a WalshModel, not {model!r}")
        self.model = model
        self.edges = [] if edges is None else [_checked_edge(edge) for edge in edges]
        self._calibrated: Structure | None = None
        if model is not None:
            self.max_variables = model.n

    def start(self, context: Context) -> None:
        """Refuse a structure that does not suit the function."""
        if self.model is not None and self.model.n != context.n:
            raise ValueError(f"the model has {self.model.n} variables, but n is {context.n}")
        if self.model is not None:
            self.model = self.model.renamed(context.space)
        if any(variable >= context.n for edge in self.edges for variable in edge):
            raise ValueError(f"an edge has a variable past the last one, {context.n - 1}")
        if self.model is None and len(with_singles(context.n, self.edges)) > MAX_TERMS:
            raise ValueError(f"least squares fits at most {MAX_TERMS:,} terms; give the model")
        super().start(context)

    def learn(self, context: Context) -> Probing[Structure]:
        """The edges for the loop to fit, or the model in the sign and the scale of the values."""
        structure = yield from super().learn(context)
        if self.model is None:
            return structure
        if self._calibrated is None or (self._calibrated.exact and context.surprises):
            self._calibrated = yield from self._calibrate(self.model, context)
        return self._calibrated

    def find_edges(self, context: Context) -> Probing[None]:
        """Add the edges' subsets, once two points for each term have shown the need."""
        yield from ()
        if len(context.archive) > 2 * (context.n + len(self.edges)):
            self.complete = True
            if context.n + sum(2 ** len(edge) - len(edge) - 1 for edge in self.edges) <= MAX_TERMS:
                self.edges = sorted({s for edge in self.edges for s in _subsets(edge)})

    def _calibrate(self, model: WalshModel, context: Context) -> Probing[Structure]:
        yield from self.population.fill(context, SIGN_POINTS, "fitting")
        for signed in (model, -model):
            if _reproduces(signed, context):
                return Structure(model=signed, exact=True)
        yield from self.population.fill(context, CALIBRATION_POINTS, "fitting")
        model = _rescaled(model, *_recent(context))
        return Structure(model=model, exact=_reproduces(model, context))


def _checked_edge(edge: Iterable[int]) -> Edge:
    variables = list(edge) if isinstance(edge, Iterable) else [None]
    if not all(isinstance(each, int | np.integer) and each >= 0 for each in variables):
        raise ValueError(f"an edge lists variables, counted from 0, as (0, 4) does; not {edge!r}")
    return tuple(sorted({int(each) for each in variables if each is not None}))


def _subsets(edge: Edge) -> list[Edge]:
    return [subset for size in range(2, len(edge) + 1) for subset in combinations(edge, size)]


def _recent(context: Context) -> tuple[Points, Floats]:
    rows = context.archive.usable()[-MAX_POINTS:]
    return context.archive.points(rows), context.archive.values[rows]


def _reproduces(model: WalshModel, context: Context) -> bool:
    points, values = _recent(context)
    tolerance = ROUNDING * (abs(model.constant) + sum(map(abs, model.terms.values())))
    return not context.noisy and bool((np.abs(model.at(points) - values) <= tolerance).all())


def _rescaled(model: WalshModel, points: Points, values: Floats) -> WalshModel:
    """The a · model + b that is closest to the values."""
    model = model.explicit
    predictions = model.at(points)
    if not len(values) or not np.ptp(predictions):
        return model
    centred = predictions - predictions.mean()
    factor = float(centred @ (values - values.mean()) / (centred @ centred))
    constant = float(values.mean() + factor * (model.constant - predictions.mean()))
    terms = {e: factor * c for e, c in model.terms.items() if factor and e not in model.tables}
    tables = {edge: factor * table for edge, table in model.tables.items()}
    return WalshModel(model.space, terms, constant, tables=tables)
