"""`walsh-eda report`, and what `compare` shows in the same way."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from eda.extras import require
from runners.cli.options import PAGE_SUFFIXES, NewFile, front_option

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
@click.argument("folder", metavar="FOLDER_OR_JOURNAL", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    "--report",
    type=NewFile(PAGE_SUFFIXES),
    help="Where a journal's page goes. By default, beside the journal.",
)
@front_option
@ioh_option
def report(*, folder: Path, out: Path | None, front: Path | None, ioh: bool) -> None:
    """Write the page of a run from its journal, or rebuild a comparison's from its folder.

    This evaluates nothing, and works on a run or a comparison that is unfinished or still going.

    \b
    Examples:
      walsh-eda report run.jsonl --out run.html
      walsh-eda report results --ioh
    """
    if not folder.is_dir():
        if ioh:
            raise click.UsageError("--ioh exports a comparison's folder, not a journal")
        _report_journal(folder, out or folder.with_suffix(".html"), front)
        return
    if front is not None:
        raise click.UsageError("--front is for a journal")
    if out is not None:
        raise click.UsageError("--out is for a journal; a comparison's page goes in its folder")
    from runners import Comparison

    comparison = Comparison(folder)
    comparison.write_csv()
    show(comparison, page=True, ioh=ioh)


def _report_journal(journal: Path, page: Path, front: Path | None) -> None:
    from eda.run.replay import result_of_journal

    if page.exists() and page.samefile(journal):
        raise click.UsageError(f"the page would replace the journal {journal}; give another --out")
    if front and front.exists() and front.samefile(journal):
        raise click.UsageError(f"--front would overwrite the journal {journal}; name another file")
    result = result_of_journal(journal)
    click.echo(result.summary())
    if front is not None:
        click.echo(f"Saved the front in {result.save_front(front)}", err=True)
    click.echo(f"Saved the page in {result.report(page, title=journal.name)}", err=True)


def show(comparison: "Comparison", *, page: bool, ioh: bool) -> None:
    """Print the summary first, since figures take a while, and then each file as it is written."""
    click.echo(f"{comparison}\n\nTable   {comparison.folder / 'results.csv'}")
    if page:
        click.echo(f"Report  {comparison.write_report()}")
    if ioh:
        click.echo(f"Export  {comparison.export_ioh()}")
