"""The Optuna sampler beside Optuna's default, and the selector beside scikit-learn's.

    python benchmarks/integrations.py [optuna] [sklearn] [--seeds 10]

Each entry is a mean over the seeds ± its standard error.
"""

import argparse
import time

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import eda
import problems

TRIALS = (50, 100, 200)
SELECTIONS = {
    "wine, 5 neighbours": (load_wine, KNeighborsClassifier(), 5),
    "breast cancer, ridge": (load_breast_cancer, RidgeClassifier(), 6),
    "diabetes, ridge": (load_diabetes, Ridge(), 5),
}
"""A table, an estimator and the most features to keep."""


def means(rows: list) -> str:
    """Each column's mean and standard error."""
    errors = np.std(rows, axis=0, ddof=1) / np.sqrt(len(rows))
    return "".join(f"{m:11.4f} ± {e:.4f}" for m, e in zip(np.mean(rows, 0), errors, strict=True))


def studies(seeds: range) -> None:
    """The lowest cost of pest control so far, in two studies that differ only in their sampler."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    print(f"{'pest control':16}", *(f"{f'{count} trials':>19}" for count in TRIALS), "  ms a trial")
    for sampler in (eda.OptunaSampler, optuna.samplers.TPESampler):
        rows, start = [], time.process_time()
        for seed in seeds:
            problem = problems.load("pest-control:shuffle,mask", seed=seed)

            def cost(trial: optuna.Trial, problem: problems.Problem = problem) -> float:
                variables = zip(problem.space.names, problem.space.levels, strict=True)
                return problem(
                    {name: trial.suggest_categorical(name, own) for name, own in variables}
                )

            study = optuna.create_study(sampler=sampler(seed=seed))
            study.optimize(cost, n_trials=TRIALS[-1])
            rows.append([min(trial.value for trial in study.trials[:count]) for count in TRIALS])
        milliseconds = 1000 * (time.process_time() - start) / len(seeds) / TRIALS[-1]
        print(f"{sampler.__name__:16}{means(rows)}{milliseconds:13.1f}", flush=True)


def selections(seeds: range) -> None:
    """Both selectors score as many subsets, on the same folds. A third of the rows are held out."""
    for name, (loader, estimator, most) in SELECTIONS.items():
        X, y = loader(return_X_y=True)
        subsets = sum(X.shape[1] - step for step in range(most))
        print(f"{f'{name}, {subsets} subsets':36}{'cross-validated':>20}{'held out':>20}")
        rows = {}
        for seed in seeds:
            X_fit, X_test, y_fit, y_test = train_test_split(
                scale(X), y, test_size=1 / 3, random_state=seed
            )
            cv = KFold(5, shuffle=True, random_state=seed)
            for selector in (
                eda.FeatureSelector(estimator, most, subsets, cv, random_state=seed),
                SequentialFeatureSelector(estimator, n_features_to_select=most, cv=cv),
            ):
                kept = selector.fit(X_fit, y_fit).get_support()
                inner = cross_val_score(estimator, X_fit[:, kept], y_fit, cv=cv).mean()
                outer = estimator.fit(X_fit[:, kept], y_fit).score(X_test[:, kept], y_test)
                rows.setdefault(type(selector).__name__, []).append([inner, outer])
        for selector, own in rows.items():
            print(f"  {selector:34}{means(own)}", flush=True)


if __name__ == "__main__":
    parts = {"optuna": studies, "sklearn": selections}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", help="optuna or sklearn; by default both")
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    with threadpool_limits(1):
        for part in given.parts or parts:
            parts[part](range(given.seeds))
