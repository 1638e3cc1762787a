"""The points between the baseline and the answer: to shorten the answer, and to explain it."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from eda.arrays import Edge, Points
from eda.search.archive import Archive
from eda.search.cubes import Cubes
from eda.search.protocol import Batch, Context, Probing
from eda.search.report import Mean
from eda.space.space import Space
from eda.walsh.model import WalshModel
from eda.walsh.posterior import SIGNIFICANT_Z

FEW_CHANGES = 4
"""Every mixture of so many changes is worth measuring, which makes their shares exact."""

SMALL_LOSS = 0.1
"""Under noise, undoing changes may risk this share of the gain."""


def aligned(space: Space, start: Points, end: Points) -> tuple[Points, Points]:
    """Two points, unpinned so that they differ only in variables that are active in both.

    Any other variable has one level between them, and comes or goes with its parent.
    """
    start = np.where(space.active(start), start, end)
    return start, np.where(space.active(end), end, start)


def changes_between(space: Space, start: Points, end: Points) -> list[int]:
    """The variables that are active in both points, and differ."""
    return list(np.flatnonzero(np.not_equal(*aligned(space, start, end))).tolist())


def reverted(context: Context, exact: WalshModel | None) -> Probing[None]:
    """Try the best point without each change that may be idle. The archive keeps the ties.

    An exact model says which are. Without one, a change may be idle if two points that differ in
    it have had the same value.
    """
    archive, baseline = context.archive, context.archive.baseline
    if baseline is None or archive.best_row is None:
        return
    best = archive.points(archive.best_row)
    changes = np.array(changes_between(context.space, best, baseline), dtype=np.int64)
    if exact is None:
        rows = archive.fittest(len(archive))
        values = np.array([archive.of(name).values[rows] for name in archive.goal.objectives])
        order = np.lexsort(-values[::-1])
        rows, values = rows[order], values[:, order]
        tied = np.flatnonzero((values[:, 1:] == values[:, :-1]).all(axis=0))
        counts = (archive.points(rows[tied]) != archive.points(rows[tied + 1])).sum(axis=0)
        changes = np.array(sorted(changes[counts[changes] > 0], key=lambda i: -counts[i]))
    for variable in changes.tolist():
        trial = _mixed(context.space, best, baseline, [(variable,)])[0]
        if not context.feasible.contains(trial)[0]:
            continue
        if exact is None:
            yield Batch(trial[None], "reverting")
            best = archive.points(archive.best_row)
        elif np.isclose(exact.at(trial), exact.at(best), rtol=1e-12, atol=0):
            best = trial
    if best not in archive:
        yield Batch(best[None], "reverting")


def without_idle_changes(
    context: Context,
    models: Sequence[WalshModel],
    answer: Points,
    baseline: Points,
    allows: Callable[[Points], bool] | None = None,
) -> Points:
    """A noisy run's answer, less the changes whose gain is both unproven and surely small.

    That must hold for the model of each objective, and at a point that `allows` accepts.
    """
    if any(model.posterior is None for model in models):
        return answer
    space, best = context.space, answer

    def is_idle(model: WalshModel, trial: Points) -> bool:
        own, error = difference(model, best, trial)
        allowed = SMALL_LOSS * abs(difference(model, answer, baseline).value)
        return own < SIGNIFICANT_Z * error and sum(difference(model, answer, trial)) <= allowed

    changes = np.array(changes_between(space, answer, baseline), dtype=np.int64)
    alone = models[0].at(_mixed(space, answer, baseline, [(i,) for i in changes.tolist()]))
    for variable in changes[np.argsort(-alone)].tolist():
        trial = _mixed(space, best, baseline, [(variable,)])[0]
        possible = (trial != baseline).any() and context.feasible.contains(trial)[0]
        if possible and all(is_idle(model, trial) for model in models):
            best = trial if allows is None or allows(trial) else best
    return best


def difference(model: WalshModel, first: Points, second: Points) -> Mean:
    """The model's value at one point less that at another. Without a posterior it has no error."""
    ends, signs = np.array([first, second]), np.array([1.0, -1.0])
    variance = 0.0 if model.posterior is None else signs @ model.posterior.covariance(ends) @ signs
    return Mean(float(signs @ model.at(ends)), max(float(variance), 0.0) ** 0.5)


def mixtures_to_measure(context: Context, archive: Archive) -> tuple[list[Points], list[Points]]:
    """The new points that undo or make one change alone, on which shares rest most, and others.

    The others make the changes of one proved interaction, or any changes if there are few.
    """
    baseline = archive.baseline
    if baseline is None or archive.best_row is None:
        return [], []
    best = archive.points(archive.best_row)
    changes = changes_between(context.space, best, baseline)
    singles, proofs = [(i,) for i in changes], Cubes(archive).proofs
    proved = sorted(proofs, key=lambda edge: (len(edge), -abs(proofs[edge].contrast)))
    sets = [edge for edge in proved if set(edge) <= set(changes)]
    if len(changes) <= FEW_CHANGES:
        sets += [each for size in range(2, len(changes)) for each in combinations(changes, size)]

    def new(points: Points) -> list[Points]:
        return [
            point for point in points[context.feasible.contains(points)] if point not in archive
        ]

    alone = np.vstack(
        [
            _mixed(context.space, best, baseline, singles),
            _mixed(context.space, baseline, best, singles),
        ]
    )
    return new(alone), new(_mixed(context.space, baseline, best, list(dict.fromkeys(sets))))


def _mixed(space: Space, start: Points, other: Points, sets: Sequence[Edge]) -> Points:
    """For each set of variables, the start with those taken from the other point."""
    start, other = aligned(space, start, other)
    points = np.tile(start, (len(sets), 1))
    for point, variables in zip(points, sets, strict=True):
        point[list(variables)] = other[list(variables)]
    return space.pinned(points)
