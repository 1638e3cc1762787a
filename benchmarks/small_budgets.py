"""Feature selection with 2n to 10n evaluations, beside a (1+1) EA and random search.

    python benchmarks/small_budgets.py

The objective is leave-one-out accuracy on scikit-learn's breast-cancer and wine tables, in closed
form so that many seeds are affordable. Each entry is the mean best value ± its standard error.
"""

import argparse
from collections.abc import Callable

import numpy as np
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.preprocessing import scale

import eda
from runners.experiments.references import run_reference

Objective = Callable[[np.ndarray], float]
MULTIPLES = np.array([2, 3, 5, 10])


def nearest_neighbour(X: np.ndarray, y: np.ndarray) -> Objective:
    """The accuracy of the nearest other case, on the chosen features."""

    def accuracy(x: np.ndarray) -> float:
        chosen = X[:, x == 1].astype(np.float32)
        distances = (chosen**2).sum(axis=1) - 2 * chosen @ chosen.T
        np.fill_diagonal(distances, np.inf)
        return float(np.mean(y[distances.argmin(axis=1)] == y))

    return accuracy


def ridge(X: np.ndarray, y: np.ndarray) -> Objective:
    """The accuracy of a ridge classifier, less 0.001 for each feature."""
    targets = np.eye(y.max() + 1)[y]

    def accuracy(x: np.ndarray) -> float:
        chosen = np.column_stack([X[:, x == 1], np.ones(len(y))])
        smoother = chosen @ np.linalg.inv(chosen.T @ chosen + np.eye(chosen.shape[1]))
        leverage = (smoother * chosen).sum(axis=1, keepdims=True)
        scores = smoother @ (chosen.T @ targets) - leverage * targets
        return float(np.mean(scores.argmax(axis=1) == y) - 0.001 * x.sum())

    return accuracy


def best_values(method: str, objective: Objective, n: int, seed: int) -> np.ndarray:
    """The best value after each multiple of n evaluations, in one run."""
    values = []

    def recorded(x: np.ndarray) -> float:
        values.append(objective(x))
        return values[-1]

    if method == "walsh-eda":
        eda.maximize(recorded, n, budget=10 * n, seed=seed, progress=False)
    else:
        run_reference(method, recorded, n, budget=10 * n, seed=seed)
    return np.array([max(values[:count]) for count in MULTIPLES * n])


def main() -> None:
    """Print a row for each table, classifier and method."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=50)
    seeds = range(parser.parse_args().seeds)
    print(" " * 46, *(f"{f'{multiple}n':>16}" for multiple in MULTIPLES))
    for table, loader in {"breast cancer": load_breast_cancer, "wine": load_wine}.items():
        X, y = loader(return_X_y=True)
        for classifier in (nearest_neighbour, ridge):
            objective = classifier(scale(X), y)
            for method in ("walsh-eda", "one-plus-one", "random"):
                runs = np.array([best_values(method, objective, X.shape[1], s) for s in seeds])
                errors = runs.std(axis=0, ddof=1) / np.sqrt(len(runs))
                cells = (f"{m:9.4f}±{e:.4f}" for m, e in zip(runs.mean(0), errors, strict=True))
                print(f"{table:15}{classifier.__name__:18}{method:13}", *cells, flush=True)


if __name__ == "__main__":
    main()
