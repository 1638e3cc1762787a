"""The search as a feature selector for scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from eda import checks
from eda.api import maximize
from eda.arrays import Flags, Indices
from eda.space.constraints import at_least, at_most

SUBSETS_PER_FEATURE = 10
"""The default budget, which is about what forward selection spends on choosing ten features."""


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the features with which an estimator has its best cross-validated score.

    Args:
        estimator: Any scikit-learn estimator. Only copies of it are fitted.
        max_features: The most features to keep. At least one is kept.
        budget: How many subsets are scored, each by one fit for each fold. By default, ten for
            each feature.
        cv, scoring, n_jobs: As in `cross_val_score`. Every subset is scored on the same folds.
        random_state: Fixes the search.

    Attributes:
        support_: Whether each feature is kept.
        result_: The run's `eda.Result`, whose model says which features matter and interact.
    """

    def __init__(
        self,
        estimator: Any,
        max_features: int | None = None,
        budget: int | None = None,
        cv: Any = 5,
        scoring: Any = None,
        random_state: Any = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.max_features = max_features
        self.budget = budget
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike | None = None, *, groups: ArrayLike | None = None) -> Self:
        """Search the subsets of X's columns. `groups` is for a `cv` that splits by group."""
        finite = not get_tags(self).input_tags.allow_nan
        X = validate_data(self, X, accept_sparse="csc", ensure_all_finite=finite)
        n = X.shape[1]
        most = n if self.max_features is None else self.max_features
        most = checks.whole_number("max_features", most)
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        folds = list(splitter.split(X, y, groups))
        options = {"scoring": check_scoring(self.estimator, self.scoring), "n_jobs": self.n_jobs}

        def score(kept: Indices) -> float:
            columns = X[:, np.flatnonzero(kept)]
            scores = cross_val_score(
                self.estimator, columns, y, cv=folds, error_score="raise", **options
            )
            return float(scores.mean())

        self.result_ = maximize(
            score,
            n,
            constraints=[at_least(1), at_most(most)] if most < n else [at_least(1)],
            budget=SUBSETS_PER_FEATURE * n if self.budget is None else self.budget,
            seed=int(check_random_state(self.random_state).randint(np.iinfo(np.int32).max)),
            names=getattr(self, "feature_names_in_", None),
            progress=False,
        )
        if self.result_.x is None:
            raise ValueError("no subset of the features has a finite score")
        self.support_: Flags = np.asarray(self.result_.x, dtype=bool)
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags
