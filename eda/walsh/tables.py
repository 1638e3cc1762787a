"""Tables of levels, split into centred parts. They extend Walsh terms to more than two levels.

A centred table averages to zero along each of its axes. Every function is a sum of such tables,
one for each set of variables, in exactly one way: its functional ANOVA decomposition. The table of
a Walsh term is its coefficient times W_K.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Edge, Floats, Indices, Points
from eda.space.space import Space
from eda.walsh.axes import along_axis
from eda.walsh.terms import checked_variables
from eda.walsh.transform import table_terms

ROUNDING = 32 * float(np.finfo(np.float64).eps)
"""A part below this share of the tables that it came from is an error of the averaging."""

BLOCK_CELLS = 1 << 22
"""A table is read in blocks of points, whose arrays have at most about this many cells."""


def centred(
    tables: Mapping[Edge, ArrayLike], space: Space
) -> tuple[dict[Edge, float], dict[Edge, Floats]]:
    """The same sum as Walsh terms, with the constant under (), and read-only centred tables."""
    parts: dict[Edge, Floats] = {}
    floors: dict[Edge, float] = {}
    lengths: dict[int, int] = {}
    for spelling, given in tables.items():
        edge, table = _checked(spelling, given, space)
        for i, length in zip(edge, table.shape, strict=True):
            if lengths.setdefault(i, length) != length:
                raise ValueError(f"the tables' axes for {space.labels[i]} differ in length")
        floor = ROUNDING * float(np.abs(table).max())
        for within, part in _split(edge, table, floor):
            parts[within] = parts[within] + part if within in parts else part
            floors[within] = floors.get(within, 0.0) + floor
    kept = {edge: part for edge, part in parts.items() if np.abs(part).max() > floors[edge]}
    terms = {edge: float(kept.pop(edge)) for edge in list(kept) if not kept[edge].ndim}
    return terms, {edge: _recentred(edge, table) for edge, table in kept.items()}


def term_table(order: int, coefficient: float) -> Floats:
    """The table of a Walsh term on this many variables."""
    return reduce(np.multiply.outer, [np.array([-1.0, 1.0])] * order, np.array(coefficient))


def table_at(space: Space, edge: Edge, table: Floats, marked: Points) -> Floats:
    """A table's value at each marked point, which may lie between its entries."""
    blocks, variables = [], [space.variables[i] for i in edge]
    for rows in np.array_split(
        marked.astype(np.int64), 1 + len(marked) * table.size // BLOCK_CELLS
    ):
        values = along_axis(variables[0], table, rows[:, edge[0]])
        for own, i, length in zip(variables[1:], edge[1:], table.shape[1:], strict=True):
            weights = along_axis(own, np.eye(length), rows[:, i])
            values = np.einsum("pa,pa...->p...", weights, values)
        blocks.append(values)
    return np.concatenate(blocks)


def table_on(space: Space, edge: Edge, table: Floats, levels: Sequence[Indices]) -> Floats:
    """A table's values at each combination of these levels of its variables."""
    for i, own in zip(edge, levels, strict=True):
        table = np.moveaxis(along_axis(space.variables[i], table, own), 0, -1)
    return table


def strength(table: Floats) -> float:
    """A centred table as one number: its Walsh coefficient, or else its root mean square."""
    if set(table.shape) <= {2}:
        return float(table.flat[-1])
    unit = np.abs(table).max() or 1.0  # squares of very large values would overflow
    return float(unit * np.sqrt(np.mean((table / unit) ** 2)))


def _split(edge: Edge, table: Floats, floor: float, axis: int = 0) -> Iterator[tuple[Edge, Floats]]:
    """The parts of a table that is centred along the axes before `axis`. A term is a 0-d array."""
    if set(table.shape) <= {2}:
        for within, coefficient in table_terms(edge, table.ravel(order="F")).items():
            if within[:axis] == edge[:axis]:
                yield within, np.array(coefficient)
    elif axis == len(edge):
        yield edge, table
    else:
        mean = table.mean(axis=axis)
        if np.abs(mean).max() > floor:  # a centred table is kept to the last digit
            yield from _split(edge[:axis] + edge[axis + 1 :], mean, floor, axis)
            table = table - np.expand_dims(mean, axis)
        yield from _split(edge, table, floor, axis + 1)


def _recentred(edge: Edge, table: Floats) -> Floats:
    """A part without the rounding errors that the removal of larger parts left in its means."""
    *_, (_, table) = _split(edge, table, ROUNDING * float(np.abs(table).max()))
    table.flags.writeable = False
    return table


def _checked(spelling: Edge, given: ArrayLike, space: Space) -> tuple[Edge, Floats]:
    """A table with its variables, and its axes, in rising order."""
    variables = checked_variables(spelling, space.n, "a table's edge")
    shape = tuple(space.sizes[list(variables)].tolist())
    try:
        table = np.array(given, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"the table on {variables} must be an array of numbers") from None
    if table.shape not in (shape, tuple(space.knots[list(variables)].tolist())):
        raise ValueError(f"the table on {variables} must have shape {shape}, not {table.shape}")
    if not np.isfinite(table).all():
        raise ValueError(f"the table on {variables} must be finite")
    return tuple(sorted(variables)), table.transpose(np.argsort(variables))
