"""`fit_table`: the network of measured data, with no further evaluations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eda import outliers
from eda.arrays import Edge, Flags, Floats, Indices, Points
from eda.explaining.interactions import Interactions
from eda.network.calibration import UNBOUNDED, Bounds, HeldOutErrors, bounds_of
from eda.network.fit import Network, fitted_network
from eda.network.growth import MAX_CONTRASTS
from eda.network.posterior import Uncertainty
from eda.search.archive import Archive
from eda.search.promising import promising_rows
from eda.search.protocol import Reason
from eda.search.trust import r_squared
from eda.space.feasible import FeasibleSet
from eda.space.space import Space
from eda.tables.frames import frame_points
from eda.walsh.model import WalshModel

FOLDS = 5
"""Cross-validation repeats the whole fit this often, each time without one part of the rows."""

ENOUGH_PREDICTIONS = 300
"""It stops early once it has predicted this many rows."""


class TableModel(WalshModel):
    """What `fit_table` returns: a model in the table's own units, and its findings.

    Attributes:
        r2: The cross-validated R², or None if there are too few rows or all values are equal.
        rows: How many rows had a finite value.
        suspects: The rows, counted from 0, whose values are so wild that they were left out.
        promising: Up to ten (row, predicted value) that were not measured, best first.
        reasons: Why each edge was added.
        tests: Which of its edges are established, and which only suspected.
        bounds: What predictions and intervals keep within: 0, 1 or 100 where values pile up there.
    """

    r2: float | None
    rows: int
    suspects: list[int]
    promising: list[tuple[Any, float]]
    reasons: Mapping[Edge, Reason]
    bounds: Bounds = UNBOUNDED
    tests: Interactions

    def predict(self, X: Any) -> Floats:
        """The value at each point of X, within the bounds."""
        return np.clip(super().predict(X), *self.bounds)

    def interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """The range in which a new measurement at each point falls with this probability."""
        low, high = super().interval(X, level)
        return np.clip(low, *self.bounds), np.clip(high, *self.bounds)

    @property
    def interactions(self) -> list[tuple[tuple[str, ...], float]]:
        """Those that passed a test, as (column names, coefficient), strongest first."""
        ranked = (term for term in self.strongest(len(self.terms)) if self.tests.hold(term[0]))
        return [(tuple(self.space.labels[i] for i in edge), c) for edge, c in ranked]

    def __str__(self) -> str:
        r2 = "unknown" if self.r2 is None else f"{self.r2:.3f}"
        lines = [f"{len(self.terms):,} terms from {self.rows:,} rows; cross-validated R² = {r2}"]
        lines += [f"  {c:+.4g}  {' × '.join(names)}" for names, c in self.interactions[:5]]
        for row, value in self.promising[:3]:
            lines.append(f"  try {self.space.show(self.space.encode(row)[0])}: about {value:.4g}")
        if self.suspects:
            lines.append(f"  left out as wild: rows {', '.join(map(str, self.suspects))}")
        return "\n".join(lines)


class TableFit(NamedTuple):
    """One outcome's model, and what it was made of."""

    model: TableModel
    network: Network
    """Fitted to the values in the sign in which they are good."""
    held_out: Floats
    """Two rows: measured values, and their predictions by fits that were not shown them."""


def fit_table(
    X: Any,
    y: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    minimize: bool = False,
    seed: int | None = 0,
    space: Mapping[str, Iterable[Any]] | Space | None = None,
    constraints: object = (),
    baseline: Any = None,
) -> TableModel:
    """Fit a model to a fixed table of measurements, and find its interactions.

    Args:
        X: One row for each measurement: of 0s and 1s, or of levels in dicts or a data frame.
            Rows may be missing or repeated.
        y: The measured values. A row whose value is NaN or infinite is left out of the fit.
        names: The columns' names; by default a data frame's own, or x0, x1 and so on.
        minimize: Whether the promising rows are those with the lowest values.
        seed: Fixes the folds and the search for promising rows.
        space: Each variable's levels or range. By default the levels that X holds, and a range
            where its numbers seldom repeat.
        constraints: What the promising rows must meet, as in `maximize`.
        baseline: The point from which `max_changes` counts.
    """
    variables, points = _read(X, names, space)
    values, rng = _checked_values(y, len(points)), np.random.default_rng(seed)
    start = None if baseline is None else variables.encode(baseline, "baseline")
    feasible = FeasibleSet(variables, constraints, start, hints=points)
    model = fit_outcome(variables, points, values, rng, minimize=minimize).model
    add_promising(model, points, feasible, rng, minimize=minimize)
    return model


def add_promising(
    model: TableModel,
    points: Points,
    feasible: FeasibleSet,
    rng: np.random.Generator,
    *,
    minimize: bool,
) -> None:
    """Give a model the best rows that are not among these points."""
    best = promising_rows(-model if minimize else model, points, feasible, rng)
    predicted = model.at(best).clip(*model.bounds).tolist()
    model.promising = list(zip(model.space.decode_all(best), predicted, strict=True))


