"""How a run went, and how well its model predicted."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from eda.arrays import Flags, Floats, Indices
from eda.plots.marks import INK, NEGATIVE, POSITIVE

MOST_DOTS = 1500
"""Of more values, an evenly spaced sample is drawn, which keeps a page small."""

FAR = 10.0
"""A value this many times as far from the best as the median is, such as a penalty, is left out."""


def progress_figure(
    values: Floats, baseline: float | None, *, minimize: bool, noisy: bool
) -> Figure:
    """Each finite value in order, the baseline's, and the best so far unless that is only luck."""
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    ax = figure.add_subplot(xlabel="Evaluations", ylabel="Value")
    counts = np.flatnonzero(np.isfinite(values)) + 1
    values = values[counts - 1]
    best = (np.minimum if minimize else np.maximum).accumulate(values)
    shown = near(values, best[-1])
    _dots(ax, counts[shown], values[shown], label="an evaluation")
    steps = np.append(True, best[1:] != best[:-1]) & shown
    ends = np.append(counts[steps], counts[-1]), np.append(best[steps], best[-1])
    if not noisy:
        ax.step(*ends, where="post", color=INK, label="the best so far")
    if baseline is not None and near(np.append(values, baseline), best[-1])[-1]:
        ax.axhline(baseline, color=NEGATIVE.colour, linestyle="dashed", label="the baseline")
    if not shown.all():
        ax.set_title(f"{np.count_nonzero(~shown):,} far worse values are not shown", size=9)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def forecasts_figure(measured: Floats, predicted: Floats) -> Figure:
    """Predictions against values. A perfect model lies on the diagonal."""
    figure = Figure(figsize=(4.6, 4.2), layout="constrained")
    ax = figure.add_subplot(xlabel="Measured", ylabel="Predicted")
    _dots(ax, measured, predicted)
    ends = [min(measured.min(), predicted.min()), max(measured.max(), predicted.max())]
    ax.plot(ends, ends, color=INK, linewidth=0.8, zorder=1)
    return figure


def near(values: Floats, best: float) -> Flags:
    """Whether each value is near enough to the best to be drawn."""
    gaps = np.abs(values / 2 - best / 2)  # halves cannot overflow
    return gaps / FAR <= (np.median(gaps[gaps > 0]) if gaps.any() else 0.0)


def _dots(ax: Axes, x: Floats | Indices, y: Floats, label: str | None = None) -> None:
    step = -(-len(y) // MOST_DOTS)
    ax.plot(x[::step], y[::step], "o", color=POSITIVE.colour, alpha=0.45, ms=4, mew=0, label=label)
