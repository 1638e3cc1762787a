"""`walsh-eda learn` on a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import eda
import problems
from eda.search.report import Trust
from eda.text import bit_string
from problems.formats.table import Table
from runners.cli import options, output
from runners.cli.view import View

if TYPE_CHECKING:
    from eda.table_model import TableModel

SEARCH_OPTIONS = {"seed", "progress"}
"""The options of a search that a table accepts too."""


def learn_table(
    spec: str, source: dict[str, Any], search: dict[str, Any], view: View, outputs: dict[str, Any]
) -> None:
    """Fit the rows that a table has, and show the model and what to try next."""
    context = click.get_current_context()
    for name in [*sorted(search.keys() - SEARCH_OPTIONS), "n", "instance"]:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            flag = "--" + name.replace("_", "-")
            raise click.UsageError(
                f"{flag} does not apply to a table, which is fitted as it stands"
            )
    if outputs.pop("report") is not None:
        raise click.UsageError("--report writes the page of a run; for a table, use --plot")
    table = problems.load_table(spec, **{key: source[key] for key in options.TABLE_OPTIONS})
    minimize = source["maximize"] is False
    model = eda.fit_table(
        table.X, table.y, names=table.names, minimize=minimize, seed=search["seed"] or 0
    )
    try:
        _show_table(spec, table, model, view)
    finally:  # printing fails once a reader such as `head` has gone
        output.save(model, Path(spec).name, Trust(r2=model.r2), **outputs)


def _show_table(spec: str, table: Table, model: "TableModel", view: View) -> None:
    promising = [(bit_string(x), value) for x, value in model.promising]
    if not view.as_json:
        trust = "too few rows to tell" if model.r2 is None else f"R² = {model.r2:.3f}"
        output.echo_rows("Table", [f"{spec}, {model.rows:,} rows, fitness in {table.column}"])
        output.echo_rows("Variables", [", ".join(table.names)])
        output.echo_rows("Note", table.notes)
        output.echo_rows("Model", [f"approximate; cross-validated: {trust}"])
        output.echo_rows("Try next", (f"{x}  predicted {value:.6g}" for x, value in promising))
    fields: dict[str, object] = {
        "rows": model.rows,
        "r2": model.r2,
        "promising": [{"x": x, "predicted": value} for x, value in promising],
    }
    view.show(fields, model, model.reasons)
