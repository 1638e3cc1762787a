"""The instances that the headline benchmarks share, and their common command line.

By default they are built from `problems`. With --yardstick FOLDER they come from that folder's
yardstick.py, whose instances are of the same kinds and have proven optima and recorded peers.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import eda
import problems
from problems.user_code import load_object

SPECS = {
    "onemax-100": "ones:n=100",
    "trap5-100": "trap:n=100,k=5",
    "trap5-400": "trap:n=400,k=5",
    "trap7-98": "trap:n=98,k=7",
    "cyclictrap5-100": "trap:n=100,k=5,overlap=1,cyclic",
    "nkadjacent-100": "nk:n=100,k=4,neighbours=adjacent",
    "nkrandom-60": "nk:n=60,k=3,neighbours=random",
    "spinglass-100": "ising:n=100",
    "spinglass-400": "ising:n=400",
    "max3sat-100": "maxsat:n=100",
    "parity-100": "odd-zeros:n=100,cliques=50,k=6",
    "hiff-128": "hiff:n=128,block=8",
}

SEED_OFFSET = 1_000_000
"""Keeps a search's random stream apart from the one that shuffled and masked its instance."""


class Instance(NamedTuple):
    """A function to maximise, with what a benchmark may know about it."""

    f: Callable
    n: int
    target: float
    terms: dict


class Suite:
    """The instances and seeds that the command line asks for."""

    def __init__(self, description: str, names=tuple(SPECS), seeds=range(5)) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("names", nargs="*", default=names)
        parser.add_argument("--seeds", nargs="+", type=int, default=seeds)
        parser.add_argument("--yardstick", type=Path, metavar="FOLDER")
        options = parser.parse_args()
        self.names, self.seeds, self._folder = options.names, options.seeds, options.yardstick
        self._make = self._folder and load_object(f"{self._folder}/yardstick.py:make")

    def instance(self, name: str, seed: int) -> Instance:
        """Without a proven optimum, the target is the best of long anneals of the true model."""
        if self._make:
            made = self._make(name, seed)
            return Instance(made, made.n, made.optimum - 1e-9, made.terms())
        problem = problems.load(f"{SPECS[name]},shuffle,mask", seed=seed)
        model, best = problem.true_model(), problem.target
        if problem.optimum is None:
            best = model.predict(eda.anneal(model, sweeps=100_000, chains=8, seed=0)).max()
        return Instance(problem.function, problem.n, best - 1e-9, dict(model.terms))

    def recorded_peer(self, name: str) -> tuple[int, str] | None:
        """The fewest evaluations on record for this instance, and whose they are."""
        if not self._folder:
            return None
        record = json.loads((self._folder / "peers.json").read_text())
        return min(pair for pair in zip(record[name], record["peers"], strict=True) if pair[0])
