"""The rows that a table lacks and its model rates highest."""

import numpy as np

from eda.arrays import Points
from eda.sampling.sample import sample_optima
from eda.search.fresh import distinct
from eda.space.feasible import FeasibleSet
from eda.walsh.model import WalshModel

COUNT = 10
"""How many rows are suggested."""

LISTED = 2**14
"""Up to this many feasible rows, every one is rated."""

PARTS = 5
"""Rows that differ only within one of so many parts of a range count as one."""

WIDENINGS, NEIGHBOURS = 6, 200
"""Past that, the best rows so far compete so many times with so many neighbours each."""


def promising_rows(
    model: WalshModel, measured: Points, feasible: FeasibleSet, rng: np.random.Generator
) -> Points:
    """The best unmeasured rows, best first. A column that was never varied stays as it is."""
    space = feasible.space
    seen, fixed = {row.tobytes() for row in measured}, np.ptp(measured, axis=0) == 0
    fixed &= space.active(measured).all(axis=0)

    def best_unmeasured(rows: Points) -> Points:
        rows = np.unique(space.pinned(np.where(fixed, measured[0], rows)), axis=0)
        new = np.array([row.tobytes() not in seen for row in rows], dtype=bool)
        rows = rows[new & feasible.contains(rows)]
        return distinct(space, rows[np.argsort(-model.at(rows), kind="stable")], PARTS)[:COUNT]

    if (every := feasible.listed(LISTED)) is not None:
        return best_unmeasured(every)
    starts = np.concatenate([measured[feasible.contains(measured)], feasible.random_points(rng, 1)])
    starts = space.snapped(starts[np.argsort(-model.at(starts))[:COUNT]])
    rows = np.concatenate([sample_optima(model, rng, starts=starts, feasible=feasible), starts])
    for _ in range(WIDENINGS):
        near = feasible.moved(rng, np.repeat(rows, NEIGHBOURS, axis=0))
        rows = best_unmeasured(np.concatenate([rows, near]))
    return rows
