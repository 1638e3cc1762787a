"""`walsh-eda demo paper`."""

from pathlib import Path

import click

from eda.text import edge_label
from runners.cli import options, output
from runners.demos.paper import EXPERIMENTS


@click.command()
@options.samples_option
@click.option("--seed", default=0, show_default=True, help="Fixes the backgrounds.")
@click.option(
    "--out",
    type=options.FOLDER,
    default="figures",
    show_default=True,
    help="The folder for the plots, paper.png and paper.pdf.",
)
def paper(*, samples: int, seed: int, out: Path) -> None:
    """Redo the four experiments of the subset Walsh transform paper's section VII.

    Each transforms variables 0-5 of a 20-bit function, and is checked against the paper's result.
    The paper took 5 samples in the first three and 20 in the last.

    \b
    Example:
      walsh-eda demo paper --samples 5 --seed 3 --out figures
    """
    from runners.plots.coefficients import coefficients_figure

    probes = {}
    for experiment in EXPERIMENTS:
        probe = probes[experiment.title] = experiment.run(samples=samples, seed=seed)
        verdict = "This agrees with the paper."
        if edges := experiment.disagreements(probe):
            listed = ", ".join(map(edge_label, edges))
            verdict = f"This differs from the paper on {listed}: few samples can miss a signal."
        click.echo(f"{experiment.title}\n{probe}\n{verdict}\n")
    output.save_demo_figure(coefficients_figure(probes), out, "paper")
