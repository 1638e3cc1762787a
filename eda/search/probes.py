"""The points that would prove or clear an interaction, for the fewest evaluations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from math import comb

import numpy as np

from eda.arrays import Edge, Points
from eda.search.archive import Archive
from eda.search.cubes import HIGHEST_ORDER, Cubes
from eda.search.protocol import Context
from eda.search.significance import RECENT_ROWS, LinearFit
from eda.walsh.transform import settings

CORNERS, CHOICES = 40, 8
"""A cube is sought at so many rows, with so many choices of levels at each."""

TRIES = 3
"""An interaction may show between some levels only, so a suspect gets so many cubes."""

LEAST_STEP = 0.1
"""A smaller share of an ordered variable's range would understate an interaction."""


class Prober:
    """Completes a cube for each suspect in turn: the subset Walsh transform on one background."""

    def __init__(self, context: Context, archive: Archive) -> None:
        self._context, self._archive = context, archive
        self._tries: Counter[Edge] = Counter()

    def points(self, fitted: Sequence[Edge], count: int) -> list[Points]:
        """About so many new points, or none if nothing is left to test. `fitted` are a model's."""
        cubes, chosen = Cubes(self._archive), dict[bytes, Points]()
        for edge in self._suspects(cubes, fitted):
            if edge not in cubes.proofs and self._tries[edge] < TRIES:
                missing = self._cheapest(edge, cubes, chosen)
                self._tries[edge] += TRIES if missing is None else 1
                chosen |= {point.tobytes(): point for point in missing or ()}
                if len(chosen) >= count:
                    break
        return list(chosen.values())

    def _suspects(self, cubes: Cubes, fitted: Sequence[Edge]) -> Iterator[Edge]:
        """The edges worth a cube, likeliest first."""
        n = self._archive.n
        chances = LinearFit(self._archive, RECENT_ROWS).suspects(list(cubes.proofs))
        if chances == {}:
            return  # the proved edges explain every value
        chances = chances or {}
        # Each of these tests lets about one innocent edge through.
        yield from (e for e, chance in chances.items() if chance * comb(n, len(e)) < 1)
        yield from (e for e in fitted if e not in cubes.tested and len(e) <= HIGHEST_ORDER)
        if not cubes.dense and comb(n, 2) <= len(self._archive):
            pairs = [*(edge for edge in chances if len(edge) == 2), *combinations(range(n), 2)]
            yield from (pair for pair in pairs if pair not in cubes.tested)

    def _cheapest(
        self, edge: Edge, cubes: Cubes, chosen: dict[bytes, Points]
    ) -> list[Points] | None:
        """What is missing of the feasible cube that lacks least, and of those the fittest."""
        archive, best = self._archive, None
        for cube in self._candidates(edge, cubes):
            missing = [p for p in cube if p not in archive and p.tobytes() not in chosen]
            if not missing or (best is not None and len(missing) >= len(best)):
                continue
            rows = [row for point in cube for row in archive.rows_of(point)]
            if (
                np.isfinite(archive.values[rows]).all()
                and self._context.feasible.contains(np.array(missing)).all()
            ):
                best = missing
                if len(best) == 1:
                    break
        return best

    def _candidates(self, edge: Edge, cubes: Cubes) -> Iterator[Points]:
        """Cubes with a corner at a known point, between levels that have not been tested."""
        archive, variables = self._archive, list(edge)
        recent = archive.points(archive.usable()[-RECENT_ROWS:])
        parts = [cubes.proofs.get(part) for part in combinations(edge, len(edge) - 1)]
        rows = [*(row for part in parts if part for row in part.rows), *archive.fittest(CORNERS)]
        corners = list(archive.points(np.array(rows, dtype=np.int64)))
        corners += [] if archive.baseline is None else [archive.baseline]
        ends = (
            archive.points(cubes.tested[edge][:, [0, -1]].ravel())
            if edge in cubes.tested
            else recent[:0]
        )
        tested = {each.tobytes() for each in ends[:, variables].reshape(-1, 2, len(edge))}
        spare = self._context.random_points(CHOICES)
        for corner in corners:
            differ = recent != corner
            beside = recent[differ.sum(axis=1) == differ[:, variables].sum(axis=1)]
            options = [self._other_levels(i, corner, beside, spare) for i in edge]
            for other in islice(product(*options), CHOICES):
                levels = np.sort(np.array([corner[variables], other], dtype=corner.dtype), axis=0)
                if levels.tobytes() not in tested:
                    cube = np.tile(corner, (1 << len(edge), 1))
                    cube[:, variables] = np.where(settings(len(edge)), *levels)
                    if (archive.space.pinned(cube) == cube).all():  # its variables stay active
                        yield cube

    def _other_levels(self, i: int, corner: Points, beside: Points, spare: Points) -> list[int]:
        """The levels of a variable that points beside a corner have, and one more."""
        space = self._archive.space
        least = max(LEAST_STEP * space.sizes[i] * space.ordered[i], 1)
        known, drawn = (
            [
                level
                for level in dict.fromkeys(each[:, i].tolist())
                if abs(level - int(corner[i])) >= least
            ]
            for each in (beside, spare)
        )
        return known + [level for level in drawn if level not in known][:1]
