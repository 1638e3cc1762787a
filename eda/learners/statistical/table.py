"""A Walsh model of measured data: statistical growth with no further evaluations."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Bits, Edge, Floats
from eda.learners.statistical.growth import (
    MOST_VARIABLES,
    POINTS_PER_VARIABLE,
    Hypergraph,
    most_rows,
)
from eda.learners.statistical.promising import promising_rows
from eda.learners.statistical.selected import ridge_model
from eda.search.protocol import Reason
from eda.search.trust import r_squared
from eda.walsh.fitting import fit_model
from eda.walsh.model import WalshModel

FOLDS = 5
"""Cross-validation repeats the whole growth this often, each time without one part of the rows."""

ENOUGH_PREDICTIONS = 2000
"""It stops early once it has predicted this many rows."""

STEPS = 12
"""No more points will come, so growth gets more steps than in a run."""


class TableModel(WalshModel):
    """What `fit_table` returns: a model in the table's own units, and its findings.

    Attributes:
        r2: The cross-validated R², or None if there are too few rows or all values are equal.
        rows: How many rows had a finite value.
        promising: Up to ten (row, predicted value) that were not measured, best first.
        reasons: Why each edge was added.
    """

    r2: float | None
    rows: int
    promising: list[tuple[Bits, float]]
    reasons: Mapping[Edge, Reason]
    names: tuple[str, ...]

    @property
    def interactions(self) -> list[tuple[tuple[str, ...], float]]:
        """Every interaction as (column names, coefficient), strongest first."""
        ranked = self.strongest(len(self.terms))
        return [(tuple(self.names[variable] for variable in edge), c) for edge, c in ranked]

    def __str__(self) -> str:
        r2 = "unknown" if self.r2 is None else f"{self.r2:.3f}"
        lines = [f"{len(self.terms):,} terms from {self.rows:,} rows; cross-validated R² = {r2}"]
        lines += [f"  {c:+.4g}  {' × '.join(names)}" for names, c in self.interactions[:5]]
        lines += [f"  try {''.join(map(str, x))}: about {y:.4g}" for x, y in self.promising[:3]]
        return "\n".join(lines)


def fit_table(
    X: ArrayLike,
    y: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    minimize: bool = False,
    seed: int | None = 0,
) -> TableModel:
    """Grow the hypergraph from a fixed table, and fit it.

    Args:
        X: One row of 0s and 1s for each measurement. Rows may be missing or repeated.
        y: The measured values. A row whose value is NaN or infinite is left out of the fit.
        names: The columns' names; by default a data frame's own, or x0, x1 and so on.
        minimize: Whether the promising rows are those with the lowest values.
        seed: Fixes the folds and the search for promising rows.
    """
    points, values = _checked(X, y)
    n, rng = points.shape[1], np.random.default_rng(seed)
    if names is None:
        names = list(getattr(X, "columns", [f"x{variable}" for variable in range(n)]))
    WalshModel(n, names=names)  # refuses wrong names before the work

    usable = np.isfinite(values)
    distinct, point_of = np.unique(points[usable], axis=0, return_inverse=True)
    means = np.bincount(point_of, values[usable]) / np.bincount(point_of)
    order = rng.permutation(len(distinct))[: most_rows(n)]
    fitted, reasons = _grow(distinct[order], means[order])

    model = TableModel(n, fitted.terms, fitted.constant, names=names)
    model.rows, model.reasons = int(usable.sum()), reasons
    # Repeats of a point share a fold, or the model would be tested on what it was shown.
    predictions = np.full(len(distinct), np.nan)
    predictions[order] = _cross_predict(distinct[order], means[order])
    tested = ~np.isnan(predictions[point_of])
    model.r2 = r_squared(values[usable][tested], predictions[point_of][tested])
    best = promising_rows(-fitted if minimize else fitted, points, rng)
    model.promising = list(zip(best, fitted.predict(best).tolist(), strict=True))
    return model


def _grow(points: Bits, values: Floats) -> tuple[WalshModel, dict[Edge, Reason]]:
    varied = np.flatnonzero(np.ptp(points, axis=0)).tolist()
    singles: list[Edge] = [(variable,) for variable in varied]
    if not varied or len(points) < POINTS_PER_VARIABLE * len(varied):
        return ridge_model(points, values, singles), {}
    graph = Hypergraph(len(varied))  # a constant column would make copies of every edge
    graph.grow(points[:, varied], [values], steps=STEPS)
    reasons = {}
    for edge in graph.admitted_at:
        partial, variable = graph.reasons[edge]
        reason = Reason(tuple(varied[v] for v in partial), varied[variable])
        reasons[tuple(varied[v] for v in edge)] = reason
    return fit_model(points, values, [*singles, *reasons]), reasons


def _cross_predict(points: Bits, values: Floats) -> Floats:
    """Each value as predicted without its fold, or NaN where that was not needed."""
    predictions = np.full(len(values), np.nan)
    for fold in range(FOLDS if len(values) >= FOLDS else 0):
        held = np.arange(len(values)) % FOLDS == fold
        predictions[held] = _grow(points[~held], values[~held])[0].predict(points[held])
        if np.isfinite(predictions).sum() >= ENOUGH_PREDICTIONS:
            break
    return predictions


def _checked(X: ArrayLike, y: ArrayLike) -> tuple[Bits, Floats]:
    points, values = np.asarray(X), np.asarray(y, dtype=np.float64)
    if points.ndim != 2 or not points.size:
        raise ValueError(f"X must have a row for each measurement, but its shape is {points.shape}")
    if values.shape not in [(len(points),), (len(points), 1)]:
        raise ValueError(
            f"y must have one value for each of {len(points)} rows, not {values.shape}"
        )
    if points.shape[1] > MOST_VARIABLES:
        raise ValueError(f"a table may have {MOST_VARIABLES:,} columns, not {points.shape[1]:,}")
    for row, column in np.argwhere((points != 0) & (points != 1))[:1]:
        found = points[row].tolist()[column]
        raise ValueError(f"X must hold only 0 and 1, but X[{row}, {column}] is {found!r}")
    if not np.isfinite(values).any():
        raise ValueError("y has no finite value")
    return points.astype(np.uint8), values.ravel()
