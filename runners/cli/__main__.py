"""`python -m runners.cli` is the `walsh-eda` command."""

from runners.cli import main

main(prog_name="walsh-eda")
