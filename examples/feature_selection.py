"""Choose the columns of scikit-learn's wine table that a classifier does best with."""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

import eda

wine = load_wine()


def accuracy(x):
    """Cross-validated accuracy on the chosen columns, less a small price for each."""
    if not x.any():
        return -np.inf  # infeasible, which is no error
    scores = cross_val_score(GaussianNB(), wine.data[:, x == 1], wine.target, cv=3)
    return scores.mean() - 0.002 * x.sum()


n = len(wine.feature_names)
everything = np.ones(n, dtype=int)
result = eda.maximize(accuracy, n, budget=120, seed=0, x0=everything, names=wine.feature_names)
print(f"All {n} columns score {result.values[0]:.4f}.\n")
print(result)
