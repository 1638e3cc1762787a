"""Which runs a comparison consists of. Whatever is wrong with it is refused here, before any."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from eda.checks import check_n, whole_number
from eda.extras import require
from eda.learners import LEARNERS
from eda.limits import MAX_RUNS
from problems import Problem
from problems.specs import split_spec
from problems.user_code import is_user_code
from runners.experiments.entries import (
    LearnerEntry,
    LearnerLike,
    ProblemEntry,
    ProblemLike,
    learner_entries,
    problem_entries,
)
from runners.experiments.records import Settings
from runners.experiments.references import REFERENCES

Entry = TypeVar("Entry", ProblemEntry, LearnerEntry)


@dataclass(frozen=True)
class Task:
    """One run that is still to be made."""

    problem: ProblemEntry
    learner: LearnerEntry
    seed: int
    budget: int
    held_out: int

    @property
    def key(self) -> tuple[str, str, int]:
        """What tells it from the other runs."""
        return self.problem.label, self.learner.label, self.seed

    @property
    def settings(self) -> Settings:
        """What its result depends on, beside the seed."""
        problem, learner = self.problem.fingerprint, self.learner.fingerprint
        return Settings(problem, learner, self.budget, self.held_out)


def plan(
    problems: ProblemLike | Iterable[ProblemLike],
    learners: LearnerLike | Iterable[LearnerLike],
    *,
    budget: int,
    seeds: int | Iterable[int],
    n: int | Iterable[int] | None,
    held_out: int,
    root: Path,
) -> list[Task]:
    """Every learner on every problem with every seed."""
    budget, held_out = whole_number("budget", budget), whole_number("held_out", held_out, least=0)
    sizes = [] if n is None else [check_n(size) for size in _listed(n)]
    rows = [entry for p in _listed(problems) for entry in problem_entries(p, sizes, root)]
    columns = [entry for given in _listed(learners) for entry in learner_entries(given, root)]
    rows, columns, numbers = (
        _distinct(rows, "problem"),
        _distinct(columns, "learner"),
        _seeds(seeds),
    )
    whole_number("the number of runs", len(rows) * len(columns) * len(numbers), most=MAX_RUNS)
    for row in rows:
        instance = row.load(numbers[0])
        check_n(instance.n)
        for column in columns:
            _check_learner(column, instance)
    return [
        Task(row, column, seed, budget, held_out)
        for row in rows
        for seed in numbers
        for column in columns
    ]


def _listed(given: Any) -> list[Any]:
    single = isinstance(given, str | PathLike | Mapping) or not isinstance(given, Iterable)
    return [given] if single else list(given)


def _seeds(seeds: int | Iterable[int]) -> Sequence[int]:
    if isinstance(seeds, Number | str) or not isinstance(seeds, Iterable):
        return range(whole_number("seeds", seeds, most=MAX_RUNS))
    numbers = list(dict.fromkeys(whole_number("a seed", seed, least=0) for seed in seeds))
    if not numbers:
        raise ValueError("a comparison needs at least one seed")
    return numbers


def _distinct(entries: list[Entry], kind: str) -> list[Entry]:
    if not entries:
        raise ValueError(f"a comparison needs at least one {kind}")
    by_label: dict[str, Entry] = {}
    for entry in entries:
        if by_label.setdefault(entry.label, entry).fingerprint != entry.fingerprint:
            raise ValueError(
                f"two different {kind}s are called {entry.label}; "
                'tell them apart with {"name": ..., "label": ...}'
            )
    return list(by_label.values())


def _check_learner(entry: LearnerEntry, problem: Problem) -> None:
    if isinstance(entry.source, str) and not is_user_code(entry.source):
        name, options = split_spec(entry.source)
        if name in REFERENCES:
            if options or name != entry.source:
                raise ValueError(f"the reference {name} takes no options")
            if name == "gomea":
                require("gomea", "gomea")
            return
        if name not in LEARNERS:
            choices = ", ".join([*LEARNERS, *REFERENCES])
            raise ValueError(f"unknown learner {name!r}; give file.py:name, or one of {choices}")
    entry.build(problem)
