"""A space as the compiled loops for bounds see it: a short list of levels for each variable."""

from collections.abc import Collection

import numpy as np

from eda.arrays import Floats, Indices, Points
from eda.space.ranges import STEPS
from eda.space.space import Space
from eda.space.variable import INACTIVE


class Lattice:
    """Each variable's grid, then the baseline's value if that is off it, then being inactive.

    A wide range that no bound or condition reads is `free`, and has one place for all its grid.
    On a space of plain lists, a place is the same as a level number.
    """

    def __init__(self, space: Space, bounded: Collection[int], baseline: Points | None) -> None:
        self.space = space
        self.free = space.ranges & (space.sizes >= STEPS)
        self.parents = sorted({i for parents in space.conditions.values() for i in parents})
        self.free[[*bounded, *self.parents]] = False
        self._grids = np.where(self.free, 1, space.sizes)
        self._extras: dict[int, list[int]] = {}
        if baseline is not None:
            for i in space.off_grid(baseline).tolist():
                self._extras[i] = [] if self.free[i] else [int(baseline[i])]
        for i in space.conditions:
            self._extras.setdefault(i, []).append(INACTIVE)
        self.sizes = self._grids.copy()
        self.sizes[list(self._extras)] += np.array(list(map(len, self._extras.values())), int)
        self.offsets: Indices = np.append(0, np.cumsum(self.sizes))

    def numbers(self, i: int) -> Indices:
        """The level number at each of variable i's places."""
        return np.array([*range(self._grids[i]), *self._extras.get(i, ())], dtype=np.int64)

    def places(self, points: Points) -> Points:
        """The nearest places to some points."""
        if self.space.closed and not self._extras:
            return points
        marked = self.space.marked(points)
        places = np.where(self.free, 0, self.space.snapped(points)).astype(np.int64)
        for i, extras in self._extras.items():
            for place, number in enumerate(extras, self._grids[i]):
                places[marked[:, i] == number, i] = place
        return places

    def points(self, places: Points, before: Points | None = None) -> Points:
        """The pinned points at these places. Free ranges keep their values from `before`."""
        points = places.astype(self.space.dtype)
        for i, extras in self._extras.items():
            for place, number in enumerate(extras, self._grids[i]):
                points[places[:, i] == place, i] = max(number, 0)
        if before is not None and self.free.any():
            points = np.where(self.free, before, points)
        return self.space.pinned(points)

    def condition_rows(self) -> list[tuple[dict[int, Floats], float]]:
        """Inequalities that hold just where each variable is active if all its parents match."""
        rows: list[tuple[dict[int, Floats], float]] = []
        for child, parents in self.space.conditions.items():
            active = 1.0 * (self.numbers(child) != INACTIVE)
            matches = {i: np.isin(self.numbers(i), own).astype(float) for i, own in parents.items()}
            rows += [({child: active, i: -match}, 0.0) for i, match in matches.items()]
            rows.append(({child: -active, **matches}, len(parents) - 1.0))
        return rows
