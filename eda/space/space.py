"""The variables of a problem, and the translation between their levels and level numbers."""

import difflib
import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from eda import checks, limits
from eda.arrays import Flags, Floats, Indices, Points
from eda.space.levels import (
    Level,
    LevelNumbers,
    checked_levels,
    from_plain,
    is_number,
    plain,
    text,
)
from eda.space.reading import read_points
from eda.text import shown

Point = dict[str, Any] | Indices
"""A point as users see it: a level for each name, or an array of bits."""

DISTANCE_POWER = 1.5
"""Between 1, which suits a rough response to an ordered variable, and 2, a smooth one."""


class Space:
    """Variables and their levels. Inside the library a point is an array of level numbers.

    Build one with `Space.of`, which checks what it is given.
    """

    def __init__(
        self,
        n: int,
        names: tuple[str, ...] | None = None,
        levels: tuple[tuple[Level, ...], ...] | None = None,
        ordered: Sequence[bool] | None = None,
    ) -> None:
        self.n = n
        self.names = names
        self.named = levels is not None
        """Whether users see points as dicts. Otherwise they are arrays of bits."""
        self.levels = levels or ((0, 1),) * n
        """Each variable's levels by number. Of two levels, number 1 is "on"."""
        self.sizes: Indices = np.array(list(map(len, levels))) if levels else np.full(n, 2)
        self.ordered: Flags = np.array(ordered, dtype=bool) if ordered else np.zeros(n, dtype=bool)
        self.binary = bool((self.sizes == 2).all())
        self.dtype: np.dtype[Any] = np.min_scalar_type(self.sizes.max() - 1)
        self._level_numbers: dict[int, LevelNumbers] = {}

    @staticmethod
    def of(given: object, names: Iterable[object] | None = None) -> "Space":
        """The space of n bits, or of a mapping from names to levels. A space stays as it is."""
        if isinstance(given, Mapping):
            given = _from_mapping(given)
        if isinstance(given, list | tuple | set):
            raise TypeError(
                "give n, the number of bits, as a whole number, or a dict from each variable's "
                f"name to its levels, not {reprlib.repr(given)}"
            )
        space = given if isinstance(given, Space) else Space(checks.check_n(given))
        renamed = checks.as_names(names, space.n)
        if renamed is None or renamed == space.names:
            return space
        if space.named:
            raise ValueError("the space names its variables already, so leave out `names`")
        return Space(space.n, renamed)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names, or x0, x1, ... where there are none."""
        return self.names or tuple(f"x{i}" for i in range(self.n))

    @cached_property
    def offsets(self) -> Indices:
        """Where each variable's levels begin in a list of all levels, and where the last end."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def size(self) -> int:
        """How many points there are."""
        sizes, counts = np.unique(self.sizes, return_counts=True)
        return math.prod(int(size) ** int(count) for size, count in zip(sizes, counts, strict=True))

    def index(self, variable: object) -> int:
        """The number of a variable that is given by its name or its number."""
        if isinstance(variable, Integral) and not isinstance(variable, bool):
            if not 0 <= int(variable) < self.n:
                raise ValueError(
                    f"there is no variable {variable}; they run from 0 to {self.n - 1}"
                )
            return int(variable)
        if not isinstance(variable, str):
            raise TypeError(f"a variable is given by its name or its number, not {variable!r}")
        if variable not in self._indices:
            close = difflib.get_close_matches(variable, self.labels, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"there are {_few(self.labels)}"
            raise ValueError(f"there is no variable {variable!r}; {hint}")
        return self._indices[variable]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {label: i for i, label in enumerate(self.labels)}

    def level_numbers(self, i: int) -> LevelNumbers:
        """The look-up from variable i's levels to their numbers."""
        if i not in self._level_numbers:
            self._level_numbers[i] = LevelNumbers(self.levels[i])
        return self._level_numbers[i]

    def number(self, i: int, level: object, what: str = "X") -> int:
        """The number of one of variable i's levels. `what` names its source in errors."""
        number = self.level_numbers(i).find(level)
        if number is None:
            raise ValueError(
                f"{what} has {self.labels[i]} = {from_plain(plain(level))!r}, which is not among "
                f"its levels: {_few(map(plain, self.levels[i]))}"
            )
        return number

    def encode(self, points: object, what: str = "X") -> Points:
        """Arrays, bit strings, a dict, dicts or a data frame, as rows of level numbers."""
        return read_points(self, points, what)

    def decode(self, point: Points) -> Point:
        """One point as the user's function gets it."""
        return self._as_dict(point) if self.named else point.astype(np.int64)

    def decode_all(self, points: Points) -> list[dict[str, Any]] | Indices:
        """Rows of level numbers as a list of dicts, or as a matrix of bits."""
        return list(map(self._as_dict, points)) if self.named else points.astype(np.int64)

    def _as_dict(self, point: Points) -> dict[str, Any]:
        return dict(
            zip(self.labels, map(tuple.__getitem__, self.levels, point.tolist()), strict=True)
        )

    def show(self, point: Points) -> str:
        """A point as messages and summaries write it."""
        if not self.named:
            return shown(point)
        return ", ".join(f"{name}={text(level)}" for name, level in self._as_dict(point).items())

    def random_points(self, rng: np.random.Generator, count: int) -> Points:
        """Uniformly random points, one a row."""
        sizes = 2 if self.binary else self.sizes
        points: Points = rng.integers(sizes, size=(count, self.n), dtype=self.dtype)
        return points

    def distances(self, i: int) -> Floats:
        """How unlike each two levels of variable i are. Unordered levels are all 1 apart."""
        size = int(self.sizes[i])
        if not self.ordered[i]:
            return 1.0 - np.eye(size)
        steps = np.arange(size)
        by_gap: Floats = (2 * steps / (size - 1)) ** DISTANCE_POWER
        return np.asarray(by_gap[np.abs(steps[:, np.newaxis] - steps)])

    def to_json(self) -> dict[str, Any]:
        """The space as plain data. A level that JSON cannot hold is stored as its text."""
        if not self.named:
            return {"n": self.n, "names": self.names and list(self.names)}
        rows = zip(self.labels, self.levels, self.ordered.tolist(), strict=True)
        return {
            "variables": [
                {"name": name, "levels": plain(levels), "ordered": ordered}
                for name, levels, ordered in rows
            ]
        }

    @staticmethod
    def from_json(stored: Any) -> "Space":
        """The space that `to_json` wrote."""
        try:
            if "variables" not in stored:
                return Space.of(stored["n"], stored["names"])
            rows = stored["variables"]
            n = checks.check_n(len(rows))
            levels = tuple(from_plain(row["levels"]) for row in rows)
            if not all(
                isinstance(own, tuple) and 0 < len(own) <= limits.MAX_LEVELS for own in levels
            ):
                raise TypeError("a variable has no list of levels")
            ordered = [bool(row["ordered"]) and len(row["levels"]) > 2 for row in rows]
            return Space(n, checks.as_names([row["name"] for row in rows], n), levels, ordered)
        except KeyError as error:
            raise ValueError(f"the stored space lacks the field {error}") from error
        except TypeError as error:
            raise ValueError(f"the stored space is damaged: {error}") from error

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Space) and self.to_json() == other.to_json())

    def __hash__(self) -> int:
        return hash((self.n, self.names))

    def __repr__(self) -> str:
        if not self.named:
            return f"Space({self.n} bits)"
        return f"Space({reprlib.repr(dict(zip(self.labels, self.levels, strict=True)))})"


def _from_mapping(variables: Mapping[Any, object]) -> Space:
    n = checks.whole_number("the number of variables", len(variables), most=limits.MAX_VARIABLES)
    levels, total = [], 0
    for name, given in variables.items():
        if not isinstance(name, str):
            raise TypeError(f"a variable's name must be text, such as {str(name)!r}, not {name!r}")
        levels.append(checked_levels(name, given))
        total += len(levels[-1])
        if total > limits.MAX_TOTAL_LEVELS:
            raise ValueError(f"the space is past the limit of {limits.MAX_TOTAL_LEVELS:,} levels")
    ordered = [len(own) > 2 and all(map(is_number, own)) for own in levels]
    return Space(n, tuple(map(str, variables)), tuple(levels), ordered)


def _few(items: Iterable[object]) -> str:
    """The first few of a list, for a message."""
    return reprlib.repr(list(items))[1:-1]
