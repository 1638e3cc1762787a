"""`walsh-eda compare`."""

import re
from collections.abc import Sequence
from typing import Any

import click

from problems.space_file import Declared
from runners.cli import options
from runners.cli.declaring import space_options
from runners.cli.report import ioh_option, show

LEARNER_SEPARATOR = re.compile(r",(?![^,:]*=|\s*plain\s*(?:,|$))")
"""A comma parts two learners unless `option=` or `plain` follows it, as in `a:x=1,y=2,b`."""


@click.command()
@click.argument("specs", metavar="PROBLEM...", nargs=-1)
@options.command_option
@click.option(
    "--learners",
    "--learner",
    multiple=True,
    metavar="A,B,...",
    help="Names, name:option=value, file.py:name, or the references random, one-plus-one, gomea, "
    "optuna-tpe and optuna-gp. name:plain runs a learner as a published DEUM. "
    "By default subset-walsh,one-plus-one.",
)
@click.option("--seeds", type=options.Count(), help="How many, from 0. By default 10.")
@click.option("--budget", type=options.Count(), help="Evaluations a run. By default 10,000.")
@click.option(
    "--out",
    type=options.FOLDER,
    help="The folder for runs and report. By default, comparison.",
)
@options.source_options
@space_options
@click.option("--held-out", type=options.Count(), help="Points that score R². By default 200.")
@click.option(
    "--noisy", is_flag=True, default=None, help="The same point may give different values."
)
@click.option(
    "--on-error",
    type=click.Choice(["raise", "skip"]),
    help="End a run at a failed evaluation (the default), or count it and go on.",
)
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="Kill an evaluation that takes longer."
)
@click.option("--workers", type=int, help="Make this many runs at once, on this machine.")
@click.option("--scheduler", metavar="ADDRESS", help="Make the runs on a Dask cluster.")
@click.option("--redo", is_flag=True, help="Redo runs that failed or whose settings changed.")
@click.option("--report/--no-report", default=True, help="Write report.html and the figures.")
@click.option("--progress/--no-progress", default=True, help="Show the progress on stderr.")
@ioh_option
def compare(
    *,
    specs: Sequence[str],
    command: str | None,
    learners: Sequence[str],
    declared: Declared,
    source: dict[str, Any],
    report: bool,
    ioh: bool,
    **flags: Any,
) -> None:
    """Run several learners on the same problems, and write a report.

    A PROBLEM is a built-in, a file or file.py:function. One TOML file may stand in their place,
    with grids of sizes and options; flags then override it. Calling again makes only the runs
    that are missing.

    \b
    Examples:
      walsh-eda compare trap:n=40 nk:n=30 --learners subset-walsh,lasso,random --out results
      walsh-eda compare model.py:fitness --n 40 --learners subset-walsh,mine.py:Learner --seeds 5
      walsh-eda compare pest-control --budget 200 --learners subset-walsh,optuna-tpe
      walsh-eda compare grid.toml --workers 8
    """
    import runners
    from problems.loading import load_program
    from runners.experiments.problem_entries import refuse_goal

    if not specs and command is None:
        raise click.UsageError("give at least one PROBLEM, or --command")
    refuse_goal(declared)
    flags |= {key: each for key, each in declared._asdict().items() if each != ()}
    flags["n"] = source.pop("n")
    flags["learners"] = [s for text in learners for s in _split(text)] if learners else None
    arguments = _problems(specs, _given(source)) | _given(flags)
    if command is not None:
        program = load_program(command, n=flags["n"], maximize=source["maximize"], space=declared)
        arguments["problems"].append(program)
    try:
        comparison = runners.compare(**arguments, report=False)
    except KeyboardInterrupt as error:
        error.add_note("The same command makes the runs that are missing.")
        raise
    show(comparison, page=report, ioh=ioh)
    if all(run.error for run in comparison.runs):
        raise click.ClickException("every run failed; when that is mended, pass --redo")


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _split(learners: str) -> list[str]:
    return [spec.strip() for spec in LEARNER_SEPARATOR.split(learners) if spec.strip()]


def _problems(specs: Sequence[str], source: dict[str, Any]) -> dict[str, Any]:
    """The direction applies to every problem, and the options of a reader to the files."""
    from problems.loading import is_file
    from runners.experiments.grid import read_grid

    if any(spec.lower().endswith(".toml") for spec in specs):
        if len(specs) > 1 or source:
            raise ValueError("a TOML file lists all the problems and their options; give it alone")
        return read_grid(specs[0])
    direction = {key: value for key, value in source.items() if key == "maximize"}
    if source != direction and not any(map(is_file, specs)):
        option = min(source.keys() - direction)
        raise ValueError(f"options like --{option} are for files, and none is given")
    return {"problems": [{"name": s} | (source if is_file(s) else direction) for s in specs]}
