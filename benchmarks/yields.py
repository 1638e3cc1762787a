"""How often the 90% ranges of `walsh-eda suggest` hold fresh yields that pile up at 0 or 100.

python benchmarks/yields.py --seeds 0 1 2

Each seed makes a reaction of 8 ligands, 4 bases, 4 solvents and 5 temperatures, whose yield is a
sum of random effects and noise, cut off at 0 and 100. Random rows are followed by three plates.
"""

import argparse
import csv
import io
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from runners.cli import main as command

LEVELS = {"ligand": "ABCDEFGH", "base": "KLMN", "solvent": "WXYZ", "heat": (40, 55, 70, 85, 100)}
REACTIONS = {"mostly 0": (5, 30), "both": (45, 45), "mostly 100": (80, 30)}
"""The mean and the deviation of the yield, before it is cut off."""

FIRST_ROWS, PLATES, COUNT, NOISE = 40, 3, 12, 4.0


def campaign(mean: float, deviation: float, seed: int) -> list[tuple[bool, float]]:
    """For each suggested row, whether its range held the result, and its prediction."""
    rng, sizes = np.random.default_rng(seed), list(map(len, LEVELS.values()))
    ligand, base, solvent, heat = np.indices(sizes).reshape(len(sizes), -1)
    sums = rng.normal(size=8)[ligand] + rng.normal(size=4)[base] + rng.normal(size=4)[solvent]
    sums += 0.8 * rng.normal(size=(8, 4))[ligand, base] - (heat - 4 * rng.random()) ** 2 / 4
    sums = mean + deviation * (sums - sums.mean()) / sums.std() + NOISE * rng.normal(size=len(sums))
    rows = [",".join(map(str, row)) for row in product(*LEVELS.values())]
    yields = dict(zip(rows, sums.clip(0, 100).round(1).tolist(), strict=True))
    done, found = rng.permutation(rows)[:FIRST_ROWS].tolist(), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.csv")
        for _ in range(PLATES):
            lines = [",".join([*LEVELS, "yield"]), *(f"{row},{yields[row]}" for row in done)]
            path.write_text("\n".join(lines))
            given = ["suggest", str(path), "--count", str(COUNT), "--include", ",".join(LEVELS)]
            for new in csv.DictReader(io.StringIO(CliRunner().invoke(command, given).stdout)):
                done.append(",".join(new[name] for name in LEVELS))
                low, high = float(new["predicted_low"]), float(new["predicted_high"])
                found.append((low <= yields[done[-1]] <= high, float(new["predicted"])))
    return found


def main() -> None:
    """Print a line for each kind of reaction."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(20))
    seeds = parser.parse_args().seeds
    for name, shape in REACTIONS.items():
        held, predicted = np.array([campaign(*shape, seed) for seed in seeds]).T
        error = held.mean(axis=0).std() / len(seeds) ** 0.5
        print(
            f"{name}: {held.mean():.0%} ± {error:.0%} held; predicted up to {predicted.max():.0f}"
        )


if __name__ == "__main__":
    main()
