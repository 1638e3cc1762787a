"""How often the 90% ranges of `walsh-eda suggest` hold fresh yields that pile up at 0 or 100.

python benchmarks/yields.py --seeds 0 1 2

Each seed makes a reaction whose yield has noise and is cut off at 0 and 100. Random rows are
followed by three plates. A screen has 8 ligands, 4 bases, 4 solvents and 5 temperatures with random
effects. The last kind of reaction has only a dozen rows, with typed temperatures and times.
"""

import argparse
import csv
import io
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from click.testing import CliRunner

from runners.cli import main as command

LEVELS = {"ligand": "ABCDEFGH", "base": "KLMN", "solvent": "WXYZ", "heat": (40, 55, 70, 85, 100)}
PLATES = 3


class Reaction(NamedTuple):
    """The columns, the first rows, the size of a plate, and a row's yield before it is cut off."""

    names: Sequence[str]
    rows: list[tuple[str, ...]]
    count: int
    measure: Callable[[tuple[str, ...]], float]


def screen(mean: float, deviation: float, rng: np.random.Generator) -> Reaction:
    """Listed levels, and yields with this mean and deviation."""
    sizes = list(map(len, LEVELS.values()))
    ligand, base, solvent, heat = np.indices(sizes).reshape(len(sizes), -1)
    sums = rng.normal(size=8)[ligand] + rng.normal(size=4)[base] + rng.normal(size=4)[solvent]
    sums += 0.8 * rng.normal(size=(8, 4))[ligand, base] - (heat - 4 * rng.random()) ** 2 / 4
    sums = mean + deviation * (sums - sums.mean()) / sums.std() + 4 * rng.normal(size=len(sums))
    rows = [tuple(map(str, row)) for row in product(*LEVELS.values())]
    first = [rows[k] for k in rng.permutation(len(rows))[:40]]
    return Reaction(list(LEVELS), first, 12, dict(zip(rows, sums, strict=True)).__getitem__)


def kinetics(rng: np.random.Generator) -> Reaction:
    """A product that forms faster with heat, and decays if it gets too hot."""
    rates = dict(zip("ABC", 0.012 * np.exp(0.6 * rng.normal(size=3)), strict=True))
    limit, noise = rng.uniform(90, 130), rng.uniform(1, 4)

    def measure(row: tuple[str, ...]) -> float:
        heat, minutes = float(row[1]), float(row[2])
        formed = 1 - np.exp(-rates[row[0]] * np.exp((heat - 60) / 35) * minutes)
        kept = np.exp(-np.exp((heat - limit) / 15) * minutes / 100)
        return float(100 * formed * kept + noise * rng.normal())

    rows = [(own, f"{rng.uniform(40, 110):.1f}", str(rng.integers(10, 120))) for own in "ABC" * 4]
    return Reaction(["catalyst", "heat", "minutes"], rows, 8, measure)


REACTIONS = {
    "mostly 0": partial(screen, 5, 30),
    "both": partial(screen, 45, 45),
    "mostly 100": partial(screen, 80, 30),
    "typed numbers": kinetics,
}


def campaign(reaction: Reaction) -> list[tuple[bool, float]]:
    """For each suggested row, whether its range held the result, and its prediction."""
    names, found = ",".join(reaction.names), []
    lines = [f"{names},yield"]

    def run(row: tuple[str, ...]) -> float:
        result = round(float(np.clip(reaction.measure(row), 0, 100)), 1)
        lines.append(",".join([*row, str(result)]))
        return result

    for row in reaction.rows:
        run(row)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.csv")
        for _ in range(PLATES):
            path.write_text("\n".join(lines))
            given = ["suggest", str(path), "--count", str(reaction.count), "--include", names]
            for new in csv.DictReader(io.StringIO(CliRunner().invoke(command, given).stdout)):
                result = run(tuple(new[name] for name in reaction.names))
                low, high = float(new["predicted_low"]), float(new["predicted_high"])
                found.append((low <= result <= high, float(new["predicted"])))
    return found


def main() -> None:
    """Print a line for each kind of reaction."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(20))
    seeds = parser.parse_args().seeds
    for name, make in REACTIONS.items():
        runs = [campaign(make(np.random.default_rng(seed))) for seed in seeds]
        held, predicted = np.array(runs).T
        error = held.mean(axis=0).std() / len(seeds) ** 0.5
        print(
            f"{name}: {held.mean():.0%} ± {error:.0%} held; predicted up to {predicted.max():.0f}"
        )


if __name__ == "__main__":
    main()
