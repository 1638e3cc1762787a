"""A comparison written down as a TOML file."""

from os import PathLike
from pathlib import Path
from typing import Any

from eda.tables.files import TextFile

KEYS = (
    *("problems", "learners", "budget", "seeds", "n", "held_out", "out"),
    *("space", "noisy", "on_error", "timeout"),
)
"""The arguments of `compare` that describe an experiment, and not the machine that runs it."""


def read_grid(path: str | PathLike[str]) -> dict[str, Any]:
    """The arguments for `compare` in a TOML file. Its paths start from its own folder."""
    path = Path(path)
    grid = TextFile(path).toml()
    if unknown := grid.keys() - KEYS:
        raise ValueError(f"{path} has the key {min(unknown)!r}; choose from {', '.join(KEYS)}")
    if "problems" not in grid:
        raise ValueError(f'{path} names no problems; add a line like problems = ["trap:n=40"]')
    if "out" in grid:
        if not isinstance(grid["out"], str):
            raise TypeError(f"{path}: out must be a folder's name in quotes, not {grid['out']!r}")
        grid["out"] = path.parent / Path(grid["out"]).expanduser()
    return grid | {"root": path.parent}
