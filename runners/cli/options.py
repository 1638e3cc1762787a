"""The options that several commands share."""

import math
import os
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
"""The kinds of picture that --plot writes."""

PAGE_SUFFIXES = (".html", ".htm")
"""So that a page cannot replace a journal or a table by a slip."""

FOLDER = click.Path(file_okay=False, path_type=Path)
"""A folder to write into, which need not exist yet."""


OLD_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
"""A file to read."""


class Count(click.types.IntParamType):
    """A whole number, also when it is written as 25,000 or 1e4."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            number = float(re.sub(r",(?=\d{3}\b)", "", str(value)))
        except ValueError:
            number = math.nan
        if not number.is_integer():
            self.fail(f"{value!r} is not a whole number", param, ctx)
        return int(number)


class NewFile(click.Path):
    """A file to write when the work is done, which is checked before the work begins."""

    def __init__(self, suffixes: tuple[str, ...] = ()) -> None:
        super().__init__(dir_okay=False, readable=False, writable=True, path_type=Path)
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if self.suffixes and path.suffix.lower() not in self.suffixes:
            self.fail(f"{path} must end in {', '.join(self.suffixes)}", param, ctx)
        if not path.parent.is_dir():
            self.fail(f"there is no folder {path.parent}", param, ctx)
        if not path.exists() and not os.access(path.parent, os.W_OK):
            self.fail(f"the folder {path.parent} is not writable", param, ctx)
        return path


def bundle(argument: str, /, **options: Decorator) -> Decorator:
    """Add some options to a command, which gets their values as one dict named `argument`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**values: Any) -> Any:
            values[argument] = {name: values.pop(name) for name in options}
            return command(**values)

        decorated: Command = gathered
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _names_option(flag: str, help: str) -> Decorator:
    return click.option(
        flag, multiple=True, metavar="A,B,...", callback=lambda _, __, own: own or None, help=help
    )


def _one_column(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> str | None:
    if len(set(names)) > 1:
        raise click.BadParameter(
            f"it names one result. For several, use --objective and --require, as in "
            f'--objective {names[0]}:max --require "{names[-1]} >= 95"'
        )
    return names[0] if names else None


def _objectives(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> dict[str, str]:
    objectives: dict[str, str] = {}
    for name, _colon, direction in (own.rpartition(":") for own in typed):
        if not name.strip():
            raise click.BadParameter(f"give a direction too: {direction}:max or {direction}:min")
        if name.strip() in objectives:
            raise click.BadParameter(f"{name.strip()} is named twice")
        objectives[name.strip()] = direction.strip()
    return objectives


objective_option = click.option(
    "--objective",
    "objectives",
    multiple=True,
    metavar="NAME:max|min",
    callback=_objectives,
    help="An outcome to make high or low. Repeatable.",
)

require_option = click.option(
    "--require", multiple=True, metavar='"NAME >= 95"', help="A bound on an outcome. Repeatable."
)

TABLE_OPTIONS: dict[str, Decorator] = {
    "column": click.option(
        "--column", multiple=True, metavar="NAME", callback=_one_column, help="A table's fitness."
    ),
    "include": _names_option("--include", "A table's columns that are variables after all."),
    "ignore": _names_option("--ignore", "A table's columns that are not variables."),
    "sheet": click.option("--sheet", metavar="NAME", help="Which sheet of a workbook."),
    "encoding": click.option("--encoding", metavar="NAME", help="A file's, such as cp932."),
}
"""The keywords of `problems.load_table`."""

source_options = bundle(
    "source",
    n=click.option("--n", "-n", type=Count(), help="The number of bits."),
    format=click.option(
        "--format", metavar="NAME", help="A file's format, such as maxcut; see `walsh-eda list`."
    ),
    instance=click.option("--instance", type=int, help="Which problem of a file, from 1."),
    **TABLE_OPTIONS,
    maximize=click.option(
        "--maximize/--minimize", default=None, help="Override the problem's own direction."
    ),
)
"""The keywords of `problems.load`."""

command_option = click.option(
    "--command",
    metavar="PROGRAM",
    help="In place of PROBLEM: a program that reads a point and prints its value or JSON last.",
)

seed_option = click.option("--seed", type=int, help="Fixes the run. By default one is drawn.")

# The paper's 5 samples miss a partial term of its own trap on up to a quarter of seeds.
samples_option = click.option(
    "--samples", default=20, show_default=True, help="How many random backgrounds."
)

rules_option = click.option(
    "--rules/--no-rules", default=True, help="Keep suggestions to the rules that a table follows."
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

search_options = bundle(
    "search",
    budget=click.option("--budget", type=Count(), help="The most evaluations."),
    max_time=click.option("--max-time", type=float, metavar="SECONDS", help="The longest run."),
    seed=seed_option,
    learner=click.option(
        "--learner",
        default="subset-walsh",
        show_default=True,
        metavar="SPEC",
        help="name:option=value,... or file.py:name.",
    ),
    noisy=click.option("--noisy", is_flag=True, help="The same point may give different values."),
    on_error=click.option(
        "--on-error",
        type=click.Choice(["raise", "skip"]),
        default="raise",
        help="Stop at a failed evaluation (the default), or count it and go on.",
    ),
    retries=click.option("--retries", type=Count(), default=0, help="Further tries of a failure."),
    redo_failures=click.option(
        "--redo-failures", is_flag=True, help="Evaluate the journal's failed points again."
    ),
    timeout=click.option(
        "--timeout", type=float, metavar="SECONDS", help="Kill an evaluation that takes longer."
    ),
    workers=click.option("--workers", type=int, default=1, help="Processes that evaluate."),
    scheduler=click.option("--scheduler", metavar="ADDRESS", help="Evaluate on a Dask cluster."),
    batch_size=click.option("--batch-size", type=Count(), help="Points evaluated at once."),
    asynchronous=click.option(
        "--asynchronous", is_flag=True, help="Give a free worker a new point at once."
    ),
    vectorized=click.option("--vectorized", is_flag=True, help="The function takes a matrix."),
    journal=click.option(
        "--journal",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Record each evaluation here. The same command then resumes.",
    ),
    x0=click.option("--x0", multiple=True, metavar="POINT", help="A starting point. Repeatable."),
    data=click.option("--data", type=OLD_FILE, help="A table of earlier results, free of charge."),
    prior=click.option("--prior", type=OLD_FILE, help="A related problem's model, from --out."),
    names=click.option("--names", metavar="A,B,...", help="The variables' names."),
    progress=click.option("--progress/--no-progress", default=True, help="The bar on a terminal."),
)
"""The keywords of `eda.maximize`, as they are typed."""

front_option = click.option(
    "--front", type=NewFile((".csv", ".tsv")), help="Save the best trade-offs as a table."
)

output_options = bundle(
    "outputs",
    out=click.option("--out", type=NewFile(), help="Save the first objective's model as JSON."),
    plot=click.option(
        "--plot", type=NewFile(PICTURE_SUFFIXES), help="Draw its hypergraph: .png, .pdf or .svg."
    ),
    report=click.option("--report", type=NewFile(PAGE_SUFFIXES), help="Write the run's page."),
)
"""The keywords of `runners.cli.output.save_result`."""
