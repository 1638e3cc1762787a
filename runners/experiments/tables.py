"""Runs and summaries as rows, for a spreadsheet, a terminal or a page."""

import csv
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from runners.experiments.records import Run, Scores
from runners.experiments.summary import Interval, Summary

CSV_COLUMNS = (
    *("problem", "learner", "seed", "evaluations", "best_fitness", "evaluations_to_optimum"),
    *Scores._fields,
    *("seconds", "n", "scoring_evaluations", "stop_reason", "error"),
)
"""The columns of results.csv. New ones go at the end, since scripts may count them."""

FORMULA_STARTS = ("=", "+", "-", "@")
"""A spreadsheet computes a cell that starts with one of these."""

UNKNOWN = "–"
"""What a summary shows for None."""


def write_csv(path: Path, runs: Iterable[Run]) -> None:
    """One row for each run. What is unknown is empty."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(CSV_COLUMNS)
        for run in runs:
            fields = vars(run) | run.scores._asdict()
            writer.writerow(_as_text(fields[column]) for column in CSV_COLUMNS)


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell


def _number(value: float | None, style: str) -> str:
    if value is None:
        return UNKNOWN
    return "∞" if value == math.inf else format(value, style)


def _interval(interval: Interval | None, style: str) -> str:
    return UNKNOWN if interval is None else "–".join(_number(end, style) for end in interval)


def _share(value: float | None) -> str:
    """Two decimals, of which 1.00 is kept for a score that is perfect."""
    if value is not None and 0.99 < value < 1 - 1e-9:
        value = 0.99
    return _number(value, "z.2f" if value is None or value > -10 else ".3g")


def _shares(precision: float | None, recall: float | None) -> str:
    return UNKNOWN if precision is recall is None else f"{_share(precision)} / {_share(recall)}"


def _error(value: float | None) -> str:
    """A relative error, of which mere rounding shows as 0."""
    return _number(value and round(value, 12), ".2g")


def _p_value(row: Summary) -> str:
    if row.leads:
        return "leader"
    return (
        "<0.001" if row.p_value is not None and row.p_value < 0.001 else _number(row.p_value, ".3f")
    )


COLUMNS: dict[str, Callable[[Summary], str]] = {
    "Learner": lambda s: s.learner,
    "Solved": lambda s: UNKNOWN if s.successes is None else f"{s.successes}/{s.attempts}",
    "Rate, 95%": lambda s: _interval(s.success_interval, ".0%"),
    "ERT": lambda s: _number(s.ert, ",.0f"),
    "ERT, 95%": lambda s: _interval(s.ert_interval, ",.0f"),
    "p": _p_value,
    "Best": lambda s: _number(s.best_fitness, ".6g"),
    "Edge P / R": lambda s: _shares(s.scores.edge_precision, s.scores.edge_recall),
    "Hyperedge P / R": lambda s: _shares(s.scores.hyperedge_precision, s.scores.hyperedge_recall),
    "Coef. error": lambda s: _error(s.scores.coefficient_error),
    "R²": lambda s: _share(s.scores.held_out_r2),
    "Seconds": lambda s: _number(s.seconds, ",.2f"),
}
"""The summary's columns, by their headings."""

TERMINAL_COLUMNS = ("Learner", "Solved", "ERT", "ERT, 95%", "p", "Best", "Hyperedge P / R")
"""Those that fit a terminal. Where there is no true structure, R² takes the last one's place."""

LEGEND = (
    "ERT: expected evaluations to the optimum, failures included. p: sign test against\n"
    "the leader (never `known`). Best, precision (P), recall (R) and R² are medians."
)


def failures(runs: Iterable[Run]) -> list[str]:
    """A line for each learner that failed on a problem, with its commonest error."""
    errors: dict[tuple[str, str], Counter[str]] = {}
    for run in runs:
        if run.error is not None:
            errors.setdefault((run.learner, run.problem), Counter())[run.error] += 1
    return [
        f"{learner} failed on {problem} in {seen.total()} run{'s' * (seen.total() > 1)}: "
        + " ".join(seen.most_common(1)[0][0].split())
        for (learner, problem), seen in errors.items()
    ]


def filled(summaries: Sequence[Summary]) -> list[str]:
    """The headings of the columns in which something is known."""
    return [
        heading
        for heading, cell in COLUMNS.items()
        if any(cell(summary) != UNKNOWN for summary in summaries)
    ]


def terminal_table(summaries: Sequence[Summary]) -> str:
    """A block for each problem. A column has the same width in all of them."""
    widths = {
        heading: max(len(heading), *(len(cell(summary)) for summary in summaries))
        for heading, cell in COLUMNS.items()
    }
    blocks = [
        _block([summary for summary in summaries if summary.problem == problem], widths)
        for problem in dict.fromkeys(summary.problem for summary in summaries)
    ]
    return "\n\n".join([*blocks, LEGEND])


def _block(summaries: Sequence[Summary], widths: dict[str, int]) -> str:
    known = filled(summaries)
    wanted = TERMINAL_COLUMNS if "Hyperedge P / R" in known else (*TERMINAL_COLUMNS, "R²")
    headings = [heading for heading in wanted if heading in known]
    lines = [summaries[0].problem]
    for name, *numbers in [headings, *([COLUMNS[h](s) for h in headings] for s in summaries)]:
        cells = (text.rjust(widths[h]) for text, h in zip(numbers, headings[1:], strict=True))
        lines.append("  ".join(["", name.ljust(widths["Learner"]), *cells]))
    return "\n".join(lines)
