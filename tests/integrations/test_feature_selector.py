import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import eda

X = np.random.default_rng(0).normal(size=(120, 8))
Y = 3 * X[:, 2] - 2 * X[:, 5] + X[:, 0] / 2


def test_it_passes_the_estimator_checks():
    check_estimator(eda.FeatureSelector(RidgeClassifier(), budget=1, cv=2))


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


@config_context(enable_metadata_routing=True)
def test_routed_weights_and_groups_act_as_in_the_sequential_selector():
    heavy = np.arange(120) % 4 == 0
    y = np.where(heavy, X[:, 1], X[:, 3])
    metadata = {"sample_weight": np.where(heavy, 100, 1), "groups": np.arange(120) // 40}
    model = LinearRegression().set_fit_request(sample_weight=True)
    model.set_score_request(sample_weight=True)
    ours = eda.FeatureSelector(model, 1, cv=GroupKFold(3), random_state=0)
    theirs = SequentialFeatureSelector(model, n_features_to_select=1, cv=GroupKFold(3))
    make_pipeline(ours, model).fit(X, y, **metadata)
    for selector in (ours, theirs.fit(X, y, **metadata)):
        assert selector.get_support(indices=True).tolist() == [1]
    expected = cross_val_score(model, X[:, [1]], y, cv=GroupKFold(3), params=metadata).mean()
    assert ours.result_.fitness == expected
    assert ours.fit(X, y, groups=metadata["groups"]).get_support(indices=True).tolist() == [3]
    assert ours.set_params(cv=3).fit(X, y).get_support(indices=True).tolist() == [3]


@pytest.mark.parametrize(
    ("routing", "error"), [(False, ValueError), (True, UnsetMetadataPassedError)]
)
@pytest.mark.parametrize("kind", [eda.FeatureSelector, SequentialFeatureSelector])
def test_weights_are_never_dropped_in_silence(kind, routing, error):
    with (
        config_context(enable_metadata_routing=routing),
        pytest.raises(error, match="sample_weight"),
    ):
        kind(LinearRegression()).fit(X, Y, sample_weight=np.ones(120))


def test_the_estimator_may_encode_text_and_fill_gaps():
    frame = pytest.importorskip("pandas").DataFrame({"a": X[:, 0], "b": X[:, 1]})
    frame["city"], frame.loc[7, "b"] = np.where(X[:, 2] > 0, "Oslo", "Lima"), np.nan
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder=SimpleImputer()
    )
    model = make_pipeline(columns, LinearRegression())
    selector = eda.FeatureSelector(model, 2, cv=2).fit(frame, X[:, 1] + (X[:, 2] > 0))
    assert selector.get_feature_names_out().tolist() == ["b", "city"]
    assert selector.transform(frame).shape == (120, 2)
    assert selector.set_output(transform="pandas").transform(frame).equals(frame[["b", "city"]])


@pytest.mark.filterwarnings("ignore:Only one class")
def test_a_fold_without_a_score_is_left_out():
    labels = (X[:, 2] > 0) & (np.arange(120) >= 40)
    selector = eda.FeatureSelector(RidgeClassifier(), 1, cv=KFold(3), scoring="roc_auc")
    with pytest.warns(UserWarning, match="1 of 3 folds"):
        selector.fit(X, labels)
    assert (selector.get_support(indices=True).tolist(), selector.result_.fitness) == ([2], 1)


def test_a_subset_that_lacks_a_score_is_passed_over():
    scores = iter([np.nan, np.nan, 1, 2, np.nan, 9])
    selector = eda.FeatureSelector(LinearRegression(), 2, 3, cv=2, scoring=lambda *_: next(scores))
    assert selector.fit(X, Y).result_.values.tolist() == [-np.inf, 1.5, -np.inf]


def test_some_columns_are_always_kept():
    frame = pytest.importorskip("pandas").DataFrame(X, columns=list("abcdefgh"))
    selector = eda.FeatureSelector(LinearRegression(), 3, cv=2, keep=["h", 1]).fit(frame, Y)
    assert selector.get_feature_names_out().tolist() == ["b", "c", "h"]
    assert selector.result_.points[:, [1, 7]].all()
    for keep, message in [("hh", "hh"), ([8], "8"), (list("abcd"), "max_features is 3")]:
        with pytest.raises(ValueError, match=message):
            selector.set_params(keep=keep).fit(frame, Y)


@pytest.mark.parametrize("option", ["max_features", "budget"])
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=f"{option} must be at least 1"):
        eda.FeatureSelector(LinearRegression(), **{option: 0}).fit(X, Y)
