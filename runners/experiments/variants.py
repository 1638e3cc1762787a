"""Specs and grids, as problems and learners share them."""

from collections.abc import Iterator, Mapping
from itertools import product
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from problems import Problem
from runners.experiments import fingerprint
from runners.experiments.fingerprint import SourceFile

Options = dict[str, Any]


class Variant(NamedTuple):
    """One cell of a grid."""

    source: Any
    options: Options
    label: str | None
    """The user's own label, with the options that vary."""
    family: str | None


def as_table(given: object) -> Options:
    """Anything that a user may give, as a new dict with its "name"."""
    table = dict(given) if isinstance(given, Mapping) else {"name": given}
    if "name" not in table:
        raise ValueError(f'{given} needs a name, as in name = "trap"')
    if isinstance(table["name"], PathLike):
        table["name"] = fspath(table["name"])
    return table


def variants(table: Options) -> Iterator[Variant]:
    """Each combination of the values that a table lists."""
    source, label = table.pop("name"), table.pop("label", None)
    axes = {k: v if isinstance(v, list | tuple | range) else [v] for k, v in table.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise ValueError(f"the option {empty[0]} of {name_of(source)} lists no values")
    for values in product(*axes.values()):
        options = dict(zip(axes, values, strict=True))
        if label is None:
            yield Variant(source, options, None, None)
        else:
            varied = {key: value for key, value in options.items() if len(axes[key]) > 1}
            yield Variant(source, options, *label_and_family(str(label), varied))


def locate(spec: str, root: Path) -> tuple[str, SourceFile]:
    """A spec that means the same file in any working directory, and that file."""
    stem, separator, rest = spec.rpartition(".py:")
    path = (root / Path(f"{stem}.py" if separator else spec).expanduser()).absolute()
    file = SourceFile(path, fingerprint.of_file(path))
    return f"{path}:{rest}" if separator else str(path), file


def name_of(source: object) -> str:
    """What a problem or a learner is called unless it has a label."""
    if isinstance(source, str | Problem):
        return source if isinstance(source, str) else source.name
    return getattr(source, "__name__", type(source).__name__)


def with_options(spec: str, options: Options) -> str:
    """The spec with further options."""
    if not options:
        return spec
    has_some = ":" in spec.rpartition(".py:")[2]
    return spec + ("," if has_some else ":") + ",".join(f"{k}={v}" for k, v in options.items())


def noted(name: str, options: Options) -> str:
    """A name with options that are no part of a spec."""
    return f"{name} ({', '.join(f'{k}={v}' for k, v in options.items())})" if options else name


def label_and_family(name: str, options: Options) -> tuple[str, str]:
    """A label with all the options, and one without the size."""
    return noted(name, options), noted(name, {k: v for k, v in options.items() if k != "n"})
