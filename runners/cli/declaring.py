"""The options that declare a problem's variables, baseline, constraints and goal."""

import json
import re
from functools import wraps
from pathlib import Path
from typing import Any

import click

import eda
from problems.space_file import Declared, declared_by
from runners.cli.options import OLD_FILE, Command, Count, bundle, objective_option, require_option

COUNTS = {
    "at_most": "At most K two-level variables are on.",
    "at_least": "At least K are on.",
    "exactly": "Exactly K are on.",
    "max_changes": "At most K variables differ from the baseline.",
}
"""The constraints that have a flag, by their names in `eda`."""

_typed_options = bundle(
    "declared",
    space=click.option(
        "--space",
        type=OLD_FILE,
        help="A TOML file of variables, baseline, constraints and goal.",
    ),
    baseline=click.option(
        "--baseline", metavar="POINT", help="The setting in use: bits, or name=level,..."
    ),
    **{
        name: click.option(f"--{name.replace('_', '-')}", type=Count(), metavar="K", help=text)
        for name, text in COUNTS.items()
    },
    objectives=objective_option,
    require=require_option,
)


def space_options(command: Command) -> Command:
    """Add these options to a command, which gets what they say as `declared`."""

    @wraps(command)
    def reading(*, declared: dict[str, Any], **values: Any) -> Any:
        return command(declared=_declared(**declared), **values)

    return _typed_options(reading)


def typed_point(text: str) -> Any:
    """A point as it is typed: bits, a JSON object, or name=level,... as summaries print it."""
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except ValueError as error:
            raise ValueError(f"the point {text} is not valid JSON: {error}") from None
    if "=" not in text:
        return text
    pairs = (pair.partition("=") for pair in re.split(r",(?=[^,=]+=)", text))
    return {name.strip(): level.strip() for name, _, level in pairs}


def _declared(
    space: Path | None,
    baseline: str | None,
    objectives: dict[str, str],
    require: tuple[str, ...],
    **counts: int | None,
) -> Declared:
    """Flags replace the file's baseline and objectives, and add to its other rules."""
    in_file = declared_by(space)
    flagged = [getattr(eda, name)(count) for name, count in counts.items() if count is not None]
    return Declared(
        in_file.space,
        in_file.baseline if baseline is None else typed_point(baseline),
        (*in_file.constraints, *flagged),
        objectives or in_file.objectives,
        (*in_file.require, *require),
    )
