"""From the command line's options to a finished search."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any

import click

import problems
from eda.api import solve
from eda.evaluation.cluster import cluster_at
from eda.run.result import Result
from eda.space.space import Space
from eda.tables.measurements import read_measurements
from problems import Problem
from problems.loading import is_file, load_program
from problems.user_code import FileFunction
from runners.cli import output
from runners.cli.declaring import typed_point
from runners.cli.options import TABLE_OPTIONS
from runners.learner_specs import build_learner

STDOUT, STDERR = 1, 2
"""Their file descriptors."""


def load_problem(spec: str | None, command: str | None, source: dict[str, Any]) -> Problem:
    """The problem that PROBLEM or --command names."""
    if command is None and spec is not None:
        with stdout_to_stderr():
            return problems.load(spec, **source)
    if command is None or spec is not None:
        raise click.UsageError(
            "give either a PROBLEM (such as trap:n=100,k=5, a file or file.py:function) "
            "or --command"
        )
    return load_program(command, **source)


def load_for_search(
    spec: str | None, command: str | None, source: dict[str, Any], search: dict[str, Any]
) -> Problem:
    """The problem. Unless it is a file, options such as --column are for the table of --data."""
    if search["data"] is None or (spec is not None and is_file(spec)):
        return load_problem(spec, command, source)
    problem = load_problem(spec, command, source | dict.fromkeys(TABLE_OPTIONS))
    space = _variables(problem, search["names"])
    choices = {key: source[key] for key in TABLE_OPTIONS}
    choices["outcomes"] = list(problem.goal.signs) if problem.goal else []
    search["data"] = read_measurements(search["data"], space, baseline=problem.baseline, **choices)
    return problem


def _variables(problem: Problem, names: str | None) -> Space:
    return Space.of(problem.variables, [n.strip() for n in names.split(",")] if names else None)


def search_and_show(
    problem: Problem,
    options: dict[str, Any],
    show: Callable[[Result], None],
    *,
    as_json: bool,
    outputs: dict[str, Any],
) -> None:
    """Run a search, and show and save what it has, even if an error or Ctrl-C cuts it short."""

    def conclude(result: Result) -> None:
        try:
            if as_json or result.evaluations:
                show(result)
            if as_json:
                for hint in result.hints:
                    click.echo(f"Hint: {hint}", err=True)
        finally:  # printing fails once a reader such as `head` has gone
            if result.evaluations > result.failures:  # an empty model must not replace another
                output.save_result(result, problem.name, **outputs)

    try:
        with stdout_to_stderr():
            result = _search(problem, **options)
    except BaseException as error:
        if isinstance(partial := getattr(error, "result", None), Result):
            conclude(partial)
        if isinstance(error, KeyboardInterrupt) and options["journal"]:
            error.add_note("The same command resumes from the journal.")
        raise
    conclude(result)
    if 0 < result.failures == result.evaluations:
        raise click.ClickException("every evaluation failed")
    if result.stop_reason == "outage":
        raise click.ClickException("the run stopped because the function kept failing")
    if result.nearest_miss is not None:
        raise click.ClickException("no evaluated point meets the requirements")


def _search(
    problem: Problem,
    *,
    learner: str,
    scheduler: str | None,
    names: str | None,
    x0: tuple[str, ...],
    **options: Any,
) -> Result:
    if options["vectorized"] and not isinstance(problem.function, FileFunction):
        raise click.UsageError("--vectorized is for a file.py:function that takes a matrix")
    options["learner"] = build_learner(learner, problem)
    options["x0"] = list(map(typed_point, x0)) or None
    options["baseline"], options["constraints"] = problem.baseline, problem.constraints
    options["candidates"], space = problem.candidates, _variables(problem, names)
    options |= problem.goal.to_json() if problem.goal else {}
    with ExitStack() as stack:
        if scheduler is not None:
            options["executor"] = stack.enter_context(cluster_at(scheduler))
        return solve(problem.function, space, minimize=problem.minimize, **options)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Keep what a user's function prints, here or in a worker, out of the command's output."""
    sys.stdout.flush()
    saved = os.dup(STDOUT)
    os.dup2(STDERR, STDOUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, STDOUT)
        os.close(saved)
