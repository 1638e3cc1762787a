"""`GroupLasso`: group-L1 least squares as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from eda.arrays import Floats
from eda.group_l1.least_squares import LeastSquares
from eda.group_l1.path import (
    MAX_ITERATIONS,
    PATH_LENGTH,
    TOLERANCE,
    Path,
    check_stopping,
    path_strengths,
)
from eda.group_l1.penalty import GroupPenalty, checked_amount


class GroupLasso(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Minimises ‖y − Xw − b‖² + strength · Σ_g ‖w_g‖: a summed loss, with no ½ and no √size.

    `groups` labels each column: a negative label is unpenalised, and None gives each column its
    own group. `norm` is 1, 2 or `numpy.inf`. The optimality conditions hold to `tol` times the
    strength, or a `ConvergenceWarning` says so after `max_iter` sweeps.

    Fitting sets `coef_`, `intercept_`, `n_iter_` and `critical_strength_`, the least strength at
    which every group is zero.
    """

    def __init__(
        self,
        groups: ArrayLike | None = None,
        strength: float = 1.0,
        norm: float = 2,
        fit_intercept: bool = True,
        *,
        tol: float = TOLERANCE,
        max_iter: int = MAX_ITERATIONS,
    ) -> None:
        self.groups = groups
        self.strength = strength
        self.norm = norm
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to X, of shape (cases, columns), and y, of shape (cases,)."""
        strength = checked_amount("strength", self.strength)
        problem, means, mean = self._centred(
            *validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        )
        self.coef_ = problem.solve(strength, self.tol, self.max_iter)
        self.intercept_ = float(mean - means @ self.coef_)
        self.critical_strength_ = problem.critical_strength
        self.n_iter_ = max(problem.iterations, 1)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The fitted value of each row."""
        check_is_fitted(self)
        values: Floats = validate_data(self, X, reset=False) @ self.coef_ + self.intercept_
        return values

    def path(self, X: ArrayLike, y: ArrayLike, *, strengths: int | ArrayLike = PATH_LENGTH) -> Path:
        """The solutions at falling strengths, each started from the one before. Fits nothing.

        `strengths` lists them, or counts them: they then run from the critical strength down to a
        hundredth of it.
        """
        problem, means, mean = self._centred(*check_X_y(X, y, dtype=np.float64, y_numeric=True))
        falling = path_strengths(strengths, problem.critical_strength)
        weights = np.array([problem.solve(each, self.tol, self.max_iter) for each in falling])
        return Path(falling, weights, mean - weights @ means)

    def _centred(self, X: Floats, y: Floats) -> tuple[LeastSquares, Floats, float]:
        """The problem without its intercept, and the means of X and y that give it back."""
        check_stopping(self.tol, self.max_iter)
        penalty = GroupPenalty(self.groups, self.norm, X.shape[1])
        y = y.astype(np.float64)
        if not self.fit_intercept:
            return LeastSquares(X, y, penalty), np.zeros(X.shape[1]), 0.0
        # The mean of a constant column can be off by rounding, which would then be fitted.
        means, mean = np.where(np.ptp(X, axis=0) > 0, X.mean(axis=0), X[0]), float(y.mean())
        return LeastSquares(X - means, y - mean, penalty), means, mean
