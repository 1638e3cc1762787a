"""A picture of a Walsh model's hypergraph, alone or against the true one.

As in the paper, a variable is a circle that is filled if it has a term of its own, and a pair is a
line. A larger edge is a shaded region. One that lies inside another is not drawn again, or a trap
of 5 bits would be 16 regions.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from scipy.spatial import ConvexHull

from eda.arrays import Edge, Floats
from eda.walsh.model import WalshModel
from runners.plots.placement import place


class Style(NamedTuple):
    """How one kind of edge looks. The colours stay apart for colour-blind readers."""

    label: str
    colour: str
    dashes: str = "solid"
    emphasis: float = 1.0


POSITIVE = Style("positive", "#2a78b5")
NEGATIVE = Style("negative", "#e0802b")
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
MAX_DRAWN = 4000
"""The most terms of one kind that are drawn: the strongest."""

CIRCLE = np.exp(2j * np.pi * np.arange(32) / 32).view(np.float64).reshape(-1, 2)


def layout(model: WalshModel) -> Floats:
    """A position for each variable, as an (n, 2) array, to share between drawings."""
    return place(model.n, _maximal(model.terms))


def hypergraph_figure(
    model: WalshModel,
    *,
    truth: WalshModel | None = None,
    names: Sequence[str] | None = None,
    title: str | None = None,
) -> Figure:
    """A figure of a size that suits the model, ready for `savefig`."""
    positions = layout(model if truth is None else truth)
    extent = np.ptp(positions, axis=0) + 2 * MARGIN
    width, height = extent * min(0.75, 13 / extent.max())  # in inches
    figure = Figure(figsize=(max(width, 6.0), height + 1.0), dpi=170, layout="constrained")
    ax = figure.add_subplot()
    ax.set_title(title or "", color=INK, parse_math=False)
    draw_hypergraph(ax, model, truth=truth, names=names, positions=positions)
    return figure


def draw_hypergraph(
    ax: Axes,
    model: WalshModel,
    *,
    truth: WalshModel | None = None,
    names: Sequence[str] | None = None,
    positions: Floats | None = None,
    legend: bool = True,
) -> None:
    """Draw a model. Edges are coloured by sign or, given the truth, as found, missed or false."""
    if positions is None:
        positions = layout(model if truth is None else truth)
    scale = _frame(ax, positions)
    kinds = _by_sign(model) if truth is None else _against(model, truth)
    drawn = {style: _strongest(terms) for style, terms in kinds.items()}
    if truth is None:  # a region stands for the edges inside it, whatever their sign
        outermost = set(_maximal(edge for terms in drawn.values() for edge in terms))
    else:
        outermost = {edge for terms in drawn.values() for edge in _maximal(terms)}
    strongest = max((size for terms in drawn.values() for size in terms.values()), default=1.0)
    for style, terms in drawn.items():
        rivals = outermost if truth is None else outermost & terms.keys()
        crowding = max(1.0, sum(map(len, rivals)) / (2 * model.n))
        # A mistake stands out however small its coefficient.
        weights = {e: 1.0 if style.emphasis > 1 else size / strongest for e, size in terms.items()}
        regions = {e: weights[e] for e in terms if len(e) > 2 and e in outermost}
        pairs: dict[Edge, float] = {e: weights[e] for e in terms if len(e) == 2}
        _draw_regions(ax, positions, regions, style, scale, crowding)
        _draw_pairs(ax, positions, pairs, style, scale, crowding)
    _draw_variables(ax, positions, model, names or model.names, scale)
    if legend:
        _draw_legend(ax, kinds)


def _interactions(model: WalshModel) -> dict[Edge, float]:
    return {edge: value for edge, value in model.terms.items() if len(edge) > 1 and value}


def _by_sign(model: WalshModel) -> dict[Style, dict[Edge, float]]:
    terms = _interactions(model)
    return {
        POSITIVE: {edge: value for edge, value in terms.items() if value > 0},
        NEGATIVE: {edge: value for edge, value in terms.items() if value < 0},
    }


def _against(model: WalshModel, truth: WalshModel) -> dict[Style, dict[Edge, float]]:
    learned, true = _interactions(model), _interactions(truth)
    return {
        FOUND: {edge: value for edge, value in learned.items() if edge in true},
        MISSED: {edge: value for edge, value in true.items() if edge not in learned},
        FALSE: {edge: value for edge, value in learned.items() if edge not in true},
    }


def _strongest(terms: Mapping[Edge, float]) -> dict[Edge, float]:
    """The sizes of the terms that are drawn, weakest first so that the strongest lie on top."""
    ranked = sorted(terms, key=lambda edge: (abs(terms[edge]), len(edge)))
    return {edge: abs(terms[edge]) for edge in ranked[-MAX_DRAWN:]}


def _maximal(edges: Iterable[Edge]) -> list[Edge]:
    """The edges that lie inside no other."""
    holders: dict[int, set[int]] = defaultdict(set)
    kept: list[Edge] = []
    for edge in sorted(edges, key=len, reverse=True):
        if not set.intersection(*(holders[variable] for variable in edge)):
            for variable in edge:
                holders[variable].add(len(kept))
            kept.append(edge)
    return kept


def _frame(ax: Axes, positions: Floats) -> float:
    """Fit the axes to the layout, and return how many points one unit then takes."""
    low, high = positions.min(axis=0) - MARGIN, positions.max(axis=0) + MARGIN
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()
    pixels = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size)
    return float((pixels / (high - low)).min() * 72 / ax.figure.dpi)


def _draw_regions(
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


def _draw_pairs(
    ax: Axes,
    positions: Floats,
    weights: Mapping[Edge, float],
    style: Style,
    scale: float,
    crowding: float,
) -> None:
    widest = min(2.6, LINE_WIDTH * scale) * style.emphasis / crowding**0.25
    lines = LineCollection(
        [positions[list(edge)] for edge in weights],
        colors=to_rgba(style.colour, 0.9 / crowding**0.5),
        linewidths=[widest * (0.2 + 0.8 * weight) for weight in weights.values()] or widest,
        linestyles=style.dashes,
        zorder=1 + style.emphasis,
    )
    ax.add_collection(lines, autolim=False)


def _draw_variables(
    ax: Axes, positions: Floats, model: WalshModel, names: Sequence[str] | None, scale: float
) -> None:
    """Numbers go inside the circles, and names under them."""
    filled = [bool(model.terms.get((variable,))) for variable in range(model.n)]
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
    labels = [_shortened(str(label)) for label in names or range(model.n)]
    if names is None:
        size = min(LARGEST_FONT, 1.3 * diameter * scale / max(2, len(labels[-1])))
    else:
        size = min(LARGEST_FONT, 1.6 * scale / max(5, np.percentile(list(map(len, labels)), 80)))
    if size < SMALLEST_FONT:
        return
    halo = [withStroke(linewidth=size / 4, foreground="white")]
    for label, (x, y), own_term in zip(labels, positions, filled, strict=True):
        text = ax.text(x, y, label, size=size, ha="center", color=INK, zorder=4, parse_math=False)
        if names is None:
            text.set(va="center_baseline", color="white" if own_term else INK)
        else:
            text.set(y=y - 0.7 * diameter, va="top", path_effects=halo)


def _shortened(name: str) -> str:
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _draw_legend(ax: Axes, kinds: Mapping[Style, Mapping[Edge, float]]) -> None:
    handles: list[Artist] = []
    for style, terms in kinds.items():
        cut = f" (strongest {MAX_DRAWN:,} drawn)" if len(terms) > MAX_DRAWN else ""
        label = f"{len(terms):,} {style.label}{cut}"
        handles.append(Line2D([], [], color=style.colour, ls=style.dashes, lw=2, label=label))
    if any(len(edge) > 2 for terms in kinds.values() for edge in terms):
        handles.append(Patch(fc=to_rgba(INK, 0.1), ec=to_rgba(INK, 0.5), label="3 or more bits"))
    handles.append(Line2D([], [], color=INK, marker="o", ls="", label="has its own term"))
    ax.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, 0.0),
        ncols=len(handles),
        frameon=False,
        fontsize=8,
        columnspacing=1.2,
        handlelength=1.6,
        handletextpad=0.5,
    )
