"""The spaces that a journal's runs have had, and its points as the present space sees them."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from eda.space.space import Space


class SpaceHistory:
    """The header, and each later line with `variables`, gives the space of the lines below it."""

    def __init__(self, lines: Iterable[Mapping[str, Any]]) -> None:
        """Take a journal's lines. Damage is passed over here, and reported when they are read."""
        self._runs: list[tuple[Space, list[dict[str, Any]]]] = []
        self._baselines: dict[str, Any] = {}
        self.baseline: object = None
        """That of the latest space."""
        for fields in lines:
            if "variables" in fields:
                with suppress(ValueError):
                    self._runs.append((Space.from_json(fields), []))
                self.baseline = baseline = fields.get("baseline")
                if isinstance(baseline, dict):
                    self._baselines = baseline | self._baselines
            elif self._runs and isinstance(fields.get("x"), dict):
                self._runs[-1][1].append(fields["x"])

    @property
    def latest(self) -> Space | None:
        """The space of the last run, unless that was of bits."""
        return self._runs[-1][0] if self._runs else None

    def widened(self, space: Space, baseline: dict[str, Any] | None) -> Space:
        """The space with the levels that only the journal still has. Raises ValueError."""
        for earlier, points in self._runs if space.named else ():
            if gone := [name for name in earlier.labels if name not in space.labels]:
                raise ValueError(
                    f"it was written for a space with the variable {gone[0]!r}. To stop varying "
                    "one, keep it with a single level"
                )
            if points and not is_same_space(earlier, space):
                space = space.read_earlier(list(map(self.filled, points)), "it", baseline)[0]
        return space

    def filled(self, point: dict[str, Any]) -> dict[str, Any]:
        """A point with each newer variable at the first baseline level that it was given."""
        return self._baselines | point


def is_same_space(first: Space, second: Space) -> bool:
    """Whether two spaces are equal but for the order of their variables and levels."""
    return _described(first) == _described(second)


def _described(space: Space) -> dict[str, object]:
    def unordered(levels: list[Any]) -> set[str]:
        return set(map(json.dumps, levels))

    return {
        row["name"]: {
            **row,
            "ordered": None,
            **{key: unordered(row[key]) for key in ("levels", "unlisted") if key in row},
            "when": {name: unordered(levels) for name, levels in row.get("when", {}).items()},
        }
        for row in space.to_json().get("variables", ())
    }
