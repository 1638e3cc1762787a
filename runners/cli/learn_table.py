"""`walsh-eda learn` on a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np
from click.core import ParameterSource

import eda
from eda.search.report import Trust
from eda.tables.measurements import Measurements, measurements
from eda.tables.sheet import read_sheet
from problems.formats.table import working_space
from problems.space_file import Declared
from runners.cli import output
from runners.cli.view import View
from runners.lab.ties import Tie, constraints_of, table_ties
from runners.lab.wording import rule_lines, suspect_lines, variable_lines

if TYPE_CHECKING:
    from eda.table_model import TableModel

SEARCH_OPTIONS = {"seed", "progress"}
"""The options of a search that a table accepts too."""


def learn_table(
    spec: str,
    source: dict[str, Any],
    search: dict[str, Any],
    view: View,
    outputs: dict[str, Any],
    *,
    declared: Declared,
    rules: bool,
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
    sheet = read_sheet(spec, encoding=source["encoding"], sheet=source["sheet"])
    choices = {key: source[key] for key in ("column", "include", "ignore")}
    table = measurements(sheet, declared.space, baseline=declared.baseline, rules=rules, **choices)
    space, measured = working_space(table, declared), table.measured()
    followed = list(table_ties(table, space, declared=bool(declared.space))) if rules else []
    model = eda.fit_table(
        space.decode_all(table.points[measured]),
        table.values[measured],
        space=space,
        constraints=[*declared.constraints, *constraints_of(followed)],
        baseline=declared.baseline,
        minimize=source["maximize"] is False,
        seed=search["seed"] or 0,
    )
    try:
        if not view.as_json:
            _echo_table(spec, table, model, followed)
        view.show(_fields(table, model, followed), model, model.reasons)
    finally:  # printing fails once a reader such as `head` has gone
        output.save(model, Path(spec).name, Trust(r2=model.r2), **outputs)


def _echo_table(spec: str, table: Measurements, model: "TableModel", rules: list[Tie]) -> None:
    trust = "too few rows to tell" if model.r2 is None else f"R² = {model.r2:.3f}"
    output.echo_rows("Table", [f"{spec}, {model.rows:,} rows, fitness in {table.quantity}"])
    output.echo_rows("Variables", variable_lines(model.space))
    output.echo_rows("Note", table.notes + table.unmeasured_note)
    for line in rule_lines(rules) + suspect_lines(table, model):
        click.echo(line)
    output.echo_rows("Model", [f"approximate; cross-validated: {trust}"])
    # A string of bits is shorter, where it needs no translating.
    shown = model.space if all(own.is_switch for own in table.settings) else table.space
    rows = [(shown.show(model.space.encode([x])[0]), value) for x, value in model.promising]
    output.echo_rows("Try next", (f"{x}  predicted {value:.6g}" for x, value in rows))


def _fields(table: Measurements, model: "TableModel", rules: list[Tie]) -> dict[str, object]:
    suspects = np.flatnonzero(table.measured())[model.suspects]
    return {
        "rows": model.rows,
        "r2": model.r2,
        "promising": [{"x": output.point_field(x), "predicted": y} for x, y in model.promising],
        "rules": [rule.words for rule in rules],
        "suspect_lines": [table.sheet.rows[row].number for row in suspects],
        "notes": table.notes + table.unmeasured_note,
    }
