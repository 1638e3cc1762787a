"""An interaction as a small table: the value at each combination of its levels."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from eda.arrays import Edge, Points
from eda.explaining.findings import Findings
from eda.explaining.wording import level_text
from eda.text import edge_label

MOST_VARIABLES = 6
MOST_CELLS = 2**MOST_VARIABLES
"""Of variables with more levels than fit in so many cells, only some levels are shown."""

DIGITS = 3
"""The digits to which the differences within a table can be read."""


class Cell(NamedTuple):
    """A value, its place between the table's lowest and highest, and whether it is the point's."""

    text: str
    height: float
    chosen: bool
    measured: bool


class Grid(NamedTuple):
    """The first half of the variables runs down the table, and the rest across."""

    title: str
    down: list[str]
    across: list[tuple[str, list[str]]]
    """Each variable's name, and its level in each column."""
    rows: list[tuple[list[str], list[Cell]]]
    partial: bool


def grid(run: Findings, edge: Edge, point: Points) -> Grid:
    """The table of an edge, with the other variables as at the point."""
    baseline = run.reference.code
    space, most = run.model.space, int(MOST_CELLS ** (1 / len(edge)) + 1e-9)
    whole = math.prod(space.sizes[list(edge)].tolist()) <= MOST_CELLS
    levels = []
    for i in edge:
        size = int(space.sizes[i])
        spread = (
            np.arange(size)
            if whole or size <= most
            else space.variables[i].at(np.linspace(0, 1, most))
        )
        wanted = list(dict.fromkeys([int(point[i]), int(baseline[i]), *spread.tolist()]))
        shown = np.array(wanted[: len(spread)])
        ranks = space.variables[i].positions(shown) if space.ordered[i] else shown
        levels.append(shown[np.argsort(ranks)].tolist())
    points = np.tile(point, (math.prod(map(len, levels)), 1))
    points[:, edge] = list(product(*levels))
    values, measured = run.values_at(points)
    span = float(np.ptp(values)) or 1.0
    places = DIGITS - 1 - math.floor(math.log10(span))
    cells = (
        Cell(f"{round(value, places) + 0.0:.10g}", (value - values.min()) / span, *flags)
        for value, *flags in zip(
            values.tolist(), (points == point).all(axis=1).tolist(), measured.tolist(), strict=True
        )
    )
    half = (len(edge) + 1) // 2
    texts = [
        [level_text(space, i, number) for number in own]
        for i, own in zip(edge, levels, strict=True)
    ]
    columns, names = list(product(*texts[half:])), [space.labels[i] for i in edge]
    return Grid(
        title=edge_label(edge, space.labels),
        down=names[:half],
        across=[(name, [each[row] for each in columns]) for row, name in enumerate(names[half:])],
        rows=[(list(row), [next(cells) for _ in columns]) for row in product(*texts[:half])],
        partial=not whole,
    )
