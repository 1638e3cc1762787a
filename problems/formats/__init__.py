"""The file formats that problems are read from.

A reader is a function `(source, /, *, options) -> Problem` with a line in FORMATS. It is given
those of `problems.load`'s keywords that its signature names.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from eda.tables.files import extension
from eda.tables.workbook import OTHER_WORKBOOKS, WORKBOOKS
from problems.formats.dimacs import read_cnf, read_wcnf
from problems.formats.quadratic import read_biqmac, read_maxcut, read_orlib, read_qubo
from problems.formats.source import Source
from problems.formats.table import read_complete_table
from problems.problem import Problem
from problems.specs import options_of


class Format(NamedTuple):
    """A reader, whose docstring's first line is its summary, and the extensions that pick it."""

    reader: Callable[..., Problem]
    extensions: tuple[str, ...]


FORMATS = {
    "cnf": Format(read_cnf, (".cnf",)),
    "wcnf": Format(read_wcnf, (".wcnf",)),
    "maxcut": Format(read_maxcut, (".mc",)),
    "orlib": Format(read_orlib, ()),
    "biqmac": Format(read_biqmac, (".sparse",)),
    "qubo": Format(read_qubo, (".qubo",)),
    "table": Format(read_complete_table, (".csv", ".tsv", *WORKBOOKS)),
}


def format_of(path: Path, format: str | None = None) -> str:
    """The name of a file's format: the one given, or else the one that its extension means."""
    if not path.exists():
        raise FileNotFoundError(f"there is no file {path}")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder, not a file")
    if format is None:
        if extension(path) in OTHER_WORKBOOKS:
            return "table"  # whose reader says how to save it
        for name, entry in FORMATS.items():
            if extension(path) in entry.extensions:
                return name
        raise ValueError(
            f"{path}: the extension does not tell the format; add --format {'|'.join(FORMATS)}"
        )
    if format.lower() not in FORMATS:
        raise ValueError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    return format.lower()


def read(path: Path, format: str | None, choices: dict[str, Any], **hints: object) -> Problem:
    """Read a file. A choice that its reader does not take is refused, and such a hint dropped."""
    name = format_of(path, format)
    reader = FORMATS[name].reader
    options = {key: value for key, value in choices.items() if value is not None}
    source = Source(path, options.pop("encoding", None))
    for key in options.keys() - options_of(reader).keys():
        raise ValueError(f"{path}: --{key} does not apply to a {name} file")
    options |= {
        k: hint for k, hint in hints.items() if hint is not None and k in options_of(reader)
    }
    return reader(source, **options)
