"""The figures that have a line for each learner. Each is None if it would be empty."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from eda.arrays import Floats
from runners.experiments.records import RunRecord
from runners.experiments.summary import Summary, by_learner
from runners.report.style import Look, Looks, logarithmic, with_panels

GRID_POINTS = 200
"""How many points a curve has."""

MARGIN = 1.25
"""The factor by which an axis of evaluations reaches past its data."""

LEAD_IN = 2
"""Scores are shown from this factor before the first true edge is found."""

SCORE_TITLES = {
    "edge_precision": "Edge precision",
    "edge_recall": "Edge recall",
    "hyperedge_precision": "Hyperedge precision",
    "hyperedge_recall": "Hyperedge recall",
}
"""The scores that are drawn against evaluations, one panel each."""

Steps = Sequence[tuple[int, float | None]]
"""Values, each of which holds from its number of evaluations until the next."""


def convergence(runs: Sequence[RunRecord], looks: Looks) -> Figure | None:
    """The best value so far on one problem and, if any run solved it, the share that have."""
    learners = by_learner(run for run in runs if run.history)
    if not learners:
        return None
    all_known = all(r.optimum is not None and r.has_goal for own in learners.values() for r in own)
    solved = any(run.evaluations_to_optimum for run in runs)
    figure, panels = with_panels(1 + solved, 3.2, {name: looks[name] for name in learners})
    for name, own in learners.items():
        _band(panels[0], own, _gaps if all_known else lambda run: run.history, looks[name])
        if solved and (attempts := [r for r in runs if r.learner == name and r.has_goal]):
            _solved(panels[1], attempts, looks[name])
    direction = "lowest" if runs[0].minimize else "highest"
    panels[0].set_title("Distance from the optimum" if all_known else f"The {direction} value seen")
    for ax in panels:
        _evaluations_axis(ax, 1, runs)
    if not solved:  # what matters is then the end of the runs, which a log scale would squeeze
        panels[0].set(xscale="linear", xlim=(0, 1.02 * _longest(runs)))
    return figure


def structure(runs: Sequence[RunRecord], looks: Looks) -> Figure | None:
    """Precision and recall against evaluations, on one problem that has interactions."""
    learners = by_learner(run for run in runs if run.checkpoints and run.true_hyperedges)
    if not learners:
        return None
    figure, panels = with_panels(len(SCORE_TITLES), 2.5, {name: looks[name] for name in learners})
    scored = [run for own in learners.values() for run in own]
    firsts = [count for run in scored for count, s in run.checkpoints if s.edge_recall]
    start = min(firsts, default=LEAD_IN) / LEAD_IN
    for ax, (score, title) in zip(panels, SCORE_TITLES.items(), strict=True):
        for name, own in learners.items():
            _band(ax, own, _score_steps(score), looks[name])
        ax.set(title=title, ylim=(-0.05, 1.05))
        ax.tick_params(labelleft=ax is panels[0])
        _evaluations_axis(ax, start, scored)
    return figure


def scaling(points: Sequence[tuple[int, Summary]], looks: Looks) -> Figure | None:
    """Summaries of one family against n, if it has several sizes."""
    sizes = sorted({n for n, _ in points})
    measures: dict[str, Callable[[Summary], float | None]] = {
        "Expected evaluations to the optimum": lambda row: row.ert,
        "Hyperedge recall": lambda row: row.scores.hyperedge_recall,
        "Seconds": lambda row: row.seconds,
    }
    values = {
        title: np.array([measure(row) for _, row in points], dtype=float)
        for title, measure in measures.items()
    }
    values = {title: column for title, column in values.items() if np.isfinite(column).any()}
    if len(sizes) < 2 or not values:
        return None
    ns, learners = np.array([n for n, _ in points]), np.array([row.learner for _, row in points])
    shown = {name: look for name, look in looks.items() if name in learners}
    figure, panels = with_panels(len(values), 3.0, shown)
    for ax, (title, column) in zip(panels, values.items(), strict=True):
        for name, look in shown.items():
            ax.plot(ns[learners == name], column[learners == name], **look)
        if "recall" in title:
            ax.set_ylim(-0.05, 1.05)
        else:
            logarithmic(ax, "y")
        ax.set(title=title, xlabel="n", xscale="log", xlim=(sizes[0] / 1.15, sizes[-1] * 1.15))
        ax.set_xticks(sizes, [f"{n:,}" for n in sizes])
        ax.xaxis.set_minor_locator(NullLocator())
    return figure


def _gaps(run: RunRecord) -> Steps:
    """Instances differ from seed to seed, so their values compare only as distances."""
    assert run.optimum is not None
    return [(count, abs(run.optimum - value)) for count, value in run.history]


def _score_steps(score: str) -> Callable[[RunRecord], Steps]:
    return lambda run: [(count, getattr(scores, score)) for count, scores in run.checkpoints]


def _band(
    ax: Axes, runs: Sequence[RunRecord], steps_of: Callable[[RunRecord], Steps], look: Look
) -> None:
    """The median over the runs, inside their quartiles. A run that has ended keeps its value."""
    grid = np.unique(np.geomspace(1, _longest(runs), GRID_POINTS).round())
    values = np.array([_sampled(steps_of(run), grid) for run in runs])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # no value yet: NaN
        low, median, high = np.nanpercentile(values, (25, 50, 75), axis=0)
    ax.fill_between(grid, low, high, color=look["color"], alpha=0.14, linewidth=0)
    ax.plot(grid, median, markevery=[-1], **look)


def _sampled(steps: Steps, grid: Floats) -> Floats:
    counts, values = np.array([(0, None), *steps], dtype=float).T
    sampled: Floats = values[np.searchsorted(counts, grid, side="right") - 1]
    return sampled


def _solved(ax: Axes, runs: Sequence[RunRecord], look: Look) -> None:
    hits = sorted(filter(None, (run.evaluations_to_optimum for run in runs)))
    shares = np.append(np.arange(len(hits) + 1), len(hits)) / len(runs)
    ax.step([1, *hits, _longest(runs)], shares, where="post", markevery=[-1], **look)
    ax.set(title="Runs that have seen the optimum", ylim=(-0.05, 1.05))
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _longest(runs: Sequence[RunRecord]) -> int:
    return max(run.evaluations or 1 for run in runs)


def _evaluations_axis(ax: Axes, first: float, runs: Sequence[RunRecord]) -> None:
    ax.set(xlabel="evaluations", xlim=(first, MARGIN * _longest(runs)))
    logarithmic(ax, "x")
