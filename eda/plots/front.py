"""Outcomes against each other, with the front among them."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from eda.arrays import Flags, Floats
from eda.plots.marks import INK, NEGATIVE, POSITIVE
from eda.plots.progress import MOST_DOTS, near
from eda.search.goal import Goal, Outcomes

MOST_PANELS, ACROSS = 9, 3


def front_figure(
    goal: Goal,
    columns: Mapping[str, Floats],
    bounds: Sequence[float],
    front: Sequence[Outcomes],
    marked: Mapping[str, Outcomes],
) -> Figure:
    """A panel for each two objectives, and for the first against each other required outcome.

    `bounds` has one for each requirement, and `marked` up to two points by their labels.
    """
    others = [name for name in goal.signs if name not in goal.objectives]
    pairs = [*combinations(goal.objectives, 2), *((goal.first, name) for name in others)]
    pairs = pairs[:MOST_PANELS]
    across = min(len(pairs), ACROSS)
    down = -(-len(pairs) // across)
    figure = Figure(figsize=(10, down * (5.5, 4.2, 3.2)[across - 1]), layout="constrained")
    shown = np.array([_is_shown(columns[name], sign) for name, sign in goal.signs.items()])
    shown_by = dict(zip(goal.signs, shown, strict=True))
    for place, (y, x) in enumerate(pairs, 1):
        ax = figure.add_subplot(down, across, place, xlabel=_label(goal, x), ylabel=_label(goal, y))
        rows = np.flatnonzero(shown_by[x] & shown_by[y])
        rows = rows[:: 1 + len(rows) // MOST_DOTS]
        ax.plot(
            columns[x][rows],
            columns[y][rows],
            "o",
            color="#9aa4ad",
            alpha=0.6,
            ms=4,
            mew=0,
            label="an evaluation",
        )
        if front:
            own = [[each[name] for each in front] for name in (x, y)]
            ax.plot(*own, "o", color=POSITIVE.colour, ms=6, mew=0, label="the front")
        styles = [("o", INK, 12), ("s", NEGATIVE.colour, 9)]
        for (label, each), (marker, colour, size) in zip(marked.items(), styles, strict=False):
            ax.plot(
                each[x],
                each[y],
                marker,
                color=colour,
                fillstyle="none",
                ms=size,
                mew=1.6,
                label=label,
            )
        for requirement, bound in zip(goal.requirements, bounds, strict=True):
            if requirement.outcome in (x, y) and np.isfinite(bound):
                line = ax.axvline if requirement.outcome == x else ax.axhline
                line(bound, color=INK, linestyle="dashed", linewidth=0.8, label="a requirement")
    legend = {str(line.get_label()): line for ax in figure.axes for line in ax.lines}
    figure.legend(
        legend.values(), legend, loc="outside upper center", ncols=len(legend), frameon=False
    )
    return figure


def _label(goal: Goal, name: str) -> str:
    better = "higher" if goal.signs[name] > 0 else "lower"
    return f"{name} ({better} is better)" if name in goal.objectives else name


def _is_shown(values: Floats, sign: float) -> Flags:
    """Whether each value is finite, and not so far off as to squash the others."""
    shown = np.isfinite(values)
    if shown.any():
        shown[shown] = near(values[shown], sign * (sign * values[shown]).max())
    return shown
