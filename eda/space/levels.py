"""One variable's levels: checked, put in order, written down and recognised again."""

import json
import math
import re
import reprlib
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np

from eda.limits import MAX_LEVELS

Level = Any
"""Whatever the user listed: a number, a word, None, a tuple or any other object."""

OFF_WORDS = frozenset({"", "0", "absent", "disabled", "false", "no", "none", "off", "without"})
"""Of two levels, one that reads as such a word is off, wherever it is listed."""

MATCHED_DIGITS = 12
"""Numbers that agree so far are one level, so that a table's 0.3 is the level 0.1 + 0.2."""


def checked_levels(name: str, given: object) -> tuple[Level, ...]:
    """A variable's levels in the order of their numbers: numbers rise, and off precedes on."""
    if _is_interval(given):
        raise ValueError(
            f"{name!r} is given as a continuous interval, {text(given)}. Give a range as "
            "eda.real(low, high) or eda.integer(low, high), and levels as a list"
        )
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise TypeError(
            f"the levels of {name!r} must be a list, such as ['low', 'high'] or range(1, 9), "
            f"not {reprlib.repr(given)}"
        )
    levels = [native(level) for level in islice(given, MAX_LEVELS + 1)]
    if not levels:
        raise ValueError(f"{name!r} has no levels")
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"{name!r} is past the limit of {MAX_LEVELS:,} levels; list fewer, or give a range "
            "with eda.real or eda.integer"
        )
    if any(is_number(level) and level != level for level in levels):
        raise ValueError(f"{name!r} has NaN as a level; use None for a level that means nothing")
    numbers: dict[Hashable, int] = {}
    for number, level in enumerate(levels):
        if (first := numbers.setdefault(_key(level), number)) != number:
            raise ValueError(f"{name!r} lists one level twice: {levels[first]!r} and {level!r}")
    if isinstance(given, Set):  # its order differs from one process to the next
        levels.sort(key=text)
    if all(isinstance(level, Real | Decimal) for level in levels):
        levels.sort()
    elif len(levels) == 2:
        levels.sort(key=lambda level: text(level).lower() not in OFF_WORDS)
    return tuple(levels)


def is_number(level: Level) -> bool:
    """Whether a level is a quantity, which True and False are not."""
    return isinstance(level, Real | Decimal) and not isinstance(level, bool)


def as_amount(value: object) -> float:
    """The number that a value is or spells, or else NaN."""
    value = native(value)
    if is_number(value) or isinstance(value, str):
        with suppress(ValueError, OverflowError):
            return float(value)
    return math.nan


def is_empty(value: object) -> bool:
    """Whether a value is None, or what a file or a data frame makes of it."""
    return not _spelling(value)


def unlisted(values: Iterable[object]) -> list[Level]:
    """Values as further levels, each once."""
    spelt = {_spelling(value): native(value) for value in values}
    return [value if spelling else None for spelling, value in spelt.items()]


def plain(level: Level) -> Any:
    """A level as JSON can hold it. Any other object becomes text that is the same in every run."""
    level = native(level)
    if isinstance(level, Enum):
        return level.name
    if level is None or isinstance(level, bool | str):
        return level
    if isinstance(level, Integral):
        return int(level)
    if is_number(level):
        return float(level) if math.isfinite(level) else str(float(level))
    if isinstance(level, tuple | list | np.ndarray):
        return [plain(part) for part in level]
    return getattr(level, "__name__", None) or re.sub(r" at 0x\w+", "", str(level))


def from_plain(stored: Any) -> Level:
    """A level that `plain` wrote. Sequences come back as tuples."""
    return tuple(map(from_plain, stored)) if isinstance(stored, list) else stored


def text(level: Level) -> str:
    """A level as summaries, tables and commands write it."""
    return str(from_plain(plain(level)))


class LevelNumbers:
    """Finds a level's number from the level, or from what a file or a data frame made of it."""

    def __init__(self, levels: Sequence[Level]) -> None:
        self._exact = {_key(level): number for number, level in enumerate(levels)}
        self._spelt: dict[str, int | None] = {}
        for number, level in enumerate(levels):
            spelling = _spelling(level)
            self._spelt[spelling] = None if spelling in self._spelt else number

    def find(self, value: object) -> int | None:
        """The number of the level, or None if the value is no level or could be several."""
        number = self._exact.get(_key(value))
        return self._spelt.get(_spelling(value)) if number is None else number


def _is_interval(given: object) -> bool:
    """The ways in which other libraries are given a continuous range."""
    if isinstance(given, tuple):
        ends = given[:2] if len(given) == 3 and "uniform" in str(given[2]) else given
        fractional = any(isinstance(end, float | np.floating) for end in ends)
        return len(ends) == 2 and all(map(is_number, ends)) and fractional
    if isinstance(given, Mapping):
        return {"low", "high"} <= given.keys() or {"min", "max"} <= given.keys()
    marks = ("rvs", "low", "left")  # of SciPy's and Optuna's distributions, and pandas' intervals
    return (
        given is float
        or isinstance(given, slice)
        or (not isinstance(given, Iterable) and any(hasattr(given, mark) for mark in marks))
    )


def native(level: Level) -> Level:
    """A NumPy scalar as the Python value that it prints as."""
    if isinstance(level, np.floating):
        return float(str(level))
    return level.item() if isinstance(level, np.generic) else level


def _key(level: Level) -> Hashable:
    """Equal for equal levels, also where they cannot be hashed."""
    key: Hashable = level
    try:
        hash(key)
    except TypeError:
        return type(level).__qualname__, json.dumps(plain(level))
    return key


def _spelling(value: object) -> str:
    """The same for 1, 1.0, "1", True and "TRUE", and for None, NaN and an empty cell."""
    word = text(value).strip()
    word = {"true": "1", "false": "0"}.get(word.lower(), word)
    if word.lower() in ("none", "nan", "<na>"):
        return ""
    with suppress(ValueError):
        return str(int(word))
    with suppress(ValueError):
        number = float(f"{float(word):.{MATCHED_DIGITS}g}")
        return str(int(number) if number.is_integer() else number)
    return word
