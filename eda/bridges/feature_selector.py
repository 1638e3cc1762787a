"""The search as a feature selector for scikit-learn."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted, validate_data

from eda import checks
from eda.api import maximize
from eda.arrays import Flags, Indices
from eda.space.constraints import at_least, at_most
from eda.space.space import Space

SUBSETS_PER_FEATURE = 10
"""The default budget, which is about what forward selection spends on choosing ten features."""

Metadata = dict[str, Any]


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the features with which an estimator has its best cross-validated score.

    Args:
        estimator: Any scikit-learn estimator. Only copies of it are fitted.
        max_features: The most features to keep. At least one is kept.
        budget: How many subsets are scored, each by one fit for each fold. By default, ten for
            each feature.
        cv, scoring, n_jobs: As in `cross_val_score`. Every subset is scored on the same folds.
        random_state: Fixes the search.
        keep: Features that every subset has, by name or position. They count in `max_features`.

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
        keep: Sequence[str | int] | None = None,
    ) -> None:
        self.estimator = estimator
        self.max_features = max_features
        self.budget = budget
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.keep = keep

    def fit(
        self, X: Any, y: ArrayLike | None = None, *, groups: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Search the subsets of X's columns. `groups` is for a `cv` that splits by group.

        With metadata routing on, `params` such as `sample_weight` go to whatever requests them.
        """
        # A frame with text stays a frame, whose columns the estimator can tell by their types.
        has_text = hasattr(X, "iloc") and X.select_dtypes(exclude=["number", "bool"]).shape[1] > 0
        finite = not get_tags(self).input_tags.allow_nan
        how = {"accept_sparse": "csc", "ensure_all_finite": finite, "skip_check_array": has_text}
        X = validate_data(self, X, **how)
        names, n = getattr(self, "feature_names_in_", None), X.shape[1]
        constraints = self._constraints(Space.of(n, names))
        for_splitter, params = self._routed(groups, params)
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        score = _CrossValidation(
            self.estimator,
            X,
            y,
            cv=list(splitter.split(X, y, **for_splitter)),
            scoring=check_scoring(self.estimator, self.scoring),
            n_jobs=self.n_jobs,
            params=params,
        )
        self.result_ = maximize(
            score,
            n,
            constraints=constraints,
            budget=SUBSETS_PER_FEATURE * n if self.budget is None else self.budget,
            seed=int(check_random_state(self.random_state).randint(np.iinfo(np.int32).max)),
            names=names,
            progress=False,
        )
        if self.result_.x is None:
            raise ValueError("no subset of the features has a finite score")
        self.support_: Flags = np.asarray(self.result_.x, dtype=bool)
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """`fit` passes metadata on to the estimator, the scorer and the splitter."""
        splitter = check_cv(self.cv, classifier=is_classifier(self.estimator))
        return self._scoring_router().add(splitter=splitter, method_mapping=_from_fit("split"))

    def _scoring_router(self) -> MetadataRouter:
        scorer = check_scoring(self.estimator, self.scoring)
        router = MetadataRouter(owner=type(self).__name__)
        router.add(estimator=self.estimator, method_mapping=_from_fit("fit"))
        return router.add(scorer=scorer, method_mapping=_from_fit("score"))

    def _routed(self, groups: Any, params: Metadata) -> tuple[Metadata, Metadata]:
        """What the splitter gets, and what `cross_val_score` gets once the folds are made."""
        if not get_config()["enable_metadata_routing"]:
            if params:
                raise ValueError(
                    f"to pass on {', '.join(params)}, first call "
                    "sklearn.set_config(enable_metadata_routing=True)"
                )
            return {"groups": groups}, {}
        params = params if groups is None else params | {"groups": groups}
        routed = process_routing(self, "fit", **params)
        wanted = self._scoring_router().consumes("fit", params)
        return routed.splitter.split, {name: params[name] for name in wanted}

    def _constraints(self, features: Space) -> list[Any]:
        most = features.n if self.max_features is None else self.max_features
        most = checks.whole_number("max_features", most)
        named = [self.keep] if isinstance(self.keep, str) else self.keep
        always = sorted({features.index(each) for each in (() if named is None else named)})
        if len(always) > most:
            raise ValueError(f"keep names {len(always)} features, but max_features is {most}")
        fewest = at_least(len(always), of=always) if always else at_least(1)
        return [fewest, at_most(most)] if most < features.n else [fewest]

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        # A pipeline's tags do not tell whether one of its steps fills the gaps.
        tags.input_tags.allow_nan = inner.input_tags.allow_nan or isinstance(
            self.estimator, Pipeline
        )
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags


class _CrossValidation:
    """Scores subsets of X's columns, all on the same folds. The options are `cross_val_score`'s.

    A fold that gives the first scored subset NaN, as one with a single class does under ROC AUC,
    is left out for all. A subset that gets NaN on any other fold is passed over.
    """

    def __init__(self, estimator: Any, X: Any, y: ArrayLike | None, **options: Any) -> None:
        self._estimator, self._X, self._y, self._options = estimator, X, y, options
        self._counted: Flags | None = None

    def __call__(self, kept: Indices) -> float:
        columns = getattr(self._X, "iloc", self._X)[:, np.flatnonzero(kept)]
        scores = cross_val_score(
            self._estimator, columns, self._y, error_score="raise", **self._options
        )
        if np.isnan(scores).all():
            return -math.inf
        if self._counted is None:
            self._counted = ~np.isnan(scores)
            if left_out := np.count_nonzero(~self._counted):
                message = f"{left_out} of {len(scores)} folds scored NaN, and will be left out"
                warnings.warn(message, stacklevel=1)
        mean = float(scores[self._counted].mean())
        return -math.inf if math.isnan(mean) else mean


def _from_fit(method: str) -> MethodMapping:
    """A pipeline calls `fit_transform`, which scikit-learn 1.6 does not route as a `fit`."""
    mapping = MethodMapping().add(caller="fit", callee=method)
    return mapping.add(caller="fit_transform", callee=method)
