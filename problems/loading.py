"""From what a user types to a Problem."""

from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

from problems.families import FAMILIES, build
from problems.formats import read
from problems.problem import Problem
from problems.specs import split_spec
from problems.user_code import is_user_code, user_problem


def load(
    spec: str | PathLike[str],
    *,
    n: int | None = None,
    seed: int = 0,
    format: str | None = None,
    instance: int | None = None,
    column: str | None = None,
    maximize: bool | None = None,
) -> Problem:
    """Load a built-in problem (`trap:n=100,k=5`), a file, or a function (`file.py:name`).

    `n` is needed for a function, sets a built-in's size, and is checked against a file's.
    `seed` picks a built-in's instance, unless the spec has its own.
    `format` names a file's reader where its extension does not, `instance` picks from a file of
    several, counting from 1, and `column` names a table's fitness.
    `maximize` overrides the problem's own direction.
    """
    text = fspath(spec)
    if is_file(text):
        problem = read(Path(text), format, instance=instance, column=column, maximize=maximize)
    elif (format, instance, column) != (None, None, None):
        raise ValueError(f"--format, --instance and --column are for files, and {text} is not one")
    else:
        problem = user_problem(text, n) if is_user_code(text) else _built_in(text, n, seed)
    if n not in (None, problem.n):
        raise ValueError(f"{problem.name} has {problem.n} variables, but n is given as {n}")
    if maximize == problem.minimize:
        return replace(problem, minimize=not maximize, optimum=None, bound=None)
    return problem


def is_file(spec: str) -> bool:
    """Whether a spec means a data file. A family's name wins: write ./trap for a file so named."""
    if is_user_code(spec) or _family_name(spec) in FAMILIES:
        return False
    path = Path(spec)
    return path.exists() or len(path.parts) > 1 or "." in spec.partition(":")[0]


def _family_name(spec: str) -> str:
    return spec.partition(":")[0].strip().lower().replace("_", "-")


def _built_in(spec: str, n: int | None, seed: int) -> Problem:
    name = _family_name(spec)
    if name not in FAMILIES:
        raise ValueError(
            f"unknown problem {name!r}; give a file, a file.py:function, "
            f"or one of {', '.join(FAMILIES)}"
        )
    size = {} if n is None else {"n": n}
    return replace(build(name, {"seed": seed} | size | split_spec(spec)[1]), name=spec)
