"""The `walsh-eda` command. Each subcommand has a file, and a line in one of the tables here."""

import click

from runners.cli.groups import Entry, LazyGroup, MainGroup

COMMANDS = {
    "run": Entry("runners.cli.run:run", "Find the best point of a problem."),
    "learn": Entry("runners.cli.learn:learn", "Find which variables interact."),
    "suggest": Entry("runners.cli.suggest:suggest", "Choose the next rows for a table of results."),
    "probe": Entry("runners.cli.probe:probe", "Run the subset Walsh transform on some variables."),
    "compare": Entry("runners.cli.compare:compare", "Compare learners, and write a report."),
    "report": Entry("runners.cli.report:report", "Write the page of a run or of a comparison."),
    "demo": Entry("runners.cli:demo", "Redo published experiments."),
    "list": Entry("runners.cli.listing:listing", "List the problems, learners and file formats."),
}

DEMOS = {
    "paper": Entry("runners.cli.demo_paper:paper", "The subset Walsh transform's four examples."),
    "group-l1": Entry("runners.cli.demo_group_l1:group_l1", "Group-L1 paths under three norms."),
    "ugm": Entry("runners.cli.demo_ugm:ugm", "Twelve ways to learn the graph of a CRF."),
}


@click.group(
    cls=MainGroup, table=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="walsh-eda", message="walsh-eda %(version)s")
def main() -> None:
    """Optimise an expensive function of choices and numbers, and learn which variables interact.

    \b
    Examples:
      walsh-eda run trap:n=100,k=5
      walsh-eda run my_model.py:fitness --space space.toml --budget 60
      walsh-eda suggest results.xlsx --count 8 --out next.xlsx
      walsh-eda learn odd-zeros --explain --plot structure.png
    """


@click.group(cls=LazyGroup, table=DEMOS)
def demo() -> None:
    """Redo published experiments.

    \b
    Example:
      walsh-eda demo paper --out figures
    """
