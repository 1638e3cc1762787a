"""A sum of Walsh terms, tables and a dense part, and its values. `WalshModel` is built on it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Edge, Floats, Indices, Points
from eda.space.space import Space
from eda.walsh.dense import Dense
from eda.walsh.posterior import ModelUncertainty
from eda.walsh.tables import centred, strength, table_at, table_on, term_table
from eda.walsh.terms import FlatTerms, Terms, checked_number, checked_terms


class WalshSeries:
    """The parts of a model. A term or table that holds an inactive variable is zero."""

    def __init__(
        self,
        n: int | Mapping[str, Iterable[Any]] | Space,
        terms: Mapping[Edge, float] | None = None,
        constant: float = 0.0,
        *,
        names: Iterable[object] | None = None,
        tables: Mapping[Edge, ArrayLike] | None = None,
        dense: Dense | None = None,
    ) -> None:
        self.space = Space.of(n, names)
        self.n = self.space.n
        two_level, self.tables = centred(tables or {}, self.space)
        self._terms, self._flat, shift = checked_terms(terms, two_level, self.space)
        self._constant = checked_number(constant, "the constant") + shift
        if dense is not None and not np.array_equal(dense.space.sizes, self.space.sizes):
            raise ValueError("the dense part is on another space than the model")
        self.dense = dense
        self.posterior: ModelUncertainty | None = None

    @property
    def names(self) -> tuple[str, ...] | None:
        """The variables' names, if they have any."""
        return self.space.names

    @names.setter
    def names(self, names: Iterable[object] | None) -> None:
        self.space = Space.of(self.space if self.space.named else self.n, names)

    @property
    def constant(self) -> float:
        """The model's mean over all points."""
        return self._constant + (0.0 if self.dense is None else float(self.dense.means.sum()))

    @constant.setter
    def constant(self, constant: float) -> None:
        self._constant = constant - (self.constant - self._constant)

    @cached_property
    def terms(self) -> dict[Edge, float]:
        """Each edge's coefficient, or its table's root mean square, the dense share included."""
        if self.dense is None and not self.tables:
            return self._terms
        sizes = self.space.sizes
        rates = 0 if self.dense is None else self.dense.rates
        singles = np.flatnonzero((rates > 0) & (sizes > 1)).tolist()
        edges = dict.fromkeys([*((i,) for i in singles), *self._terms, *self.tables])
        return Terms((edge, self._strength(edge)) for edge in edges)

    def _strength(self, edge: Edge) -> float:
        if self.dense is None and edge in self.tables:
            return strength(self.tables[edge])
        return strength(self.table(edge, [self.space.variables[i].knots for i in edge]))

    @cached_property
    def explicit_terms(self) -> dict[Edge, float]:
        """The same without the dense part."""
        return self._terms | {edge: strength(table) for edge, table in self.tables.items()}

    @property
    def flat(self) -> FlatTerms:
        """The explicit terms on two-level variables, as arrays."""
        return self._flat

    def factors(self) -> list[tuple[Edge, Floats]]:
        """The explicit part as a centred table for each edge, with an axis for each variable."""
        terms = [(edge, term_table(len(edge), value)) for edge, value in self._terms.items()]
        return terms + list(self.tables.items())

    @cached_property
    def by_level(self) -> bool:
        """Whether the explicit part is a plain sum of tables that level numbers index."""
        sizes = self.space.sizes
        full = (table.shape == tuple(sizes[list(edge)]) for edge, table in self.tables.items())
        return not self.space.conditional and all(full)

    def table(self, edge: Edge, levels: Sequence[Indices] | None = None) -> Floats:
        """What depends on just these variables, dense share included.

        `levels` gives the level numbers of each axis. By default they are all of a list's, and a
        few that are evenly spread over a range: `space.variables[i].knots`.
        """
        if levels is None:
            variables = [self.space.variables[i] for i in edge]
            levels = [own.knots if own.is_range else np.arange(own.size) for own in variables]
        levels = [np.asarray(own, dtype=np.int64) for own in levels]
        table = term_table(len(edge), self._terms[edge]) if edge in self._terms else None
        table = self.tables.get(edge, table)
        if table is None:
            table = np.zeros(list(map(len, levels)))
        else:
            table = table_on(self.space, edge, table, levels)
        return table if self.dense is None else table + self.dense.table(edge, levels)

    def at(self, points: Points) -> Floats:
        """The value at a point of level numbers, or at each row of them. They are not checked."""
        rows = points.reshape(-1, self.n)
        if self.by_level and not len(self.space.off_grid(rows)):
            values = self._looked_up(rows)
        else:
            values, marked = np.full(len(rows), self._constant), self.space.marked(rows)
            for edge, table in self.factors():
                values += table_at(self.space, edge, table, marked)
        if self.dense is not None:
            values += self.dense.at(rows)
        return values if points.ndim == 2 else values[0]

    def _looked_up(self, rows: Points) -> Floats:
        from eda.walsh.summing import sum_terms  # numba loads only when it is needed

        # One type and layout, so one compiled loop serves all. It reads only two-level columns.
        bits = np.array(rows, dtype=np.uint8, order="C", copy=not rows.flags.writeable or None)
        values = sum_terms(*self._flat, bits) + self._constant
        for edge, table in self.tables.items():
            values += table[tuple(rows[:, i] for i in edge)]
        return values
