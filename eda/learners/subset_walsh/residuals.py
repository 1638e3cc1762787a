"""The residual, f minus the model: evaluating it, and moving what it shows into the model.

Known edges do not show in it, so a point where it is not zero is a partial signal.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import isfinite, nan

import numpy as np

from eda.arrays import Bits, Edge, Indices, Points
from eda.learners.subset_walsh.flips import FlipModel
from eda.learners.subset_walsh.window import Window, error_bound
from eda.search.protocol import Context
from eda.search.tasks import Task, row_of, value_at
from eda.walsh.link import scaled

WINDOW, WINDOW_PER_TASK = 256, 32
"""How many recent points serve as evidence: those of the last few variables of every task."""

SUBSTITUTES = 4
"""How many neighbours of a failed point are tried in its place."""

EPSILON = float(np.finfo(np.float64).eps)


def latest_best(context: Context) -> tuple[Points, float]:
    """The last of the best points, where a climb that drifted on a plateau ended, and its value."""
    archive = context.archive
    assert archive.best_row is not None
    value = float(archive.values[archive.best_row])
    row = int(np.flatnonzero(archive.values == value)[-1])
    return archive.points(row), scaled(value, context.link)


class Residuals:
    """Evaluates sets of flips against the model. A residual within rounding reads exactly 0."""

    def __init__(self, context: Context, model: FlipModel, opposite: Points | None = None) -> None:
        self.context, self.model = context, model
        self.opposite = model.anchor ^ 1 if opposite is None else opposite
        """The level that each variable takes when it is flipped."""
        self.window = Window(context.n, WINDOW)
        self.rounding = EPSILON * abs(model.base)
        """How far a single value of f may be off."""
        self.cancels = False
        """Whether a point has had no residual only because unknown terms cancelled there."""
        self.changes = 0
        """How many times a coefficient has been set."""
        self.measured: dict[Edge, float] = {}
        """f(T) - f(anchor) for the sets T whose coefficient rests on their own point."""
        self._measured_with: defaultdict[int, list[Edge]] = defaultdict(list)

    def widen_window(self) -> None:
        """Make room for the evidence of as many tasks as a batch now holds."""
        self.window.lengthen(WINDOW + WINDOW_PER_TASK * self.context.batch_size)

    def tolerance(self, order: int) -> float:
        """The largest coefficient of this order that is only rounding."""
        return self.rounding * (4 + (1 << order))

    def tolerate(self, rounding: float) -> bool:
        """Accept that values are this far off, and drop the terms that this explains.

        Returns whether that is news.
        """
        if rounding <= self.rounding:
            return False
        self.rounding = rounding
        for edge, coefficient in list(self.model.terms.items()):
            self._set(edge, coefficient)
        self.cancels = False  # that was rounding too
        return True

    def flips_of(self, variables: Sequence[int] | Indices) -> Bits:
        """A set of variables as a 0/1 vector."""
        flips = np.zeros(self.context.n, dtype=np.uint8)
        flips.put(variables, 1)
        return flips

    def random_flips(self) -> Bits:
        """Each variable with an even chance."""
        return self.context.rng.integers(2, size=self.context.n, dtype=np.uint8)

    def at(self, flips: Bits, phase: str) -> Task[float]:
        """The residual at a point, or NaN if it cannot be had.

        A failed point is replaced by one with a further flip, whose own effect the model knows.
        """
        residual = self.record((yield from self._row(flips, phase)), flips)
        for _ in range(SUBSTITUTES):
            if isfinite(residual) or not len(
                spare := np.flatnonzero(self.window.completed > flips)
            ):
                break
            substitute = flips | self.flips_of(self.context.rng.choice(spare, 1))
            residual = self.record((yield from self._row(substitute, phase)), substitute)
        return residual

    def shows(self, flips: Bits, phase: str) -> Task[bool]:
        """Whether a point is a signal."""
        return abs((yield from self.at(flips, phase))) > 0

    def rise(self, edge: Edge, phase: str) -> Task[float]:
        """f(T) - f(anchor), whatever the model says; NaN if the point fails."""
        point = self._point(self.flips_of(edge))
        return (yield from value_at(self.context, point, phase)) - self.model.base

    def value(self, row: int) -> float:
        """A row's value on the link's scale. The tolerance grows to cover its rounding."""
        value, link = float(self.context.archive.values[row]), self.context.link
        if isfinite(error := EPSILON * abs(value) if link is None else link.error(value)):
            self.rounding = max(self.rounding, float(error))
        return scaled(value, link)

    def record(self, row: int | None, flips: Bits) -> float:
        """Take an archive row as evidence, and return its residual."""
        if row is None or not isfinite(value := self.value(row)):
            return nan
        prediction, even, odd = self.model.predict(flips)
        residual = (value - self.model.base) - prediction
        counts = (int(np.count_nonzero(flips)), even, odd)
        self.window.add(row, flips, residual, counts)
        return residual if abs(residual) > self.rounding * error_bound(*counts) else 0.0

    def signals(self, variable: int | None = None) -> Indices:
        """The window's slots with a signal of this variable, or of completed ones alone."""
        return self.window.signals(variable, self.rounding)

    def measure(self, edge: Edge, phase: str) -> Task[bool]:
        """Set an edge's coefficient from its own point. Returns whether it changed."""
        before = self.model.terms.get(edge, 0.0)
        if abs(residual := (yield from self.at(self.flips_of(edge), phase))) > 0:
            self.revise(edge, self.model.terms.get(edge, 0.0) + residual)
        if edge not in self.measured and isfinite(rise := (yield from self.rise(edge, phase))):
            self.measured[edge] = rise
            for variable in edge:
                self._measured_with[variable].append(edge)
        return self.model.terms.get(edge, 0.0) != before

    def revise(self, edge: Edge, coefficient: float) -> None:
        """Change a coefficient, and those measured earlier that had absorbed its error."""
        self._set(edge, coefficient)
        candidates = min((self._measured_with[variable] for variable in edge), key=len)
        for larger in sorted(filter(set(edge).issubset, candidates), key=len):
            error = self.measured[larger] - self.model.predict(self.flips_of(larger))[0]
            if abs(error) > self.tolerance(len(larger)):
                self._set(larger, self.model.terms.get(larger, 0.0) + error)

    def _set(self, edge: Edge, coefficient: float) -> None:
        if abs(coefficient) <= self.tolerance(len(edge)):
            coefficient = 0.0
        old = self.model.terms.get(edge, 0.0)
        self.model.set(edge, coefficient)
        self.changes += coefficient != old
        added = bool(coefficient) - bool(old)
        revealed = self.window.subtract(edge, coefficient - old, added, self.rounding)
        self.cancels |= revealed and len(edge) > 1

    def _row(self, flips: Bits, phase: str) -> Task[int | None]:
        return row_of(self.context, self._point(flips), phase)

    def _point(self, flips: Bits) -> Points:
        return self.model.anchor + flips * (self.opposite - self.model.anchor)
