"""The mean best value after 2n, 5n and 10n evaluations, beside a (1+1) EA's.

python benchmarks/cut_short.py [NAME...] [--seeds 0 1 2] [--yardstick FOLDER]
"""

import numpy as np
from suite import SEED_OFFSET, Suite

import eda
from runners.experiments.references import run_reference

MULTIPLES = np.array([2, 5, 10])
REPEATS = 10
"""Runs on each instance: one run's luck is larger than the differences being measured."""


def main() -> None:
    """Print both means and their difference, with its standard error."""
    suite = Suite(__doc__, names=("nkadjacent-100", "nkrandom-60", "max3sat-100"))
    for name in suite.names:
        runs = []
        for instance_seed in suite.seeds:
            f, n, _, _ = suite.instance(name, instance_seed)
            for seed in SEED_OFFSET + REPEATS * instance_seed + np.arange(REPEATS):
                options = {"budget": int(MULTIPLES[-1]) * n, "seed": int(seed)}
                ours = eda.maximize(f, n, progress=False, **options).values
                theirs = run_reference("one-plus-one", f, n, **options).values
                runs.append(np.maximum.accumulate([ours, theirs], axis=1)[:, MULTIPLES * n - 1])
        ours, theirs = np.transpose(runs, (1, 2, 0))
        for multiple, mine, other in zip(MULTIPLES, ours, theirs, strict=True):
            error = (mine - other).std(ddof=1) / np.sqrt(len(mine))
            print(
                f"{name:16}{multiple:3}n  ours {mine.mean():7.2f}  (1+1) EA {other.mean():7.2f}"
                f"  {mine.mean() - other.mean():+.2f} ± {error:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
