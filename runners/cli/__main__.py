"""`python -m runners.cli` is the `walsh-eda` command."""

import sys

from runners.cli import main

if not sys.flags.safe_path:  # the current folder goes last, or its problems.py would hide ours
    sys.path.append(sys.path.pop(0))
main(prog_name="walsh-eda")
