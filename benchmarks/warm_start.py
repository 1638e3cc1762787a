"""What earlier rows and a related problem's edges save, on spin glasses with Gaussian couplings.

python benchmarks/warm_start.py
"""

import numpy as np

import eda
import problems

SEEDS, ROWS = range(5), 2000
SEED_OFFSET = 100
"""Keeps a search's random stream apart from the one that made its instance."""


def glass(n: int, seed: int, *, shuffle: bool = False) -> eda.WalshModel:
    """New couplings on the same torus, or on a torus that joins other variables."""
    spec = f"ising:n={n},couplings=gaussian" + (",shuffle" if shuffle else "")
    return problems.load(spec, seed=seed).true_model()


def to_optimum(model: eda.WalshModel, seed: int, **options) -> int:
    """The evaluations until a run is as good as the best of long anneals."""
    best = model.predict(eda.anneal(model, sweeps=100_000, chains=8, seed=0)).max()
    options |= {"target": best - 1e-9, "seed": seed + SEED_OFFSET, "progress": False}
    result = eda.maximize(model.predict, model.n, **options)
    if result.stop_reason != "target":
        raise SystemExit(f"seed {seed}: the optimum was missed")
    return result.evaluations


def with_rows(seed: int) -> int:
    """The further evaluations after uniform rows."""
    model, X = glass(36, seed), np.random.default_rng(seed).integers(2, size=(ROWS, 36))
    return to_optimum(model, seed, data=(X, model.predict(X)))


def main() -> None:
    """Print the evaluations of each seed."""
    related, unrelated = glass(100, len(SEEDS)), glass(100, len(SEEDS), shuffle=True)
    starts = {
        "36 spins, cold": lambda seed: to_optimum(glass(36, seed), seed),
        f"36 spins, {ROWS:,} rows": with_rows,
        "100 spins, cold": lambda seed: to_optimum(glass(100, seed), seed),
        "100 spins, right prior": lambda seed: to_optimum(glass(100, seed), seed, prior=related),
        "100 spins, wrong prior": lambda seed: to_optimum(glass(100, seed), seed, prior=unrelated),
    }
    for name, start in starts.items():
        print(f"{name:24}", *(f"{start(seed):6,}" for seed in SEEDS), flush=True)


if __name__ == "__main__":
    main()
