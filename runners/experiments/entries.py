"""The problems and learners of a comparison, from the ways in which users give them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import product
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

import problems
from eda.learners import make_learner
from eda.search.protocol import Learner
from problems import Problem
from problems.loading import is_file
from problems.specs import split_spec
from problems.user_code import is_user_code, load_object
from runners.experiments import fingerprint
from runners.experiments.fingerprint import SourceFile
from runners.learner_specs import build_learner

Options = dict[str, Any]
ProblemLike = str | PathLike[str] | Problem | Callable[..., Any] | Mapping[str, Any]
LearnerLike = str | Learner | Mapping[str, Any]

LOADER_OPTIONS = ("n", "format", "instance", "column", "maximize")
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

    def load(self, seed: int) -> Problem:
        """The instance that every learner gets with this seed."""
        return self.source if isinstance(self.source, Problem) else _load(self, seed)


@lru_cache(maxsize=2)
def _load(entry: ProblemEntry, seed: int) -> Problem:
    """Runs on one instance come in a row, and proving its optimum can take seconds."""
    assert isinstance(entry.source, str)
    if entry.file:
        entry.file.pin()
    problem = problems.load(entry.source, seed=seed, **dict(entry.options))
    return replace(problem, true_model=problem.true_model and cache(problem.true_model))


@dataclass(frozen=True)
class LearnerEntry:
    """A learner, or the name of a reference."""

    label: str
    source: str | Learner
    fingerprint: str
    file: SourceFile | None = None

    def build(self, problem: Problem) -> Learner:
        """A fresh learner for one run."""
        if self.file:
            self.file.pin()
        if isinstance(self.source, str):
            return build_learner(self.source, problem)
        return make_learner(self.source)


class _Variant(NamedTuple):
    """One cell of a grid."""

    source: Any
    options: Options
    label: str | None
    """The user's own label, with the options that vary."""
    family: str | None


def problem_entries(given: ProblemLike, sizes: Sequence[int], root: Path) -> list[ProblemEntry]:
    """One entry for each combination of options. `sizes` serves a problem that has no n."""
    entries = []
    for variant in _variants(_with_sizes(_as_table(given), sizes, root)):
        entry = _problem_entry(variant.source, variant.options, root)
        if variant.label and variant.family:
            entry = replace(entry, label=variant.label, family=variant.family)
        entries.append(entry)
    return entries


def learner_entries(given: LearnerLike, root: Path) -> list[LearnerEntry]:
    """One entry for each combination of options."""
    entries = []
    for source, options, label, _ in _variants(_as_table(given)):
        if isinstance(source, str):
            spec = _with_options(source, options)
            if is_user_code(spec):
                located, file = _locate(spec, root)
                entries.append(LearnerEntry(label or spec, located, f"{spec} {file.digest}", file))
            else:
                entries.append(LearnerEntry(label or spec, spec, spec))
        elif options or isinstance(source, type):
            raise TypeError(f"give the learner {_name_of(source)} as an object, with its options")
        else:
            digest = fingerprint.of_object(make_learner(source))
            entries.append(LearnerEntry(label or _name_of(source), source, digest))
    return entries


def _as_table(given: object) -> Options:
    table = dict(given) if isinstance(given, Mapping) else {"name": given}
    if "name" not in table:
        raise ValueError(f'{given} needs a name, as in name = "trap"')
    if isinstance(table["name"], PathLike):
        table["name"] = fspath(table["name"])
    return table


def _variants(table: Options) -> Iterator[_Variant]:
    source, label = table.pop("name"), table.pop("label", None)
    axes = {k: v if isinstance(v, list | tuple | range) else [v] for k, v in table.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise ValueError(f"the option {empty[0]} of {_name_of(source)} lists no values")
    for values in product(*axes.values()):
        options = dict(zip(axes, values, strict=True))
        if label is None:
            yield _Variant(source, options, None, None)
        else:
            varied = {key: value for key, value in options.items() if len(axes[key]) > 1}
            yield _Variant(source, options, *_label_and_family(str(label), varied))


def _with_sizes(table: Options, sizes: Sequence[int], root: Path) -> Options:
    source = table["name"]
    if not sizes or "n" in table:
        return table
    if not isinstance(source, str):
        sized = isinstance(source, Problem)
    elif is_user_code(source):
        located, file = _locate(source, root)
        file.pin()
        sized = isinstance(load_object(located), Problem)
    else:
        sized = is_file(source) or "n" in split_spec(source)[1]
    return table if sized else table | {"n": list(sizes)}


def _problem_entry(source: object, options: Options, root: Path) -> ProblemEntry:
    if isinstance(source, str) and not (is_user_code(source) or is_file(source)):
        return _built_in(source, options)
    name = _name_of(source)
    if unknown := options.keys() - LOADER_OPTIONS:
        choices = ", ".join(LOADER_OPTIONS)
        raise ValueError(f"{name} has no option {min(unknown)!r}; choose from {choices}")
    label, family = _label_and_family(name, options)
    if isinstance(source, str):
        located, file = _locate(source, root)
        loader_options = tuple(options.items())
        return ProblemEntry(label, family, located, f"{label} {file.digest}", loader_options, file)
    problem = _in_memory(source, name, options)
    facts = f"n={problem.n} minimize={problem.minimize} target={problem.target}"
    digest = fingerprint.of_object(problem.function)
    return ProblemEntry(label, family, problem, f"{facts} {digest}")


def _built_in(source: str, options: Options) -> ProblemEntry:
    direction = {"maximize": options.pop("maximize")} if "maximize" in options else {}
    spec = _with_options(source, options)
    name, own = split_spec(spec)
    own.pop("n", None)
    label, family = (_noted(text, direction) for text in (spec, _with_options(name, own)))
    return ProblemEntry(label, family, spec, label, tuple(direction.items()))


def _in_memory(source: object, name: str, options: Options) -> Problem:
    if isinstance(source, Problem):
        if options:
            raise ValueError(f"{name} is a Problem, so it takes no options")
        return source
    if not callable(source):
        raise TypeError(f"a problem is a spec, a path, a function or a Problem, not {source!r}")
    if "n" not in options:
        raise ValueError(f"say how many bits {name} takes, as in n=40")
    return Problem(name, options["n"], source, minimize=not options.get("maximize", True))


def _locate(spec: str, root: Path) -> tuple[str, SourceFile]:
    """A spec that means the same file in any working directory, and that file."""
    stem, separator, rest = spec.rpartition(".py:")
    path = (root / Path(f"{stem}.py" if separator else spec).expanduser()).absolute()
    file = SourceFile(path, fingerprint.of_file(path))
    return f"{path}:{rest}" if separator else str(path), file


def _name_of(source: object) -> str:
    if isinstance(source, str | Problem):
        return source if isinstance(source, str) else source.name
    return getattr(source, "__name__", type(source).__name__)


def _with_options(spec: str, options: Options) -> str:
    if not options:
        return spec
    has_some = ":" in spec.rpartition(".py:")[2]
    return spec + ("," if has_some else ":") + ",".join(f"{k}={v}" for k, v in options.items())


def _noted(name: str, options: Options) -> str:
    return f"{name} ({', '.join(f'{k}={v}' for k, v in options.items())})" if options else name


def _label_and_family(name: str, options: Options) -> tuple[str, str]:
    return _noted(name, options), _noted(name, {k: v for k, v in options.items() if k != "n"})
