"""Weighted clauses, for the SAT family and the DIMACS readers."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from eda.arrays import Indices
from eda.walsh.model import WalshModel
from problems.factors import Factor, expandable, model_of
from problems.problem import Problem

Clause = Sequence[int]
"""Literals as in DIMACS: 3 means that variable 2 is 1, and -3 that it is 0."""


class Falsified:
    """A constant plus the total weight of the clauses that x falsifies."""

    def __init__(
        self, n: int, clauses: Iterable[Clause], weights: Iterable[float], constant: float = 0.0
    ) -> None:
        self.n = n
        self.constant = constant
        kept: list[tuple[list[int], float]] = []
        for clause, weight in zip(clauses, weights, strict=True):
            literals = set(clause)
            if not literals:
                self.constant += weight
            elif not any(-literal in literals for literal in literals):
                kept.append((sorted(literals), weight))
        flat = np.array([literal for clause, _ in kept for literal in clause], dtype=np.int64)
        self._variables, self._wanted = np.abs(flat) - 1, flat > 0
        self._weights = np.array([weight for _, weight in kept], dtype=np.float64)
        self._widths = np.array([len(clause) for clause, _ in kept], dtype=np.int64)
        self._starts = np.cumsum(self._widths) - self._widths

    def __call__(self, x: Indices) -> float:
        false_literals = np.asarray(x)[self._variables] != self._wanted
        falsified = np.logical_and.reduceat(false_literals, self._starts)
        return self.constant + float(self._weights[falsified].sum())

    @property
    def has_model(self) -> bool:
        """False when the clauses are too long: k literals make 2^k Walsh terms."""
        return expandable(self._widths.tolist())

    def model(self) -> WalshModel:
        """The function's true Walsh terms."""
        return model_of(self.n, self._factors(), self.constant)

    def _factors(self) -> Iterator[Factor]:
        for start, width, weight in zip(self._starts, self._widths, self._weights, strict=True):
            literals = slice(start, start + width)
            table = np.zeros(1 << width)
            table[~self._wanted[literals] @ (1 << np.arange(width))] = weight
            yield Factor(tuple(self._variables[literals].tolist()), table)


def satisfiability(name: str, n: int, clauses: Sequence[Clause]) -> Problem:
    """The problem of satisfying as many clauses as possible."""
    satisfied = Falsified(n, clauses, [-1.0] * len(clauses), float(len(clauses)))
    return Problem(
        name,
        n,
        satisfied,
        bound=len(clauses),
        true_model=satisfied.model if satisfied.has_model else None,
        quantity="satisfied clauses",
    )
