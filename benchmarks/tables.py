"""How well a random tenth of a measured landscape predicts the rest, beside a lasso.

python benchmarks/tables.py Poelwijk2019.csv
"""

import argparse
from itertools import combinations

import numpy as np
from sklearn.linear_model import LassoCV
from sklearn.metrics import r2_score

import eda
from eda.walsh.fitting import walsh_columns
from problems.loading import load_table

LASSO_ORDER = 5


def main() -> None:
    """Print a row for each random split."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    table = load_table(args.table)
    X, y, variables = table.X, table.y, range(table.X.shape[1])
    edges = [edge for k in range(1, LASSO_ORDER + 1) for edge in combinations(variables, k)]
    columns = walsh_columns(X, edges).T.astype(float)
    for seed in range(args.seeds):
        shown, rest = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 10])
        model = eda.fit_table(X[shown], y[shown])
        lasso = LassoCV(tol=1e-3).fit(columns[shown], y[shown])
        print(
            f"fit_table: R² {r2_score(y[rest], model.predict(X[rest])):.3f} "
            f"(cross-validated {model.r2:.3f}), {len(model.terms)} terms; lasso: R² "
            f"{lasso.score(columns[rest], y[rest]):.3f}, {np.count_nonzero(lasso.coef_)} terms",
            flush=True,
        )


if __name__ == "__main__":
    main()
