"""`walsh-eda learn`."""

from typing import Any

import click

from eda.explaining.summary import SHOWN_INTERACTIONS
from eda.run.result import Result
from problems.loading import is_table
from problems.space_file import Declared
from runners.cli import options, output
from runners.cli.declaring import space_options
from runners.cli.explaining import proof_fields, proof_lines
from runners.cli.learn_table import learn_table
from runners.cli.solving import load_for_search, search_and_show
from runners.cli.view import View


@click.command()
@click.argument("spec", metavar="[PROBLEM]", required=False)
@options.command_option
@options.source_options
@space_options
@options.rules_option
@click.option("--explain", is_flag=True, help="Show the points and coefficient behind each edge.")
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
    declared: Declared,
    rules: bool,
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
    flagged = click.get_current_context().params["require"]
    declared = declared._replace(require=())  # those of a space file say nothing of a structure
    goal = declared.goal()
    if flagged or (goal and not goal.simple and source["column"] is None):
        raise click.UsageError(
            "learn models one outcome, so give one --objective and no --require; "
            "`walsh-eda run` and `walsh-eda suggest` take several"
        )
    if spec is not None and command is None and is_table(spec, source["format"]):
        if goal and source["column"] is None:
            source |= {"column": goal.first, "maximize": goal.sign > 0}
        learn_table(spec, source, search, view, outputs, declared=declared, rules=rules)
        return
    problem = load_for_search(spec, command, source | {"space": declared}, search)

    def show(result: Result) -> None:
        fields = output.result_fields(problem, result)
        fields |= {"exact": result.trust.exact, "r2": result.trust.r2}
        if not as_json:
            output.echo_result(problem, result, interactions=min(top, SHOWN_INTERACTIONS))
        if explain and as_json:
            fields["proofs"] = proof_fields(result)
        elif explain:
            output.echo_rows("Proofs", proof_lines(result))
        view.show(fields, result.model, result.reasons, result.interactions)

    search["optimising"] = False
    search_and_show(problem, search, show, as_json=as_json, outputs=outputs)
