"""How commands print results, and save models and pictures."""

import json
from collections.abc import Callable, Iterable
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eda.explaining.summary import SHOWN_INTERACTIONS
from eda.explaining.wording import counted
from eda.run.outcomes_result import OutcomesResult
from eda.run.result import Result
from eda.text import labelled
from eda.walsh.model import WalshModel
from problems import Problem
from runners.cli.json_fields import point_field, trade_off_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def echo_rows(label: str, texts: Iterable[str]) -> None:
    """Print lines of a summary, with a label before the first."""
    for line in labelled(label, texts):
        click.echo(line)


def echo_json(fields: dict[str, object]) -> None:
    """Print one object on one line."""
    click.echo(json.dumps(fields))


def echo_problem(problem: Problem) -> None:
    """Print what the problem is, and what is known about its best value."""
    goal = f"{'minimise' if problem.minimize else 'maximise'} {problem.quantity}"
    if problem.goal is not None:
        aims = problem.goal.objectives.items()
        goal = ", ".join(f"{'maximise' if sign > 0 else 'minimise'} {name}" for name, sign in aims)
    if problem.target is not None:
        goal += f" ({'bound' if problem.optimum is None else 'optimum'} {problem.target:.10g})"
    size = counted(problem.n, "variable" if problem.variables.named else "bit")
    name = " ".join(problem.name.split())  # a command may span lines
    echo_rows("Problem", [f"{name}, {size}, {goal}"])
    echo_rows("Note", problem.notes)


def echo_result(
    problem: Problem, result: Result, *, interactions: int = SHOWN_INTERACTIONS
) -> None:
    """Print the summary of a search."""
    echo_problem(problem)
    if problem.violations is not None and result.x is not None:
        broken = problem.violations(result.x)
        verdict = f"no, hard clauses violated: {broken:,}" if broken else "yes"
        echo_rows("Feasible", [verdict])
    click.echo(result.summary(interactions=interactions))


def result_fields(problem: Problem, result: Result) -> dict[str, object]:
    """A search's result for JSON. The point and its fitness are null if no value was finite."""
    fields: dict[str, object] = {
        "x": point_field(result.x),
        "fitness": None if result.x is None else result.fitness,
        "evaluations": result.evaluations,
        "stop_reason": result.stop_reason,
        "seed": result.seed,
        "interactions": result.interactions,
    }
    if problem.violations is not None:
        fields["feasible"] = result.x is not None and problem.violations(result.x) == 0
    if result.standard_error is not None:
        fields["standard_error"] = (
            result.standard_error if isfinite(result.standard_error) else None
        )
    if result.failures:
        fields["failures"] = result.failures
    if result.infeasible:
        fields["infeasible"] = result.infeasible
    if result.names is not None:
        fields["names"] = result.names
    if result.baseline is not None:
        value = result.baseline_fitness
        fields["baseline"] = point_field(result.baseline)
        fields["baseline_fitness"] = value if value is not None and isfinite(value) else None
        if result.gain is not None and result.gain_error is not None:
            error = result.gain_error if isfinite(result.gain_error) else None
            fields |= {"gain": result.gain, "gain_error": error}
        if result.x is not None:
            shares = result.explain().shapley
            fields["shapley"] = {name: share for name, share in shares.items() if share}
    if isinstance(result, OutcomesResult):
        fields |= trade_off_fields(result.trade_off)
    return fields


def save(
    model: WalshModel,
    draw: Callable[[], "Figure"],
    *,
    out: Path | None,
    plot: Path | None,
    of: str = "",
) -> None:
    """Write the model and its picture, where they are asked for. `of` names their outcome."""
    if out is not None:
        model.save(out)
        click.echo(f"Saved the model{of} in {out}", err=True)
    if plot is not None:
        save_figure(draw(), plot, of)


def save_result(
    result: Result,
    title: str,
    *,
    report: Path | None,
    out: Path | None,
    plot: Path | None,
    front: Path | None = None,
) -> None:
    """The same for a run, and its page and its front."""
    if front is not None:
        click.echo(f"Saved the front in {result.save_front(front)}", err=True)
    of = f" of {result.trade_off.goal.first}" if isinstance(result, OutcomesResult) else ""
    save(result.model, lambda: result.plot(title=title), out=out, plot=plot, of=of)
    if report is not None:
        click.echo(f"Saved the page in {result.report(report, title=title)}", err=True)


def save_figure(figure: "Figure", path: Path, of: str = "") -> None:
    """Write a picture, and say so."""
    figure.savefig(path)
    click.echo(f"Saved the picture{of} in {path}", err=True)


def save_demo_figure(figure: "Figure", folder: Path, name: str) -> None:
    """Write a picture for the screen and for print."""
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in (".png", ".pdf"):
        save_figure(figure, folder / (name + suffix))
