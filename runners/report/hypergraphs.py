"""Each learner's hypergraph beside the true one."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from eda.arrays import Edge
from eda.plots.hypergraph import draw_hypergraph, layout
from eda.plots.marks import FALSE, FOUND, MARGIN, MISSED
from eda.walsh.model import WalshModel
from runners.experiments.records import RunRecord
from runners.report.style import WIDTH, Look, wrapped

LARGE = 100
"""With more variables than this, a row has at most three panels, not four."""

TITLE_HEIGHT = 0.55
"""In inches."""

TITLE_CHARACTERS = 110
"""How many fit across a figure."""

FRAME: Look = {"fill": False, "edgecolor": "#c9d0d6", "linewidth": 0.6, "clip_on": False}
"""Keeps the unconnected parts of neighbouring panels apart."""


def hypergraphs(runs: Sequence[RunRecord]) -> Figure | None:
    """The final models of one problem's first seed. None if there is no interaction to draw."""
    drawable = [run for run in runs if run.hyperedges is not None]
    seed = min((run.seed for run in drawable), default=None)
    shown = [run for run in drawable if run.seed == seed]
    if not any(run.hyperedges or run.true_hyperedges for run in shown):
        return None
    true_edges = shown[0].true_hyperedges
    panels = [(run.learner, _counts(run), _model(run, run.hyperedges or ())) for run in shown]
    truth = None if true_edges is None else _model(shown[0], true_edges)
    if truth is not None:
        panels.insert(0, (f"The truth, seed {seed}", f"{len(truth.terms):,} hyperedges", truth))
    learned = (edge for run in shown for edge in run.hyperedges or ())
    positions = layout(_model(shown[0], learned) if truth is None else truth)

    rows = -(-len(panels) // (3 if len(positions) > LARGE else 4))
    columns = -(-len(panels) // rows)
    width, height = np.ptp(positions, axis=0) + 2 * MARGIN
    row_height = min(WIDTH / max(columns, 2) * height / width, WIDTH / 2) + TITLE_HEIGHT
    figure = Figure(figsize=(WIDTH, rows * row_height + 0.3), layout="constrained")
    for place, (title, counts, model) in enumerate(panels, start=1):
        ax = figure.add_subplot(rows, columns, place)
        ax.set_title(
            f"{wrapped(title, TITLE_CHARACTERS // columns)}\n{counts}", loc="center", size=9
        )
        # Without a truth, a model is drawn against itself, for one colour in place of signs.
        draw_hypergraph(ax, model, truth=truth or model, positions=positions, legend=False)
        ax.add_patch(Rectangle((0, 0), 1, 1, transform=ax.transAxes, **FRAME))
    if truth is not None:
        styles = (FOUND, MISSED, FALSE)
        keys = [Line2D([], [], color=s.colour, ls=s.dashes, lw=2, label=s.label) for s in styles]
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure


def _model(run: RunRecord, edges: Iterable[Edge]) -> WalshModel:
    return WalshModel(run.n or 0, dict.fromkeys(edges, 1.0), names=run.names)


def _counts(run: RunRecord) -> str:
    learned = set(run.hyperedges or ())
    if run.true_hyperedges is None:
        return f"{len(learned):,} hyperedges, seed {run.seed}"
    true = set(run.true_hyperedges)
    found = len(learned & true)
    return f"{found:,} found, {len(true) - found:,} missed, {len(learned) - found:,} false"
