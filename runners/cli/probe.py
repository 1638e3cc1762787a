"""`walsh-eda probe`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import eda
from eda.limits import MAX_SUBSET
from eda.walsh.subset import Probe
from problems import Problem
from runners.cli import options, output
from runners.cli.solving import load_problem, stdout_to_stderr


@click.command()
@click.argument("spec", metavar="[PROBLEM]", required=False)
@options.command_option
@options.source_options
@click.option("--space", type=options.OLD_FILE, help="A TOML file of variables.")
@click.option(
    "--subset", required=True, metavar="0-3,7", help="The variables: numbers, ranges or names."
)
@options.samples_option
@click.option("--tolerance", type=float, help="What counts as zero. By default, only rounding.")
@options.seed_option
@click.option(
    "--plot",
    type=options.NewFile(options.PICTURE_SUFFIXES),
    help="Draw mean ± σ: .png, .pdf or .svg.",
)
@options.json_option
def probe(
    *,
    spec: str | None,
    command: str | None,
    source: dict[str, Any],
    space: Path | None,
    subset: str,
    samples: int,
    tolerance: float | None,
    seed: int | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Measure every Walsh coefficient within a subset of PROBLEM's variables.

    The other variables are drawn at random for each sample. A coefficient that varies with them
    is "partial": an edge reaches from it to outside the subset. A subset of k variables takes up
    to samples × 2^k evaluations. Variables count from 0.

    \b
    Examples:
      walsh-eda probe odd-zeros --subset 0-5
      walsh-eda probe my_model.py:fitness --n 40 --subset 3,17,18 --plot probe.png
    """
    problem = load_problem(spec, command, source | {"space": space})
    if problem.constraints:
        raise ValueError(
            f"a probe tries every setting of the subset, which the constraints of {problem.name} "
            "may forbid; use learn"
        )
    variables = _parse_subset(subset, problem.variables.names or ())
    with stdout_to_stderr():
        found = eda.subset_walsh(
            problem.function,
            problem.variables,
            variables,
            samples=samples,
            seed=seed,
            tolerance=tolerance,
        )
    try:
        _show(problem, variables, found, as_json=as_json)
    finally:  # printing fails once a reader such as `head` has gone
        if plot is not None:
            from runners.plots.coefficients import coefficients_figure

            output.save_figure(coefficients_figure({problem.name: found}), plot)


def _show(problem: Problem, variables: list[int], found: Probe, *, as_json: bool) -> None:
    if as_json:
        rows = [
            {"edge": edge, "mean": found.mean[edge], "std": found.std[edge], "status": status}
            for edge, status in found.status.items()
        ]
        output.echo_json({"evaluations": found.evaluations, "coefficients": rows})
    else:
        output.echo_problem(problem)
        if problem.names is not None:
            output.echo_rows("Variables", [", ".join(f"{i} {problem.names[i]}" for i in variables)])
        click.echo(f"\n{found}")


def _parse_subset(text: str, names: Sequence[str]) -> list[int]:
    """Read `0-3,7`, `0..3`, `0 1 2` or names. A range includes both its ends."""
    variables = []
    for item in map(str.strip, text.strip("{}[]() ").split(",")):
        if item in names:
            variables.append(names.index(item))
            continue
        for word in item.split():
            if not (match := re.fullmatch(r"(\d+)(?:(?:-|\.\.)(\d+))?", word)):
                choices = f", or names from {', '.join(names)}" if names else ""
                raise ValueError(f"--subset takes numbers, as in 0-3,7{choices}; not {item!r}")
            first, last = int(match[1]), int(match[2] or match[1])
            if not 0 <= last - first < MAX_SUBSET:
                raise ValueError(f"the range {word} must rise, over at most {MAX_SUBSET} variables")
            variables += range(first, last + 1)
    return variables
