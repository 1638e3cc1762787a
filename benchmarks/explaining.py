"""`eda.explain` beside KernelSHAP and ProxySPEX, on the same numbers of calls.

Each game is one case of the breast cancer data, explained from the median case. The Shapley error
is ‖estimate - truth‖ / ‖truth‖, and R² is taken on fresh uniform mixtures of the two cases.

    pip install shap shapiq lightgbm
    python benchmarks/explaining.py
"""

import argparse
import warnings
from collections.abc import Callable
from importlib.metadata import version

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import r2_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eda

Game = Callable[[np.ndarray], np.ndarray]

X, Y = load_breast_cancer(return_X_y=True)
N = X.shape[1]
ORDERINGS, FRESH = 10_000, 2000
"""The truth is the mean over so many orderings and their reverses; its error is near 0.002."""


def predictor(kind: str) -> Game:
    """A fitted classifier's output: log odds for the boosted trees, and else a probability."""
    if kind == "boosted":
        trees = GradientBoostingClassifier(n_estimators=60, max_depth=3, random_state=0)
        return trees.fit(X, Y).decision_function
    model = {
        "network": make_pipeline(StandardScaler(), MLPClassifier((32,), random_state=0)),
        "forest": RandomForestClassifier(30, max_depth=6, random_state=0),
    }[kind].fit(X, Y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def game_of(predict: Game, seed: int) -> Game:
    """Rows of bits to predictions: 1 takes a feature from a malignant case, 0 from the median."""
    case, median = np.random.default_rng(seed).choice(X[Y == 0]), np.median(X, axis=0)
    return lambda bits: predict(np.where(np.atleast_2d(bits), case, median))


def true_shapley(game: Game) -> np.ndarray:
    """By the definition, from far more calls than any method gets."""
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(N), (ORDERINGS, 1)), axis=1)
    ranks = np.vstack([ranks, N - 1 - ranks])
    gains = np.diff([game(ranks < size) for size in range(N + 1)], axis=0).T
    return np.take_along_axis(gains, ranks, axis=1).mean(axis=0)


def kernel_shap(game: Game, calls: int, seed: int, **options: object) -> np.ndarray:
    """shap's estimate. It evaluates the two ends besides its samples."""
    import shap

    np.random.seed(seed)
    explainer = shap.KernelExplainer(game, np.zeros((1, N)))
    return explainer.shap_values(np.ones(N), nsamples=calls - 2, silent=True, **options)


def proxy_spex(game: Game, calls: int, seed: int, fresh: np.ndarray) -> np.ndarray:
    """The predictions of shapiq's surrogate, from all its Möbius coefficients."""
    from shapiq import ProxySPEX

    found = ProxySPEX(n=N, index="FBII", max_order=N, random_state=seed).approximate(calls, game)
    return sum(value * fresh[:, edge].all(axis=1) for edge, value in found.dict_values.items())


def main() -> None:
    """Print a row for each model and number of calls, with means over the cases."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["boosted", "network", "forest"])
    parser.add_argument("--calls", nargs="+", type=int, default=[100, 200, 500])
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5), help="one case each")
    parser.add_argument("--no-spex", action="store_true", help="ProxySPEX takes most of the time")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print(*(f"{name} {version(name)}" for name in ["shap", "shapiq"][: 2 - args.no_spex]))
    print("                Shapley error                              R²")
    print("model    calls  eda.explain  KernelSHAP  with l1_reg=0     eda.explain  ProxySPEX")
    fresh = np.random.default_rng(0).integers(2, size=(FRESH, N))
    for kind in args.models:
        predict = predictor(kind)
        games = {seed: game_of(predict, seed) for seed in args.seeds}
        truths = {seed: true_shapley(game) for seed, game in games.items()}
        for calls in args.calls:
            rows = []
            for seed, game in games.items():
                told = eda.explain(lambda x, g=game: g(x)[0], N, budget=calls, seed=seed)
                peers = [kernel_shap(game, calls, seed, **own) for own in ({}, {"l1_reg": 0})]
                errors = np.array([list(told.shapley.values()), *peers]) - truths[seed]
                spex = None if args.no_spex else proxy_spex(game, calls, seed, fresh)
                fits = (told.model.predict(fresh), spex)
                r2 = [np.nan if own is None else r2_score(game(fresh), own) for own in fits]
                rows.append([*np.linalg.norm(errors, axis=1) / np.linalg.norm(truths[seed]), *r2])
            layout = "{:<12.3f} {:<11.3f} {:<17.3f} {:<12.3f} {:.3f}"
            print(f"{kind:8} {calls:<6} {layout.format(*np.mean(rows, axis=0))}", flush=True)


if __name__ == "__main__":
    main()
