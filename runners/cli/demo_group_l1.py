"""`walsh-eda demo group-l1`."""

from pathlib import Path

import click

from runners.cli import options, output

MAX_CASES, MAX_VARIABLES = 10_000, 300
"""More lines than this cannot be told apart in a plot."""


@click.command(context_settings={"show_default": True})
@click.option("--cases", type=click.IntRange(1, MAX_CASES), default=100, help="Rows of the design.")
@click.option("--variables", type=click.IntRange(1, MAX_VARIABLES), default=15, help="Its columns.")
@click.option("--group-size", type=click.IntRange(1), default=3, help="Columns in each group.")
@click.option(
    "--strength", type=click.FloatRange(0), default=500, help="The strength of the printed table."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Fixes the data.")
@click.option(
    "--out",
    type=options.FOLDER,
    default="figures",
    help="The folder for the plots, group-l1.png and group-l1.pdf.",
)
def group_l1(*, strength: float, out: Path, **settings: int) -> None:
    """Plot the least-squares regularisation paths under the 1-, 2- and ∞-norm.

    Under the 1-norm each coefficient reaches zero alone; under the others a group does so at once.

    \b
    Example:
      walsh-eda demo group-l1 --variables 20 --group-size 4 --out figures
    """
    from eda.group_l1.lasso import GroupLasso
    from runners.demos.group_l1 import NORMS, generate, paths, paths_figure

    X, y, groups = data = generate(**settings)
    fits = [GroupLasso(groups, strength, norm, False).fit(X, y).coef_ for norm in NORMS.values()]
    click.echo(f"Coefficients at strength {strength:g}")
    click.echo("variable  group" + "".join(f"{name:>10}" for name in NORMS))
    for variable, (group, *row) in enumerate(zip(groups, *fits, strict=True)):
        cells = (f"{weight:10.3f}" if weight else f"{0:10}" for weight in row)
        click.echo(f"{variable:8}{group:7}" + "".join(cells))
    output.save_demo_figure(paths_figure(paths(data), groups), out, "group-l1")
