"""What workers gain on a function that sleeps 20 ms, and what they cost in evaluations.

    python benchmarks/workers.py [PROBLEM...] [--workers 8] [--seeds 20]

Both runs go to the optimum. Start-up is left out by timing from the moment at which every worker
has answered once. The serial run is not slept through: its time is its own, plus 20 ms for each
evaluation, which is the least that sleeping could take.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import eda
import problems

SLEEP = 0.02
BUDGET = 30_000
PROBLEMS = (
    "trap:n=100,k=5",
    "trap:n=100,k=5,overlap=1,cyclic",
    "nk:n=100,k=4,neighbours=adjacent",
    "ising:n=100",
    "maxsat:n=100",
    "trap:n=40,k=5",
    "ising:n=49",
)


def to_optimum(problem, f, seed, **options):
    """The evaluations and the seconds from the first batch's end to the optimum."""
    times = []
    result = eda.maximize(
        f,
        problem.n,
        budget=BUDGET,
        target=problem.target - 1e-9,
        seed=seed,
        progress=False,
        callback=lambda _: times.append(time.perf_counter()),
        **options,
    )
    if result.stop_reason != "target":
        run = "parallel" if options else "serial"
        print(f"{problem.name}, seed {seed}: the {run} run missed the optimum")
    return result.evaluations, times[-1] - times[0]


def in_parallel(problem, seed, workers):
    """As `to_optimum`, with a first batch that ends only when every worker has started."""
    with tempfile.TemporaryDirectory() as folder:
        started = []

        def sleepy(x):
            if not started:
                Path(folder, str(os.getpid())).touch()
                while len(list(Path(folder).iterdir())) < workers:
                    time.sleep(SLEEP)
                started.append(True)
            time.sleep(SLEEP)
            return problem(x)

        # These points cost the parallel run evaluations that the serial one does not pay.
        x0 = np.random.default_rng([seed, 1]).integers(2, size=(workers, problem.n))
        return to_optimum(problem, sleepy, seed, workers=workers, x0=x0)


def main(specs, workers, seeds):
    """Print the geometric means over seeds for each problem."""
    print(
        f"{'problem':34}{'serial':>8}{'parallel':>10}{'extra':>8}"
        f"{'per evaluation':>16}{'to optimum':>12}"
    )
    for spec in specs:
        runs = []
        for seed in range(seeds):
            problem = problems.load(f"{spec},shuffle,mask", seed=BUDGET + seed)
            to_optimum(problem, problem, seed)  # so that compiled code is warm
            serial, own_seconds = to_optimum(problem, problem, seed)
            parallel, seconds = in_parallel(problem, seed, workers)
            speed_up = (own_seconds + SLEEP * serial) / seconds
            runs.append((serial, parallel, speed_up * (parallel - workers) / serial, speed_up))
        serial, parallel, throughput, speed_up = map(geometric_mean, zip(*runs, strict=True))
        print(
            f"{spec:34}{serial:8.0f}{parallel:10.0f}{parallel / serial - 1:+8.0%}"
            f"{throughput:15.1f}×{speed_up:11.1f}×",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("specs", nargs="*", metavar="PROBLEM", default=PROBLEMS)
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=20)
    main(**vars(parser.parse_args()))
