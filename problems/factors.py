"""Functions that are sums of small lookup tables, and their true Walsh terms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from eda.arrays import Edge, Floats, Indices
from eda.limits import MAX_TABLE_CELLS
from eda.walsh.model import WalshModel
from eda.walsh.transform import table_terms
from problems.problem import Problem

CANCELLED = 1e-13
"""A coefficient this small beside the parts that were added to make it is a rounded zero."""

GRID = 2.0**-32
"""Random values are multiples of this, so that their sum is the same in any order."""


class Factor(NamedTuple):
    """A lookup table. Bit j of an index into `table` is the value of variable `scope[j]`."""

    scope: tuple[int, ...]
    table: Floats


class FactorSum:
    """The sum of some factors, as a function of x."""

    def __init__(self, n: int, factors: Sequence[Factor]) -> None:
        self.n = n
        self.factors = factors
        widths = np.array([len(scope) for scope, _ in factors])
        self._variables = np.array([v for scope, _ in factors for v in scope])
        self._scope_starts = np.cumsum(widths) - widths
        self._shifts = np.arange(widths.sum()) - np.repeat(self._scope_starts, widths)
        self._cells = np.concatenate([table for _, table in factors])
        self._table_starts = np.cumsum(1 << widths) - (1 << widths)

    def __call__(self, x: Indices) -> float:
        bits = np.asarray(x, dtype=np.int64)[self._variables] << self._shifts
        indices = np.add.reduceat(bits, self._scope_starts)
        return float(self._cells[self._table_starts + indices].sum())

    def model(self) -> WalshModel:
        """The function's true Walsh terms."""
        return model_of(self.n, self.factors)


def factor_problem(
    name: str,
    n: int,
    factors: Sequence[Factor],
    *,
    optimum: float | None,
    bound: float | None = None,
) -> Problem:
    """The problem of maximising a sum of factors."""
    function = FactorSum(n, factors)
    return Problem(name, n, function, optimum=optimum, bound=bound, true_model=function.model)


def expandable(widths: Iterable[int]) -> bool:
    """Whether factors of these widths are small enough to be written out as tables."""
    too_wide = MAX_TABLE_CELLS.bit_length()
    return sum(1 << min(width, too_wide) for width in widths) <= MAX_TABLE_CELLS


def ones_in_each_index(width: int) -> Indices:
    """For each cell of a table over `width` variables, how many of them are 1."""
    return np.bitwise_count(np.arange(1 << width)).astype(np.int64)


def on_grid(values: Floats) -> Floats:
    """Round random values so that a point can reach the computed optimum to the last digit."""
    return np.round(values / GRID) * GRID


def model_of(n: int, factors: Iterable[Factor], constant: float = 0.0) -> WalshModel:
    """Add up the Walsh terms of some factors, leaving out those that cancel."""
    totals: dict[Edge, float] = defaultdict(float)
    sizes: dict[Edge, float] = defaultdict(float)
    for scope, table in factors:
        for edge, coefficient in table_terms(scope, table).items():
            totals[edge] += coefficient
            sizes[edge] += abs(coefficient)
    constant += totals.pop((), 0.0)
    terms = {edge: total for edge, total in totals.items() if abs(total) > CANCELLED * sizes[edge]}
    return WalshModel(n, terms, constant)