def fit_outcome(
    space: Space,
    points: Points,
    values: Floats,
    rng: np.random.Generator,
    *,
    minimize: bool = False,
    natural: Bounds = UNBOUNDED,
) -> TableFit:
    """Fit and cross-validate the finite values. They may be known to have `natural` bounds."""
    usable, sign = np.isfinite(values), -1.0 if minimize else 1.0
    values = values[usable]
    # Repeats of a point are one row of the fit, or it would be tested on what it was shown.
    distinct, point_of = np.unique(points[usable], axis=0, return_inverse=True)
    centres, wild = _centres(values, point_of)
    order = rng.permutation(len(distinct))
    network = fitted_network(space, distinct[order], sign * centres[order])
    fitted = -network.model() if minimize else network.model()
    wild |= np.isin(point_of, order[network.outliers])

    model = TableModel(space)
    vars(model).update(vars(fitted))
    model.rows, model.suspects = len(values), np.flatnonzero(usable)[wild].tolist()
    model.reasons = {edge: Reason(*reason) for edge, reason in network.reasons().items()}
    model.bounds, model.promising = bounds_of(values[~wild], natural), []
    archive = Archive(space)
    for point, value in zip(points[usable][~wild], values[~wild].tolist(), strict=True):
        archive.add(point, value)
    model.tests = Interactions(archive, fitted, by_model=False, noisy=True, sign=1.0)
    order = np.delete(order, network.outliers)
    crossed = np.full((2, len(distinct)), np.nan)
    crossed[:, order] = _cross_predict(space, distinct[order], centres[order])
    tested = np.vstack([values, crossed[:, point_of]])[:, ~np.isnan(crossed[0, point_of]) & ~wild]
    held_out = np.stack([tested[0], tested[1].clip(*model.bounds)])
    model.r2 = r_squared(*held_out)
    if isinstance(fitted.posterior, Uncertainty) and model.r2 is not None:
        model.posterior = HeldOutErrors(fitted, tested, model.bounds)
    return TableFit(model, network, held_out)


def _centres(values: Floats, point_of: Indices) -> tuple[Floats, Flags]:
    """The mean of each point's values, without those that are outliers among its repeats."""
    counts = np.bincount(point_of)
    ordered, starts = values[np.lexsort((values, point_of))], counts.cumsum() - counts
    # Of two middle values, the one that is more like the table's others is believed.
    lower, upper = ordered[starts + (counts - 1) // 2], ordered[starts + counts // 2]
    usual = np.median(values)
    middles = np.where(np.abs(lower - usual) <= np.abs(upper - usual), lower, upper)
    spread = float(np.ptp(np.quantile(middles, [outliers.SHARE, 1 - outliers.SHARE])))
    misses = values - middles[point_of]
    wild = outliers.outlying(misses, spread) & (np.abs(misses) > np.abs(middles - usual)[point_of])
    shares = ~wild / np.bincount(point_of, ~wild)[point_of]
    return np.bincount(point_of, values * shares).astype(np.float64), wild


def _cross_predict(space: Space, points: Points, values: Floats) -> Floats:
    """Each value's prediction without its fold, and the deviation of that; NaN if not needed."""
    results = np.full((2, len(values)), np.nan)
    for fold in range(FOLDS if len(values) >= FOLDS else 0):
        held = np.arange(len(values)) % FOLDS == fold
        model = fitted_network(space, points[~held], values[~held]).model()
        results[0, held], results[1, held] = model.at(points[held]), np.inf
        if isinstance(model.posterior, Uncertainty):
            results[1, held] = model.posterior.deviations(points[held])
        if np.isfinite(results[0]).sum() >= ENOUGH_PREDICTIONS:
            break
    return results


def _read(X: Any, names: Sequence[str] | None, given: object) -> tuple[Space, Points]:
    if given is not None:
        return Space.of(given, names).read_earlier(X, "X", None)
    if hasattr(X, "columns") and names is not None:
        X = np.asarray(X)
    if not (hasattr(X, "columns") or isinstance(X, Mapping) or _holds_dicts(X)):
        cells = np.asarray(X)
        if cells.ndim != 2 or not cells.size:
            raise ValueError(
                f"X must have a row for each measurement, but its shape is {cells.shape}"
            )
        labels = Space.of(cells.shape[1], names).labels
        if cells.dtype.kind in "biuf":
            for row, column in np.argwhere((cells != 0) & (cells != 1))[:1]:
                raise ValueError(
                    f"X must hold only 0 and 1, but X[{row}, {column}] is "
                    f"{cells[row, column].item()!r}; give other levels as a data frame or as dicts"
                )
            return _limited(Space.of(len(labels), labels)), cells.astype(np.uint8)
        X = dict(zip(labels, cells.T, strict=True))
    space, points = frame_points(X)
    return _limited(space), points


def _holds_dicts(X: object) -> bool:
    return isinstance(X, list | tuple) and bool(X) and isinstance(X[0], Mapping)


def _limited(space: Space) -> Space:
    if space.n > MAX_CONTRASTS:
        raise ValueError(f"a table may have {MAX_CONTRASTS:,} columns, not {space.n:,}")
    return space


def _checked_values(y: ArrayLike, rows: int) -> Floats:
    values = np.asarray(y, dtype=np.float64)
    if values.shape not in [(rows,), (rows, 1)]:
        raise ValueError(f"y must have one value for each of {rows} rows, not {values.shape}")
    if not np.isfinite(values).any():
        raise ValueError("y has no finite value")
    return values.ravel()
