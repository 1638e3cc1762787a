"""Tune a scikit-learn pipeline, with ranges and with options that depend on other options."""

from typing import Any

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import eda

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, train_size=400, random_state=0)

SPACE = {
    "standardise": [False, True],
    "components": eda.integer(2, 60, log=True),
    "model": ["svm", "neighbours"],
    "n_neighbors": eda.when(eda.integer(1, 30, log=True), model="neighbours"),
    "C": eda.when(eda.real(0.01, 1000, log=True), model="svm"),
    "kernel": eda.when(["linear", "rbf", "poly"], model="svm"),
    "gamma": eda.when(eda.real(1e-4, 1, log=True), kernel=["rbf", "poly"]),
    "degree": eda.when([2, 3, 4], kernel="poly"),
}
BASELINE = {"standardise": True, "components": 20, "model": "neighbours", "n_neighbors": 5}


def pipeline(point: dict[str, Any]) -> Pipeline:
    """A point holds only the options that apply, so the rest can go straight to the model."""
    options = dict(point)
    scaler = StandardScaler(with_std=options.pop("standardise"))
    reducer = PCA(options.pop("components"), random_state=0)
    model = SVC if options.pop("model") == "svm" else KNeighborsClassifier
    return make_pipeline(scaler, reducer, model(**options))


def accuracy(point: dict[str, Any]) -> float:
    """The cross-validated accuracy on the training rows."""
    return float(cross_val_score(pipeline(point), X_train, y_train, cv=3).mean())


if __name__ == "__main__":
    result = eda.maximize(accuracy, SPACE, baseline=BASELINE, budget=50, seed=0)
    print(result)
    # The best of many scores is a little lucky, so the answer is judged on rows that it never saw.
    for name, point in (("baseline", BASELINE), ("answer", result.x)):
        score = pipeline(point).fit(X_train, y_train).score(X_test, y_test)
        print(f"Test accuracy of the {name}: {score:.3f}")
