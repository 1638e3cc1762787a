"""Functions that no sparse model fits exactly: links, rounding, noise, and no structure at all.

python benchmarks/inexact.py
"""

import argparse
import hashlib
import math
import time

import numpy as np

import eda
import problems

LINKS = {
    "square": lambda value: value**2,
    "exponential": lambda value: math.exp(value / 10),
    "reciprocal": lambda value: 1 / (110 - value),
    "logarithm": math.log,
    "float32": lambda value: float(np.float32(value / 7)),
    "3 decimals": lambda value: round(value / 7, 3),
    "plus 1e11": lambda value: value / 7 + 1e11,
}
LINK_BUDGET, NOISE_BUDGET, TIMED_BUDGET = 9226, 15_000, 20_000


def trap(seed: int) -> problems.Problem:
    """Twenty traps of five bits, shuffled and masked."""
    return problems.load("trap:n=100,k=5,shuffle,mask", seed=1000 + seed)


def linked(link: str, seed: int) -> str:
    """Evaluations to the optimum of the trap under an increasing link."""
    problem, g = trap(seed), LINKS[link]
    options = {"budget": LINK_BUDGET, "target": g(problem.optimum), "seed": seed}
    result = eda.maximize(lambda x: g(problem(x)), problem.n, progress=False, **options)
    return f"{result.evaluations:,}" if result.stop_reason == "target" else "missed"


def noisy(seed: int, *, declared: bool) -> str:
    """What a run reports on the trap under Gaussian noise with σ = 1."""
    problem, noise = trap(seed), np.random.default_rng(2000 + seed)
    options = {"budget": NOISE_BUDGET, "noisy": declared, "seed": seed}
    result = eda.maximize(lambda x: problem(x) + noise.normal(), 100, progress=False, **options)
    found = {edge for edge in result.model.terms if len(edge) > 1}
    true = {edge for edge in problem.true_model().terms if len(edge) > 1}
    error = f" ± {result.standard_error:.2f}" if declared else ""
    return (
        f"true value {problem(result.x):.0f} of 100, reported {result.fitness:.2f}{error}, "
        f"precision {len(found & true) / max(len(found), 1):.3f}, "
        f"recall {len(found & true) / len(true):.3f}, hints {len(result.hints)}"
    )


def structureless(n: int) -> str:
    """Time and edges on a hash of the point, which has no structure at all."""
    start = time.process_time()
    result = eda.maximize(
        lambda x: int.from_bytes(hashlib.sha256(x).digest()[:4]),
        n,
        budget=TIMED_BUDGET,
        seed=0,
        progress=False,
    )
    edges = sum(len(edge) > 1 for edge in result.model.terms)
    return f"{time.process_time() - start:.0f} s of CPU, {edges} edges"


def main() -> None:
    """Print every figure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    for link in LINKS:
        print(f"{link:12}", *(linked(link, seed) for seed in seeds), flush=True)
    for declared in (True, False):
        for seed in seeds:
            print(f"noisy={declared}:", noisy(seed, declared=declared), flush=True)
    for n in (100, 1000):
        print(f"no structure, n = {n}, {TIMED_BUDGET:,} evaluations:", structureless(n), flush=True)


if __name__ == "__main__":
    main()
