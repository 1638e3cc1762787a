"""Undoing the changes from the baseline that do nothing, so that the answer is a short one."""

import numpy as np

from eda.search.protocol import Batch, Context, Probing
from eda.walsh.model import WalshModel


def reverted(context: Context, exact: WalshModel | None) -> Probing[None]:
    """Try the best point without each change that may be idle. The archive keeps the ties.

    An exact model says which are. Without one, a change may be idle if two points that differ in
    it have had the same value.
    """
    archive, baseline = context.archive, context.archive.baseline
    if baseline is None or archive.best_row is None:
        return
    best = archive.points(archive.best_row)
    changes = np.flatnonzero(best != baseline)
    if exact is None:
        rows = archive.fittest(len(archive))
        tied = np.flatnonzero(archive.values[rows[1:]] == archive.values[rows[:-1]])
        counts = (archive.points(rows[tied]) != archive.points(rows[tied + 1])).sum(axis=0)
        changes = np.array(sorted(changes[counts[changes] > 0], key=lambda i: -counts[i]))
    for variable in changes.tolist():
        trial = best.copy()
        trial[variable] = baseline[variable]
        if not context.feasible.contains(trial)[0]:
            continue
        if exact is None:
            yield Batch(trial[None], "reverting")
            best = archive.points(archive.best_row)
        elif np.isclose(exact.at(trial), exact.at(best), rtol=1e-12, atol=0):
            best = trial
    if best not in archive:
        yield Batch(best[None], "reverting")
