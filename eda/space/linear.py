"""Bounds as rows of inequalities: which points meet them, and the list of all that do."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eda.arrays import Flags, Floats, Indices, Points
from eda.compiled import compiled
from eda.limits import MAX_CONSTRAINT_CELLS
from eda.space.constraints import Bound, Summand
from eda.space.lattice import Lattice
from eda.space.variable import MOST_TRIED

Wide = NDArray[np.uint16]
"""Points of any space in one type, so that each loop is compiled once."""

MAX_LISTED_CELLS = 2**26
"""The most level numbers in a list of points, which then takes 128 MiB."""

STEPS_PER_CELL = 8
"""A listing gives up after so many steps for each level number that it may hold."""


class Rows(NamedTuple):
    """Row c says that the sum over i of loads[c, offsets[i] + x_i] is at most limits[c]."""

    offsets: Indices
    loads: Floats
    limits: Floats
    units: Floats
    """The mean range of a variable in each row, by which rows are compared."""
    row_starts: Indices
    rows: Indices
    """Variable i is in the rows rows[row_starts[i] : row_starts[i + 1]]."""
    member_starts: Indices
    members: Indices
    """Row c holds the variables members[member_starts[c] : member_starts[c + 1]]."""
    ranks: Wide
    """For a variable of many levels, its levels in the order of their loads in each row."""


def build_rows(
    lattice: Lattice, bounds: Sequence[Bound], terms: Sequence[Mapping[int, Summand]]
) -> Rows:
    """One row for each of the bounds' signs, in their order, and then those of the conditions."""
    conditions, offsets, starts = lattice.condition_rows(), lattice.offsets, lattice.offsets[:-1]
    count = sum(len(bound.signs) for bound in bounds) + len(conditions)
    if count * offsets[-1] > MAX_CONSTRAINT_CELLS:
        raise ValueError(
            f"{count:,} inequalities on {offsets[-1]:,} levels are past the limit of "
            f"{MAX_CONSTRAINT_CELLS:,} for their product"
        )
    sums = chain(
        (
            ({i: term(lattice.numbers(i)) for i, term in own.items()}, bound.total, bound.signs)
            for bound, own in zip(bounds, terms, strict=True)
        ),
        ((parts, total, (1,)) for parts, total in conditions),
    )
    loads, limits = np.zeros((count, offsets[-1])), np.empty(count)
    row = 0
    for parts, total, signs in sums:
        for i, part in parts.items():
            loads[row, offsets[i] : offsets[i + 1]] = part
        own, slack = _on_a_grid(loads[row], total, starts)
        for sign in signs:
            loads[row], limits[row] = sign * own, sign * total + slack
            row += 1
    ranks = np.zeros(loads.shape, dtype=np.uint16)
    for i in np.flatnonzero(lattice.sizes > MOST_TRIED).tolist():
        places = slice(offsets[i], offsets[i + 1])
        ranks[:, places] = np.argsort(loads[:, places], kind="stable")
    ranges = np.maximum.reduceat(loads, starts, 1) - np.minimum.reduceat(loads, starts, 1)
    inside = ranges > 0
    units = ranges.sum(axis=1) / np.maximum(inside.sum(axis=1), 1)
    return Rows(offsets, loads, limits, units, *_by_row(inside.T), *_by_row(inside), ranks)


def _on_a_grid(loads: Floats, total: float, starts: Indices) -> tuple[Floats, float]:
    """The loads as multiples of a tiny power of two, and the slack that this rounding needs.

    Every sum of them is then exact in any order, so no two loops disagree about a point.
    """
    step = 4 * np.spacing(np.maximum.reduceat(np.abs(loads), starts).sum() + abs(total))
    rounded = np.round(loads / step) * step
    return rounded, float(step * (1 + np.logical_or.reduceat(rounded != loads, starts).sum()))


def _by_row(flags: Flags) -> tuple[Indices, Indices]:
    """Where each row's entries start, and their columns."""
    return np.append(0, np.cumsum(flags.sum(axis=1))), np.nonzero(flags)[1].copy()


def wide(points: Points | Indices) -> Wide:
    """A new matrix of the points, as compiled loops take them."""
    return np.array(points, dtype=np.uint16, order="C", ndmin=2)


def least_totals(rows: Rows) -> Floats:
    """The lowest sum that each row can have by itself."""
    least: Floats = np.minimum.reduceat(rows.loads, rows.offsets[:-1], 1).sum(axis=1)
    return least


@compiled
def first_broken(rows: Rows, points: Wide) -> Indices:
    """The first row that each point breaks, or -1."""
    offsets, loads, limits = rows.offsets, rows.loads, rows.limits
    broken = np.full(len(points), -1)
    for k in range(len(points)):
        for row in range(len(limits)):
            total = 0.0
            for i in range(len(offsets) - 1):
                total += loads[row, offsets[i] + points[k, i]]
            if total > limits[row]:
                broken[k] = row
                break
    return broken


def list_points(rows: Rows, most: int) -> Wide | None:
    """All points that meet the rows. None if there are more, or they are too hard to find."""
    n = len(rows.offsets) - 1
    points = np.empty((min(most, MAX_LISTED_CELLS // n), n), dtype=np.uint16)
    extra = rows.loads - np.repeat(
        np.minimum.reduceat(rows.loads, rows.offsets[:-1], 1), np.diff(rows.offsets), axis=1
    )
    cells = int(np.diff(rows.offsets).clip(max=MOST_TRIED).sum())
    steps = STEPS_PER_CELL * ((len(points) + 1) * cells + int(rows.offsets[-1]))
    count = _backtrack(rows._replace(loads=extra), rows.limits - least_totals(rows), points, steps)
    return None if count < 0 else points[:count].copy()


@compiled
def _backtrack(rows: Rows, room: Floats, points: Wide, steps: int) -> int:
    """Fill in the points in order, and return their number, or -1 on giving up.

    No load is negative here, so a branch is dead as soon as it uses up a row's room.
    """
    offsets, loads, row_starts, own_rows = rows.offsets, rows.loads, rows.row_starts, rows.rows
    n = len(offsets) - 1
    levels = np.full(n, -1)
    count, i = 0, 0
    for _ in range(steps):
        old, fits = levels[i], True
        new = old + 1 if offsets[i] + old + 1 < offsets[i + 1] else -1
        for place in range(row_starts[i], row_starts[i + 1]):
            row = own_rows[place]
            room[row] += loads[row, offsets[i] + old] if old >= 0 else 0.0
            room[row] -= loads[row, offsets[i] + new] if new >= 0 else 0.0
            fits = fits and room[row] >= 0
        levels[i] = new
        if new < 0:
            i -= 1
            if i < 0:
                return count
        elif fits and i < n - 1:
            i += 1
        elif fits:
            if count == len(points):
                break
            for j in range(n):
                points[count, j] = levels[j]
            count += 1
    return -1
