"""Which runs a comparison consists of. Whatever is wrong with it is refused here, before any."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from eda.checks import check_n, seconds, whole_number
from eda.learners import LEARNERS
from eda.learners.baselines.rounds import RoundLearner
from eda.learners.paper import PaperLearner
from eda.limits import MAX_RUNS
from eda.run.options import Options
from eda.search.archive import Archive
from eda.search.protocol import Context
from eda.space.feasible import FeasibleSet
from problems import Problem
from problems.specs import split_spec
from problems.user_code import is_user_code
from runners.experiments.learner_entries import LearnerEntry, LearnerLike, learner_entries
from runners.experiments.problem_entries import ProblemEntry, ProblemLike, problem_entries
from runners.experiments.records import Settings
from runners.experiments.references import REFERENCES, check_reference

Entry = TypeVar("Entry", ProblemEntry, LearnerEntry)


class Rules(NamedTuple):
    """What is the same for every run: the fields of `Settings` after the problem and learner."""

    budget: int
    held_out: int
    noisy: bool
    on_error: str
    timeout: float | None

    def checked(self) -> "Rules":
        """The same rules, refused if one is wrong."""
        if not isinstance(self.noisy, bool):
            raise TypeError(f"noisy must be true or false, not {self.noisy!r}")
        if self.on_error not in ("raise", "skip"):
            raise ValueError(f"on_error must be 'raise' or 'skip', not {self.on_error!r}")
        return self._replace(
            budget=whole_number("budget", self.budget),
            held_out=whole_number("held_out", self.held_out, least=0),
            timeout=None if self.timeout is None else seconds("timeout", self.timeout),
        )


@dataclass(frozen=True)
class Task:
    """One run that is still to be made."""

    problem: ProblemEntry
    learner: LearnerEntry
    seed: int
    rules: Rules

    @property
    def key(self) -> tuple[str, str, int]:
        """What tells it from the other runs."""
        return self.problem.label, self.learner.label, self.seed

    @property
    def settings(self) -> Settings:
        """What its result depends on, beside the seed."""
        problem, learner = self.problem.fingerprint, self.learner.fingerprint
        return Settings(problem, learner, *self.rules)


def plan(
    problems: ProblemLike | Iterable[ProblemLike],
    learners: LearnerLike | Iterable[LearnerLike],
    rules: Rules,
    *,
    seeds: int | Iterable[int],
    n: int | Iterable[int] | Mapping[str, Any] | None,
    declared: dict[str, Any],
    root: Path,
) -> list[Task]:
    """Every learner on every problem with every seed."""
    rules = rules.checked()
    if isinstance(n, Mapping):
        n, declared = None, declared | {"space": n}
    sizes = [] if n is None else [check_n(size) for size in _listed(n)]
    rows = [entry for p in _listed(problems) for entry in problem_entries(p, sizes, declared, root)]
    columns = [entry for given in _listed(learners) for entry in learner_entries(given, root)]
    rows, columns, numbers = (
        _distinct(rows, "problem"),
        _distinct(columns, "learner"),
        _seeds(seeds),
    )
    whole_number("the number of runs", len(rows) * len(columns) * len(numbers), most=MAX_RUNS)
    for row in rows:
        instance = row.load(numbers[0])
        points = {key: getattr(instance, key) for key in ("baseline", "constraints", "candidates")}
        feasible = Options(instance.variables, **points).feasible
        for column in columns:
            _check_learner(column, instance, feasible, rules.budget)
    return [
        Task(row, column, seed, rules) for row in rows for seed in numbers for column in columns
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


def _check_learner(
    entry: LearnerEntry, problem: Problem, feasible: FeasibleSet, budget: int
) -> None:
    if isinstance(entry.source, str) and not is_user_code(entry.source):
        name, options = split_spec(entry.source)
        if name in REFERENCES:
            if options or entry.plain or name != entry.source:
                raise ValueError(f"the reference {name} takes no options")
            check_reference(name, feasible.space, budget)
            return
        if name not in LEARNERS:
            choices = ", ".join([*LEARNERS, *REFERENCES])
            raise ValueError(f"unknown learner {name!r}; give file.py:name, or one of {choices}")
    if isinstance(learner := entry.build(problem), RoundLearner | PaperLearner):
        rng, archive = np.random.default_rng(0), Archive(feasible.space)
        try:
            learner.start(Context(problem.n, rng, archive, feasible=feasible))
        except ValueError as error:
            raise ValueError(f"{problem.name}: {error}") from None
