"""Integer programming, for bounds that no quick search could meet: a point, or the conflict."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse

from eda.arrays import Flags
from eda.space.constraints import Bound
from eda.space.linear import Rows, Wide, wide

MAX_SECONDS = 10.0
"""How long the solver may take over one set of bounds."""

INFEASIBLE = 2
"""The status by which `milp` says that there is no solution."""


def solve_or_refuse(rows: Rows, bounds: Sequence[Bound]) -> Wide:
    """One point that meets the rows, or none if the solver cannot tell. Raise on a conflict."""
    owners = np.repeat(np.arange(len(bounds)), [len(bound.signs) for bound in bounds])
    answer = _solve(rows, np.ones(len(owners), dtype=bool))
    if answer.x is not None:
        chosen = np.flatnonzero(answer.x > 0.5)
        return wide(chosen - rows.offsets[:-1])
    if answer.status != INFEASIBLE:
        return np.empty((0, len(rows.offsets) - 1), dtype=np.uint16)
    # Drop ever smaller groups of bounds, as long as the rest still conflict.
    needed, group = np.ones(len(bounds), dtype=bool), len(bounds)
    while group > 1:
        group = (group + 1) // 2
        left = np.flatnonzero(needed)
        for first in range(0, len(left), group):
            fewer = needed.copy()
            fewer[left[first : first + group]] = False
            if fewer.any() and _solve(rows, fewer[owners]).status == INFEASIBLE:
                needed = fewer
    *others, last = (repr(bounds[k]) for k in np.flatnonzero(needed).tolist())
    if not others:
        raise ValueError(f"no point meets the constraint {last}")
    raise ValueError(f"the constraints {', '.join(others)} and {last} contradict each other")


def _solve(rows: Rows, used: Flags) -> optimize.OptimizeResult:
    """There is one unknown for each level, and each variable takes one of its levels."""
    count = rows.offsets[-1]
    used = np.append(used, np.ones(len(rows.limits) - len(used), dtype=bool))  # the conditions
    one_each = sparse.csr_array((np.ones(count), np.arange(count), rows.offsets))
    units = np.where(rows.units > 0, rows.units, 1.0)[used]  # the solver's tolerance is absolute
    scaled = sparse.csr_array(rows.loads[used] / units[:, np.newaxis])
    return optimize.milp(
        np.zeros(count),
        integrality=np.ones(count),
        bounds=optimize.Bounds(0, 1),
        constraints=[
            optimize.LinearConstraint(one_each, 1, 1),
            optimize.LinearConstraint(scaled, -np.inf, rows.limits[used] / units),
        ],
        options={"time_limit": MAX_SECONDS},
    )
