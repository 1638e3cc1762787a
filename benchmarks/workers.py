"""What workers gain on a function that sleeps, waiting for each batch and asynchronously.

    python benchmarks/workers.py uneven      # log-normal durations: busy share, time to a value
    python benchmarks/workers.py even        # equal durations: the same, and the gain on one worker
    python benchmarks/workers.py throughput  # equal durations, to the end of a budget

The clock starts when every worker has started, and each evaluation logs its own times. The serial
run is not slept through: its time is its own, plus the mean duration for each evaluation.
"""

import argparse
import os
import tempfile
import time
import zlib
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import eda
import problems

NEAR = 0.97
"""The share of the optimum that a run on a squared, and so inexact, function is timed to."""


class Setting(NamedTuple):
    """Mean seconds an evaluation, the σ of their logarithm, and the problems with their budgets."""

    seconds: float
    sigma: float
    budgets: dict[str, int]
    to_target: bool = True


SETTINGS = {
    "uneven": Setting(0.2, 1, {"trap:n=40,k=5": 2000, "nk:n=30,k=3,neighbours=adjacent²": 600}),
    "even": Setting(
        0.02,
        0,
        dict.fromkeys(
            ["trap:n=100,k=5", "nk:n=100,k=4,neighbours=adjacent", "ising:n=100", "maxsat:n=100"],
            30_000,
        ),
    ),
    "throughput": Setting(0.05, 0, {"checkerboard:n=40": 2400}, to_target=False),
}
MODES = {"batches": {}, "asynchronous": {"asynchronous": True}}


def instance(spec, seed):
    """The function, its size and the value to reach. A spec that ends in ² is squared."""
    problem = problems.load(f"{spec.removesuffix('²')},shuffle,mask", seed=30_000 + seed)
    if spec.endswith("²"):
        return lambda x: problem(x) ** 2, problem.n, (NEAR * problem.target) ** 2
    return problem, problem.n, problem.target - 1e-9


def in_parallel(f, n, setting, workers, **options):
    """The start, end and value of each evaluation, with time counted from the first start."""
    with tempfile.TemporaryDirectory() as folder:

        def sleepy(x):
            with Path(folder, str(os.getpid())).open("a") as log:
                while len(list(Path(folder).iterdir())) < workers:
                    time.sleep(0.01)
                start, rng = time.time(), np.random.default_rng(zlib.crc32(x.tobytes()))
                time.sleep(setting.seconds * rng.lognormal(-(setting.sigma**2) / 2, setting.sigma))
                print(start, time.time(), value := float(f(x)), file=log)
            return value

        # These points make every worker start. The serial run does not pay for them.
        x0 = np.random.default_rng([options["seed"], 1]).integers(2, size=(workers, n))
        eda.maximize(sleepy, n, workers=workers, x0=x0, **options)
        starts, ends, values = np.vstack([np.loadtxt(f, ndmin=2) for f in Path(folder).iterdir()]).T
    return starts - starts.min(), ends - starts.min(), values


def measure(spec, seed, setting, workers, mode):
    """One run's evaluations, busy share, seconds, throughput and speed-up, and if it missed."""
    f, n, target = instance(spec, seed)
    options = {"budget": setting.budgets[spec], "seed": seed, "progress": False}
    options["target"] = target if setting.to_target else None
    began = time.perf_counter()
    serial = eda.maximize(f, n, **options).evaluations
    serial_seconds = time.perf_counter() - began + setting.seconds * serial
    starts, ends, values = in_parallel(f, n, setting, workers, **options, **MODES[mode])
    reached = ends[values >= target] if setting.to_target else []
    seconds = min(reached, default=ends.max())
    busy = np.clip(np.minimum(ends, seconds) - starts, 0, None).sum() / (workers * seconds)
    count, speed_up = np.sum(ends <= seconds), serial_seconds / seconds
    missed = setting.to_target and not len(reached)
    return count, busy, seconds, speed_up * count / serial, speed_up, missed


def main(name, workers, seeds, modes):
    """Print the geometric means over seeds. A run that misses its value counts its whole time."""
    setting = SETTINGS[name]
    print(
        f"{'problem':34}{'mode':14}{'evaluations':>12}{'busy':>6}{'seconds':>9}"
        f"{'throughput':>12}{'sooner':>8}{'missed':>8}"
    )
    for spec in setting.budgets:
        f, n, target = instance(spec, 0)
        eda.maximize(f, n, budget=setting.budgets[spec], target=target)  # warms compiled code
        for mode in modes:
            runs = [measure(spec, seed, setting, workers, mode) for seed in range(seeds)]
            *figures, missed = zip(*runs, strict=True)
            count, busy, seconds, throughput, speed_up = map(geometric_mean, figures)
            print(
                f"{spec:34}{mode:14}{count:12.0f}{busy:6.0%}{seconds:9.1f}"
                f"{throughput:11.1f}×{speed_up:7.1f}×{sum(missed):8}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", choices=SETTINGS)
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    main(**vars(parser.parse_args()))
