"""The circles, lines and regions that a hypergraph is drawn with."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from scipy.spatial import ConvexHull

from eda.arrays import Edge, Floats
from eda.plots.fonts import families, legible


class Style(NamedTuple):
    """How one kind of edge looks. The colours stay apart for colour-blind readers."""

    label: str
    colour: str
    dashes: str = "solid"
    emphasis: float = 1.0


POSITIVE = Style("positive", "#2a78b5")
NEGATIVE = Style("negative", "#e0802b")
UNSIGNED = Style("unsigned (more than two levels)", "#3d9a80")
SUSPECTED = Style("only suspected", "#8a949c", "dotted")
FOUND = Style("found", "#6f93b0")
MISSED = Style("missed", "#e69f00", "dashed", emphasis=1.6)
FALSE = Style("false", "#c2185b", emphasis=1.6)
INK = "#25313c"

# Lengths are in units of the layout, where neighbours are about 1 apart.
NODE_RADIUS = 0.22
REGION_RADIUS = 0.36
MARGIN = 0.7
LINE_WIDTH = 0.06

SMALLEST_FONT, LARGEST_FONT = 3.5, 11.0
"""In points. Labels that would have to be smaller are left out."""

LONGEST_NAME = 18
"""In characters. A longer name loses its middle."""

CIRCLE = np.exp(2j * np.pi * np.arange(32) / 32).view(np.float64).reshape(-1, 2)
"""Points on the unit circle, with which a region's corners are rounded."""


def frame(ax: Axes, positions: Floats) -> float:
    """Fit the axes to the layout, and return how many points one unit then takes."""
    low, high = positions.min(axis=0) - MARGIN, positions.max(axis=0) + MARGIN
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()
    pixels = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size)
    return float((pixels / (high - low)).min() * 72 / ax.figure.dpi)


def draw_regions(
    ax: Axes,
    positions: Floats,
    weights: Mapping[Edge, float],
    style: Style,
    scale: float,
    crowding: float,
) -> None:
    """Shade each edge's hull. Spokes show its members, since a hull may cover others too."""
    outlines, spokes = [], []
    for edge in weights:
        members = positions[list(edge)]
        around = (members[:, None] + REGION_RADIUS * CIRCLE).reshape(-1, 2)
        hull = ConvexHull(around)
        outlines.append(around[hull.vertices])
        covered = (positions @ hull.equations[:, :2].T + hull.equations[:, 2] < 0).all(axis=1)
        if covered.sum() > len(edge) and crowding == 1:
            spokes += [(members.mean(axis=0), member) for member in members]
    strengths = [0.3 + 0.7 * weight for weight in weights.values()]
    width = min(1.2, 0.025 * scale) * style.emphasis
    regions = PolyCollection(
        outlines,
        facecolors=[to_rgba(style.colour, 0.16 * each / crowding**1.5) for each in strengths],
        edgecolors=[to_rgba(style.colour, 0.9 * each / crowding**0.8) for each in strengths],
        linewidths=width,
        linestyles=style.dashes,
        zorder=style.emphasis,
    )
    ax.add_collection(regions, autolim=False)
    lines = LineCollection(spokes, colors=style.colour, linewidths=width, linestyles="dotted")
    ax.add_collection(lines, autolim=False)


def draw_pairs(
    ax: Axes,
    positions: Floats,
    weights: Mapping[Edge, float],
    style: Style,
    scale: float,
    crowding: float,
) -> None:
    """Draw each pair as a line, wider for a weight nearer 1."""
    widest = min(2.6, LINE_WIDTH * scale) * style.emphasis / crowding**0.25
    lines = LineCollection(
        [positions[list(edge)] for edge in weights],
        colors=to_rgba(style.colour, 0.9 / crowding**0.5),
        linewidths=[widest * (0.2 + 0.8 * weight) for weight in weights.values()] or widest,
        linestyles=style.dashes,
        zorder=1 + style.emphasis,
    )
    ax.add_collection(lines, autolim=False)


def draw_variables(
    ax: Axes, positions: Floats, filled: Sequence[bool], names: Sequence[str] | None, scale: float
) -> None:
    """Numbers go inside the circles, and names under them."""
    diameter = 2 * NODE_RADIUS * (1.0 if names is None else 0.6)
    circles = EllipseCollection(
        diameter,
        diameter,
        0.0,
        units="xy",
        offsets=positions,
        offset_transform=ax.transData,
        facecolors=[INK if own_term else "white" for own_term in filled],
        edgecolors=INK,
        linewidths=min(1.0, 0.025 * scale),
        zorder=3,
    )
    ax.add_collection(circles, autolim=False)
    numbers = [str(variable) for variable in range(len(filled))]
    labels = numbers if names is None else [_shortened(str(name)) for name in names]
    labels = legible(labels, [f"x{number}" for number in numbers])
    if names is None:
        size = min(LARGEST_FONT, 1.3 * diameter * scale / max(2, len(labels[-1])))
    else:
        size = min(LARGEST_FONT, 1.6 * scale / max(5, np.percentile(list(map(_width, labels)), 80)))
    if size < SMALLEST_FONT:
        return
    family, backing = families(labels), {"fc": "white", "lw": 0, "alpha": 0.7, "pad": 0.5}
    for label, (x, y), own_term in zip(labels, positions, filled, strict=True):
        text = ax.text(x, y, label, size=size, ha="center", color=INK, zorder=4, parse_math=False)
        if names is None:
            text.set(va="center_baseline", color="white" if own_term else INK)
        else:
            text.set(y=y - 0.7 * diameter, va="top", family=family, bbox=backing)


def _width(label: str) -> int:
    """In Latin letters, of which a Chinese character takes two."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in label)


def _shortened(name: str) -> str:
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
