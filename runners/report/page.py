"""report.html, which needs no other file, and a PDF of each of its figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from eda.plots.style import embedded, page_style, template
from runners.experiments import tables
from runners.experiments.records import RunRecord, slug
from runners.experiments.summary import Summary, grouped
from runners.report import curves, style
from runners.report.hypergraphs import hypergraphs

CAPTIONS = {
    "convergence": "Convergence: the median over the seeds, inside its quartiles. "
    "A line ends with the learner's longest run.",
    "structure": "Precision and recall of the model so far. "
    "Precision starts when a learner has its first edge.",
    "hypergraphs": "The final hypergraphs. A line is a pair, and a region a larger hyperedge.",
    "scaling": "Scaling with n. A size that no run solved has no expected running time.",
}
"""The kinds of figure, and what stands under each."""

PICTURE_DPI = 220
"""Hypergraphs go into the page as pixels, since thousands of shapes make a browser slow."""


class Picture(NamedTuple):
    """A figure in the page."""

    source: str
    caption: str
    pdf: str


class Section(NamedTuple):
    """A problem, or a family of several sizes."""

    title: str
    facts: str
    pictures: list[Picture]
    summaries: Sequence[Summary] = ()
    failures: Sequence[str] = ()


def write_page(folder: Path, runs: Sequence[RunRecord], summaries: Sequence[Summary]) -> Path:
    """Write the page and the figures afresh, and return the page's path."""
    (folder / "figures").mkdir(exist_ok=True)
    for kind in CAPTIONS:
        for old in folder.glob(f"figures/{kind}-*{'[0-9a-f]' * 8}.pdf"):
            old.unlink()
    looks = style.looks(run.learner for run in runs)
    with page_style():
        problems = [
            _problem_section(folder, own, summaries, looks)
            for own in grouped(runs, lambda run: run.problem).values()
        ]
        families = [
            _family_section(folder, own, summaries, looks)
            for own in grouped(runs, lambda run: run.family).values()
        ]
    page = template("runners.report", "page.html.jinja").render(
        title=folder.resolve().name,
        runs=runs,
        settings=runs[0].settings,
        looks=looks,
        problems=problems,
        sections=problems + [family for family in families if family.pictures],
        columns=tables.COLUMNS,
        filled=tables.filled,
        solved=tables.solved,
        any_solved=tables.solved(summaries),
        versions=_versions(runs),
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8", errors="backslashreplace")
    return path


def _problem_section(
    folder: Path, runs: Sequence[RunRecord], summaries: Sequence[Summary], looks: style.Looks
) -> Section:
    label = runs[0].problem
    figures = {
        "convergence": curves.convergence(runs, looks),
        "structure": curves.structure(runs, looks),
        "hypergraphs": hypergraphs(runs),
    }
    rows = [summary for summary in summaries if summary.problem == label]
    pictures = [_saved(folder, kind, label, figure) for kind, figure in figures.items() if figure]
    return Section(label, _facts(runs), pictures, rows, tables.failures(runs))


def _family_section(
    folder: Path, runs: Sequence[RunRecord], summaries: Sequence[Summary], looks: style.Looks
) -> Section:
    family, sizes = runs[0].family, {run.problem: run.n for run in runs if run.n}
    points = [(sizes[row.problem], row) for row in summaries if row.problem in sizes]
    figure = curves.scaling(points, looks)
    pictures = [_saved(folder, "scaling", family, figure)] if figure else []
    return Section(f"Scaling of {family}", "", pictures)


def _facts(runs: Sequence[RunRecord]) -> str:
    loaded = next((run for run in runs if run.n), None)
    if loaded is None:
        return ""
    optima = sorted({run.optimum for run in runs if run.optimum is not None})
    ends = dict.fromkeys(f"{optimum:.8g}" for optimum in optima[:1] + optima[-1:])
    optimum = " to ".join(ends) + " by seed" * (len(ends) > 1) or "unknown"
    kind = "bits" if loaded.levels is None else "variables"
    direction = "minimised" if loaded.minimize else "maximised"
    rules = f", subject to {', '.join(loaded.constraints)}" if loaded.constraints else ""
    return f"{loaded.n:,} {kind}, {direction}, optimum {optimum}{rules}"


def _saved(folder: Path, kind: str, label: str, figure: Figure) -> Picture:
    pdf = f"figures/{kind}-{slug(label)}.pdf"
    figure.savefig(folder / pdf, metadata={"CreationDate": None})
    figure.set_layout_engine("none")  # laid out once is enough, and it is most of the time
    if kind == "hypergraphs":
        source = embedded(figure, "webp", dpi=PICTURE_DPI, pil_kwargs={"quality": 85})
    else:
        source = embedded(figure)
    return Picture(source, CAPTIONS[kind], pdf)


def _versions(runs: Sequence[RunRecord]) -> list[str]:
    """Each library with every version of it that made a run."""
    seen: dict[str, set[str]] = {}
    for run in runs:
        for library, version in run.versions.items():
            seen.setdefault(library, set()).add(version)
    return [f"{library} {' and '.join(sorted(each))}" for library, each in seen.items()]
