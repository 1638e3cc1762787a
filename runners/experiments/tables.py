"""Runs and summaries as rows, for a spreadsheet, a terminal or a page."""

import csv
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from runners.experiments.records import RunRecord, Scores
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


def write_csv(path: Path, runs: Iterable[RunRecord]) -> None:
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


def _interval(interval: Interval | None, style: str, dash: str = "–") -> str:
    return UNKNOWN if interval is None else dash.join(_number(end, style) for end in interval)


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
    "Quartiles": lambda s: _interval(s.best_quartiles, ".5g", " to "),
    "Edge P / R": lambda s: _shares(s.scores.edge_precision, s.scores.edge_recall),
    "Hyperedge P / R": lambda s: _shares(s.scores.hyperedge_precision, s.scores.hyperedge_recall),
    "Coef. error": lambda s: _error(s.scores.coefficient_error),
    "R²": lambda s: _share(s.scores.held_out_r2),
    "Seconds": lambda s: _number(s.seconds, ",.2f"),
}
"""The summary's columns, by their headings."""

SPEED_COLUMNS = ("Solved", "Rate, 95%", "ERT", "ERT, 95%")
"""These say nothing of a problem whose optimum no run has seen."""

TERMINAL_COLUMNS = ("Learner", "Solved", "ERT", "ERT, 95%", "p", "Best", "Quartiles")
"""Those that fit a terminal, beside one score of the model."""

ERT_LEGEND = "ERT: expected evaluations to the optimum, failures included."
LEGEND = (
    "Best: the best value of a run. It, precision (P), recall (R) and R² are medians.\n"
    "p: sign test against the leader (never `known`)."
)


def failures(runs: Iterable[RunRecord]) -> list[str]:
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


def solved(summaries: Sequence[Summary]) -> bool:
    """Whether any run saw the optimum. If none did, the best value is what there is to compare."""
    return any(summary.successes for summary in summaries)


def filled(summaries: Sequence[Summary]) -> list[str]:
    """The headings of one problem's columns in which something is known, the main ones first."""
    if solved(summaries):
        wanted = [heading for heading in COLUMNS if heading != "Quartiles"]
    else:
        rest = [heading for heading in COLUMNS if heading not in SPEED_COLUMNS]
        wanted = list(dict.fromkeys(["Learner", "Best", "Quartiles", *rest]))
    return [h for h in wanted if any(COLUMNS[h](summary) != UNKNOWN for summary in summaries)]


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
    return "\n\n".join([*blocks, f"{ERT_LEGEND}\n{LEGEND}" if solved(summaries) else LEGEND])


def _block(summaries: Sequence[Summary], widths: dict[str, int]) -> str:
    known = filled(summaries)
    score = "Hyperedge P / R" if "Hyperedge P / R" in known else "R²"
    headings = [heading for heading in known if heading in (*TERMINAL_COLUMNS, score)]
    missed = any(summary.attempts for summary in summaries) and not solved(summaries)
    lines = [summaries[0].problem + ", where no run saw the optimum" * missed]
    for name, *numbers in [headings, *([COLUMNS[h](s) for h in headings] for s in summaries)]:
        cells = (text.rjust(widths[h]) for text, h in zip(numbers, headings[1:], strict=True))
        lines.append("  ".join(["", name.ljust(widths["Learner"]), *cells]))
    return "\n".join(lines)
