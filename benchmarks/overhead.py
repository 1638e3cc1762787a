"""What one evaluation costs on each backend, with a small function and one that holds 20 MB.

python benchmarks/overhead.py [--evaluations 60]

The functions do no work, and the first evaluation, which includes start-up, is left out.
"""

import argparse
import time

import numpy as np
from distributed import Client, LocalCluster

import eda
from problems import Program

SIZES = {"small": 1, "20 MB": 20 * 10**6 // 8}


def milliseconds(f, evaluations, **options):
    """The median time from one evaluation to the next."""
    times = []
    eda.maximize(
        f,
        30,
        x0=np.random.default_rng(0).integers(2, size=(evaluations, 30)),
        budget=evaluations,
        batch_size=1,
        callback=lambda _: times.append(time.perf_counter()),
        **options,
    )
    return 1000 * np.median(np.diff(times))


def main(evaluations):
    """Print a line for each backend."""
    print(f"{'program':8}{'echo':8}{milliseconds(Program('echo 1'), evaluations):8.2f} ms")
    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        for name, options in {"workers": {"workers": 2}, "Dask": {"executor": client}}.items():
            for label, size in SIZES.items():
                table = np.random.default_rng(0).random(size)
                taken = milliseconds(lambda x, table=table: table[0], evaluations, **options)
                print(f"{name:8}{label:8}{taken:8.2f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--evaluations", type=int, default=60)
    main(**vars(parser.parse_args()))
