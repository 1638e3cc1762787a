"""Exact growth on levels: bisect a mispredicted point to an edge, and measure that edge's table.

With x_K the levels of an edge's variables, f(x) = f(anchor) + Σ_K table_K[x_K], where a table is
zero wherever one of its variables is at the anchor's level. So each cell takes one evaluation.
"""

from collections.abc import Generator, Iterator
from itertools import combinations, product
from math import log2, prod
from typing import TypeVar, cast

import numpy as np

from eda.arrays import Edge, Flags, Floats, Points
from eda.learners.subset_walsh.diagnosis import Diagnosis
from eda.learners.subset_walsh.flips import FlipModel
from eda.learners.subset_walsh.prior import PriorEdges
from eda.learners.subset_walsh.residuals import Residuals, latest_best
from eda.search.protocol import Batch, Context, Reason, Structure
from eda.search.tasks import Task
from eda.walsh.model import WalshModel

T = TypeVar("T")
Asking = Generator[Batch | None, None, T]
"""Asks for batches and reads their values from the archive. None means that no signal is left."""

QUIET = 8
"""The model is handed over for checking once it has predicted so many random points in a row."""


class LevelGrowth:
    """Grows the tables of a function of variables with any numbers of levels."""

    def __init__(self, context: Context) -> None:
        self._context, self._sizes = context, context.space.sizes
        self._anchor, self._base = latest_best(context)
        self._tables: dict[Edge, Floats] = {}
        self._measured: set[Edge] = set()
        self._reasons: dict[Edge, Reason] = {}
        self._signals: list[Points] = []
        # Between the anchor and a point that differs everywhere, f is a function of bits.
        self._cube = Residuals(context, FlipModel(self._anchor, self._base), self._far_point())
        self._diagnosis: Diagnosis | None = None
        self._work = self._grow()
        self._settled = self._additive = False

    def batches(self) -> Iterator[Batch]:
        """The probes of one generation, which the caller may cut short."""
        self._signals += [self._context.archive.points(row) for row in self._context.surprises]
        self._settled = False
        if self._diagnosis:
            self._diagnosis.require_values()
        while batch := next(self._work):
            yield batch
        self._settled = True

    def snapshot(self) -> Structure:
        """The tables that are complete."""
        model = WalshModel(self._context.space, constant=self._base, tables=self._tables)
        return Structure(
            model=model.through(self._context.link),
            exact=True,
            tolerance=4 * self._tolerance(),
            settled=self._settled,
            reasons=self._reasons,
            progress=self._progress(),
        )

    def _progress(self) -> float:
        """Until no signal is left, expect as many pairs as would join all the variables."""
        spent, others = len(self._context.archive), self._sizes - 1
        left = float(sum(size for i, size in enumerate(others) if (i,) not in self._measured))
        if self._diagnosis and not (self._settled or self._additive):
            pairs = max(len(others) - 1 - len(self._reasons), 1)
            left += pairs * (np.median(others) ** 2 + 2 * log2(len(others)))
        return spent / (spent + left)

    def _grow(self) -> Asking[None]:
        n, far = self._context.n, self._cube.opposite
        singles = np.where(np.eye(n, dtype=np.bool_), far, self._anchor)
        rises = (yield from self._values(np.vstack([singles, far]), "measuring")) - self._base
        self._diagnosis = diagnosis = Diagnosis(self._cube, rises[:n], self._tables)
        self._additive = abs(rises[n] - rises[:n].sum()) <= self._tolerance()
        if not self._additive:
            diagnosis.require_small_tables()
            yield from _singly(diagnosis.require_few_triples(list(range(n))))
        for variable in range(n):
            yield from self._measure((variable,))
        prior = PriorEdges(self._context)
        while edge := prior.pop():
            if diagnosis.affords(edge):
                yield from self._measure(edge)
                prior.note(edge, hit=edge in self._tables)
        while True:
            yield from self._find_signals()
            while not self._signals:
                yield None
            while self._signals:
                yield from self._follow(self._signals.pop(), diagnosis)

    def _find_signals(self) -> Asking[None]:
        for _ in range(0, QUIET, width := self._context.batch_size):
            if not self._signals:
                points = self._context.random_points(width)
                self._signals += list(points[(yield from self._shows(points, "signalling"))])

    def _follow(self, signal: Points, diagnosis: Diagnosis) -> Asking[None]:
        """Measure the edges that a point shows, until the model predicts it."""
        while (yield from self._shows(signal[None], "signalling"))[0]:
            self._additive = False
            members = yield from self._locate(signal)
            edge = tuple(sorted(members))
            self._cube.opposite = np.where(signal != self._anchor, signal, self._cube.opposite)
            residual = yield from self._residuals(self._part(signal, members)[None], "locating")
            if (yield from _singly(diagnosis.is_rounding(residual[0], tuple(members)))):
                continue
            if edge in self._measured or not diagnosis.affords(edge):
                diagnosis.note_dead_end(too_large=edge not in self._measured)
                return
            yield from self._measure(edge)
            interacting = {variable for edge in self._reasons for variable in edge}
            yield from _singly(diagnosis.require_sparse(len(self._reasons), interacting))

    def _locate(self, signal: Points) -> Asking[list[int]]:
        """Some of a signal's changes that show a residual by themselves, and need each other."""
        members: list[int] = []
        candidates = self._context.rng.permutation(np.flatnonzero(signal != self._anchor)).tolist()
        while candidates:
            points = self._part(signal, members)[None]
            if len(members) > 1 and (yield from self._shows(points, "locating"))[0]:
                break
            low, high = 0, len(candidates)  # the first `high` show a residual, and `low` do not
            while high - low > 1:
                count = min(self._context.batch_size, high - low - 1)
                cuts = np.linspace(low, high, count + 2).round().astype(int).tolist()
                parts = [self._part(signal, members + candidates[:cut]) for cut in cuts[1:-1]]
                shown = yield from self._shows(np.array(parts), "locating")
                first = int(np.append(shown, True).argmax())
                low, high = cuts[first], cuts[first + 1]
            members.append(candidates[low])
            candidates = candidates[:low]
        return members

    def _measure(self, edge: Edge) -> Asking[None]:
        """Measure every cell of an edge's table, after those of its subsets."""
        if not edge or edge in self._measured:
            return
        for facet in combinations(edge, len(edge) - 1):
            yield from self._measure(facet)
        variables = list(edge)
        others = [np.delete(np.arange(self._sizes[i]), self._anchor[i]) for i in edge]
        points = np.tile(self._anchor, (prod(map(len, others)), 1))
        points[:, variables] = np.reshape(list(product(*others)), (-1, len(edge)))
        cells = np.nan_to_num((yield from self._residuals(points, "measuring")))
        self._measured.add(edge)
        if np.abs(cells).max(initial=0) > self._cube.tolerance(len(edge)):
            self._tables[edge] = np.zeros(self._sizes[variables])
            self._tables[edge][tuple(points[:, variables].T)] = cells
            if len(edge) > 1:
                self._reasons[edge] = Reason(edge[:-1], edge[-1])

    def _shows(self, points: Points, phase: str) -> Asking[Flags]:
        residuals = yield from self._residuals(points, phase)
        return np.abs(residuals) > self._tolerance()

    def _residuals(self, points: Points, phase: str) -> Asking[Floats]:
        residuals = (yield from self._values(points, phase)) - self._base
        for edge, table in self._tables.items():
            residuals -= table[tuple(points[:, edge].T)]
        return residuals

    def _values(self, points: Points, phase: str) -> Asking[Floats]:
        """The values of some points, with NaN for those that fail or are infeasible."""
        archive, width = self._context.archive, self._context.batch_size
        new = [point for point in points if point not in archive]
        for start in range(0, len(new), width):
            yield Batch(np.array(new[start : start + width]), phase, start + width < len(new))
        if late := [point for point in new if point.tobytes() in self._context.pending]:
            yield Batch(np.array(late), phase)
        rows = map(archive.rows_of, points)
        values = np.array([self._cube.value(row[0]) if row else np.nan for row in rows])
        values[np.isinf(values)] = np.nan
        return values

    def _tolerance(self) -> float:
        """How far a prediction may be off: a table's cell rests on 2^order values."""
        weight = sum(1 << len(edge) for edge in self._tables)
        return self._cube.rounding * (4 + 2 * self._context.n + weight)

    def _part(self, signal: Points, variables: list[int]) -> Points:
        point = self._anchor.copy()
        point[variables] = signal[variables]
        return point

    def _far_point(self) -> Points:
        steps = self._context.rng.integers(1, np.maximum(self._sizes, 2))
        return ((self._anchor + steps) % self._sizes).astype(self._anchor.dtype)


def _singly(task: Task[T]) -> Asking[T]:
    """Run a task by itself."""
    while True:
        try:
            if request := next(task):
                yield Batch(request[0][None], request[1])
        except StopIteration as end:
            return cast(T, end.value)
