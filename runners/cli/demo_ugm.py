"""`walsh-eda demo ugm`."""

from pathlib import Path
from typing import Any

import click

from runners.cli import options, output

CASES, NODES = click.IntRange(1, 100_000), click.IntRange(2, 100)
FEATURES, STATES = click.IntRange(0, 100), click.IntRange(2, 20)
"""The sizes that a demonstration can finish."""


def strength(text: str) -> float | str:
    """A number, or "cv"."""
    try:
        return text if text == "cv" else float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a number nor cv") from None


@click.command(context_settings={"show_default": True})
@click.option("--train", type=CASES, default=500, help="Training cases.")
@click.option("--test", type=CASES, default=1000, help="Test cases.")
@click.option("--features", type=FEATURES, default=10, help="Features a node; 0 gives an MRF.")
@click.option("--nodes", type=NODES, default=10, help="Nodes.")
@click.option("--states", type=STATES, default=2, help="States a node.")
@click.option(
    "--edge-probability", type=click.FloatRange(0, 1), default=0.5, help="Of each true edge."
)
@click.option(
    "--edge-weights",
    type=click.Choice(["uniform", "normal"]),
    default="uniform",
    help="Uniform gives each true edge its own scale.",
)
@click.option(
    "--potentials",
    type=click.Choice(["full", "ising", "diagonal"]),
    default="full",
    help="Of the true model and the fitted ones.",
)
@click.option(
    "--training",
    type=click.Choice(["pseudo", "loopy", "exact"]),
    default="pseudo",
    help="The likelihood that is maximised.",
)
@click.option(
    "--inference",
    type=click.Choice(["auto", "exact", "loopy"]),
    default="auto",
    help="For testing. Auto is exact where the graph allows.",
)
@click.option("--node-strength", type=strength, default="10", help="A number, or cv to choose it.")
@click.option("--edge-strength", type=strength, default="10", help="A number, or cv to choose it.")
@click.option("--structure-seed", type=click.IntRange(0), default=0, help="Fixes the cases.")
@click.option("--train-seed", type=click.IntRange(0), default=0, help="Fixes their split.")
@click.option(
    "--out",
    type=options.FOLDER,
    help="Draw the twelve graphs into this folder, as ugm.png and ugm.pdf.",
)
def ugm(*, out: Path | None, **settings: Any) -> None:
    """Generate a CRF, and compare twelve ways to learn its graph by their test error.

    The published errors are those of UGMlearn's manual, on its own draw at the default settings.

    \b
    Example:
      walsh-eda demo ugm --edge-strength 64 --structure-seed 1 --out figures
    """
    from runners.demos.ugm import Demo, graphs_figure

    demo = Demo(**settings)
    demo.check()
    if out:
        out.mkdir(parents=True, exist_ok=True)  # or fail now, and not after the fits
    data, outcomes = demo.generate(), []
    click.echo(f"{demo.nodes} nodes, {len(data.edges)} true edges\n")
    click.echo(f"{'method':24}{'error':>7}{'published':>11}{'true edges':>12}{'false edges':>13}")
    for outcome in demo.run(data):
        method, error, graph = outcome
        found = len(set(graph.edges) & set(data.edges))
        errors = f"{error:7.3f}{method.published:11.3f}"
        click.echo(f"{method.name:24}{errors}{found:12}{len(graph.edges) - found:13}")
        outcomes.append(outcome)
    if out:
        output.save_demo_figure(graphs_figure(outcomes, data.edges), out, "ugm")
