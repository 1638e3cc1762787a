"""Points that have not been evaluated yet."""

from collections.abc import Iterable

import numpy as np

from eda.arrays import Bits
from eda.search.protocol import Context


def unseen(context: Context, candidates: Iterable[Bits]) -> Bits:
    """The candidates that are not in the archive, each once, in their order."""
    new = {point.tobytes(): point for point in candidates if point not in context.archive}
    return np.array(list(new.values()), dtype=np.uint8).reshape(len(new), context.n)


def mutants(context: Context, parents: Bits) -> Bits:
    """A mutant of each parent, at a distance between one flip and n/2, every scale alike."""
    rates = 0.5 * (2 / max(context.n, 2)) ** context.rng.random((len(parents), 1))
    return parents ^ (context.rng.random(parents.shape) < rates)


def topped_up(context: Context, candidates: Iterable[Bits], count: int) -> Bits:
    """`count` new points, or all that are left: the unseen candidates, and then random ones."""
    count = min(count, points_left(context))
    points = unseen(context, candidates)
    while len(points) < count:
        points = unseen(context, [*points, *context.random_points(count)])
    return points[:count]


def points_left(context: Context) -> int:
    """How many points have never been evaluated."""
    return (1 << context.n) - context.archive.distinct
