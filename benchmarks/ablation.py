"""What each economy of exact growth saves: evaluations without it, over evaluations with it.

python benchmarks/ablation.py --seeds 10
python benchmarks/ablation.py --whole --first-seed 50 --economies guesses ties guesses+ties
"""

import argparse
from contextlib import ExitStack
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np

import eda
import problems

BUDGET = 20_000
HERE = "eda.learners.subset_walsh."

FAMILIES = {
    "trap": "trap:n=60,k=5",
    "cyclic": "trap:n=60,k=5,overlap=1,cyclic",
    "nk": "nk:n=30,k=3,neighbours=adjacent",
    "ising": "ising:n=49",
    "maxsat": "maxsat:n=30",
    "parity": "odd-zeros:n=40,cliques=15,k=5",
    "hiff": "hiff:n=64,block=8",
}

ECONOMIES = {
    "groups": ("eda.search.groups.GroupSize.__call__", lambda _: 1),
    "guesses": (HERE + "guesses.MIN_LISTED_RATE", np.inf),
    "nearness": (HERE + "ranking._nearness", lambda members, ends, n: np.zeros(n, dtype=int)),
    "degrees": (HERE + "ranking.DEGREE_CLASSES", np.zeros(1, dtype=int)),
    "backlog": (HERE + "backlog.Backlog.add", lambda *_: None),
    "clearing": (HERE + "locate.CLEARED", 1),
    "pauses": (HERE + "admission.PAUSE_RATIO", 0),
    "ranking": (HERE + "optimum.RANKING_SHARE", 0),
    "ties": (HERE + "optimum.NearOptimum._tie", lambda _: None),
}
"""For each economy, what to replace, and with what, to switch it off."""


def cost(spec: str, seeds: range, *, whole: bool) -> float:
    """The geometric mean of the evaluations to the optimum, or else to the whole model."""
    counts = []
    for seed in seeds:
        problem = problems.load(f"{spec},shuffle,mask", seed=seed)
        options = {"budget": BUDGET, "seed": seed + 100, "progress": False}
        if whole or problem.optimum is None:
            result = eda.learn_structure(problem, problem.n, **options)
        else:
            result = eda.maximize(problem, problem.n, target=problem.optimum - 1e-9, **options)
        counts.append(result.evaluations)
    return geometric_mean(counts)


def main() -> None:
    """Print the evaluations with every economy, and a row of ratios for each one switched off."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--whole", action="store_true", help="learn the whole model")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--economies", nargs="+", default=list(ECONOMIES), help="a+b is both")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)

    def costs() -> np.ndarray:
        return np.array([cost(FAMILIES[f], seeds, whole=args.whole) for f in args.families])

    print(f"{'':16}", *(f"{family:>8}" for family in [*args.families, "all"]))
    usual = costs()
    print(f"{'evaluations':16}", *(f"{count:8.0f}" for count in usual), flush=True)
    for name in args.economies:
        with ExitStack() as patches:
            for economy in name.split("+"):
                patches.enter_context(patch(*ECONOMIES[economy]))
            ratios = costs() / usual
        print(f"{name:16}", *(f"{r:8.2f}" for r in [*ratios, geometric_mean(ratios)]), flush=True)


if __name__ == "__main__":
    main()
