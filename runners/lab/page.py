"""A table's findings as one page that needs no other file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from eda.arrays import Floats, Points
from eda.explaining.wording import percentage
from eda.plots.front import front_figure
from eda.plots.progress import forecasts_figure
from eda.plots.style import embedded, page_style, template
from eda.search.outcomes import OutcomeArchive
from runners.lab.findings import TableFindings
from runners.lab.levels import profiles
from runners.lab.wording import VERDICTS, Said

MOST_VARIABLES, MOST_LEVELS = 12, 25
"""How many variables of each outcome are shown, and how many levels of each."""


def write_page(
    path: Path,
    title: str,
    findings: TableFindings,
    said: Iterable[Said],
    plate: Sequence[Sequence[str]],
) -> None:
    """Write what the command has `said`, each outcome's levels, and the `plate` with its header."""
    archive = findings.archive
    # Text stays text in the pictures, so that the browser draws names in any script.
    with page_style(), matplotlib.rc_context({"svg.fonttype": "none"}):
        outcomes = [_outcome(findings, name, archive.points()) for name in findings.fits]
        several = len(findings.goal.signs) > 1 and len(archive)
        trade_off = embedded(_trade_off(archive)) if several else None
    columns = (column for column in zip(*plate, strict=True) if any(column[1:]))
    plate = list(zip(*columns, strict=True))  # without the columns that are yet to be filled in
    page = template("runners.lab", "table.html.jinja").render(
        title=title, said=said, plate=plate, outcomes=outcomes, trade_off=trade_off
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")


def _outcome(findings: TableFindings, name: str, points: Points) -> dict[str, object]:
    model, _, held_out = findings.fits[name]
    sign, useful = findings.goal.signs[name], (model.r2 or 0) >= VERDICTS[-1][0]
    shown = profiles(model, points, MOST_VARIABLES, findings.table.mixtures) if useful else []
    every = sign * np.concatenate([own.averages for own in shown] or [np.zeros(1)])
    variables = []
    for own in shown:
        order = np.arange(len(own.levels)) if own.ordered else np.argsort(-sign * own.averages)
        heights: Floats = (sign * own.averages - every.min()) / (np.ptp(every) or 1.0)
        rows = [(own.levels[k], own.average(k), heights[k]) for k in order[:MOST_LEVELS].tolist()]
        variables.append((own.name, percentage(own.share), rows, len(order) - len(rows)))
    picture = embedded(forecasts_figure(*held_out)) if held_out.size else None
    return {"name": name, "higher": sign > 0, "variables": variables, "picture": picture}


def _trade_off(archive: OutcomeArchive) -> Figure:
    columns = {name: np.array(own) for name, own in archive.columns.items()}
    front = list(map(archive.outcomes, archive.front.tolist()))
    return front_figure(archive.goal, columns, archive.bounds().tolist(), front, {})
