"""The exact front of a narrow hypergraph: elimination over sets of undominated values.

Variables are set one after another. The boundary is those that share a table with one still to
come. Of the partial points that agree on the boundary, only the undominated can lead to the front.
"""

import math
from collections import defaultdict

import numpy as np

from eda.arrays import Edge, Indices, Points
from eda.sampling.pareto import GROUP_BITS, Criteria

MOST_STATES, MOST_WORK = 400_000, 12_000_000
"""The most partial points at once, and in all: about 100 MB, and a few seconds."""


def undominated_points(criteria: Criteria, start: Points) -> Points | None:
    """A point for each undominated row of values that reaches the floors, or None if too dear.

    Ties lean to the levels of `start`.
    """
    sizes = criteria.space.sizes
    if (plan := _plan(list(criteria.tables), sizes.tolist())) is None:
        return None
    turn = {variable: k for k, (variable, _) in enumerate(plan)}
    due, best = defaultdict(list), {}
    for edge, table in criteria.tables.items():
        due[max(edge, key=turn.__getitem__)].append(edge)
        best[edge] = table.max(axis=tuple(range(len(edge))))
    values, levels = np.zeros((1, len(criteria.models))), dict[int, Indices]()
    to_come, kept_rows, work = sum(best.values()), [], 0
    for variable, boundary in plan:
        size = int(sizes[variable])
        # Comparing more than three values takes more than a sort.
        work += (states := len(values) * size) * max(values.shape[1] - 2, 1) ** 2
        if states > MOST_STATES or work > MOST_WORK:
            return None
        levels = {i: np.repeat(own, size) for i, own in levels.items()}
        levels[variable] = (int(start[variable]) + np.arange(states)) % size
        values = np.repeat(values, size, axis=0)
        for edge in due[variable]:
            values += criteria.tables[edge][tuple(levels[i] for i in edge)]
            to_come = to_come - best[edge]
        rows = np.flatnonzero(~criteria.shortfalls(values + to_come).any(axis=1))
        if not len(rows):
            return np.empty((0, len(start)), start.dtype)
        groups = np.ravel_multi_index([levels[i][rows] for i in boundary], sizes[boundary])
        rows = rows[criteria.undominated(values[rows], groups)]
        values, levels = values[rows], {i: levels[i][rows] for i in boundary}
        kept_rows.append(rows.astype(np.int32))
    rows = np.union1d(criteria.front(values), criteria.front(values, sure=True))
    points = np.tile(start, (len(rows), 1))
    for (variable, _), kept in zip(plan[::-1], kept_rows[::-1], strict=True):
        rows, steps = np.divmod(kept[rows], sizes[variable])
        points[:, variable] = (int(start[variable]) + steps) % sizes[variable]
    return points


def _plan(edges: list[Edge], sizes: list[int]) -> list[tuple[int, list[int]]] | None:
    """Each variable in turn, with the boundary after it, which is kept small greedily."""
    ahead: defaultdict[int, set[int]] = defaultdict(set)  # the neighbours still to come
    for edge in edges:
        for variable in edge:
            ahead[variable].update(set(edge) - {variable})
    waiting = dict.fromkeys(sorted(ahead, key=lambda i: -len(ahead[i])))
    plan, boundary, near = [], list[int](), dict[int, None]()

    def after(variable: int) -> list[int]:
        return [i for i in (*boundary, variable) if len(ahead[i]) > (variable in ahead[i])]

    def cost(variable: int) -> tuple[int, int]:
        return math.prod(sizes[i] for i in after(variable)), len(ahead[variable] - near.keys())

    while waiting:
        near = dict.fromkeys(j for i in boundary[::-1] for j in sorted(ahead[i]))
        variable = min(near, key=cost) if near else next(reversed(waiting))
        if cost(variable)[0] > 1 << GROUP_BITS:
            return None
        for i in (*boundary, *ahead[variable]):
            ahead[i].discard(variable)
        boundary = after(variable)
        plan.append((variable, boundary))
        del waiting[variable]
    return plan
