"""`walsh-eda suggest`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from eda.checks import whole_number
from eda.explaining.wording import counted
from eda.limits import MAX_BATCH_SIZE
from eda.run.inputs import read_baseline
from eda.search.goal import Goal
from eda.space.constraints import Bound
from eda.space.feasible import FeasibleSet
from eda.tables.measurements import Measurements, read_measurements
from eda.tables.notation import is_missing
from eda.tables.sheet import read_sheet
from eda.text import labelled
from problems.space_file import Declared
from runners.cli import options
from runners.cli.declaring import space_options
from runners.lab import ties
from runners.lab.state import State, read_state
from runners.lab.writing import SUFFIXES, Plate

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("path", metavar="[TABLE]", type=FILE, required=False)
@click.option("--count", type=options.Count(), default=10, show_default=True, help="How many rows.")
@click.option(
    "--out",
    type=options.NewFile(SUFFIXES),
    help="Write the rows to a .csv, .tsv or .xlsx file. By default they are printed.",
)
@click.option(
    "--minimize/--maximize",
    default=None,
    help="Whether low results are good. By default high ones.",
)
@space_options
@click.option(
    "--candidates",
    type=FILE,
    help="A table of the only rows that may be suggested. If it is TABLE, those with no result.",
)
@click.option(
    "--same", multiple=True, metavar="NAME[=LEVEL]", help="A variable that all new rows share."
)
@click.option("--exclude", multiple=True, metavar="NAME=LEVEL", help="A level that has run out.")
@click.option(
    "--report", type=options.NewFile(options.PAGE_SUFFIXES), help="Write the table's page."
)
@options.rules_option
@options.bundle("reading", **options.TABLE_OPTIONS)
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed gives other rows.")
def suggest(
    *,
    path: Path | None,
    count: int,
    out: Path | None,
    minimize: bool | None,
    declared: Declared,
    candidates: Path | None,
    same: tuple[str, ...],
    exclude: tuple[str, ...],
    report: Path | None,
    rules: bool,
    reading: dict[str, Any],
    seed: int,
) -> None:
    """Choose the next rows to measure, from a TABLE of results: CSV, TSV or xlsx.

    Measure them, add them to the table, and run the same command again. Rows with no result yet
    are not suggested again. A first plate needs no table, only --space or --candidates.

    \b
    Examples:
      walsh-eda suggest results.xlsx --count 48 --out next.csv
      walsh-eda suggest --space space.toml --count 96 --out results.xlsx
      walsh-eda suggest timings.csv --minimize --candidates in-stock.csv
      walsh-eda suggest results.csv --objective yield:max --require "purity >= 95"
    """
    from runners.lab import choosing, findings, wording  # slow to import, so not for --help

    whole_number("--count", count, most=MAX_BATCH_SIZE)
    for given in (path, candidates):
        if out and given and out.exists() and given.exists() and out.samefile(given):
            raise click.UsageError(f"--out would overwrite {given}; name another file")
    if declared.space or candidates:
        path = path if path and path.exists() and path.stat().st_size else None
    elif path is None:
        raise click.UsageError("give a TABLE of results, or --space for a first plate")
    goal = _stated_goal(reading["column"], minimize, declared)
    reading |= {"outcomes": list(goal.signs) if goal else [], "rules": rules}
    state = read_state(path, declared.space, candidates, baseline=declared.baseline, **reading)
    table, space = state.table, state.table.space
    stated = goal or Goal.of({table.quantity: "min" if minimize else "max"})
    goal, limits = _split(stated, table)
    if out is not None and out.exists():
        _keep_results(out, state)

    inferred = list(ties.table_ties(table, space, listed=bool(candidates))) if rules else []
    held = dict(ties.typed_level(table, typed, "--same") for typed in same)
    asked = [*declared.constraints, *limits]
    lasting = FeasibleSet(space, asked, read_baseline(declared.baseline, space), hints=table.points)
    asked = [*asked, *ties.excluded(table, exclude, held)]
    found = findings.examine(table, state.measured, goal, lasting, seed)
    constraints = [*asked, *ties.constraints_of(inferred)]
    try:
        points = choosing.choose(state, found, count, constraints=constraints, same=held, seed=seed)
    except ValueError as error:
        if len(constraints) > len(asked):
            error.add_note("the table's own rules count too; --no-rules lifts them")
        raise

    plate = Plate(state, points, found.columns(points))
    if out is None:
        click.echo(plate.text(plate.dialect._replace(newline="\n")), nl=False)
    else:
        plate.save(out)
    said = [
        *wording.about_table(state, found, stated, inferred, path),
        *wording.about_models(found),
        wording.about_plate(found, points, list(held), out, count),
    ]
    if report is not None:
        from runners.lab.page import write_page

        write_page(report, (path or report).name, found, said, [plate.header, *plate.rows])
        said.append(("Page", [str(report)]))
    for label, lines in said:
        for line in labelled(label, lines):
            click.echo(line, err=out is None)


def _stated_goal(column: str | None, minimize: bool | None, declared: Declared) -> Goal | None:
    """The goal, unless it is only to make the table's one result high or low."""
    if declared.objectives and (column or minimize is not None):
        raise click.UsageError(
            "--objective names a result and its direction, so leave out --column, --minimize "
            "and --maximize"
        )
    if column and declared.require:
        declared = declared._replace(objectives={column: "min" if minimize else "max"})
    # A table's 95% is read as 95, so a requirement's is too.
    goal = declared._replace(require=tuple(own.rstrip("% ") for own in declared.require)).goal()
    for each in goal.requirements if goal and declared.baseline is None else ():
        if each.factor:
            raise click.UsageError(f"the requirement {each.text!r} needs a --baseline")
    return goal


def _split(goal: Goal, table: Measurements) -> tuple[Goal, list[Bound]]:
    """The goal for the results, and as constraints what it requires of variables."""
    for name in goal.objectives.keys() - table.outcomes.keys():
        raise click.UsageError(
            f'{name} is a variable, so it cannot be an objective; bound it with --require "{name} '
            f'<= NUMBER", or add --ignore {name} if it is measured'
        )
    kept = tuple(each for each in goal.requirements if each.outcome in table.outcomes)
    limits = [ties.bounded(table, each) for each in goal.requirements if each not in kept]
    return replace(goal, requirements=kept), limits


def _keep_results(out: Path, state: State) -> None:
    """Refuse to overwrite the last plate while it is the only record of some results."""
    table, missing = state.table, set[bytes]()
    for name, values in table.outcomes.items():
        try:
            filled, _ = read_measurements(out, table.space, column=name)
        except ValueError:
            if _has_cells(out, name):
                raise click.UsageError(
                    f"{out} has results that cannot be compared with the table's; "
                    "move it away, or name another file with --out"
                ) from None
            continue
        known = table.space.decode_all(table.points[~np.isnan(values)])
        _, points = table.space.read_earlier([*known, *filled], str(out), None)
        missing |= set(map(bytes, points[len(known) :])) - set(map(bytes, points[: len(known)]))
    if missing:
        raise click.UsageError(
            f"{out} has results for {counted(len(missing), 'row')} that the table lacks; "
            "add them to it, or name another file with --out"
        )


def _has_cells(path: Path, name: str) -> bool:
    try:
        sheet = read_sheet(path)
        return not all(map(is_missing, sheet.column(sheet.index(name))))
    except ValueError:  # it is no plate of this table
        return False
