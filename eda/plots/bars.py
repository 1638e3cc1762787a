"""Ranked amounts as bars, each with its error."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from eda.plots.fonts import families
from eda.plots.marks import FALSE, INK, NEGATIVE, POSITIVE

ROW_HEIGHT, PANEL_HEIGHT = 0.3, 0.8
"""In inches: a bar, and a panel's title and axis."""

LABEL_WIDTH = 48
"""In characters. A longer label gets a second line, and then an ellipsis."""

Bar = tuple[str, float, float | None]
"""A label, an amount and its standard error."""


def bars_figure(panels: Mapping[str, Sequence[Bar]], *, title: str, note: str = "") -> Figure:
    """One panel under another, on a shared scale. `note` warns of a poor model."""
    heights = [PANEL_HEIGHT + ROW_HEIGHT * len(bars) for bars in panels.values()]
    figure = Figure(figsize=(9, sum(heights) + PANEL_HEIGHT), dpi=150, layout="constrained")
    rows = [len(bars) + 1 for bars in panels.values()]
    axes = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=rows)[:, 0]
    for ax, (heading, bars) in zip(axes, panels.items(), strict=True):
        labels = [textwrap.fill(bar[0], LABEL_WIDTH, max_lines=2, placeholder="…") for bar in bars]
        ax.barh(
            range(len(bars)),
            [size for _, size, _ in bars],
            xerr=[error or float("nan") for *_, error in bars] if any(b[2] for b in bars) else None,
            color=[(POSITIVE if size > 0 else NEGATIVE).colour for _, size, _ in bars],
            ecolor=INK,
        )
        ax.set_yticks(range(len(bars)), labels, size=8, family=families(labels), parse_math=False)
        ax.set_ylim(len(bars), -1)
        ax.axvline(0, color=INK, linewidth=0.6)
        ax.set_title(heading, loc="left", size=10, color=INK)
        ax.tick_params(left=False, labelbottom=True, labelsize=8)
        ax.spines[["top", "right", "left"]].set_visible(False)
    figure.suptitle(title, color=INK)
    if note:
        figure.supxlabel(note, size=9, color=FALSE.colour)
    return figure
