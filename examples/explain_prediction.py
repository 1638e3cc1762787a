"""Explain why a boosted classifier calls one tumour malignant, from 200 calls of the model."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import GradientBoostingClassifier

import eda

cancer = load_breast_cancer()
malignant = cancer.target == 0
classifier = GradientBoostingClassifier(n_estimators=60, max_depth=3, random_state=0)
classifier.fit(cancer.data, malignant)
case, typical = cancer.data[malignant][0], np.median(cancer.data, axis=0)


def log_odds(x):
    """The prediction with this case's value of each feature that is 1, and else the median."""
    return classifier.decision_function([np.where(x, case, typical)])[0]


told = eda.explain(log_odds, len(case), names=cancer.feature_names, budget=200, seed=0)
print(told)
