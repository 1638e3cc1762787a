"""A run as one page that needs no other file, and as a compact part of a notebook."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np

from eda.explaining import grids, summary, wording
from eda.explaining.explanation import Amount
from eda.explaining.findings import Findings
from eda.plots.hypergraph import hypergraph_figure
from eda.plots.progress import forecasts_figure, progress_figure
from eda.plots.style import embedded, page_style, template

SHOWN_ROWS, SHOWN_GRIDS = 15, 6
"""How many rows of a ranking are open at first, and how many interactions get a table."""

MOST_DRAWN = 80
"""The hypergraph shows the strongest interactions up to so many variables, to stay legible."""


class Change(NamedTuple):
    """A row of the answer."""

    name: str
    before: str
    after: str
    share: Amount
    remark: str


def write_page(run: Findings, path: str | PathLike[str], title: str | None = None) -> Path:
    """Write the page, and return its path."""
    path, space = Path(path).expanduser(), run.model.space
    fields: dict[str, Any] = {}
    if run.best is not None:
        told = run.explanation
        around = (run.best if run.optimising else run.reference).code
        small = [edge for edge in run.groups if len(edge) <= grids.MOST_VARIABLES][:SHOWN_GRIDS]
        shares = sorted(told.importance.items(), key=lambda each: -each[1])
        fields = {
            "changes": _changes(run) if run.optimising else [],
            "kept": [
                (space.labels[i], wording.level_text(space, i, run.best.code[i]))
                for i in np.flatnonzero(
                    (run.best.code == run.reference.code) & space.named
                ).tolist()
            ],
            "effects": told.largest_effects(SHOWN_ROWS),
            "importance": [Amount(name, share) for name, share in shares if share],
            "grids": [grids.grid(run.model, edge, around, run.reference.code) for edge in small],
            "pictures": _pictures(run),
        }
    page = template("eda.explaining", "run.html.jinja").render(
        title=title or path.stem,
        run=run,
        shown=SHOWN_ROWS,
        summary=summary,
        wording=wording,
        **fields,
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")
    return path


def notebook_html(run: Findings) -> str:
    """The summary as a table, with bars for its rankings."""
    return template("eda.explaining", "notebook.html.jinja").render(rows=list(summary.rows(run)))


def _changes(run: Findings) -> list[Change]:
    assert run.best is not None
    space, told = run.model.space, run.explanation
    with_errors = {each.edge: each for each in told.largest_shares(SHOWN_ROWS)}
    idle = "no effect" + " where it was made alone" * (not wording.is_exact(run.trust))
    remarks = dict.fromkeys(run.idle, idle) | dict.fromkeys(run.untested, "not looked at yet")
    changes = [
        Change(
            space.labels[i],
            wording.level_text(space, i, run.reference.code[i]),
            wording.level_text(space, i, run.best.code[i]),
            with_errors.get((i,), Amount("", told.shapley[space.labels[i]])),
            remarks.get(i, ""),
        )
        for i in run.changed
    ]
    return sorted(changes, key=lambda change: (bool(change.remark), -abs(change.share.value)))


def _pictures(run: Findings) -> dict[str, str]:
    # Text stays text in these pictures, so that the browser draws names in any script.
    with page_style(), matplotlib.rc_context({"svg.fonttype": "none"}):
        figures = {}
        if np.isfinite(run.values).any():
            baseline = run.baseline and run.baseline.value
            figures["progress"] = progress_figure(run.values, baseline, minimize=run.minimize)
        if len(forecasts := run.forecasts[np.isfinite(run.forecasts).all(axis=1)]):
            figures["forecasts"] = forecasts_figure(*forecasts.T)
        if run.groups:
            note = wording.caution(run.trust)
            figures["hypergraph"] = hypergraph_figure(run.model, note=note, most=MOST_DRAWN)
        return {name: embedded(figure) for name, figure in figures.items()}
