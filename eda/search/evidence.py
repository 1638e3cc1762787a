"""A few evaluations that tell whether a function may be a sum of small parts, and on what scale.

A square is four points: a background, that with each of two variables changed, and with both.
"""

import numpy as np

from eda.arrays import Floats, Indices, Points
from eda.search.link_fit import CONTRAST, adds_up, fit_link
from eda.search.moves import changed
from eda.search.protocol import Batch, Context, Probing
from eda.walsh.link import Link

VARIABLES = 4
"""On a random background, the pairs among this many variables are tested."""

ENOUGH_ADDITIVE, ENOUGH_INTERACTING = 2, 3
"""The test of sparsity ends when so many pairs have turned out one way or the other."""

ROUNDING = 1e-4
"""An interaction below this share of the pair's own effects counts as none."""

FEWEST_FITTED = 3
"""A link has two parameters, which can make any two squares add up."""

FAR_BACKGROUNDS = 2
"""A link must also hold on so many random backgrounds, whose values are far from the first's."""


def squares_of(context: Context, background: Points, variables: Indices) -> Points:
    """The square of every pair of these variables. Each needs as few new points as it can."""
    other = changed(context, background, variables)
    pairs = variables[np.column_stack(np.tril_indices(len(variables), -1))]
    squares = np.tile(background, (len(pairs), 4, 1))
    for square, (j, i) in zip(squares, pairs, strict=True):
        square[[1, 3], i], square[[2, 3], j] = other[i], other[j]
    return squares


def looks_sparse(context: Context, *, on_any_scale: bool = False) -> Probing[bool]:
    """Whether random pairs add up exactly, as most do in a sparse function and none in others."""
    archive = context.archive
    variables = context.rng.permutation(np.flatnonzero(context.space.sizes > 1))[:VARIABLES]
    row = archive.best_row
    background = context.random_points(1)[0] if row is None else archive.points(row)
    squares = squares_of(context, background, variables)
    if (yield from _mostly_additive(context, squares)):
        return True
    return on_any_scale and (yield from find_link(context, squares)) is not None


def _mostly_additive(context: Context, squares: Points) -> Probing[bool]:
    additive = interacting = 0
    for step in _steps(context, squares):
        for corners in (yield from _values(step)):
            adds = _is_additive(corners)
            additive, interacting = additive + adds, interacting + (not adds)
            if additive == ENOUGH_ADDITIVE or interacting == ENOUGH_INTERACTING:
                return additive == ENOUGH_ADDITIVE
    return not interacting


def find_link(context: Context, squares: Points) -> Probing[Link | None]:
    """The scale on which these pairs add up. None if that is the function's own, or is unknown."""
    values = np.empty((0, 4))
    for step in _steps(context, squares):
        values = _telling(np.vstack([values, (yield from _values(step))]))
        if any(map(_is_additive, values)):  # a link would bend every pair
            return None
    variables = np.flatnonzero((squares != squares[:1, :1]).any(axis=(0, 1)))
    link, enough = None, FEWEST_FITTED
    for further in range(FAR_BACKGROUNDS + 1 if len(values) and len(squares) >= enough else 0):
        if further:
            far = squares_of(context, context.random_points(1)[0], variables[:VARIABLES])
            values = _telling(np.vstack([values, (yield from _values(far))]))
        if len(values) >= enough:
            if not (link := fit_link(values, enough)):
                return None
            enough = int(adds_up(link, values).sum()) + 1
    return link


def _steps(context: Context, squares: Points) -> list[Points]:
    size = max(context.batch_size // 2, 1)  # each further square takes about two new points
    return [squares[start : start + size] for start in range(0, len(squares), size)]


def _values(squares: Points) -> Probing[Floats]:
    values = yield Batch(np.concatenate(squares), "diagnosing")
    return values.reshape(-1, 4)


def _is_additive(corners: Floats) -> bool:
    if not np.isfinite(corners).all():
        return False
    effects = corners / 4 - corners[0] / 4  # the differences of huge values would overflow
    return bool(abs(effects @ CONTRAST) <= ROUNDING * np.abs(effects).max())


def _telling(values: Floats) -> Floats:
    """The different squares in which each variable moves the value one way, as in a sum."""
    with np.errstate(all="ignore"):
        signs = np.sign(values[:, [1, 2]] - values[:, :1]) * np.sign(
            values[:, 3:] - values[:, [2, 1]]
        )
        kept = values[np.isfinite(values @ np.abs(CONTRAST)) & (signs > 0).all(axis=1)]
    return np.unique(np.sort(kept), axis=0)  # the least and the greatest stay opposite corners
