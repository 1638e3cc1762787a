"""The function as a reference sees it, and the record of what the reference did."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from eda.arrays import Floats, Points
from eda.run.options import LoopOptions
from eda.space.space import Point
from runners.experiments.measuring import Measure

PATIENCE = 1000
"""A search that proposes this many old or infeasible points in a row has converged. They are
free, so without a limit it would never use up its budget."""


@dataclass(frozen=True)
class Trace:
    """What a reference did, in the function's own sign."""

    x: Point | None
    """The point with the best mean value."""
    fitness: float | None
    values: Floats
    """The value of each evaluation, in order."""
    stop_reason: str

    @property
    def evaluations(self) -> int:
        """How many times the function was called."""
        return len(self.values)


class Stop(Exception):
    """Ends a search from inside its objective, which is the only way to stop gomea exactly."""


class Counted:
    """Maximised, cached unless it is noisy, and raising `Stop` at the end. A failure is -inf."""

    def __init__(self, measure: Measure, options: LoopOptions, sign: float) -> None:
        self.feasible, self.noisy, self.starts = options.feasible, options.noisy, options.starts
        self.batch_size = options.batch_size or 1
        """A search chooses this many points before it sees the value of any."""
        self._measure, self._budget, self._sign = measure, options.budget, sign
        self._target = math.inf if options.target is None else sign * options.target
        self._values: list[float] = []
        self._by_point: dict[bytes, list[float]] = {}
        self._wasted = 0

    def __contains__(self, x: Any) -> bool:
        """Whether the point's value is known, as under noise it never is."""
        return not self.noisy and x.tobytes() in self._by_point

    def __call__(self, x: Points) -> float:
        if x in self:
            self.waste()
            return self._by_point[x.tobytes()][0]
        self._wasted = 0
        self._values.append(self._measure(x))
        value = -math.inf if math.isnan(self._values[-1]) else self._sign * self._values[-1]
        self._by_point.setdefault(x.tobytes(), []).append(value)
        if value >= self._target:
            raise Stop("target")
        if not self.noisy and len(self._values) == self.feasible.size:
            raise Stop("exhausted")
        if len(self._values) == self._budget:
            raise Stop("budget")
        return value

    def is_new(self, x: Points) -> bool:
        """Whether the point is feasible and worth an evaluation."""
        return x not in self and (not self.feasible.constrained or self.feasible.contains(x)[0])

    def waste(self) -> None:
        """Note a proposal that was not worth an evaluation."""
        self._wasted += 1
        if self._wasted >= PATIENCE:
            raise Stop("converged")

    def random_points(self, rng: np.random.Generator, count: int) -> Points:
        """New feasible points. The very first is the user's baseline, if there is one."""
        points = self.feasible.unseen(rng, count, self)
        if not len(points):
            raise Stop("exhausted")
        if self._values:
            return points
        others = [point for point in points if not is_among(point, self.starts)]
        return np.array([*self.starts, *others][:count])

    def trace(self, stop_reason: str) -> Trace:
        """All that has been seen."""
        means = {
            key: fmean(finite)
            for key, values in self._by_point.items()
            if (finite := [value for value in values if value > -math.inf])
        }
        values = np.array(self._values)
        if not means:
            return Trace(None, None, values, stop_reason)
        best = max(means, key=means.__getitem__)
        x = self.feasible.space.decode(np.frombuffer(best, dtype=self.feasible.space.dtype))
        return Trace(x, self._sign * means[best], values, stop_reason)


def is_among(point: Points, points: Iterable[Points]) -> bool:
    """Whether a batch has this point already."""
    return any(np.array_equal(point, other) for other in points)
