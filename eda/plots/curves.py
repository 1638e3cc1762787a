"""How the value depends on each of a few ranges."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from eda.arrays import Floats
from eda.plots.fonts import families, legible
from eda.plots.marks import INK, POSITIVE

COLUMNS = 3


class Curve(NamedTuple):
    """Predictions along one variable, with the half-width of their band, and a point to mark."""

    name: str
    settings: Floats
    values: Floats
    widths: Floats
    logarithmic: bool
    marked: tuple[float, float]


def curves_figure(curves: Sequence[Curve]) -> Figure:
    """A panel for each curve, all on one scale of values."""
    columns, rows = min(len(curves), COLUMNS), -(-len(curves) // COLUMNS)
    figure = Figure(figsize=(3.3 * columns, 2.7 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    names = legible([each.name for each in curves], [f"range {i + 1}" for i in range(len(curves))])
    for ax, name, (_, settings, values, widths, logarithmic, marked) in zip(
        axes, names, curves, strict=False
    ):
        colour = POSITIVE.colour
        ax.fill_between(settings, values - widths, values + widths, color=colour, alpha=0.2, lw=0)
        ax.plot(settings, values, color=colour)
        ax.plot(*marked, "o", color=INK)
        if logarithmic:
            ax.set_xscale("log")  # its own labels are formulas, which pages do not typeset
            ax.xaxis.set(major_formatter="{x:g}", minor_formatter=LogFormatter())
        ax.set_xlabel(name, family=families([name]), parse_math=False)
    for ax in axes[len(curves) :]:
        ax.remove()
    for ax in axes[::columns]:
        ax.set_ylabel("Value")
    return figure
