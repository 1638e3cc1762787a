"""The variables of a problem, and the translation between their levels and level numbers."""

import difflib
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from eda import checks
from eda.arrays import Indices, Points
from eda.space.conditions import Conditions
from eda.space.declaring import declared_variables, stored_declaration
from eda.space.layout import Layout
from eda.space.levels import Level, from_plain, is_empty, plain, text
from eda.space.reading import ABSENT, other_names, read_bits, read_cells
from eda.space.variable import BIT, Variable
from eda.text import close_match, shown

Point = dict[str, Any] | Indices
"""A point as users see it: a level for each active variable's name, or an array of bits."""

MISSPELT = 0.75
"""An unknown name that is so like a missing one is taken for a slip, and not for a new variable."""


class Space(Layout):
    """Named variables with their conditions. Build one with `Space.of`, which checks them."""

    def __init__(
        self,
        n: int,
        names: tuple[str, ...] | None = None,
        levels: Sequence[Variable | Sequence[Level]] | None = None,
        conditions: Conditions | None = None,
    ) -> None:
        variables = (own if isinstance(own, Variable) else Variable(own) for own in levels or ())
        super().__init__(tuple(variables) or (BIT,) * n, conditions or {})
        self.names = names
        self.named = levels is not None
        """Whether users see points as dicts. Otherwise they are arrays of bits."""
        self.levels = tuple(own.levels for own in self.variables)
        """Each variable's levels by number. Of two levels, number 1 is "on"."""

    @staticmethod
    def of(given: object, names: Iterable[object] | None = None) -> "Space":
        """The space of n bits, or of a mapping from names to variables. A space stays as it is."""
        if isinstance(given, Mapping):
            variables, conditions = declared_variables(given)
            given = Space(len(given), tuple(variables), [*variables.values()], conditions)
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

    def including(self, columns: Mapping[str, Iterable[object]]) -> "Space":
        """The space with level numbers for these values too, which earlier data have.

        A value that is not listed can then be learned from, but is never proposed.
        """
        variables = [
            own.including(c for c in columns.get(label, ()) if c is None or not _is_missing(c))
            for label, own in zip(self.labels, self.variables, strict=True)
        ]
        if not self.named or tuple(variables) == self.variables:
            return self
        return Space(self.n, self.names, variables, self.conditions)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names, or x0, x1, ... where there are none."""
        return self.names or tuple(f"x{i}" for i in range(self.n))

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
            raise ValueError(
                f"there is no variable {variable!r}; {close_match(variable, self.labels)}"
            )
        return self._indices[variable]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {label: i for i, label in enumerate(self.labels)}

    def number(self, i: int, level: object, what: str = "X") -> int:
        """The number of one of variable i's levels. `what` names its source in errors."""
        number = self.variables[i].find(level)
        if number is None:
            raise ValueError(
                f"{what} has {self.labels[i]} = {from_plain(plain(level))!r}, which is "
                + self.variables[i].wanted()
            )
        return number

    def encode(self, points: Any, what: str = "X") -> Points:
        """Arrays, bit strings, a dict, dicts or a data frame, as pinned rows of level numbers.

        An inactive variable needs no cell, and any that it has is ignored.
        """
        if isinstance(points, Iterable) and not hasattr(points, "__len__"):
            points = list(points)
        if (columns := read_cells(self, points, what)) is None:
            return read_bits(points, self.n, what)
        rows, missing = self._numbered(columns, what, {})
        if missing:
            others = _beside(other_names(self, points))
            raise ValueError(f"{what} gives no level for {missing}{others}")
        return rows

    def stated(self, point: Any) -> dict[str, Any]:
        """The levels that one valid point names, active or not, as JSON holds them."""
        columns = read_cells(self, point, "baseline") if self.named and point is not None else None
        return {
            self.labels[i]: plain(self.levels[i][number])
            for i, cells in enumerate(columns or ())
            if cells[0] is not ABSENT and (number := self.variables[i].find(cells[0])) is not None
        }

    def read_earlier(
        self, points: Any, what: str, baseline: Mapping[str, Any] | None
    ) -> tuple["Space", Points]:
        """Points from a space that may have changed since, and a space that includes their levels.

        A variable that they lack takes the level that the baseline has `stated`.
        """
        if isinstance(points, Iterable) and not hasattr(points, "__len__"):
            points = list(points)
        columns = read_cells(self, points, what) if self.named else None
        if columns is None:
            return self, self.encode(points, what)
        space = self.including(dict(zip(self.labels, columns, strict=True)))
        others = other_names(self, points)
        for label, cells in zip(self.labels, columns, strict=True):
            absent = len(cells) and all(cell is ABSENT for cell in cells)
            if absent and (close := difflib.get_close_matches(label, others, 1, MISSPELT)):
                raise ValueError(f"{what} has {close[0]!r} and no {label!r}; rename or remove it")
        stated = {self.index(name): level for name, level in (baseline or {}).items()}
        defaults = {i: self.number(i, level, "baseline") for i, level in stated.items()}
        defaults |= dict.fromkeys(np.flatnonzero(self.sizes == 1).tolist(), 0)
        rows, missing = space._numbered(columns, what, defaults)
        if missing:
            raise ValueError(
                f"{what} gives no level for {missing}{_beside(others)}. A new variable takes "
                "its baseline level in earlier rows, so give a baseline that has one"
            )
        return space, rows

    def _numbered(
        self, columns: list[Any], what: str, defaults: Mapping[int, int]
    ) -> tuple[Points, str]:
        """Cells as pinned rows, and the names of the active variables that some row lacks."""
        rows, missing = np.zeros((len(columns[0]), self.n), dtype=self.dtype), []
        for i in self.parents_first:
            find, cells = self.variables[i].find, columns[i]
            needed = self.active(rows)[:, i] if i in self.conditions else np.ones(len(rows), bool)
            for k in np.flatnonzero(needed).tolist():
                number = None if cells[k] is ABSENT else find(cells[k])
                if number is None and not _is_missing(cells[k]):
                    number = self.number(i, cells[k], what)
                if number is None and (number := defaults.get(i)) is None:
                    missing.append(self.labels[i])
                    break
                rows[k, i] = number
        return self.pinned(rows), reprlib.repr(missing)[1:-1]

    def decode(self, point: Points) -> Point:
        """One point as the user's function gets it."""
        return self._as_dicts(point[np.newaxis])[0] if self.named else point.astype(np.int64)

    def decode_all(self, points: Points) -> list[dict[str, Any]] | Indices:
        """Rows of level numbers as a list of dicts, or as a matrix of bits."""
        return self._as_dicts(points) if self.named else points.astype(np.int64)

    def _as_dicts(self, points: Points) -> list[dict[str, Any]]:
        labels, levels = self.labels, self.levels
        return [
            {name: own[k] for name, own, k in zip(labels, levels, row, strict=True) if k >= 0}
            for row in self.marked(points).tolist()
        ]

    def plain_point(self, point: Points) -> dict[str, Any]:
        """A point's active variables as JSON can hold them. `encode` reads that back."""
        return {name: plain(level) for name, level in self._as_dicts(point[np.newaxis])[0].items()}

    def show(self, point: Points) -> str:
        """A point as messages and summaries write it."""
        if not self.named:
            return shown(point)
        levels = self._as_dicts(point[np.newaxis])[0]
        return ", ".join(f"{name}={text(level)}" for name, level in levels.items())

    def to_json(self) -> dict[str, Any]:
        """The space as plain data. A level that JSON cannot hold is stored as its text."""
        if not self.named:
            return {"n": self.n, "names": self.names and list(self.names)}
        rows = [
            {"name": name, **own.to_json()}
            for name, own in zip(self.labels, self.variables, strict=True)
        ]
        for child, parents in self.conditions.items():
            rows[child]["when"] = {
                self.labels[i]: [plain(self.levels[i][k]) for k in numbers.tolist()]
                for i, numbers in parents.items()
            }
        return {"variables": rows}

    @staticmethod
    def from_json(stored: Any) -> "Space":
        """The space that `to_json` wrote."""
        try:
            if "variables" not in stored:
                return Space.of(stored["n"], stored["names"])
            rows = stored["variables"]
            names = checks.as_names([row["name"] for row in rows], checks.check_n(len(rows)))
            return Space.of(dict(zip(names or (), map(stored_declaration, rows), strict=True)))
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
        return f"Space({reprlib.repr(dict(zip(self.labels, self.variables, strict=True)))})"


def _beside(others: list[str]) -> str:
    """The end of a message about a missing variable, which may be there under another name."""
    return f"; it has {reprlib.repr(others)[1:-1]}, which the space has not" if others else ""


def _is_missing(cell: object) -> bool:
    return cell is ABSENT or is_empty(cell)
