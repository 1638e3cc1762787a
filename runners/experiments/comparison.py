"""Comparing learners, from the question to the report."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from eda.checks import whole_number
from eda.limits import MAX_WORKERS
from eda.space.constraints import checked_constraints
from runners.experiments import folder, tables
from runners.experiments.learner_entries import LearnerLike
from runners.experiments.plan import Rules, Task, plan
from runners.experiments.problem_entries import ProblemLike
from runners.experiments.summary import summarise

TERMINAL_INTERVAL, LOG_INTERVAL = 0.1, 10.0
"""The least seconds between two updates of the progress bar."""


class Comparison:
    """The runs stored in a folder. Printing it gives the summary.

    Attributes:
        folder: Where they are.
        runs: A `RunRecord` for each problem, learner and seed.
        summaries: A `Summary` for each problem and learner.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.folder = Path(path)
        self.runs = folder.stored_runs(self.folder)
        if not self.runs:
            raise FileNotFoundError(
                f"there are no runs in {self.folder / 'runs'}; give the folder that compare wrote"
            )
        self.summaries = summarise(self.runs)

    def write_csv(self) -> Path:
        """Write results.csv, and return its path."""
        path = self.folder / "results.csv"
        tables.write_csv(path, self.runs)
        return path

    def write_report(self) -> Path:
        """Write report.html and the PDFs in figures/, and return the page's path."""
        from runners.report.page import write_page

        return write_page(self.folder, self.runs, self.summaries)

    def export_ioh(self) -> Path:
        """Write the runs for IOHanalyzer, and return the path of the archive to upload."""
        from runners.experiments.ioh_export import export

        return export(self.folder, self.runs)

    def __str__(self) -> str:
        failures = "\n".join(tables.failures(self.runs))
        return f"{tables.terminal_table(self.summaries)}\n\n{failures}".rstrip()

    def __repr__(self) -> str:
        return f"Comparison({str(self.folder)!r})"


def compare(
    problems: ProblemLike | Iterable[ProblemLike],
    learners: LearnerLike | Iterable[LearnerLike] = ("subset-walsh", "one-plus-one"),
    *,
    out: str | PathLike[str] = "comparison",
    budget: int = 10_000,
    seeds: int | Iterable[int] = 10,
    n: int | Iterable[int] | Mapping[str, Any] | None = None,
    space: Any = None,
    baseline: Any = None,
    constraints: Iterable[Any] = (),
    held_out: int = 200,
    noisy: bool = False,
    on_error: str = "raise",
    timeout: float | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    redo: bool = False,
    report: bool = True,
    progress: bool = True,
    root: str | PathLike[str] = ".",
) -> Comparison:
    """Run every learner on every problem with every seed. Runs already in `out` are not repeated.

    Args:
        problems: Each is a spec, a path, a function or a `Problem`. It may also be a grid: a dict
            with one of those as its "name", a "label" if you like, and options or lists of them.
        learners: Each is a spec, an object, a reference ("random", "one-plus-one", "gomea",
            "optuna-tpe" or "optuna-gp"), or a grid. The option `plain`, as in "lasso:plain", runs
            a learner as a published DEUM, in place of the search that all learners share.
        out: The folder for the runs, results.csv and report.html.
        budget: The most evaluations of one run. It ends sooner if its learner converges.
        seeds: How many, counting from 0, or which. A seed also picks a built-in's instance.
        n: The size or sizes of those problems that have none of their own, or a space.
        space: A dict from names to levels for the functions to take, or a space file.
        baseline, constraints: As in `eda.maximize`. A grid may have its own, and its own space.
        held_out: How many more points are evaluated after each run, to score its model.
        noisy, on_error, timeout: As in `eda.maximize`, for references too. A noisy run is scored
            by fresh values of the point that it chose.
        workers: Make this many runs at once, in processes on this machine.
        scheduler: Make them on the Dask cluster at this address instead.
        redo: Make again the runs that failed or whose settings have changed.
        report: Whether to write report.html and the figures.
        progress: Show the progress on stderr.
        root: The folder from which the relative paths in specs start.
    """
    workers = whole_number("workers", workers, most=MAX_WORKERS)
    if scheduler is not None and workers > 1:
        raise ValueError("give either workers or a scheduler, whose cluster has its own workers")
    rules = Rules(budget, held_out, noisy, on_error, timeout)
    declared = {
        "space": space,
        "baseline": baseline,
        "constraints": checked_constraints(constraints),
    }
    tasks = plan(problems, learners, rules, seeds=seeds, n=n, declared=declared, root=Path(root))
    path = Path(out).expanduser()
    with folder.claimed(path):
        if waiting := folder.missing(path, tasks, redo=redo):
            with _bar(len(tasks) - len(waiting), len(tasks), shown=progress) as bar:
                _make(waiting, path, bar, workers=workers, scheduler=scheduler)
        comparison = Comparison(path)
        comparison.write_csv()
        if report:
            comparison.write_report()
    return comparison


def _bar(done: int, total: int, *, shown: bool) -> tqdm:
    interval = TERMINAL_INTERVAL if sys.stderr and sys.stderr.isatty() else LOG_INTERVAL
    return tqdm(
        initial=done, total=total, unit="run", mininterval=interval, miniters=1, disable=not shown
    )


def _make(
    tasks: Sequence[Task], path: Path, bar: tqdm, *, workers: int, scheduler: str | None
) -> None:
    from runners.experiments.execution import execute  # loads numba

    errors = 0
    with closing(execute(tasks, workers=workers, scheduler=scheduler)) as runs:
        for run in runs:
            folder.store(path, run)
            if run.error is not None:
                errors += 1
                bar.set_postfix(failed=errors, refresh=False)
            bar.update()
