"""A comparison's folder, which never holds runs of conflicting settings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from eda.evaluation.locked_file import LockedFile
from eda.learners import LEARNERS
from runners.experiments.fingerprint import of_file
from runners.experiments.records import RunRecord, read_run
from runners.experiments.references import REFERENCES

if TYPE_CHECKING:
    from runners.experiments.plan import Task


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other comparisons out of it meanwhile."""
    (folder / "runs").mkdir(parents=True, exist_ok=True)
    try:
        held = LockedFile(folder / ".lock")
    except BlockingIOError:
        raise OSError(f"another comparison is running in {folder}") from None
    with closing(held):
        yield


def store(folder: Path, run: RunRecord) -> None:
    """Write a run's file, so that it is there whole or not at all."""
    partial = folder / ".run.partial"
    partial.write_text(run.to_json(), encoding="utf-8")
    partial.replace(folder / "runs" / run.name)


def stored_runs(folder: Path) -> list[RunRecord]:
    """All its runs, in the order of a table. Files gathered from elsewhere must agree."""
    runs = _read(folder)
    if conflicts := _conflicts(runs, runs.values()):
        path, reason = next(iter(conflicts.items()))
        raise ValueError(f"{path} does not belong with the other runs: it was made with {reason}")
    return sorted({run.key: run for run in runs.values()}.values(), key=_table_order)


def missing(folder: Path, tasks: Sequence["Task"], *, redo: bool) -> list["Task"]:
    """The tasks without a run. `redo` first sets aside runs that failed or have other settings."""
    runs = _read(folder)
    outdated = _conflicts(runs, tasks)
    if outdated and not redo:
        raise ValueError(
            f"{folder} holds runs made with {next(iter(outdated.values()))}; choose another "
            f"folder, or pass --redo to move those {len(outdated):,} to {folder / 'superseded'}"
        )
    wanted = {task.key for task in tasks}
    failed = [path for path, run in runs.items() if redo and run.error and run.key in wanted]
    for path in {*outdated, *failed}:
        (folder / "superseded").mkdir(exist_ok=True)
        path.replace(folder / "superseded" / f"{path.stem}-{of_file(path)}.json")
        del runs[path]
    done = {run.key for run in runs.values()}
    return [task for task in tasks if task.key not in done]


def _read(folder: Path) -> dict[Path, RunRecord]:
    return {path: read_run(path) for path in sorted((folder / "runs").glob("[!.]*.json"))}


def _conflicts(
    runs: dict[Path, RunRecord], standard: Iterable["Task | RunRecord"]
) -> dict[Path, str]:
    """The runs that disagree with the standard on a shared setting, and on which."""
    agreed = {what: value for each in standard for what, value in _claims(each).items()}
    conflicts = {}
    for path, run in runs.items():
        for what, value in _claims(run).items():
            if agreed.get(what, value) != value:
                change = f" ({value:,}, not {agreed[what]:,})" if isinstance(value, int) else ""
                conflicts[path] = f"another {what}{change}"
    return conflicts


def _claims(each: "Task | RunRecord") -> dict[str, int | str]:
    (problem, learner, _), settings = each.key, each.settings
    return {
        f"version of the problem {problem}": settings.problem,
        f"version of the learner {learner}": settings.learner,
        "number of held-out points": settings.held_out,
        "budget": settings.budget,
        "choice of --noisy": str(settings.noisy),
        "choice of --on-error": settings.on_error,
        "timeout": str(settings.timeout and float(settings.timeout)),
    }


def _table_order(run: RunRecord) -> tuple[object, ...]:
    return _natural(run.family), run.n or 0, run.problem, learner_order(run.learner), run.seed


def learner_order(label: str) -> tuple[int, list[int | str]]:
    """Sorts the built-in learners as they are listed, then users' own, then the references."""
    names, name = [*LEARNERS, None, *REFERENCES], label.partition(":")[0]
    return names.index(name if name in names else None), _natural(label)


def _natural(label: str) -> list[int | str]:
    """Sorts k=5 before k=10."""
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", label))]
