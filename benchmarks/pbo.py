"""IOHprofiler's PBO suite at n = 100: evaluations to the optimum, or else the best value.

pip install ".[ioh,gomea]"
python benchmarks/pbo.py --functions 18 25 --reference gomea
"""

import argparse
import math

import eda
from eda.extras import require
from runners.experiments.references import run_reference

N, BUDGET = 100, 20_000
INDEPENDENT_SET = 22
"""The optimum that ioh states for this function is wrong on transformed instances."""
HALF_ONES = 4
"""This function has the same optimum, 50, and instances scale all functions' values alike."""


def load(function: int, instance: int):
    """One problem of the suite."""
    ioh = require("ioh", "ioh")
    return ioh.get_problem(function, instance, N, ioh.ProblemClass.PBO)


def run(function: int, instance: int, seed: int, reference: str | None) -> tuple[bool, str]:
    """Whether one run reached the optimum, and its entry in the table."""
    problem = load(function, instance)
    optimum = load(HALF_ONES if function == INDEPENDENT_SET else function, instance).optimum.y
    target = optimum - 1e-6 if math.isfinite(optimum) else None
    options = {"budget": BUDGET, "target": target, "seed": seed}
    if reference:
        result = run_reference(reference, lambda x: problem(x.tolist()), N, **options)
    else:
        result = eda.maximize(lambda x: problem(x.tolist()), N, progress=False, **options)
    solved = result.stop_reason == "target"
    return solved, f"{result.evaluations:,}" if solved else f"({result.fitness:.4f})"


def main() -> None:
    """Print a row for each function, and how many were solved on most seeds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--functions", type=int, nargs="+", default=range(1, 26))
    parser.add_argument("--instance", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--reference", choices=["random", "one-plus-one", "gomea"])
    args, solved = parser.parse_args(), 0
    for function in args.functions:
        runs = [run(function, args.instance, seed, args.reference) for seed in range(args.seeds)]
        solved += 2 * sum(hit for hit, _ in runs) > args.seeds
        name = load(function, args.instance).meta_data.name
        print(f"F{function:<3}{name:24}", *(f"{entry:>12}" for _, entry in runs), flush=True)
    print(f"solved on most seeds: {solved}")


if __name__ == "__main__":
    main()
