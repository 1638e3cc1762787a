"""`walsh-eda suggest`."""

from pathlib import Path
from typing import Any

import click

from eda.checks import whole_number
from eda.explaining.wording import counted
from eda.limits import MAX_BATCH_SIZE
from eda.tables.measurements import read_measurements
from problems.space_file import Declared
from runners.cli import options
from runners.cli.declaring import space_options
from runners.lab.choosing import choose
from runners.lab.state import State, read_state
from runners.lab.ties import constraints_of, table_ties
from runners.lab.wording import summary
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
@click.option("--minimize/--maximize", help="Whether low results are good. By default high ones.")
@space_options
@click.option("--candidates", type=FILE, help="A table of the only rows that may be suggested.")
@options.rules_option
@options.bundle("reading", **options.TABLE_OPTIONS)
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed gives other rows.")
def suggest(
    *,
    path: Path | None,
    count: int,
    out: Path | None,
    minimize: bool,
    declared: Declared,
    candidates: Path | None,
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
    """
    whole_number("--count", count, most=MAX_BATCH_SIZE)
    for given in (path, candidates):
        if out and given and out.exists() and given.exists() and out.samefile(given):
            raise click.UsageError(f"--out would overwrite {given}; name another file")
    if declared.space or candidates:
        path = path if path and path.exists() and path.stat().st_size else None
    elif path is None:
        raise click.UsageError("give a TABLE of results, or --space for a first plate")
    state = read_state(
        path, declared.space, candidates, baseline=declared.baseline, rules=rules, **reading
    )
    if out is not None and out.exists():
        _keep_results(out, state)

    space, followed = state.table.space, []
    if rules and candidates is None:
        followed = list(table_ties(state.table, space, declared=declared.space is not None))
    try:
        choice = choose(
            state,
            count,
            constraints=[*declared.constraints, *constraints_of(followed)],
            baseline=declared.baseline,
            minimize=minimize,
            seed=seed,
        )
    except ValueError as error:
        if followed and declared.constraints:
            error.add_note("the table's own rules count too; --no-rules lifts them")
        raise

    plate = Plate(state, choice.points, choice.columns)
    if out is None:
        click.echo(plate.text(plate.dialect._replace(newline="\n")), nl=False)
    else:
        plate.save(out)
    for line in summary(
        state, choice, followed, path=path, out=out, count=count, minimize=minimize
    ):
        click.echo(line, err=out is None)


def _keep_results(out: Path, state: State) -> None:
    """Refuse to overwrite the last plate while it is the only record of some results."""
    try:
        filled = state.table.space.encode(read_measurements(out, state.table.space)[0])
    except ValueError:  # it is no plate of this table
        return
    known = {point.tobytes() for point in state.table.points[state.measured]}
    if missing := sum(point.tobytes() not in known for point in filled):
        raise click.UsageError(
            f"{out} has results for {counted(missing, 'row')} that the table lacks; "
            "add them to it, or name another file with --out"
        )
