"""The exact optimum of a model without interactions under one inequality: a knapsack."""

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.walsh.model import WalshModel


def best_packing(
    model: WalshModel, loads: Floats, limit: float, start: Points, fixed: Flags, most_cells: int
) -> Points | None:
    """The best point whose loads sum to at most the limit, as the start's do.

    Variables are added one at a time, keeping the partial sums that no lighter one beats
    (Nemhauser and Ullmann). None if that would take more than `most_cells` of them.
    """
    offsets = model.space.offsets
    least = np.minimum.reduceat(loads, offsets[:-1])
    room = limit - least.sum()
    weights, values, steps = np.zeros(1), np.zeros(1), []
    for i in range(model.n):
        levels = start[i : i + 1] if fixed[i] else np.arange(model.space.sizes[i])
        most_cells -= len(levels) * len(weights)
        if most_cells < 0:
            return None
        weights = np.add.outer(loads[offsets[i] + levels] - least[i], weights).ravel()
        values = np.add.outer(model.table((i,))[levels], values).ravel()
        order = np.argsort(weights, kind="stable")[: np.count_nonzero(weights <= room)]
        records = np.maximum.accumulate(values[order])
        kept = order[np.diff(records, prepend=-np.inf) > 0]
        steps.append((levels, *np.divmod(kept, len(weights) // len(levels))))
        weights, values = weights[kept], values[kept]
    point, state = start.copy(), len(values) - 1
    for i, (levels, choices, parents) in reversed(list(enumerate(steps))):
        point[i], state = levels[choices[state]], parents[state]
    return point
