"""Following a partial signal to its edge, by bisection between two backgrounds."""

from math import isnan

import numpy as np

from eda.arrays import Bits, Floats, Indices
from eda.learners.subset_walsh.lanes import Task
from eda.learners.subset_walsh.odds import MOST_ORDER, Odds, Step, Trail
from eda.learners.subset_walsh.residuals import Residuals

FALSELY_CLEAN = {True: 0.4, False: 0.02}
"""The chance that a point hides a term, once terms have been seen to cancel and before."""

MOST_ALIBIS = 3
"""Clean points are much alike, so more than this many say nothing further of a suspect."""


def locate(residuals: Residuals, odds: Odds, first: int, signal: Bits) -> Task[Trail]:
    """Grow {first} within the signal's flips, until that set shows a residual by itself."""
    trail = Trail([first], [])
    members, suspects = trail.members, np.flatnonzero(signal)
    suspects = suspects[suspects != first]
    missing = odds.missing()  # the chance that 0, 1, 2... members are still missing
    while len(suspects) and len(members) <= MOST_ORDER:
        # Where terms cancel, a clean superset is no proof that the members are clean.
        unsure = residuals.cancels and len(members) > 1
        if unsure and (yield from residuals.shows(residuals.flips_of(members), "locating")):
            break
        trail.steps.append(step := odds.weigh(members, suspects))
        suspects, cleared, chances = _line_up(residuals, members, step, missing)
        cut = yield from bisect(residuals, members, suspects, cleared, chances @ missing)
        if cut is None:
            return trail
        if cut == 0:
            break
        members.append(int(suspects[cut - 1]))
        odds.claims[members[-1]] += 1
        suspects = suspects[: cut - 1]
        missing = np.append(((chances[cut] - chances[cut - 1]) * missing)[1:], 0.0) + 1e-12
        missing /= missing.sum()
    if len(members) > MOST_ORDER:
        return trail._replace(unsorted=tuple(suspects.tolist()))
    return trail._replace(complete=True)


def bisect(
    residuals: Residuals, members: list[int], suspects: Indices, clean: int, chance: Floats
) -> Task[int | None]:
    """The length of a prefix of suspects that shows a residual while the one before does not.

    The members are flipped throughout. The prefix of length `clean` shows none and the whole
    shows one; chance[i] is how likely length i is to. Each cut halves what is left of that chance.
    Returns None if failed points block the way, or if another lane explains the signal meanwhile.
    """

    def prefix(length: int) -> Bits:
        flips = residuals.flips_of(suspects[:length])
        flips.put(members, 1)
        return flips

    dirty = len(suspects)
    while dirty - clean > 1:
        middle = ((chance[clean] if clean >= 0 else 0.0) + chance[dirty]) / 2
        cut = clean + 1 + int(np.abs(chance[clean + 1 : dirty] - middle).argmin())
        changes = residuals.changes
        if isnan(residual := (yield from residuals.at(prefix(cut), "locating"))):
            return None
        clean, dirty = (clean, cut) if residual else (cut, dirty)
        if (
            residuals.changes != changes
            and (yield from residuals.at(prefix(dirty), "locating")) == 0
        ):
            return None
    return dirty


def _line_up(
    residuals: Residuals, members: list[int], step: Step, missing: Floats
) -> tuple[Indices, int, Floats]:
    """Order the suspects, likeliest first, behind those that one clean point has cleared.

    Also returns the length of that clean prefix (-1 if even the members are untested) and, at
    [i, m], the chance that m missing members all lie among the first i suspects.
    """
    suspects, _, weights = step
    doubt = FALSELY_CLEAN[residuals.cancels]
    clean = residuals.window.clean(members, residuals.rounding)
    alibis = clean[:, suspects]
    alone = weights * doubt ** np.minimum(alibis.sum(axis=0), MOST_ALIBIS)

    sizes = alibis.sum(axis=1)
    within = alibis[(clean.sum(axis=1) == sizes + len(members)) & (sizes < len(suspects))]
    cleared = within[np.argmax(within @ weights)] if len(within) else np.zeros_like(suspects)
    likelihood = missing[1] * alone + missing[2:].sum() * weights
    order = np.lexsort((residuals.context.rng.random(len(suspects)), -likelihood, 1 - cleared))

    chances = np.vander(np.append(0.0, weights[order].cumsum()), MOST_ORDER + 1, increasing=True)
    chances[:, 0] = doubt ** min(len(clean), MOST_ALIBIS)
    chances[1:, 1] = alone[order].cumsum()
    return suspects[order], int(cleared.sum()) if len(within) else -1, chances
