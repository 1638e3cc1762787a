"""Mean ± σ of each coefficient of a subset Walsh transform, as in the paper's figures."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eda.plots.marks import INK, NEGATIVE, POSITIVE
from eda.walsh.subset import Probe

COLOURS = {"yes": POSITIVE.colour, "partial": NEGATIVE.colour, "no": "#aab3bb"}
"""The colour of each status in Table I."""

MAX_SHOWN = 63
"""All the coefficients of six variables. Of a larger subset, only the largest are shown."""


def coefficients_figure(probes: Mapping[str, Probe]) -> Figure:
    """A figure with one panel for each probe, under its title."""
    figure = Figure(figsize=(11, 0.3 + 2.9 * len(probes)), dpi=150, layout="constrained")
    panels = figure.subplots(len(probes), squeeze=False)[:, 0]
    for ax, (title, probe) in zip(panels, probes.items(), strict=True):
        _draw(ax, probe, title)
    panels[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderpad=0)
    return figure


def _draw(ax: Axes, probe: Probe, title: str) -> None:
    ranked = sorted(probe.status, key=lambda edge: -abs(probe.mean[edge]) - probe.std[edge])
    edges = sorted(ranked[:MAX_SHOWN], key=lambda edge: (len(edge), edge))
    if len(edges) < len(ranked):
        title += f" (the largest {len(edges)} of {len(ranked):,})"
    ax.axhline(0, color=COLOURS["no"], linewidth=0.6)
    labels = [",".join(map(str, edge)) for edge in edges]
    ax.set_xticks(range(len(edges)), labels, rotation=90, fontsize=7.5)
    ticks = ax.get_xticklabels()
    for status, colour in COLOURS.items():
        places = [place for place, edge in enumerate(edges) if probe.status[edge] == status]
        means = [probe.mean[edges[place]] for place in places]
        deviations = [probe.std[edges[place]] for place in places]
        ax.vlines(places, 0, means, color=colour, alpha=0.25, linewidth=5)
        ax.errorbar(
            places,
            means,
            deviations if status == "partial" else None,
            fmt="." if status == "no" else "o",
            color=colour,
            markersize=4.5,
            capsize=3,
            label=status,
        )
        for place in places:
            ticks[place].set_color(colour if status == "no" else INK)
    ax.set_title(title, loc="left", color=INK, parse_math=False)
    ax.set(xlim=(-1, len(edges)), ylabel="mean ± σ")
    ax.spines[["top", "right"]].set_visible(False)
