"""The next rows to measure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from eda.arrays import Points
from eda.network.fit import Network
from eda.search.acquisition import Acquisition
from eda.search.fresh import FIRST_POINTS, Taken, stacked
from eda.search.guided import Guided
from eda.search.protocol import Context
from eda.space.constraints import Constraint
from eda.space.feasible import FeasibleSet
from runners.lab.balance import balanced
from runners.lab.findings import TableFindings
from runners.lab.state import State
from runners.lab.ties import held_at


def choose(
    state: State,
    findings: TableFindings,
    count: int,
    *,
    constraints: Sequence[Constraint],
    same: Mapping[int, int | None],
    seed: int,
) -> Points:
    """At most `count` points that are neither measured nor pending, and go well with those.

    The variables in `same` have one level on the whole plate. Where none is given, it is the one
    that a free choice would use most.
    """
    space = state.table.space
    rules = [*constraints, *(held_at(space, i, k) for i, k in same.items() if k is not None)]
    plate = _plate(state, findings, count, rules, seed)
    if (free := [i for i, k in same.items() if k is None]) and len(plate):
        rows = Counter(map(tuple, space.marked(plate)[:, free].tolist()))
        levels = max(rows, key=lambda own: (min(own) >= 0, rows[own]))
        rules += [held_at(space, i, k) for i, k in zip(free, levels, strict=True) if k >= 0]
        plate = _plate(state, findings, count, rules, seed)
    return plate


def _plate(
    state: State, findings: TableFindings, count: int, rules: Sequence[Constraint], seed: int
) -> Points:
    space, points, archive = state.table.space, state.table.points, findings.archive
    offered = points[state.offered] if state.offered.any() else None
    feasible = FeasibleSet(space, rules, archive.baseline, offered, hints=points)
    pending = {point.tobytes(): point for point in points[state.pending]}
    context = Context(
        space.n, np.random.default_rng(seed), archive, feasible=feasible, pending=pending
    )
    taken = Taken(context)
    if archive.baseline is not None and feasible.contains(archive.baseline)[0]:
        taken.choose([archive.baseline])
    first = len(taken.chosen)
    if len(archive) < FIRST_POINTS or not findings.telling.keys() & findings.goal.objectives:
        if len(plate := taken.fill(count)) > first:
            kept = np.concatenate([points[~state.offered], plate[:first]])
            plate[first:] = balanced(plate[first:], kept, feasible, seed)
        return plate

    for name in findings.telling:
        context.models[name].network = _hopeful(findings, name)
    # A missing result says nothing against the rows near it, as a failed evaluation would.
    promise, guided = Acquisition(context, lambda rows: np.zeros(len(rows))), Guided(context)
    # The best rows may break what holds for this plate, so the search starts near them.
    near = feasible.repaired(context.rng, space.snapped(promise.leaders))
    promise.leaders = np.concatenate([near[feasible.contains(near)], context.random_points(1)])
    while (missing := count - len(taken.chosen)) and taken.choose(
        guided.choose(promise, taken, missing)
    ):
        pass
    return stacked(context, taken.fill(count))


def _hopeful(findings: TableFindings, name: str) -> Network:
    """An outcome's network, told that each result which looks too good to be true is the best.

    It may be a slip, so it must not decide the fit. It may be a find, so rows near it are tried.
    """
    table, sign, rows = findings.table, findings.goal.signs[name], findings.suspects[name]
    network, values = copy(findings.fits[name].network), table.outcomes[name][rows]
    assert network.posterior is not None
    network.posterior, best = copy(network.posterior), network.posterior.scores.max()
    possible = values == values.clip(*findings.fits[name].model.bounds)
    if len(rows := rows[possible & (network.scale(sign * values) > best)]):
        network.posterior.add(table.points[rows], np.full(len(rows), best))
    return network
