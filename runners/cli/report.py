"""`walsh-eda report`, and what `compare` shows in the same way."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from eda.extras import require

if TYPE_CHECKING:
    from runners import Comparison


def _needs_ioh(context: click.Context, option: click.Parameter, wanted: bool) -> bool:
    if wanted:
        require("ioh", "ioh")  # now, and not after hours of runs
    return wanted


ioh_option = click.option(
    "--ioh", is_flag=True, callback=_needs_ioh, help="Also export the runs for IOHanalyzer."
)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@ioh_option
def report(*, folder: Path, ioh: bool) -> None:
    """Rebuild results.csv, report.html and the figures from the runs in FOLDER.

    This evaluates nothing, and works on a comparison that is unfinished or still running.

    \b
    Example:
      walsh-eda report results --ioh
    """
    from runners import Comparison

    comparison = Comparison(folder)
    comparison.write_csv()
    show(comparison, page=True, ioh=ioh)


def show(comparison: "Comparison", *, page: bool, ioh: bool) -> None:
    """Print the summary first, since figures take a while, and then each file as it is written."""
    click.echo(f"{comparison}\n\nTable   {comparison.folder / 'results.csv'}")
    if page:
        click.echo(f"Report  {comparison.write_report()}")
    if ioh:
        click.echo(f"Export  {comparison.export_ioh()}")
