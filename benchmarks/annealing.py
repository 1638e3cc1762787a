"""How much sooner `eda.anneal` reaches the mean cut of dwave-samplers' simulated annealing.

    pip install ".[peers]"
    python benchmarks/annealing.py G1.txt G11.txt

The files are Gset graphs. The peer runs 1,000 sweeps, and shares its set-up among all its reads.
`eda.anneal` pays its set-up in every call, and gets more sweeps until its mean cut is as high.
Times are CPU time for one read or call, on one core. The last line times chains on all cores.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import eda
from eda.extras import require
from problems.loading import load

"""Where G1 and G11 are looked for when no file is named."""

PEER_SWEEPS = 1000
SWEEPS = (25, 50, 100, 200, 300, 400, 500, 600, 700, 850, 1000, 1500, 2000, 4000)
CHAINS = 32


def peer(model: eda.WalshModel, repeats: int) -> tuple[np.ndarray, float]:
    """The peer's cuts, and its seconds for each."""
    sampler = require("dwave.samplers", "peers").SimulatedAnnealingSampler()
    couplings = {edge: -coefficient for edge, coefficient in model.terms.items()}
    ising = require("dimod", "peers").BQM({}, couplings, -model.constant, "SPIN")
    start = time.process_time()
    reads = sampler.sample(ising, num_reads=repeats, num_sweeps=PEER_SWEEPS, seed=0)
    return -reads.record.energy, (time.process_time() - start) / repeats


def ours(model: eda.WalshModel, sweeps: int, repeats: int) -> tuple[np.ndarray, float]:
    """Our cuts, and the seconds for each."""
    start = time.process_time()
    points = [eda.anneal(model, sweeps=sweeps, seed=seed)[0] for seed in range(repeats)]
    seconds = time.process_time() - start
    return model.predict(points), seconds / repeats


def show(sampler: str, sweeps: int, cuts: np.ndarray, seconds: float) -> None:
    """Print a mean cut with its standard error."""
    cut = f"{cuts.mean():,.1f} ± {cuts.std() / len(cuts) ** 0.5:.1f}"
    print(f"  {sampler:15}{sweeps:6,} sweeps  cut {cut}  {seconds * 1e3:.1f} ms")


def compare(model: eda.WalshModel, repeats: int) -> None:
    """Print the comparison on one graph."""
    eda.anneal(model)  # loads the compiled code
    target, peer_seconds = peer(model, repeats)
    show("dwave-samplers", PEER_SWEEPS, target, peer_seconds)
    for sweeps in SWEEPS:
        cuts, seconds = ours(model, sweeps, repeats)
        if cuts.mean() >= target.mean():
            show("eda.anneal", sweeps, cuts, seconds)
            print(f"  {peer_seconds / seconds:.2f} times sooner")
            break
    else:
        print(f"  not reached in {SWEEPS[-1]:,} sweeps")
    wall, cpu = time.perf_counter(), time.process_time()
    eda.anneal(model, chains=CHAINS, seed=0)
    busy = (time.process_time() - cpu) / (time.perf_counter() - wall)
    print(f"  {CHAINS} chains keep {busy:.1f} cores busy")


def main() -> None:
    """Compare on each graph named on the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("graphs", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=200)
    options = parser.parse_args()
    for path in options.graphs:
        if not path.is_file():
            parser.error(f"{path} is not a file; name one or more Gset graphs")
        print(path.stem)
        compare(load(str(path), format="maxcut").true_model(), options.repeats)


if __name__ == "__main__":
    main()
