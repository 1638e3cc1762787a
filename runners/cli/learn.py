"""`walsh-eda learn`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import eda
import problems
from eda.arrays import Edge
from eda.run.result import Result
from eda.search.protocol import Reason
from eda.text import bit_string, term_labels
from eda.walsh.model import WalshModel
from problems.formats.table import Table
from problems.loading import is_table
from runners.cli import options, output
from runners.cli.explaining import explanations, reason_fields
from runners.cli.solving import load_problem, search_and_show

if TYPE_CHECKING:
    from eda.learners.statistical.table import TableModel

TABLE_OPTIONS = {"seed", "progress"}
"""The options of a search that a table accepts too."""


@click.command()
@click.argument("spec", metavar="[PROBLEM]", required=False)
@options.command_option
@options.source_options
@click.option("--explain", is_flag=True, help="Say why each edge was added.")
@click.option(
    "--top",
    type=click.IntRange(min=0),
    default=20,
    show_default=True,
    help="How many of the strongest terms to print.",
)
@options.output_options
@options.search_options
@options.json_option
def learn(
    *,
    spec: str | None,
    command: str | None,
    source: dict[str, Any],
    explain: bool,
    top: int,
    outputs: dict[str, Any],
    search: dict[str, Any],
    as_json: bool,
) -> None:
    """Find which variables of PROBLEM interact, and how strongly.

    Evaluations go to the model alone, until it has held on fresh points. A table is fitted as it
    stands, with any rows missing or repeated.

    \b
    Examples:
      walsh-eda learn odd-zeros --explain --plot structure.png
      walsh-eda learn my_model.py:fitness --n 40 --out model.json
      walsh-eda learn measurements.csv --column yield
    """
    view = View(explain, top, as_json)
    if spec is not None and command is None and is_table(spec, source["format"]):
        _learn_table(spec, source, search, view, outputs)
        return
    problem = load_problem(spec, command, source)

    def show(result: Result) -> None:
        fields = output.result_fields(problem, result)
        fields |= {"exact": result.trust.exact, "r2": result.trust.r2}
        if not as_json:
            output.echo_result(problem, result, interactions=0)
        view.show(fields, result.model, result.names, result.reasons)

    search["optimising"] = False
    search_and_show(problem, search, show, as_json=as_json, outputs=outputs)


@dataclass(frozen=True)
class View:
    """What the user has asked to see of a model."""

    explain: bool
    top: int
    as_json: bool

    def show(
        self,
        fields: dict[str, object],
        model: WalshModel,
        names: Sequence[str] | None,
        reasons: Mapping[Edge, Reason],
    ) -> None:
        """Print the model, as JSON after `fields` or as the end of a summary."""
        if self.as_json:
            terms = [
                {"edge": edge, "coefficient": value}
                | (reason_fields(edge, reasons[edge]) if self.explain and edge in reasons else {})
                for edge, value in model.strongest(len(model.terms), min_order=1)
            ]
            output.echo_json(fields | {"names": names, "constant": model.constant, "terms": terms})
        else:
            self._echo_terms(model, names)
            if self.explain:
                output.echo_rows("Growth", explanations(model, reasons, names))

    def _echo_terms(self, model: WalshModel, names: Sequence[str] | None) -> None:
        orders = sorted(Counter(map(len, model.terms)).items())
        counts = [f"{count:,} of order {order}" for order, count in orders]
        output.echo_rows("Terms", [", ".join([f"constant {model.constant:.6g}", *counts])])
        interactions = model.strongest(self.top)
        singles = WalshModel(model.n, {e: c for e, c in model.terms.items() if len(e) == 1})
        for label, terms in (
            ("Interactions", interactions),
            ("Single bits", singles.strongest(self.top, min_order=1)),
        ):
            output.echo_rows(label, term_labels(terms, names))
        if hidden := len(model.terms) - len(interactions) - min(self.top, len(singles.terms)):
            output.echo_rows("", [f"and {hidden:,} more terms; --top, --out or --json shows them"])


def _learn_table(
    spec: str, source: dict[str, Any], search: dict[str, Any], view: View, outputs: dict[str, Any]
) -> None:
    context = click.get_current_context()
    for name in [*sorted(search.keys() - TABLE_OPTIONS), "n", "instance"]:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            flag = "--" + name.replace("_", "-")
            raise click.UsageError(
                f"{flag} does not apply to a table, which is fitted as it stands"
            )
    table = problems.load_table(spec, column=source["column"])
    minimize = source["maximize"] is False
    model = eda.fit_table(
        table.X, table.y, names=table.names, minimize=minimize, seed=search["seed"] or 0
    )
    try:
        _show_table(spec, table, model, view)
    finally:  # printing fails once a reader such as `head` has gone
        output.save(model, table.names, Path(spec).name, **outputs)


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
    view.show(fields, model, table.names, model.reasons)
