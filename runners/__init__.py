"""Experiments: compare structure learners, and report on them."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runners.experiments.comparison import Comparison as Comparison
    from runners.experiments.comparison import compare as compare
    from runners.experiments.grid import read_grid as read_grid

# Names load on first use, so that the command's help pays for none of them.
_HOMES = {"Comparison": "comparison", "compare": "comparison", "read_grid": "grid"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name in _HOMES:
        _refuse_hidden_problems()
        return getattr(import_module(f"runners.experiments.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'runners' has no attribute {name!r}")


def _refuse_hidden_problems() -> None:
    """Python looks beside a script first, where a problems.py takes the place of our package."""
    found = find_spec("problems")
    if found and not (found.submodule_search_locations and find_spec("problems.loading")):
        raise ImportError(
            f"{found.origin or 'a folder named problems'} hides walsh-eda's package `problems`. "
            "Rename it, or start Python with -P and name your functions as in "
            '"problems.py:fitness". The walsh-eda command is not affected.'
        )
