"""`walsh-eda run`."""

from pathlib import Path
from typing import Any

import click

from eda.run.result import Result
from problems.space_file import Declared
from runners.cli import options, output
from runners.cli.declaring import space_options
from runners.cli.solving import load_for_search, search_and_show


@click.command()
@click.argument("spec", metavar="[PROBLEM]", required=False)
@options.command_option
@options.source_options
@space_options
@click.option("--target", type=float, help="Stop at this value. By default, the known optimum.")
@options.search_options
@options.output_options
@options.front_option
@options.json_option
def run(
    *,
    spec: str | None,
    command: str | None,
    source: dict[str, Any],
    declared: Declared,
    target: float | None,
    search: dict[str, Any],
    outputs: dict[str, Any],
    front: Path | None,
    as_json: bool,
) -> None:
    """Find the best point of PROBLEM: a built-in, a file, or file.py:function.

    The run stops at the target or at the budget. Without a budget, it stops when the search has
    settled. After an error or Ctrl-C it still prints the best point so far.

    \b
    Examples:
      walsh-eda run trap:n=100,k=5 --seed 1
      walsh-eda run formula.cnf --budget 25000 --json
      walsh-eda run my_model.py:fitness --n 40 --workers 8 --journal run.jsonl
      walsh-eda run --command "./simulate --fast" --n 60 --on-error skip
      walsh-eda run --command "./build -O{level} --unroll {unroll}" --space space.toml
      walsh-eda run lab.py:react --space space.toml --objective yield:max --require "purity >= 95"
    """
    for given in (Path(each) for each in (spec, search["data"], search["journal"]) if each):
        if front and front.resolve() == given.resolve():
            raise click.UsageError(f"--front would overwrite {given}; name another file")
    problem = load_for_search(spec, command, source | {"space": declared}, search)

    def show(result: Result) -> None:
        if as_json:
            output.echo_json(output.result_fields(problem, result))
        else:
            output.echo_result(problem, result)

    search["target"] = problem.target if target is None else target
    search_and_show(problem, search, show, as_json=as_json, outputs=outputs | {"front": front})
