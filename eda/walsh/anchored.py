"""A model in terms that vanish at one point, the anchor, so that each takes one evaluation.

Such a term is 1 where some variables have given levels, none of them the anchor's, and else 0.
Its own point is the anchor with those levels. Exact growth measures these terms, which can be far
fewer than the Walsh terms, so its points fix them where they would not fix a fit of Walsh terms.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from eda.arrays import Edge, Floats, Points
from eda.walsh.model import WalshModel

Cell = tuple[tuple[int, int], ...]
"""A term, as pairs of a variable and its level. The empty one is the constant."""


def merged(factors: Iterable[tuple[Edge, Floats]], sizes: Sequence[int]) -> dict[Edge, Floats]:
    """The same sum of tables, with each added to a largest one that holds its variables.

    A table may have a further last axis, as for the values of several models.
    """
    tables: dict[Edge, Floats] = {}
    holding: defaultdict[int, list[Edge]] = defaultdict(list)
    for edge, table in sorted(factors, key=lambda factor: -len(factor[0])):
        homes = min((holding[i] for i in edge), key=len)
        if home := next(filter(set(edge).issubset, homes), None):
            shape = [sizes[i] if i in edge else 1 for i in home]
            tables[home] += table.reshape(*shape, *table.shape[len(edge) :])
        else:
            tables[edge] = np.array(table)
            for i in edge:
                holding[i].append(edge)
    return tables


class AnchoredTerms:
    """The terms of one model. Any function with the same terms is fixed by their own points."""

    def __init__(self, model: WalshModel, anchor: Points, rounding: float) -> None:
        """`rounding` is how far one value of the model's function may be off."""
        self._space, self._anchor = model.space, anchor
        sums: defaultdict[Cell, float] = defaultdict(float)
        for edge, table in merged(model.factors(), model.space.sizes.tolist()).items():
            own = anchor[list(edge)].tolist()
            for axis, level in enumerate(own):
                others = np.arange(table.shape[axis]) != level
                along = np.moveaxis(table, axis, 0)
                along[others] -= along[level]
            for levels, value in np.ndenumerate(table):
                triples = zip(edge, levels, own, strict=True)
                sums[tuple((i, level) for i, level, old in triples if level != old)] += value
        large = (cell for cell, value in sums.items() if abs(value) > _floor(rounding, cell))
        self._cells: list[Cell] = sorted({(), *large}, key=lambda cell: (len(cell), cell))

    def points(self) -> Points:
        """Each term's own point."""
        points = np.tile(self._anchor, (len(self._cells), 1))
        for point, cell in zip(points, self._cells, strict=True):
            for variable, level in cell:
                point[variable] = level
        return points

    def coefficients(self, points: Points, values: Floats) -> Floats | None:
        """From a point for each term, and a column of values for each function, if those do."""
        by_variable = np.ascontiguousarray(points.T)
        shown = []
        for cell in self._cells:
            rows = np.arange(len(points))
            for variable, level in cell:
                rows = rows[by_variable[variable, rows] == level]
            shown.append(rows)
        starts = np.cumsum([0, *map(len, shown)])
        design = sparse.csc_array((np.ones(starts[-1]), np.concatenate(shown), starts))
        try:
            solution: Floats = splu(design).solve(values - values[0])
        except RuntimeError:  # singular
            return None
        solution[0] += values[0]
        return solution

    def model(self, coefficients: Floats, rounding: float) -> WalshModel:
        """One function's model, without the terms that are only its rounding."""
        sizes, tables = self._space.sizes.tolist(), dict[Edge, Floats]()
        for cell, value in zip(self._cells[1:], coefficients[1:].tolist(), strict=True):
            if abs(value) > _floor(rounding, cell):
                edge, levels = zip(*cell, strict=True)
                if edge not in tables:
                    tables[edge] = np.zeros([sizes[i] for i in edge])
                tables[edge][levels] = value
        whole = WalshModel(self._space, tables=merged(tables.items(), sizes))
        terms = {
            e: c for e, c in whole.terms.items() if e not in whole.tables and abs(c) > rounding
        }
        constant = whole.constant + float(coefficients[0])
        return WalshModel(self._space, terms, constant, tables=_above(whole.tables, rounding))


def _floor(rounding: float, cell: Cell) -> float:
    """A term rests on 2^order values."""
    return rounding * (1 << len(cell))


def _above(tables: Mapping[Edge, Floats], rounding: float) -> dict[Edge, Floats]:
    return {edge: table for edge, table in tables.items() if np.abs(table).max() > rounding}
