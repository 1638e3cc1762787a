"""The four experiments of the paper's section VII: the first 6 of 20 variables."""

from itertools import combinations
from math import isclose
from typing import NamedTuple

import problems
from eda.arrays import Edge
from eda.probing import subset_walsh
from eda.walsh.subset import Probe

N = 20
SUBSET = range(6)
"""The length of the string, and the variables that are transformed."""


class Experiment(NamedTuple):
    """A function, and what the paper found: the complete terms and the partial ones."""

    title: str
    spec: str
    complete: dict[Edge, float]
    partial: set[Edge]

    def run(self, *, samples: int, seed: int | None) -> Probe:
        """Measure the function."""
        function = problems.load(self.spec, n=N).function
        return subset_walsh(function, N, SUBSET, samples=samples, seed=seed)

    def disagreements(self, probe: Probe) -> list[Edge]:
        """The edges on which a measurement differs from the paper."""

        def agrees(edge: Edge, status: str) -> bool:
            if status == "partial" or edge in self.partial:
                return status == "partial" and edge in self.partial
            return isclose(probe.mean[edge], self.complete.get(edge, 0.0))

        return [edge for edge, status in probe.status.items() if not agrees(edge, status)]


EXPERIMENTS = (
    Experiment("A. Ones", "ones", {(i,): 1 / 2 for i in SUBSET}, set()),
    Experiment(
        "B. 1D-Checkerboard", "checkerboard", {(i, i + 1): -1 / 2 for i in range(5)}, {(5,)}
    ),
    Experiment("C. Odd-Zeros", "odd-zeros", {(0, 4, 5): -1.0}, {(2,), (5,), (0, 1)}),
    Experiment(
        "D. 4-Trap",
        "trap:k=4",
        {
            edge: -3 / 16 if order == 1 else 5 / 16
            for order in range(1, 5)
            for edge in combinations(range(4), order)
        },
        {(4,), (5,), (4, 5)},
    ),
)
