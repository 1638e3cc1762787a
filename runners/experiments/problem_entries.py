"""The problems of a comparison, from the ways in which users give them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import problems
from eda.space.constraints import Bound, checked_constraints
from eda.space.levels import plain
from problems import Problem
from problems.loading import as_declared, is_file
from problems.space_file import Declared, declared_by
from problems.specs import split_spec
from problems.user_code import bare_problem, is_user_code, load_object
from runners.experiments import fingerprint
from runners.experiments.fingerprint import SourceFile
from runners.experiments.variants import (
    Options,
    as_table,
    label_and_family,
    locate,
    name_of,
    noted,
    variants,
    with_options,
)

ProblemLike = str | PathLike[str] | Problem | Callable[..., Any] | Mapping[str, Any]

LOADER_OPTIONS = (
    *("n", "format", "instance", "column", "maximize"),
    *("include", "ignore", "sheet", "encoding"),
)
"""The options of `problems.load`. Any other belongs to a built-in family."""


@dataclass(frozen=True)
class ProblemEntry:
    """A problem, in a form that travels to a worker. A built-in has an instance for each seed."""

    label: str
    family: str
    """The label without the size: what the points of one scaling curve share."""
    source: str | Problem
    fingerprint: str
    options: tuple[tuple[str, Any], ...] = ()
    file: SourceFile | None = None
    declared: Declared = field(default_factory=Declared, compare=False)

    def load(self, seed: int) -> Problem:
        """The instance that every learner gets with this seed."""
        return self.source if isinstance(self.source, Problem) else _load(self, seed)


@lru_cache(maxsize=2)
def _load(entry: ProblemEntry, seed: int) -> Problem:
    """Runs on one instance come in a row, and proving its optimum can take seconds."""
    assert isinstance(entry.source, str)
    if entry.file:
        entry.file.pin()
    problem = problems.load(entry.source, seed=seed, space=entry.declared, **dict(entry.options))
    return replace(problem, true_model=problem.true_model and cache(problem.true_model))


def problem_entries(
    given: ProblemLike, sizes: Sequence[int], shared: Options, root: Path
) -> list[ProblemEntry]:
    """One entry for each combination of options.

    `sizes` serves a problem that has no n, and the `shared` space and baseline one that has none.
    The shared constraints hold beside a problem's own.
    """
    table = as_table(given)
    declared = _declared(table, shared, root)
    for key in table.keys() & {"include", "ignore"}:  # a list of columns is one value
        table[key] = [tuple([table[key]] if isinstance(table[key], str) else table[key])]
    entries = []
    for variant in variants(table if declared.space else _with_sizes(table, sizes, root)):
        entry = _problem_entry(variant.source, variant.options, declared, root)
        if variant.label and variant.family:
            entry = replace(entry, label=variant.label, family=variant.family)
        entries.append(entry)
    return entries


def _declared(table: Options, shared: Options, root: Path) -> Declared:
    """Take the keys of `shared` out of a table, since a list there is no axis of a grid."""
    if isinstance(table.get("n"), Mapping):
        table["space"] = table.pop("n")
    space, baseline = (table.pop(key, shared[key]) for key in ("space", "baseline"))
    constraints = (*checked_constraints(table.pop("constraints", ())), *shared["constraints"])
    if isinstance(space, str | PathLike):
        space = root / Path(space).expanduser()
    declared = declared_by(space)
    refuse_goal(declared)
    return Declared(
        declared.space,
        declared.baseline if baseline is None else baseline,
        (*declared.constraints, *constraints),
    )


def refuse_goal(declared: Declared) -> None:
    """A comparison ranks runs by one number."""
    if declared.objectives or declared.require:
        raise ValueError(
            "compare ranks runs by one number, so it takes no objectives or requirements; "
            "give it a function that returns one, or use `walsh-eda run`"
        )


def _marked(identity: str, declared: Declared) -> str:
    """A problem's fingerprint, with a digest of what is declared about its points, if anything."""
    space, baseline, constraints = declared.space, declared.baseline, declared.constraints
    if space is None and baseline is None and not constraints:
        return identity
    point = (
        {k: plain(v) for k, v in baseline.items()} if isinstance(baseline, Mapping) else baseline
    )
    rules = [vars(c) if isinstance(c, Bound) else fingerprint.of_object(c) for c in constraints]
    described = repr([space and space.to_json(), plain(point), rules])
    return f"{identity} {fingerprint.of_object(described)}"


def _with_sizes(table: Options, sizes: Sequence[int], root: Path) -> Options:
    source = table["name"]
    if not sizes or "n" in table:
        return table
    if not isinstance(source, str):
        sized = isinstance(source, Problem)
    elif is_user_code(source):
        located, file = locate(source, root)
        file.pin()
        sized = isinstance(load_object(located), Problem)
    else:
        sized = is_file(source) or "n" in split_spec(source)[1]
    return table if sized else table | {"n": list(sizes)}


def _problem_entry(
    source: object, options: Options, declared: Declared, root: Path
) -> ProblemEntry:
    if isinstance(source, str) and not (is_user_code(source) or is_file(source)):
        return _built_in(source, options, declared)
    name = name_of(source)
    if unknown := options.keys() - LOADER_OPTIONS:
        choices = ", ".join(LOADER_OPTIONS)
        raise ValueError(f"{name} has no option {min(unknown)!r}; choose from {choices}")
    label, family = label_and_family(name, options)
    if isinstance(source, str):
        located, file = locate(source, root)
        identity = _marked(f"{label} {file.digest}", declared)
        return ProblemEntry(
            label, family, located, identity, tuple(options.items()), file, declared
        )
    problem = _in_memory(source, name, options, declared)
    facts = f"n={problem.n} minimize={problem.minimize} target={problem.target}"
    digest = fingerprint.of_object(problem.function)
    own = Declared(problem.space, problem.baseline, problem.constraints)
    return ProblemEntry(label, family, problem, _marked(f"{facts} {digest}", own))


def _built_in(source: str, options: Options, declared: Declared) -> ProblemEntry:
    direction = {"maximize": options.pop("maximize")} if "maximize" in options else {}
    spec = with_options(source, options)
    name, own = split_spec(spec)
    own.pop("n", None)
    label, family = (noted(text, direction) for text in (spec, with_options(name, own)))
    return ProblemEntry(
        label, family, spec, _marked(label, declared), tuple(direction.items()), None, declared
    )


def _in_memory(source: object, name: str, options: Options, declared: Declared) -> Problem:
    if isinstance(source, Problem):
        if options:
            raise ValueError(f"{name} is a Problem, so it takes no options")
        return as_declared(source, None, declared)
    if not callable(source):
        raise TypeError(f"a problem is a spec, a path, a function or a Problem, not {source!r}")
    problem = bare_problem(name, source, options.get("n"), declared.space)
    problem = replace(problem, minimize=not options.get("maximize", True))
    return as_declared(problem, options.get("n"), declared)
