"""A few evaluations that tell whether a function may be a sum of small parts."""

from itertools import combinations

import numpy as np

from eda.search.moves import changed
from eda.search.protocol import Batch, Context, Probing

VARIABLES = 4
"""The pairs that are tested are among this many random variables."""

ENOUGH_ADDITIVE, ENOUGH_INTERACTING = 2, 3
"""The test ends when so many pairs have turned out one way or the other."""

ROUNDING = 1e-4
"""An interaction below this share of the pair's own effects counts as none."""


def looks_sparse(context: Context) -> Probing[bool]:
    """Whether random pairs add up exactly, as most do in a sparse function and none in others."""
    archive = context.archive
    variables = context.rng.permutation(np.flatnonzero(context.space.sizes > 1))[:VARIABLES]
    base = (
        context.random_points(1)[0]
        if archive.best_row is None
        else archive.points(archive.best_row)
    )
    other = changed(context, base, variables)
    pairs = sorted(
        combinations(variables.tolist(), 2), key=lambda p: variables.tolist().index(p[1])
    )
    squares = np.tile(base, (len(pairs), 4, 1))
    for square, (i, j) in zip(squares, pairs, strict=True):
        square[[1, 3], i], square[[2, 3], j] = other[i], other[j]
    additive = interacting = 0
    step = max(context.batch_size // 2, 1)  # each further square takes about two new points
    for start in range(0, len(squares), step):
        values = yield Batch(squares[start : start + step].reshape(-1, context.n), "diagnosing")
        for corners in values.reshape(-1, 4):
            effects = corners[1:] / 4 - corners[0] / 4 if np.isfinite(corners).all() else np.ones(3)
            adds = abs(effects @ [1, 1, -1]) <= ROUNDING * np.abs(effects).max()
            additive, interacting = additive + adds, interacting + (not adds)
            if additive == ENOUGH_ADDITIVE or interacting == ENOUGH_INTERACTING:
                return bool(additive == ENOUGH_ADDITIVE)
    return not interacting
