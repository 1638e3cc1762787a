import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import eda

X = np.random.default_rng(0).normal(size=(120, 8))
Y = 3 * X[:, 2] - 2 * X[:, 5] + X[:, 0] / 2


def test_it_passes_the_estimator_checks():
    check_estimator(eda.FeatureSelector(RidgeClassifier(), budget=2, cv=2))


def test_it_keeps_the_names_of_the_best_columns_in_a_pipeline():
    frame = pytest.importorskip("pandas").DataFrame(X, columns=list("abcdefgh"))
    selector = eda.FeatureSelector(LinearRegression(), max_features=2, budget=25, random_state=0)
    pipeline = make_pipeline(selector, LinearRegression()).set_output(transform="pandas")
    pipeline = pickle.loads(pickle.dumps(pipeline.fit(frame, Y)))
    assert list(pipeline[-1].feature_names_in_) == ["c", "f"]
    result = pipeline[0].result_
    assert (list(result.names), result.evaluations) == (list("abcdefgh"), 25)
    assert set(result.points.sum(axis=1)) == {1, 2}
    assert result.fitness == cross_val_score(LinearRegression(), X[:, [2, 5]], Y).mean()


def test_it_finds_columns_that_help_only_together():
    bits = np.random.default_rng(0).integers(2, size=(60, 6))
    selector = eda.FeatureSelector(DecisionTreeClassifier(random_state=0), 2, cv=2, random_state=0)
    assert selector.fit(bits, bits[:, 1] ^ bits[:, 4]).get_support(indices=True).tolist() == [1, 4]


def test_each_subset_costs_one_fit_for_each_fold_of_the_groups():
    sizes = []

    def scoring(estimator, X, y):
        sizes.append(len(y))
        return estimator.score(X, y)

    selector = eda.FeatureSelector(LinearRegression(), budget=7, cv=GroupKFold(2), scoring=scoring)
    selector.fit(X, Y, groups=np.arange(120) < 20)
    assert sizes == [100, 20] * 7


@pytest.mark.parametrize("option", ["max_features", "budget"])
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=f"{option} must be at least 1"):
        eda.FeatureSelector(LinearRegression(), **{option: 0}).fit(X, Y)
