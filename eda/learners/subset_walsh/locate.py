"""Following a partial signal to its edge, by bisection between two backgrounds."""

from math import isnan

import numpy as np

from eda.arrays import Bits, Floats, Indices
from eda.learners.subset_walsh.ranking import MAX_ORDER, Bisection, Ranker, Step
from eda.learners.subset_walsh.residuals import Residuals
from eda.search.tasks import Task

CLEARED = 0.3
"""A candidate's chance falls by this factor for each point that flips it and has no residual."""

MOST_CLEARINGS = 2
"""Such points are much alike, so more than this many say nothing further."""


def locate(residuals: Residuals, ranker: Ranker, first: int, signal: Bits) -> Task[Bisection]:
    """Grow {first} within the signal's flips, until that set shows a residual by itself."""
    path = Bisection([first], [])
    members, candidates = path.members, np.flatnonzero(signal)
    candidates = candidates[candidates != first]
    missing = ranker.missing()  # the chance that 0, 1, 2... members are still missing
    while len(candidates) and len(members) <= MAX_ORDER:
        # Where terms cancel, a superset with no residual is no proof that the members have none.
        unsure = residuals.cancels and len(members) > 1
        if unsure and (yield from residuals.shows(residuals.flips_of(members), "locating")):
            break
        path.steps.append(step := ranker.weigh(members, candidates))
        candidates, ruled_out, chances = _rank_candidates(residuals, members, step)
        cut = yield from bisect(residuals, members, candidates, ruled_out, chances @ missing)
        if cut is None:
            return path
        if cut == 0:
            break
        members.append(int(candidates[cut - 1]))
        ranker.claims[members[-1]] += 1
        candidates = candidates[: cut - 1]
        missing = np.append(((chances[cut] - chances[cut - 1]) * missing)[1:], 0.0) + 1e-12
        missing /= missing.sum()
    if len(members) > MAX_ORDER:
        return path._replace(unsorted=tuple(candidates.tolist()))
    return path._replace(complete=True)


def bisect(
    residuals: Residuals, members: list[int], candidates: Indices, low: int, chance: Floats
) -> Task[int | None]:
    """The length of a prefix of candidates that shows a residual while the one before does not.

    The members are flipped throughout. The prefix of length `low` shows none and the whole
    shows one; chance[i] is how likely length i is to. Each cut halves what is left of that chance.
    Returns None if failed points block the way, or if another task explains the signal meanwhile.
    """

    def prefix(length: int) -> Bits:
        flips = residuals.flips_of(candidates[:length])
        flips.put(members, 1)
        return flips

    high = len(candidates)
    while high - low > 1:
        middle = ((chance[low] if low >= 0 else 0.0) + chance[high]) / 2
        cut = low + 1 + int(np.abs(chance[low + 1 : high] - middle).argmin())
        changes = residuals.changes
        if isnan(residual := (yield from residuals.at(prefix(cut), "locating"))):
            return None
        low, high = (low, cut) if residual else (cut, high)
        if (
            residuals.changes != changes
            and (yield from residuals.at(prefix(high), "locating")) == 0
        ):
            return None
    return high


def _rank_candidates(
    residuals: Residuals, members: list[int], step: Step
) -> tuple[Indices, int, Floats]:
    """Order the candidates, likeliest first, behind those that one zero residual has ruled out.

    Also returns the length of that prefix (-1 if even the members are untested) and, at
    [i, m], the chance that m missing members all lie among the first i candidates.
    """
    candidates, _, weights = step
    zeros = residuals.window.explained(members, residuals.rounding)
    flipped = zeros[:, candidates]
    weights = weights * CLEARED ** np.minimum(flipped.sum(axis=0), MOST_CLEARINGS)
    weights /= weights.sum()
    sizes = flipped.sum(axis=1)
    within = flipped[(zeros.sum(axis=1) == sizes + len(members)) & (sizes < len(candidates))]
    ruled_out = within[np.argmax(within @ weights)] if len(within) else np.zeros_like(candidates)
    order = np.lexsort((residuals.context.rng.random(len(candidates)), -weights, 1 - ruled_out))

    chances = np.vander(np.append(0.0, weights[order].cumsum()), MAX_ORDER + 1, increasing=True)
    return candidates[order], int(ruled_out.sum()) if len(within) else -1, chances
