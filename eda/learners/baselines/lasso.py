"""scikit-learn's lasso on all Walsh terms up to a given order."""

import math
import warnings
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

from eda.arrays import Bits, Edge, Flags, Floats
from eda.checks import whole_number
from eda.learners.baselines.rounds import MAX_INTERACTIONS, RoundLearner
from eda.learners.scope import refuse_levels
from eda.limits import MAX_LASSO_TERMS
from eda.search.protocol import Context, Probing
from eda.walsh.fitting import walsh_columns

HIGHER_ORDERS, DEFAULT_CANDIDATES = (3, 4, 5), 200_000
"""By default order 2 is tried, and then those of these that have no more terms than this."""

POINTS_PER_VARIABLE, MIN_POINTS, MAX_POINTS = 2, 50, 12_000
"""The size of the first population, and the most points that one regression reads."""

HELD_OUT_EVERY = 8
"""One point in this many is kept back to choose the penalty."""

PROGRESS, NEGLIGIBLE_ERROR = 0.999, 1e-12
"""The path goes on while its error falls by this factor, and is above this share of range²."""

SWEEPS, TOLERANCE = 50, 1.0
"""One regression ends after this many sweeps, or at a tolerance of this times its penalty²."""

CHUNK = 512
"""Terms are scored this many prefixes at a time."""


class Fit(NamedTuple):
    """The lasso's non-zero terms, and their mean squared error on the held-out points."""

    error: float
    terms: dict[Edge, float]


class WalshLasso(RoundLearner):
    """Fits the terms that the lasso keeps, with its penalty chosen on held-out points.

    `order` is that of the largest term. By default the held-out points choose that too, up to 5
    for n ≤ 30, 4 for n ≤ 47, 3 for n ≤ 106, and else 2. The population grows until the model is
    exact.
    """

    def __init__(self, *, order: int | None = None) -> None:
        super().__init__()
        self.order = None if order is None else whole_number("order", order)
        self._orders: list[int] = []

    def start(self, context: Context) -> None:
        """Settle which orders to try."""
        super().start(context)
        refuse_levels("lasso", context)
        n = context.n
        higher = [k for k in HIGHER_ORDERS if k <= n and _count(n, k) <= DEFAULT_CANDIDATES]
        self._orders = [2, *higher] if self.order is None else [min(self.order, n)]
        if _count(n, self._orders[-1]) > MAX_LASSO_TERMS:
            raise ValueError(
                f"the learner lasso takes {MAX_LASSO_TERMS:,} terms, and {n:,} variables have more "
                f"up to order {self._orders[-1]}; choose a lower order"
            )

    def find_edges(self, context: Context) -> Probing[None]:
        """Enlarge the population, and keep the terms that predict best."""
        population = self.population
        yield from population.grow(context, max(POINTS_PER_VARIABLE * context.n, MIN_POINTS))
        points, values = population.points[-MAX_POINTS:], population.values[-MAX_POINTS:]
        if len(values) < 2 or not np.ptp(values):
            return
        values = (values - values.mean()) / np.ptp(values)
        best = Fit(math.inf, {})
        for order in self._orders:
            best = min(best, _best_on_path(points, values, order), key=lambda fit: fit.error)
            if best.error < NEGLIGIBLE_ERROR:
                break
        edges = sorted(best.terms, key=lambda edge: -abs(best.terms[edge]))
        self.edges = [edge for edge in edges if len(edge) > 1][:MAX_INTERACTIONS]


def _best_on_path(points: Bits, values: Floats, order: int) -> Fit:
    """Halve the penalty, from the critical one, until the held-out error rises.

    Each regression sees only the terms kept so far and those that best match the residual.
    """
    fitted = np.arange(len(values)) % HELD_OUT_EVERY > 0
    residual = values - values[fitted].mean()
    best, alpha = Fit(math.inf, {}), math.inf
    while best.error > NEGLIGIBLE_ERROR and len(best.terms) <= MAX_INTERACTIONS:
        gradients = _largest_gradients(points[fitted], residual[fitted], order)
        if not (alpha := min(alpha, max(gradients.values())) / 2):
            break
        start = {edge: 0.0 for edge, size in gradients.items() if size > alpha} | best.terms
        terms, residual = _regress(points, values, fitted, start, alpha)
        error = float(np.mean(residual[~fitted] ** 2))
        if error > PROGRESS * best.error:
            break
        best = Fit(error, terms)
    return best


def _largest_gradients(points: Bits, residual: Floats, order: int) -> dict[Edge, float]:
    """|mean(W_K · residual)| of the best terms K, half as many as there are points.

    A term is a prefix and one higher variable, so that matrix products score them all.
    """
    cases, n = points.shape
    prefixes = [prefix for size in range(order) for prefix in combinations(range(n - 1), size)]
    weighted = ((2.0 * points - 1) * residual[:, None] / cases).astype(np.float32)
    chunks = (prefixes[i : i + CHUNK] for i in range(0, len(prefixes), CHUNK))
    gradients = np.abs(
        np.concatenate([walsh_columns(points, chunk) @ weighted for chunk in chunks])
    )
    rows, lasts = np.nonzero(np.arange(n) > [[max(prefix, default=-1)] for prefix in prefixes])
    count = min(cases // 2 + 1, MAX_INTERACTIONS, len(rows))
    best = np.sort(np.argpartition(-gradients[rows, lasts], count - 1)[:count])
    return {
        (*prefixes[row], last): float(gradients[row, last])
        for row, last in zip(rows[best].tolist(), lasts[best].tolist(), strict=True)
    }


def _regress(
    points: Bits, values: Floats, fitted: Flags, start: dict[Edge, float], alpha: float
) -> tuple[dict[Edge, float], Floats]:
    """The lasso's non-zero terms on the `fitted` rows, and its residual on all rows."""
    columns = walsh_columns(points, list(start))
    lasso = Lasso(alpha, warm_start=True, max_iter=SWEEPS, tol=TOLERANCE * alpha**2, copy_X=False)
    lasso.coef_ = np.array(list(start.values()))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        lasso.fit(columns[:, fitted].T.astype(np.float64, order="F"), values[fitted])
    terms = {edge: c for edge, c in zip(start, lasso.coef_.tolist(), strict=True) if c}
    return terms, values - np.einsum("t,tp->p", lasso.coef_, columns) - lasso.intercept_


def _count(n: int, order: int) -> int:
    return sum(math.comb(n, k) for k in range(1, min(order, n) + 1))
