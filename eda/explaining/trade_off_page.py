"""A run with named outcomes as one page: the answer, the front, and each outcome's findings."""

from os import PathLike
from pathlib import Path

from eda.explaining import trade_off_summary
from eda.explaining.page import SHOWN_ROWS, outcome_html, write_template
from eda.explaining.trade_off import TradeOff
from eda.plots.front import front_figure
from eda.plots.style import embedded, page_style

MOST_POINTS, MOST_RECORDED = 200, 20
"""The table of the front has at most so many rows, and columns that are only recorded."""


def write_page(run: TradeOff, path: str | PathLike[str], title: str | None = None) -> Path:
    """Write the page, and return its path."""
    alone = run.goal.simple
    return write_template(
        "trade_off.html.jinja",
        path,
        title,
        run=run.first,
        trade_off=run,
        told=trade_off_summary,
        few=run.spread(SHOWN_ROWS),
        many=run.spread(MOST_POINTS),
        names=[*run.goal.signs, *run.recorded[:MOST_RECORDED]],
        pictures={} if alone or run.chosen is None else {"front": _picture(run)},
        sections={name: outcome_html(own, alone=alone) for name, own in run.findings.items()},
    )


def _picture(run: TradeOff) -> str:
    ends = {
        "the answer" if run.front else "the nearest miss": run.chosen,
        "the baseline": run.baseline,
    }
    marked = {label: point.outcomes for label, point in ends.items() if point}
    with page_style(keep_text=True):
        front = [point.outcomes for point in run.front]
        return embedded(front_figure(run.goal, run.columns, run.bounds, front, marked))
