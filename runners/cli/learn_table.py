"""`walsh-eda learn` on a table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from click.core import ParameterSource

from eda.run.inputs import read_baseline
from eda.search.goal import Goal
from eda.space.feasible import FeasibleSet
from eda.tables.measurements import measurements
from eda.tables.sheet import read_sheet
from problems.formats.table import working_space
from problems.space_file import Declared
from runners.cli import output
from runners.cli.json_fields import point_field
from runners.cli.view import View
from runners.lab.ties import constraints_of, table_ties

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
    from eda.table_model import add_promising  # slow to import, so not for --help
    from runners.lab import findings, wording

    sheet = read_sheet(spec, encoding=source["encoding"], sheet=source["sheet"])
    choices = {key: source[key] for key in ("column", "include", "ignore")}
    table = measurements(sheet, declared.space, baseline=declared.baseline, rules=rules, **choices)
    space, measured, seed = working_space(table, declared), table.measured(), search["seed"] or 0
    ties = list(table_ties(table, space)) if rules else []
    constraints, minimize = (
        [*declared.constraints, *constraints_of(ties)],
        source["maximize"] is False,
    )
    feasible = FeasibleSet(
        space, constraints, read_baseline(declared.baseline, space), hints=table.points
    )
    goal = Goal.of({table.quantity: "min" if minimize else "max"})
    found = findings.examine(replace(table, space=space), measured, goal, feasible, seed)
    model, suspects = found.fits[table.quantity].model, found.suspects[table.quantity]
    add_promising(
        model, table.points[measured], feasible, np.random.default_rng(seed), minimize=minimize
    )

    trust = "too few rows to tell" if model.r2 is None else f"R² = {model.r2:.3f}"
    notes = table.notes + table.unmeasured_note
    # A string of bits is shorter, where it needs no translating.
    shown = space if all(own.is_switch for own in table.settings) else table.space
    best = [(space.encode([x])[0], value) for x, value in model.promising]
    said = [
        ("Table", [f"{spec}, {model.rows:,} rows, fitness in {table.quantity}"]),
        ("Variables", wording.variable_lines(space)),
        ("Note", notes),
        ("Rules", wording.rule_lines(ties)),
        ("Check", wording.check_lines(table, found.suspects)),
        ("Model", [f"approximate; cross-validated: {trust}"]),
        ("Try next", [f"{shown.show(point)}  predicted {value:.6g}" for point, value in best]),
    ]
    fields: dict[str, object] = {
        "rows": model.rows,
        "r2": model.r2,
        "promising": [{"x": point_field(x), "predicted": y} for x, y in model.promising],
        "rules": [tie.words for tie in ties],
        "suspect_lines": [table.sheet.rows[row].number for row in suspects],
        "notes": notes,
    }
    try:
        for label, lines in said if not view.as_json else ():
            output.echo_rows(label, lines)
        view.show(fields, model, model.reasons, [names for names, _ in model.interactions])
    finally:  # printing fails once a reader such as `head` has gone
        report = outputs.pop("report")
        output.save(model, lambda: model.tests.figure(Path(spec).name), **outputs)
        if report is not None:
            from runners.lab.page import write_page

            write_page(report, Path(spec).name, found, said, [])
            click.echo(f"Saved the page in {report}", err=True)
