"""The MRF and the CRF keep scikit-learn's conventions."""

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from eda import PairwiseCRF, PairwiseMRF

rng = np.random.default_rng(0)
Y = rng.integers(3, size=(60, 3))
Y[:50, 1] = (Y[:50, 0] + 1) % 3
X = Y[..., None] + rng.normal(size=(60, 3, 2))


@parametrize_with_checks([PairwiseMRF(tol=0.1), PairwiseCRF(tol=0.1)])
def test_the_estimator_checks(estimator, check):
    if sklearn.__version__.startswith("1.6") and "positive_only_tag" in repr(check):
        pytest.skip("this version's check itself crashes on the integers that it makes for levels")
    check(estimator)


def test_probabilities_are_cross_validated_with_the_columns_in_order():
    labels = np.array(["a", "b", "c"])[Y]
    found = cross_val_predict(PairwiseCRF(), X, labels, method="predict_proba", cv=2)
    assert found[:30] == pytest.approx(PairwiseCRF().fit(X[30:], Y[30:]).predict_proba(X[:30]))


def test_edges_from_an_iterator_serve_every_fit_and_clone():
    made = PairwiseMRF(edges=zip([0, 1], [1, 2], strict=True))
    changed = PairwiseMRF().set_params(edges=((i, i + 1) for i in range(2)))
    for mrf in (made, changed):
        assert mrf.fit(Y).fit(Y).edges_ == clone(mrf).fit(Y).edges_ == [(0, 1), (1, 2)]


def test_the_mrf_predicts_each_node_from_the_others():
    mrf = PairwiseMRF(edge_strength=1).fit(Y)
    for case, predicted in zip(Y[::10], mrf.predict(Y[::10]), strict=True):
        for node in range(3):
            others = {other: case[other] for other in range(3) if other != node}
            assert predicted[node] == mrf.predict(given=others)[node]


def test_a_matrix_of_features_is_seen_by_every_node():
    shared, repeated = X[:, 0], X[:, [0, 0, 0]]
    expected = PairwiseCRF().fit(repeated, Y).predict_proba(repeated)
    assert PairwiseCRF().fit(shared, Y).predict_proba(shared) == pytest.approx(expected)
