"""The twelve methods of `walsh-eda demo ugm` on five problems, and two baselines as optimisers.

python benchmarks/baselines.py
"""

import argparse
import time

import numpy as np

import eda
import problems
from runners.demos.ugm import METHODS, Demo

PRUNING_STRENGTH = 64
LEARNER_TARGETS = (
    ("group-l1", "checkerboard:n=30,shuffle,mask", 30_000),
    ("pairwise-probing", "ising:n=100,shuffle,mask", 22_209),
)


def error_rates(seeds: range) -> None:
    """Each method's test error at the demo's settings."""
    start = time.process_time()
    demos = [Demo(structure_seed=seed) for seed in seeds]
    errors = np.array([[each.error for each in demo.run(demo.generate())] for demo in demos])
    print(f"{'method':24}{'mean':>7}{'range':>14}{'published':>11}")
    for method, column in zip(METHODS, errors.T, strict=True):
        spread = f"{column.min():.3f}-{column.max():.3f}"
        print(f"{method.name:24}{column.mean():7.3f}{spread:>14}{method.published:11.3f}")
    print(f"{(time.process_time() - start) / len(seeds):.1f} CPU seconds a problem\n")


def recovered_edges(seeds: range) -> None:
    """The graph of Discriminative L1-L2 at a strength that prunes."""
    print(f"Discriminative L1-L2 at edge strength {PRUNING_STRENGTH}")
    for seed in seeds:
        demo = Demo(structure_seed=seed, edge_strength=PRUNING_STRENGTH)
        data = demo.generate()
        (outcome,) = demo.run(data, [m for m in METHODS if (m.graph, m.norm) == ("crf", 2)])
        found, truth = set(outcome.graph.edges), set(data.edges)
        print(f"  {len(found & truth)} of {len(truth)} true edges, {len(found - truth)} false")


def evaluations_to_optimum(seeds: range) -> None:
    """The evaluations that each run takes, on its own instance."""
    for learner, spec, budget in LEARNER_TARGETS:
        counts = []
        for seed in seeds:
            problem = problems.load(spec, seed=seed)
            options = {"target": problem.optimum, "budget": budget, "progress": False}
            result = eda.maximize(problem, problem.n, learner=learner, seed=seed, **options)
            counts.append(f"{result.evaluations:,}" if result.stop_reason == "target" else "missed")
        print(f"\n{learner} on {spec}, within {budget:,}: {'  '.join(counts)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--problems", type=int, default=5)
    args = parser.parse_args()
    for part in (error_rates, recovered_edges, evaluations_to_optimum):
        part(range(args.first_seed, args.first_seed + args.problems))
