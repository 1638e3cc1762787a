"""How evaluations, time and memory grow with the variables, and with those that do nothing.

    python benchmarks/scaling.py [CASE...] [--seeds 3]

The memory is this process's peak so far, so a case that is run alone shows its own.
"""

import argparse
import resource
import time
from statistics import median

import numpy as np

import eda
import problems

CASES = {
    "idle-600": ("trap:n=60,k=4", 600),
    "idle-20000": ("trap:n=60,k=4", 20_000),
    "idle-nk-20000": ("nk:n=60,k=3,neighbours=adjacent", 20_000),
    "trap-400": ("trap:n=400,k=5", 400),
    "trap-4000": ("trap:n=4000,k=5", 4000),
    "trap-20000": ("trap:n=20000,k=5", 20_000),
}
"""A problem, and the number of variables among which its own are scattered."""

SEED_OFFSET = 100
"""Keeps a search's random stream apart from the one that made its instance."""


def solve(spec: str, n: int, seed: int) -> tuple[int, float]:
    """The evaluations and the seconds to the optimum."""
    problem = problems.load(f"{spec},shuffle,mask", seed=seed)
    used = np.random.default_rng(seed).permutation(n)[: problem.n]
    options = {"target": problem.optimum - 1e-9, "seed": seed + SEED_OFFSET, "progress": False}
    start = time.perf_counter()
    result = eda.maximize(lambda x: problem(x[used]), n, **options)
    if result.stop_reason != "target":
        raise SystemExit(f"{spec} among {n}, seed {seed}: the optimum was missed")
    return result.evaluations, time.perf_counter() - start


def main() -> None:
    """Print the medians of each case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    solve(*CASES["trap-400"], 0)  # loads the compiled code
    for name in args.cases or CASES:
        runs = [solve(*CASES[name], seed) for seed in range(args.seeds)]
        evaluations, seconds = map(median, zip(*runs, strict=True))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB
        print(f"{name:14}{evaluations:9,} evaluations {seconds:7.2f} s {peak:6.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
