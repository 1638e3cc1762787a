"""From what a user types to a Problem."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

from eda.tables.measurements import measurements
from eda.tables.sheet import read_sheet
from problems.families import FAMILIES, build
from problems.formats import format_of, read
from problems.formats.table import Table, as_table
from problems.problem import Problem
from problems.program import Program
from problems.space_file import Declared, declared_by
from problems.specs import split_spec
from problems.user_code import bare_problem, is_user_code, user_problem


def load(
    spec: str | PathLike[str],
    *,
    n: int | None = None,
    seed: int = 0,
    format: str | None = None,
    instance: int | None = None,
    column: str | None = None,
    maximize: bool | None = None,
    space: object = None,
    **file_options: object,
) -> Problem:
    """Load a built-in problem (`trap:n=100,k=5`), a file, or a function (`file.py:name`).

    `n` is needed for a function, sets a built-in's size, and is checked against a file's.
    `seed` picks a built-in's instance, unless the spec has its own.
    `format` names a file's reader where its extension does not, `instance` picks from a file of
    several, counting from 1, and `column` names a table's fitness.
    A file also takes `encoding`, and a table the other keywords of `load_table`.
    `maximize` overrides the problem's own direction.
    `space` is a space file or a dict of levels, which a function then takes in place of n bits.
    """
    text, declared = fspath(spec), declared_by(space)
    file_options |= {"instance": instance, "column": column}
    if declared.objectives and not (is_user_code(text) or is_table(text, format)):
        raise ValueError(f"{text} has one value and no named outcomes, so it takes no objectives")
    _refuse_second_direction(declared, maximize, column)
    if is_file(text):
        problem = read(Path(text), format, file_options, maximize=maximize, declared=declared)
    else:
        _refuse_file_options(text, format=format, **file_options)
        mine = is_user_code(text)
        problem = user_problem(text, n, declared.space) if mine else _built_in(text, n, seed)
    problem = as_declared(problem, n, declared)
    if maximize == problem.minimize:
        return replace(problem, minimize=not maximize, optimum=None, bound=None)
    return problem


def load_program(
    command: str,
    *,
    n: int | None = None,
    maximize: bool | None = None,
    space: object = None,
    **file_options: object,
) -> Problem:
    """A problem whose values come from a program, which reads a point and prints the value."""
    _refuse_file_options(command, **file_options)
    declared = declared_by(space)
    _refuse_second_direction(declared, maximize)
    problem = bare_problem(command, Program(command, declared.space), n, declared.space)
    return replace(as_declared(problem, n, declared), minimize=maximize is False)


def load_table(
    path: str | PathLike[str],
    *,
    column: str | None = None,
    include: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """A table's `X`, `y` and `names`, for `eda.fit_table`. Rows may be missing or repeated.

    `column` names the fitness, `include` lists columns that are variables, and `ignore` lists
    columns that are not. `encoding` is that of a text file, and `sheet` picks from a workbook.
    """
    cells = read_sheet(path, encoding=encoding, sheet=sheet)
    return as_table(measurements(cells, column=column, include=include, ignore=ignore))


def is_table(spec: str, format: str | None = None) -> bool:
    """Whether a spec means a fitness table."""
    return is_file(spec) and format_of(Path(spec), format) == "table"


def is_file(spec: str) -> bool:
    """Whether a spec means a data file. A family's name wins: write ./trap for a file so named."""
    if is_user_code(spec) or _family_name(spec) in FAMILIES:
        return False
    path = Path(spec)
    return path.exists() or len(path.parts) > 1 or "." in spec.partition(":")[0]


def as_declared(problem: Problem, n: int | None, declared: Declared) -> Problem:
    """The problem with a user's baseline and further constraints, if it has their variables."""
    if n not in (None, problem.n):
        raise ValueError(f"{problem.name} has {problem.n} variables, but n is given as {n}")
    if declared.space not in (None, problem.space):
        raise ValueError(
            f"{problem.name} has variables of its own, so its space file may hold only a baseline, "
            "constraints and a goal"
        )
    if declared.baseline is not None:
        problem = replace(problem, baseline=declared.baseline)
    if added := tuple(one for one in declared.constraints if one not in problem.constraints):
        constraints = (*problem.constraints, *added)  # which may rule out the known optimum
        problem = replace(problem, constraints=constraints, optimum=None, bound=problem.target)
    if goal := declared.goal():
        problem = replace(problem, goal=goal, minimize=False, optimum=None, bound=None)
    return problem


def _refuse_second_direction(declared: Declared, *choices: object) -> None:
    if declared.objectives and any(each is not None for each in choices):
        raise ValueError(
            "objectives name the outcomes and their directions, so leave out --column, "
            "--minimize and --maximize"
        )


def _refuse_file_options(spec: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"--{name} is for data files, and {spec} is not one")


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
