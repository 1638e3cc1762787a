"""How evaluations, time and memory grow from a trap of 400 bits to one of 4,000.

python benchmarks/scaling.py
"""

import resource
import time
from statistics import median

import eda
import problems

SIZES, SEEDS = (400, 4000), range(3)


def solve(n: int, seed: int) -> tuple[int, float]:
    """The evaluations and the seconds to the optimum."""
    trap = problems.load(f"trap:n={n},k=5,shuffle,mask", seed=seed)
    start = time.perf_counter()
    result = eda.maximize(trap, n, target=trap.optimum, seed=seed + len(SEEDS), progress=False)
    if result.stop_reason != "target":
        raise SystemExit(f"n = {n}, seed {seed}: the optimum was missed")
    return result.evaluations, time.perf_counter() - start


def main() -> None:
    """Print the medians at each size, their ratios, and the peak memory of this process."""
    solve(SIZES[0], 0)  # loads the compiled code
    medians = []
    for n in SIZES:
        medians.append([*map(median, zip(*(solve(n, seed) for seed in SEEDS), strict=True))])
        print(f"n = {n:5,}: {medians[-1][0]:7,} evaluations, {medians[-1][1]:5.2f} s")
    evaluations, seconds = (large / small for small, large in zip(*medians, strict=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB
    print(f"{evaluations:.1f}x the evaluations, {seconds:.0f}x the time, {peak:.0f} MiB at most")


if __name__ == "__main__":
    main()
