"""Whether `learn_structure` finds the exact model, and its evaluations for each Walsh term.

python benchmarks/structure.py [NAME...] [--seeds 0 1 2] [--yardstick FOLDER]
"""

from math import isclose
from statistics import median

from suite import SEED_OFFSET, Suite

import eda


def main() -> None:
    """Print medians for each instance. The final checks are included, and then left out."""
    suite = Suite(__doc__)
    print(f"{'':17}{'exact':>6}{'terms':>7}{'evaluations':>13}{'a term':>8}{'unchecked':>11}")
    for name in suite.names:
        exact, rows = 0, []
        for seed in suite.seeds:
            f, n, _, truth = suite.instance(name, seed)
            result = eda.learn_structure(f, n, seed=seed + SEED_OFFSET, progress=False)
            terms = result.model.terms
            exact += terms.keys() == truth.keys() and all(
                isclose(terms[edge], truth[edge], abs_tol=1e-9) for edge in truth
            )
            spent, size = result.evaluations, len(truth)
            rows.append((size, spent, spent / size, (spent - result.trust.checks) / size))
        size, spent, each, unchecked = map(median, zip(*rows, strict=True))
        print(
            f"{name:17}{exact:4}/{len(rows)}{size:7,.0f}{spent:13,.0f}{each:8.1f}{unchecked:11.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
