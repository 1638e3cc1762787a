"""The next rows to measure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from eda.arrays import Points
from eda.network.fit import Network
from eda.search.acquisition import Acquisition
from eda.search.fresh import FIRST_POINTS, Taken, distinct, stacked
from eda.search.guided import Guided
from eda.search.protocol import Context
from eda.space.constraints import Constraint
from eda.space.feasible import FeasibleSet
from runners.lab.balance import balanced
from runners.lab.findings import TableFindings
from runners.lab.state import State
from runners.lab.ties import held_at

PARTS, RIVALS = 20, 1000
"""A plate's rows differ by more than one of so many parts of a range. So many compete."""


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
        context.models[name].network = _with_suspects(findings, name)
    # A missing result says nothing against the rows near it, as a failed evaluation would.
    promise, guided = Acquisition(context, lambda rows: np.zeros(len(rows))), Guided(context)
    # The best rows may break what holds for this plate, so the search starts near them.
    near = feasible.repaired(context.rng, space.snapped(promise.leaders))
    promise.leaders = np.concatenate([near[feasible.contains(near)], context.random_points(1)])
    if space.continuous.any() and offered is None and count > first:
        taken.choose(_spread(promise, guided.choose(promise, taken, count - first), taken))
    while len(taken.chosen) < count:
        if not taken.choose(guided.choose(promise, taken, count - len(taken.chosen))):
            break
    return taken.fill(count)


def _spread(promise: Acquisition, best: list[Points], taken: Taken) -> Points:
    """As many rows as the `best`, chosen again among rows that a lab could tell apart."""
    context = taken.context
    near = np.resize(stacked(context, best), (RIVALS * bool(best), context.n))
    rows = [*best, *context.feasible.moved(context.rng, near), *context.random_points(RIVALS)]
    pool = stacked(context, (row for row in rows if row not in taken))
    if not len(pool := pool[context.feasible.contains(pool)]):
        return pool
    pool = distinct(context.space, pool[np.argsort(-promise(pool), kind="stable")], PARTS)[:RIVALS]
    return np.take(pool, promise.varied(taken.under_way()[-RIVALS:], pool, len(best)), axis=0)


def _with_suspects(findings: TableFindings, name: str) -> Network:
    """An outcome's network, told of each outlying result only that it is the best or the worst.

    It may be a slip, so it must not decide the fit. It may be a find, so it must guide the choice.
    """
    table, rows = findings.table, findings.suspects[name]
    (model, network, _), values = findings.fits[name], table.outcomes[name][rows]
    network, scores = copy(network), network.scale(findings.goal.signs[name] * values)
    assert network.posterior is not None
    network.posterior, known = copy(network.posterior), network.posterior.scores
    clipped, fitted = (
        scores.clip(known.min(), known.max()),
        set(map(bytes, network.posterior.points)),
    )
    alone = np.array([bytes(point) not in fitted for point in table.points[rows]], dtype=bool)
    if (added := alone & (clipped != scores) & (values == values.clip(*model.bounds))).any():
        network.posterior.add(table.points[rows[added]], clipped[added])
    return network
