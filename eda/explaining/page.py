"""A run as one page that needs no other file, and as a compact part of a notebook."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eda.arrays import Points
from eda.explaining import grids, reasons, summary, wording
from eda.explaining.explanation import Amount
from eda.explaining.findings import Findings
from eda.plots.curves import Curve, curves_figure
from eda.plots.progress import forecasts_figure, progress_figure
from eda.plots.style import embedded, page_style, template
from eda.walsh.posterior import SIGNIFICANT_Z

SHOWN_ROWS, SHOWN_GRIDS = 15, 6
"""How many rows of a ranking are open at first, and how many interactions get a table."""

CURVE_POINTS = 80

MOST_SHARES = 500
"""Each share's error takes some work, so only so many changes have a share."""

MOST_DRAWN = 80
"""The hypergraph shows the strongest interactions up to so many variables, to stay legible."""


class Change(NamedTuple):
    """A row of the answer."""

    name: str
    before: str
    after: str
    share: Amount | None
    remark: str


def write_page(run: Findings, path: str | PathLike[str], title: str | None = None) -> Path:
    """Write the page, and return its path."""
    return write_template("run.html.jinja", path, title, run=run, findings=outcome_html(run))


def write_template(name: str, path: str | PathLike[str], title: str | None, **fields: Any) -> Path:
    """Write a page from its template, and return its path."""
    path = Path(path).expanduser()
    page = _rendered(name, title=title or path.stem, **fields)
    path.write_text(page, encoding="utf-8", errors="backslashreplace")
    return path


def outcome_html(run: Findings, *, alone: bool = True) -> str:
    """The sections on one outcome, which may be one of several."""
    space = run.model.space
    fields: dict[str, Any] = {}
    if run.best is not None:
        told = run.explanation
        around = (run.best if run.optimising else run.reference).code
        active = space.active(around)
        small = [
            edge
            for edge in run.interactions.established
            if len(edge) <= grids.MOST_VARIABLES and active[list(edge)].all()
        ][:SHOWN_GRIDS]
        shares = sorted(told.importance.items(), key=lambda each: -each[1])
        fields = {
            "changes": _changes(run) if run.optimising else [],
            "kept": [
                (space.labels[i], wording.level_text(space, i, run.best.code[i]))
                for i in np.flatnonzero(
                    (space.marked(run.reference.code) == run.best.code)
                    & space.active(run.best.code)
                    & space.named
                ).tolist()
            ],
            "effects": reasons.clear_effects(run, SHOWN_ROWS)
            if reasons.has_shares(run) or not run.optimising
            else [],
            "importance": [
                Amount(name, share) for name, share in shares if share >= wording.LEAST_SHARE
            ],
            "grids": [grids.grid(run, edge, around) for edge in small],
            "pictures": _pictures(run, around, alone=alone),
        }
    return _rendered("outcome.html.jinja", run=run, alone=alone, **fields)


def _rendered(name: str, **fields: Any) -> str:
    shared = {"shown": SHOWN_ROWS, "summary": summary, "reasons": reasons, "wording": wording}
    return template("eda.explaining", name).render(shared | fields)


def notebook_html(run: Findings) -> str:
    """The summary as a table, with bars for its rankings."""
    return template("eda.explaining", "notebook.html.jinja").render(rows=list(summary.rows(run)))


def _changes(run: Findings) -> list[Change]:
    assert run.best is not None
    space, told = run.model.space, run.explanation
    shares = told.largest_shares(MOST_SHARES) if reasons.has_shares(run) else []
    known = {each.edge: each for each in shares if reasons.is_known(run, each)}
    idle = "no effect" + " where it was made alone" * (not wording.is_exact(run.trust))
    remarks = {each.edge[0]: "unclear" for each in shares if each.edge and each.edge not in known}
    remarks |= dict.fromkeys(run.idle, idle) | dict.fromkeys(run.untested, "not looked at yet")
    changes = [
        Change(
            space.labels[i],
            before,
            wording.level_text(space, i, run.best.code[i]),
            None if i in remarks else known.get((i,)),
            remarks.get(i, ""),
        )
        for i, before in run.replaced.items()
    ]
    return sorted(changes, key=lambda change: -abs(change.share.value) if change.share else 0)


def _curves(run: Findings, point: Points) -> list[Curve]:
    """The most important of the ranges that are active at a point, each varied alone from there."""
    model, space, curves = run.model, run.model.space, []
    shares = np.array(list(run.explanation.importance.values()))
    shares *= space.continuous & space.active(point)
    for i in np.argsort(-shares)[
        : min(SHOWN_GRIDS, np.count_nonzero(shares >= wording.LEAST_SHARE))
    ].tolist():
        variable, points = space.variables[i], np.tile(point, (CURVE_POINTS + 1, 1))
        points[1:, i] = variable.at(np.linspace(0, 1, CURVE_POINTS))
        settings, values = variable.values(points[:, i].astype(np.int64)), run.values_at(points)[0]
        variances = np.zeros(len(points))
        if model.posterior is not None:
            variances = model.posterior.covariance(points).diagonal().clip(min=0)
        widths, logarithmic = SIGNIFICANT_Z * np.sqrt(variances), variable.scale.name == "log"
        marked = (settings[0], values[0])
        curves.append(
            Curve(space.labels[i], settings[1:], values[1:], widths[1:], logarithmic, marked)
        )
    return curves


def _pictures(run: Findings, around: Points, *, alone: bool) -> dict[str, str]:
    with page_style(keep_text=True):
        figures = {}
        if np.isfinite(run.values).any():
            baseline = run.baseline and run.baseline.value
            figures["progress"] = progress_figure(
                run.values, baseline, minimize=run.minimize, noisy=run.noisy or not alone
            )
        if len(forecasts := run.forecasts[np.isfinite(run.forecasts).all(axis=1)]):
            figures["forecasts"] = forecasts_figure(*forecasts.T)
        if curves := _curves(run, around):
            figures["curves"] = curves_figure(curves)
        if run.interactions.established or run.interactions.suspected:
            figures["hypergraph"] = run.interactions.figure(
                whole=wording.is_exact(run.trust), most=MOST_DRAWN
            )
        return {name: embedded(figure) for name, figure in figures.items()}
