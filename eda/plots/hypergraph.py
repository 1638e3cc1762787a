"""A picture of a Walsh model's hypergraph, alone or against the true one.

As in the paper, a variable is a circle that is filled if it has a term of its own, and a pair is a
line. A larger edge is a shaded region. One that lies inside another is not drawn again, or a trap
of 5 bits would be 16 regions.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from eda.arrays import Edge, Floats
from eda.plots.fonts import families, legible
from eda.plots.marks import (
    FALSE,
    FOUND,
    INK,
    MARGIN,
    MISSED,
    NEGATIVE,
    POSITIVE,
    SUSPECTED,
    UNSIGNED,
    Style,
    draw_pairs,
    draw_regions,
    draw_variables,
    frame,
)
from eda.plots.placement import place
from eda.walsh.model import WalshModel
from eda.walsh.terms import maximal_edges

MAX_DRAWN = 4000
"""The most terms of one kind that are drawn: the strongest."""

TANGLED = 4
"""The crowding past which single edges can no longer be followed by eye."""


class Hypergraph(NamedTuple):
    """What is drawn of a model: its terms, or those that a run has established."""

    terms: Mapping[Edge, float]
    signed: Sequence[bool]
    """Whether each variable has two levels. Only terms on such variables have a sign."""
    names: Sequence[str] | None
    suspected: frozenset[Edge] = frozenset()

    @classmethod
    def of(cls, model: "WalshModel | Hypergraph") -> "Hypergraph":
        """All the terms of a model."""
        if isinstance(model, Hypergraph):
            return model
        return cls(model.terms, (model.space.sizes == 2).tolist(), model.names)

    @property
    def n(self) -> int:
        """How many variables there are."""
        return len(self.signed)


def layout(model: WalshModel | Hypergraph) -> Floats:
    """A position for each variable, as an (n, 2) array, to share between drawings."""
    return place(model.n, maximal_edges(model.terms))


def hypergraph_figure(
    model: WalshModel | Hypergraph,
    *,
    truth: WalshModel | None = None,
    names: Sequence[str] | None = None,
    title: str | None = None,
    note: str | None = None,
    most: int | None = None,
) -> Figure:
    """A figure of a size that suits the model, ready for `savefig`.

    Of a tangled model alone, as measured data give, only the strongest interactions are drawn.
    So they are, under the model's own names, if it has more than `most` variables.
    `note` is a warning under the picture. Without one, a model fitted to data says that it is.
    """
    if note is None and isinstance(model, WalshModel) and model.dense is not None:
        note = "The model was fitted to data, so interactions may be missing or false."
    model = Hypergraph.of(model)
    lines = legible([title], [""]) if title else []
    if truth is None and (part := _legible_part(model, most)) is not model:
        shown, total = len(_interactions(part)), len(_interactions(model))
        among = f", among {part.n:,} of {model.n:,} variables" * (part.n < model.n)
        lines.append(f"the strongest {shown:,} of {total:,} interactions{among}")
        model, names = part, None if among else names
    positions = layout(model if truth is None else truth)
    extent = np.ptp(positions, axis=0) + 2 * MARGIN
    width, height = extent * min(0.75, 13 / extent.max())  # in inches
    figure = Figure(figsize=(max(width, 6.0), height + 1.0), dpi=170, layout="constrained")
    ax = figure.add_subplot()
    ax.set_title("\n".join(lines), color=INK, family=families(lines), parse_math=False)
    if note:
        figure.supxlabel(note, size=9, color=FALSE.colour)
    draw_hypergraph(ax, model, truth=truth, names=names, positions=positions)
    return figure


def draw_hypergraph(
    ax: Axes,
    model: WalshModel | Hypergraph,
    *,
    truth: WalshModel | None = None,
    names: Sequence[str] | None = None,
    positions: Floats | None = None,
    legend: bool = True,
) -> None:
    """Draw a model. Edges are coloured by sign or, given the truth, as found, missed or false."""
    model = Hypergraph.of(model)
    if positions is None:
        positions = layout(model if truth is None else truth)
    scale = frame(ax, positions)
    kinds = _by_sign(model) if truth is None else _against(model, truth)
    drawn = {style: _strongest(terms) for style, terms in kinds.items()}
    if truth is None:  # a region stands for the edges inside it, whatever their sign
        outermost = set(maximal_edges(edge for terms in drawn.values() for edge in terms))
    else:
        outermost = {edge for terms in drawn.values() for edge in maximal_edges(terms)}
    strongest = max((size for terms in drawn.values() for size in terms.values()), default=1.0)
    for style, terms in drawn.items():
        rivals = outermost if truth is None else outermost & terms.keys()
        crowding = _crowding(rivals, model.n)
        # A mistake stands out however small its coefficient.
        weights = {e: 1.0 if style.emphasis > 1 else size / strongest for e, size in terms.items()}
        regions = {e: weights[e] for e in terms if len(e) > 2 and e in outermost}
        pairs: dict[Edge, float] = {e: weights[e] for e in terms if len(e) == 2}
        draw_regions(ax, positions, regions, style, scale, crowding)
        draw_pairs(ax, positions, pairs, style, scale, crowding)
    filled = [bool(model.terms.get((variable,))) for variable in range(model.n)]
    draw_variables(ax, positions, filled, names or model.names, scale)
    if legend:
        _draw_legend(ax, kinds)


def _interactions(model: WalshModel | Hypergraph) -> dict[Edge, float]:
    return {edge: value for edge, value in model.terms.items() if len(edge) > 1 and value}


def _crowding(outermost: Iterable[Edge], n: int) -> float:
    """1 while the average variable is in two edges at most. Past that, edges are drawn fainter."""
    return max(1.0, sum(map(len, outermost)) / (2 * n))


def _legible_part(model: Hypergraph, most: int | None) -> Hypergraph:
    """The model, or its strongest interactions if it is a tangle or has too many variables."""
    terms, variables = dict(model.terms), set(range(model.n))
    if tangled := _crowding(maximal_edges(_interactions(model)), model.n) > TANGLED:
        weakest = sorted(map(abs, _interactions(model).values()), reverse=True)[: model.n][-1]
        terms = {e: c for e, c in terms.items() if len(e) == 1 or abs(c) >= weakest}
    if most is not None and model.n > most:
        variables = set()
        for edge in sorted(maximal_edges(terms), key=lambda edge: -abs(terms[edge])):
            if len(edge) > 1 and (not variables or len(variables.union(edge)) <= most):
                variables.update(edge)
    elif not tangled:
        return model
    places = {variable: place for place, variable in enumerate(sorted(variables))}
    kept = {tuple(places[i] for i in edge): edge for edge in terms if variables.issuperset(edge)}
    names = model.names or [f"x{i}" for i in range(model.n)]
    return Hypergraph(
        {own: terms[edge] for own, edge in kept.items()},
        [model.signed[i] for i in places],
        model.names if len(places) == model.n else [names[i] for i in places],
        frozenset(own for own, edge in kept.items() if edge in model.suspected),
    )


def _by_sign(model: Hypergraph) -> dict[Style, dict[Edge, float]]:
    kinds: dict[Style, dict[Edge, float]] = {
        SUSPECTED: {},
        POSITIVE: {},
        NEGATIVE: {},
        UNSIGNED: {},
    }
    for edge, value in _interactions(model).items():
        style = POSITIVE if value > 0 else NEGATIVE
        style = style if all(model.signed[i] for i in edge) else UNSIGNED
        kinds[SUSPECTED if edge in model.suspected else style][edge] = value
    return {style: kind for style, kind in kinds.items() if kind}


def _against(model: Hypergraph, truth: WalshModel) -> dict[Style, dict[Edge, float]]:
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


def _draw_legend(ax: Axes, kinds: Mapping[Style, Mapping[Edge, float]]) -> None:
    handles: list[Artist] = []
    for style, terms in kinds.items():
        cut = f" (strongest {MAX_DRAWN:,} drawn)" if len(terms) > MAX_DRAWN else ""
        label = f"{len(terms):,} {style.label}{cut}"
        handles.append(Line2D([], [], color=style.colour, ls=style.dashes, lw=2, label=label))
    if any(len(edge) > 2 for terms in kinds.values() for edge in terms):
        handles.append(
            Patch(fc=to_rgba(INK, 0.1), ec=to_rgba(INK, 0.5), label="3 or more variables")
        )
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
