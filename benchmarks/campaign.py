"""A campaign of plates through `walsh-eda suggest` alone, with a table standing in for the lab.

python benchmarks/campaign.py gb1.csv.gz --plates 5 --count 96 --seeds 0 1 2

Each plate is chosen by a new process that sees only the results so far. A combination that the
table lacks gets its lowest value. A score of 0 is random choice, and 1 the table's best value.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from eda.tables.measurements import Measurements, measurements
from eda.tables.sheet import read_sheet

RANDOM_CAMPAIGNS = 2000


def campaign(table: Measurements, lab: np.ndarray, plates: int, count: int, seed: int) -> float:
    """The best value that the plates find."""
    space, values = table.space, []
    with tempfile.TemporaryDirectory() as folder:
        rows = zip(space.labels, space.levels, strict=True)
        lines = [f"{json.dumps(name)} = {json.dumps(levels)}" for name, levels in rows]
        Path(folder, "space.toml").write_text("\n".join(["[variables]", *lines]))
        command = f"suggest results.csv --space space.toml --count {count} --seed {seed}"
        for plate in range(plates):
            subprocess.run(
                [sys.executable, "-m", "runners.cli", *command.split(), "--out", "next.csv"],
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )
            with Path(folder, "next.csv").open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.DictReader(file))
            for row in rows:
                row["fitness"] = lab[tuple(space.encode(row)[0])]
                values.append(row["fitness"])
            with Path(folder, "results.csv").open("a", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, rows[0])
                if plate == 0:
                    writer.writeheader()
                writer.writerows(rows)
    return max(values)


def main() -> None:
    """Print each seed's best value and score, and their mean."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--plates", type=int, default=5)
    parser.add_argument("--count", type=int, default=96)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    args = parser.parse_args()
    table = measurements(read_sheet(args.table))
    lab = np.full(table.space.sizes, np.nanmin(table.values))
    lab[tuple(table.points[table.measured()].T)] = table.values[table.measured()]
    rng, rows = np.random.default_rng(0), args.plates * args.count
    draws = [rng.choice(lab.ravel(), rows, replace=False).max() for _ in range(RANDOM_CAMPAIGNS)]
    print(f"best {lab.max():.4g}; random choice {np.mean(draws):.4g}")
    scores = []
    for seed in args.seeds:
        start = os.times().children_user
        best = campaign(table, lab, args.plates, args.count, seed)
        seconds = (os.times().children_user - start) / args.plates
        scores.append((best - np.mean(draws)) / (lab.max() - np.mean(draws)))
        print(
            f"seed {seed}: {best:.4g}, score {scores[-1]:.2f}, {seconds:.1f} CPU s a plate",
            flush=True,
        )
    print(f"mean score {np.mean(scores):.2f} ± {np.std(scores) / len(scores) ** 0.5:.2f}")


if __name__ == "__main__":
    main()
