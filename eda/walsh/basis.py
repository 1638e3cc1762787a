"""Walsh functions on any levels: what W_i is for a variable that is not a bit.

A variable has one or more contrasts, which are functions of its level with mean 0. A bit's only
contrast is W_i. A term is a product of contrasts of different variables, so on bits a term is
its edge. The contrasts of an inactive variable are zero, and so is every term that holds it.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eda.arrays import Edge, Floats, Points
from eda.space.space import Space
from eda.space.variable import INACTIVE
from eda.walsh.axes import along_axis, contrasts, curve_contrasts
from eda.walsh.dense import Dense
from eda.walsh.model import WalshModel

Term = tuple[int, ...]
"""A sorted tuple of contrasts."""


class Basis:
    """The contrasts of a space, numbered through all its variables."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._tables = list(map(contrasts, space.variables))
        counts = [table.shape[1] for table in self._tables]
        self._starts: list[int] = np.cumsum([0, *counts]).tolist()
        self.owners = np.repeat(np.arange(space.n), counts)
        """The variable of each contrast."""
        places = 1 + np.arange(len(self.owners)) - np.repeat(self._starts[:-1], counts)
        self.frequencies = np.where(space.continuous[self.owners], places, 1)
        """Which cosine of a continuous variable each contrast is, and 1 for the other contrasts."""
        self.singles: list[Term] = [(contrast,) for contrast in range(len(self.owners))]

    def spins(self, points: Points) -> Floats:
        """A row for each contrast, with its value at each point."""
        space = self.space
        if space.binary:
            return np.asarray(2.0 * np.ascontiguousarray(points.T) - 1.0)
        marked, spins = space.marked(points), np.empty((len(self.owners), len(points)))
        if space.continuous.any():
            curves = curve_contrasts(space.positions(marked)[space.continuous[space.ordered]])
            spins[space.continuous[self.owners]] = np.concatenate(curves.transpose(0, 2, 1))
        off_grid = set(space.off_grid(marked).tolist())
        for i in np.flatnonzero(~space.continuous).tolist():
            table, rows = self._tables[i], slice(self._starts[i], self._starts[i + 1])
            if i in off_grid:
                spins[rows] = along_axis(space.variables[i], table, marked[:, i].astype(int)).T
            else:
                spins[rows] = table[marked[:, i]].T
        if space.conditional:
            spins[marked.T[self.owners] == INACTIVE] = 0
        return spins

    def kernel_spectrum(self, rates: Floats) -> tuple[Floats, Floats]:
        """The mean of each variable's factor in the kernel, and each contrast's share over it."""
        sizes = self.space.sizes
        means = 1 - (1 - np.exp(-rates)) * (sizes - 1) / sizes
        ratios = ((1 - means) / means)[self.owners]
        for i in np.flatnonzero(self.space.ordered).tolist():
            own, table = self.space.variables[i], self._tables[i]
            factor = np.exp(-rates[i] * own.distances(own.knots, own.knots))
            duals, means[i] = table / (table**2).sum(axis=0), factor.mean()
            ratios[self._starts[i] : self._starts[i + 1]] = (factor @ duals * duals).sum(
                axis=0
            ) / means[i]
        return means, ratios

    def edge_of(self, term: Term) -> Edge:
        """The variables of a term."""
        return tuple(self.owners[list(term)].tolist())

    def terms_of(self, edge: Edge) -> Iterable[Term]:
        """All the terms on an edge."""
        return product(*(range(self._starts[i], self._starts[i + 1]) for i in edge))

    def count(self, edge: Edge) -> int:
        """How many terms an edge has."""
        return prod(self._starts[i + 1] - self._starts[i] for i in edge)

    def model(
        self,
        terms: Sequence[Term],
        coefficients: Floats,
        dense: Dense | None = None,
        floor: float = 0.0,
    ) -> WalshModel:
        """The model with these coefficients, less what is below `floor`. () is the constant."""
        plain: dict[Edge, float] = {}
        tables: dict[Edge, Floats] = {}
        for term, coefficient in zip(terms, coefficients.tolist(), strict=True):
            if term and abs(coefficient) <= floor:
                continue
            edge = self.edge_of(term)
            if all(len(self._tables[i]) == 2 for i in edge):
                plain[edge] = coefficient
                continue
            pairs = zip(edge, term, strict=True)
            axes = [self._tables[i][:, contrast - self._starts[i]] for i, contrast in pairs]
            tables[edge] = tables.get(edge, 0.0) + coefficient * reduce(np.multiply.outer, axes)
        # The contrasts of unordered levels sum to zero, so large coefficients can cancel.
        tables = {edge: table for edge, table in tables.items() if np.abs(table).max() > floor}
        constant = plain.pop((), 0.0)
        return WalshModel(self.space, plain, constant, tables=tables, dense=dense)


class Columns:
    """Works out a fixed list of terms at any points, a whole order at a time."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._count = len(terms)
        orders = np.array([len(term) for term in terms])
        self._groups = [
            (rows, np.array([terms[row] for row in rows.tolist()]))
            for order in np.unique(orders[orders > 0])
            for rows in [np.flatnonzero(orders == order)]
        ]

    def __call__(self, spins: NDArray[Any]) -> NDArray[Any]:
        """A row for each term, with its value at each point."""
        columns = np.ones((self._count, spins.shape[1]), dtype=spins.dtype)
        for rows, members in self._groups:
            values = spins[members[:, 0]]
            for contrast in members.T[1:]:
                values *= spins[contrast]
            columns[rows] = values
        return columns
