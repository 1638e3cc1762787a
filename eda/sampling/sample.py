"""The best feasible points of a model, by the strongest method that its space allows."""

import numpy as np

from eda.arrays import Flags, Points
from eda.sampling.bits import best_bits
from eda.sampling.levels import LevelSearch
from eda.sampling.local import LocalSearch
from eda.space.feasible import FeasibleSet
from eda.walsh.model import WalshModel

DEFAULT_SWEEPS = 1000
"""A few milliseconds on a model of some hundred variables."""

LOCAL_COST = 10
"""Curves and conditions are left to local search, whose sweeps take about so many times longer."""


def sample_optima(
    model: WalshModel,
    rng: np.random.Generator,
    *,
    count: int = 1,
    starts: Points | None = None,
    sweeps: int = DEFAULT_SWEEPS,
    fixed: Flags | None = None,
    feasible: FeasibleSet | None = None,
) -> Points:
    """`count` feasible points of high value under the model's explicit part. Row 0 is the best.

    Row i is no worse than its start, starts[i % len(starts)], and has the start's levels where
    `fixed` is true. An infeasible start is replaced by a random one. Row 0 keeps its start's
    levels wherever the model is tied or indifferent. The other rows break ties at random and share
    another `sweeps` sweeps, so they vary, but they coincide where the optimum is clear.
    """
    model, feasible = model.explicit, feasible or FeasibleSet(model.space)
    if starts is None:
        rows = feasible.random_points(rng, count)
    else:
        rows = np.resize(starts, (count, model.n)).astype(model.space.dtype)
        outside = ~feasible.contains(rows)
        rows[outside] = feasible.random_points(rng, int(outside.sum()))
    fixed = np.zeros(model.n, dtype=bool) if fixed is None else fixed
    alike: dict[bytes, list[int]] = {}
    for k, levels in enumerate(rows[:, fixed]):
        alike.setdefault(levels.tobytes(), []).append(k)
    for group in alike.values():
        rows[group] = _improved(model, feasible, rows[group], fixed, sweeps, rng)
    return rows


def _improved(
    model: WalshModel,
    feasible: FeasibleSet,
    starts: Points,
    fixed: Flags,
    sweeps: int,
    rng: np.random.Generator,
) -> Points:
    """Ignore the constraints, then heed the bounds, then the tests: each only where needed."""
    if feasible.candidates is not None:
        return _best_candidates(model, feasible.candidates, starts, fixed)
    if not (model.by_level and model.space.closed):
        local = LocalSearch(model, feasible, fixed, rng)
        shares = np.append(sweeps, np.full(len(starts) - 1, sweeps // len(starts))) // LOCAL_COST
        return np.array(list(map(local.improve, starts, starts, shares.tolist())))
    if model.space.binary:
        rows = best_bits(model, starts, fixed, sweeps, rng)
    else:
        rows = LevelSearch(model, FeasibleSet(model.space), fixed, rng).improve(starts, sweeps)
    if not feasible.constrained:
        return rows
    if (outside := ~feasible.region.within_bounds(rows)).any():
        rows[outside] = LevelSearch(model, feasible, fixed, rng).improve(starts[outside], sweeps)
    local = LocalSearch(model, feasible, fixed, rng)
    for k in np.flatnonzero(~feasible.contains(rows)):
        rows[k] = local.improve(starts[k], rows[k], -(-sweeps // (len(rows) - 1)) if k else sweeps)
    values = model.at(rows)
    rows[0] = local.nearest(starts[0], rows[values.argmax()])
    return rows


def _best_candidates(model: WalshModel, candidates: Points, starts: Points, fixed: Flags) -> Points:
    """The candidates in order of value, or a row's own start where that is as good."""
    allowed = candidates[(candidates[:, fixed] == starts[0, fixed]).all(axis=1)]
    best = allowed[np.resize(np.argsort(-model.at(allowed), kind="stable"), len(starts))]
    return np.where((model.at(best) > model.at(starts))[:, np.newaxis], best, starts)
