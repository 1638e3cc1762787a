"""What the two solvers share: the strengths of a path, its result, and the warning."""

import warnings
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Floats
from eda.group_l1.penalty import checked_amount

TOLERANCE = 1e-4
"""By default the optimality conditions hold to this share of the strength."""

MAX_ITERATIONS = 20_000
"""By default a solver gives up, with a warning, after this many steps at one strength."""

PATH_LENGTH, PATH_DEPTH = 30, 100
"""A default path has this many strengths, down to the critical one divided by this."""


class Path(NamedTuple):
    """The solutions at a sequence of strengths, strongest first."""

    strengths: Floats
    weights: Floats
    """One row for each strength."""
    intercepts: Floats | None = None
    """One for each strength, from `GroupLasso.path`."""


def path_strengths(strengths: int | ArrayLike, critical: float) -> Floats:
    """The given strengths in falling order, or that many from the critical strength down."""
    if isinstance(strengths, Integral) and int(strengths) > 0:
        return critical * np.geomspace(1, 1 / PATH_DEPTH, int(strengths))
    if np.ndim(strengths) != 1 or not np.size(strengths):
        raise ValueError(f"strengths is a count or a list of strengths, not {strengths!r}")
    return np.sort([checked_amount("a strength", each) for each in np.asarray(strengths)])[::-1]


def check_stopping(tol: float, max_iter: int) -> None:
    """Refuse a stopping rule that makes no sense."""
    checked_amount("tol", tol)
    if not isinstance(max_iter, Integral) or max_iter < 1:
        raise ValueError(f"max_iter must be a whole number of at least 1, not {max_iter!r}")


def warn_unconverged(
    strength: float, iterations: int, violation: float, *, stuck: bool = False
) -> None:
    """Say that a solution is not optimal, in the category that scikit-learn's users filter."""
    from sklearn.exceptions import ConvergenceWarning

    advice = "raise max_iter or tol, or put the features on one scale"
    if stuck:
        advice = (
            "no step lowers the loss, so tol is below rounding, the gradient is wrong, or the loss "
            "jumps, as it does where loopy belief propagation has several fixed points"
        )
    warnings.warn(
        f"group-L1 did not converge at strength {strength:g}: after {iterations:,} iterations the "
        f"optimality conditions are off by {violation:.2g}; {advice}",
        ConvergenceWarning,
        stacklevel=3,
    )
