"""Public benchmark files of up to 100 variables, as black boxes, against their published optima.

    python benchmarks/files.py FOLDER [--seeds 3] [--only bqp]

The optimum is used only to stop a run. The exit status is 1 if any run misses it.
"""

import sys
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import click

import eda
import problems

BUDGET = 30_000


class Case(NamedTuple):
    """A file within the data folder, its best value, and how to load it."""

    path: str
    optimum: float
    options: dict[str, Any] | None = None


OR_LIBRARY = {
    "bqp/bqp50.txt": (2098, 3702, 4626, 3544, 4012, 3693, 4520, 4216, 3780, 3507),
    "bqp/bqp100.txt": (7970, 11036, 12723, 10368, 9083, 10210, 10125, 11435, 11455, 12565),
}

CASES = [
    Case("cnf/uf20-01.cnf", 91),
    Case("cnf/uf50-01.cnf", 218),
    Case("cnf/uf100-01.cnf", 430),
    Case("wcnf-old/8.wcsp.log.wcnf", 2),
    Case("wcnf-old/54.wcsp.log.wcnf", 37),
    Case("wcnf-old/t3g3-5555.spn.wcnf", 1_100_610),
    Case("wcnf-2022/wqueens8_6.wcsp.dir.wcnf", 1),
    Case("wcnf-2022/spot5_wt-54.wcsp.log.wcnf.xz", 37),
    Case("wcnf-2022/auctions_wt-cat_paths_60_70_0003.txt.wcnf.xz", 44_555),
    Case("maxcut/g05_60.0", 536, {"format": "maxcut"}),
    *(
        Case(path, optimum, {"format": "orlib", "instance": instance})
        for path, optima in OR_LIBRARY.items()
        for instance, optimum in enumerate(optima, 1)
    ),
    Case("bqp/bqp50-1.sparse", -2098),
    Case("qubo/smallestTest.qubo", -2.5),
    Case("qubo/smallestTest.qubo", 14.2678, {"maximize": True}),
    Case("qubo/bqp50_1.qubo", -5176),
    Case("qubo/bqp50_1.qubo", 2098, {"maximize": True}),
    Case("landscapes/Poelwijk2019.csv", 1.692452386),
    Case("landscapes/Weinreich2006Tan2011_Weinreich2006.csv", 15.32333629),
    Case("landscapes/Khan2011Flynn2013_DM25.csv", 0.122559771),
]

ROUNDING = 1e-9
"""A sum of decimal weights may fall this far short of the listed optimum."""


def measure(data: Path, case: Case, seeds: int, learner: str) -> bool:
    """Print a row of the table, and say whether every run ended at exactly the optimum."""
    problem = problems.load(data / case.path, **case.options or {})
    solve, sign = (eda.minimize, -1) if problem.minimize else (eda.maximize, 1)
    options = {"budget": BUDGET, "target": case.optimum - sign * ROUNDING, "learner": learner}
    start = time.process_time()
    runs = [solve(problem, problem.n, seed=s, progress=False, **options) for s in range(seeds)]
    seconds = (time.process_time() - start) / seeds
    solved = sum(abs(run.fitness - case.optimum) <= ROUNDING for run in runs)
    worst = sign * min(sign * run.fitness for run in runs)
    costs = [run.evaluations for run in runs]
    print(
        f"| {problem.name} | {problem.n} | {case.optimum:.10g} | {worst:.10g} | {solved}/{seeds} "
        f"| {median(costs):,.0f} | {max(costs):,} | {seconds:.1f} |",
        flush=True,
    )
    return solved == seeds


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", type=click.IntRange(min=1), default=3)
@click.option("--only", default="", help="Run only the files whose path holds this text.")
@click.option("--learner", default="subset-walsh")
def main(data: Path, seeds: int, only: str, learner: str) -> None:
    print("| File | n | Optimum | Worst run | Solved | Median evaluations | Most | CPU s a run |")
    print("|---" * 8 + "|")
    solved = [measure(data, case, seeds, learner) for case in CASES if only in case.path]
    print(f"\n{sum(solved)} of {len(solved)} solved on every seed within {BUDGET:,} evaluations")
    sys.exit(not all(solved))


if __name__ == "__main__":
    main()
