"""How the figures look, and how a learner is told from the others in all of them."""

import textwrap
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from runners.experiments.folder import learner_order
from runners.experiments.references import REFERENCES

WIDTH = 10.0
"""Of every figure, in inches."""


COLOURS = (
    *("#0b63b6", "#e66100", "#009e73", "#c2185b", "#7b52ab"),
    *("#c99700", "#35b0d8", "#8c564b", "#7a9a01", "#f084b5"),
)
MARKERS = "osD^vP<X>p*"
"""One more than there are colours, so that the pairs do not repeat."""

REFERENCE_GREYS = dict(zip(REFERENCES, cycle(("#a3abb3", "#66717c", "#1d252c"))))
REFERENCE_DASHES = dict(zip(REFERENCES, cycle(("dotted", "dashed", "dashdot", "solid"))))

LONGEST_LINE = 44
"""Of a label in a figure, in characters."""

LEGEND_CHARACTERS = 135
"""How many fit across a figure."""

Look = dict[str, Any]
Looks = Mapping[str, Look]


def looks(learners: Iterable[str]) -> Looks:
    """The keywords of each learner's line. References are grey, and lie underneath."""
    own = zip(cycle(COLOURS), cycle(MARKERS))
    chosen: dict[str, Look] = {}
    for place, learner in enumerate(sorted(set(learners), key=learner_order)):
        if learner in REFERENCES:
            grey, dashes = REFERENCE_GREYS[learner], REFERENCE_DASHES[learner]
            chosen[learner] = {"color": grey, "linestyle": dashes, "marker": "|", "zorder": 2}
        else:
            colour, marker = next(own)
            chosen[learner] = {"color": colour, "marker": marker, "zorder": 3 + 1 / (place + 1)}
    return chosen


def wrapped(label: str, width: int = LONGEST_LINE) -> str:
    """A label on at most three lines."""
    return textwrap.fill(label, width, max_lines=3, placeholder="…")


def with_panels(count: int, height: float, shown: Looks) -> tuple[Figure, list[Axes]]:
    """A figure with one row of panels, above a legend of the learners."""
    labels = [wrapped(learner) for learner in shown]
    most = max(1, LEGEND_CHARACTERS // (8 + min(LONGEST_LINE, max(map(len, labels)))))
    rows = -(-len(labels) // most)
    lines = rows + sum(label.count("\n") for label in labels)
    figure = Figure(figsize=(WIDTH, height + 0.2 * lines), layout="constrained")
    figure.legend(
        [Line2D([], [], **look) for look in shown.values()],
        labels,
        loc="outside lower center",
        ncols=-(-len(labels) // rows),
        frameon=False,
        handlelength=2.6,
    )
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def logarithmic(ax: Axes, axis: str) -> None:
    """Make an axis logarithmic, with plain numbers. Call this after plotting."""
    ax.set(**{f"{axis}scale": "log"})
    ticks = ax.xaxis if axis == "x" else ax.yaxis
    low, high = ticks.get_view_interval()
    if high < 30 * low:
        ticks.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ticks.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.12g}"))
    ticks.set_minor_formatter(NullFormatter())
