"""The points between the baseline and the answer: to shorten the answer, and to explain it."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from eda.arrays import Edge, Points
from eda.search.archive import Archive
from eda.search.cubes import Cubes
from eda.search.protocol import Batch, Context, Probing
from eda.space.space import Space
from eda.walsh.model import WalshModel
from eda.walsh.posterior import SIGNIFICANT_Z

FEW_CHANGES = 5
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
        tied = np.flatnonzero(archive.values[rows[1:]] == archive.values[rows[:-1]])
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
    context: Context, model: WalshModel, answer: Points, baseline: Points
) -> Points:
    """A noisy run's answer, less the changes whose gain is both unproven and surely small."""
    if model.posterior is None:
        return answer
    posterior, best = model.posterior, answer

    def loss(start: Points, end: Points) -> tuple[float, float]:
        ends, signs = np.array([start, end]), np.array([1.0, -1.0])
        variance = max(float(signs @ posterior.covariance(ends) @ signs), 0.0)
        return float(signs @ model.at(ends)), variance**0.5

    changes = np.array(changes_between(context.space, answer, baseline), dtype=np.int64)
    alone = model.at(_mixed(context.space, answer, baseline, [(i,) for i in changes.tolist()]))
    allowed = SMALL_LOSS * loss(answer, baseline)[0]
    for variable in changes[np.argsort(-alone)].tolist():
        trial = _mixed(context.space, best, baseline, [(variable,)])[0]
        if (trial != baseline).any() and context.feasible.contains(trial)[0]:
            own, error = loss(best, trial)
            if own < SIGNIFICANT_Z * error and sum(loss(answer, trial)) <= allowed:
                best = trial
    return best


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
