"""What a run has shown, gathered for its summary, its page and its explanations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.explaining.explanation import End, Explanation
from eda.explaining.game import Game
from eda.explaining.interactions import Interactions
from eda.explaining.measured import MeasuredGame
from eda.explaining.wording import is_exact, level_text
from eda.search.archive import Archive
from eda.search.baseline import aligned, changes_between
from eda.search.report import Mean, Trust
from eda.search.trust import FEWEST
from eda.space.variable import INACTIVE
from eda.walsh.model import WalshModel
from eda.walsh.posterior import SIGNIFICANT_Z

MOST_CELLS = 10**7
"""Past this many points times variables, the points are not searched for single changes."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The facts of a result. Points are level numbers, and values are in the function's sign."""

    model: WalshModel
    trust: Trust
    forecasts: Floats
    """A row for each unseen point: its measured value, and the predicted one."""
    probed: bool = False
    """Whether the learner measured each of the model's edges."""
    archive: Archive
    minimize: bool
    optimising: bool
    noisy: bool
    best: End | None
    baseline: End | None
    fresh_draws: int = 0
    """Under noise, how many draws of the best point were made after it was chosen."""
    wild_draws: Sequence[float] = ()
    origin_is_feasible: bool
    """Whether the constraints allow the point with every variable at its first level."""
    values: Floats
    """Of each evaluation, in order."""
    failures: int
    data_rows: int
    seed: int
    stop_reason: str | None
    hints: Sequence[str]

    @property
    def gain(self) -> Mean | None:
        """The best value less the baseline's, with its standard error, if both have a value."""
        best, baseline = self.best, self.baseline
        if best is None or best.value is None or baseline is None or baseline.value is None:
            return None
        error = math.hypot(best.error, baseline.error) if self.changed else 0.0
        return Mean(best.value - baseline.value, error)

    @property
    def improved(self) -> bool:
        """Whether the best point is better than the baseline, by more than noise could explain."""
        return (
            self.gain is not None and self.sign * self.gain.value > SIGNIFICANT_Z * self.gain.error
        )

    @property
    def differs(self) -> bool:
        """Whether it is better or worse by that much, as it may be among other outcomes."""
        return self.gain is not None and abs(self.gain.value) > SIGNIFICANT_Z * self.gain.error

    @property
    def sign(self) -> float:
        """What turns the archive's values into the function's."""
        return -1.0 if self.minimize else 1.0

    @cached_property
    def reference(self) -> End:
        """The baseline, or else the first levels, or the first point if those are not feasible."""
        if self.baseline is not None:
            return self.baseline
        origin, usable = (
            self.model.space.pinned(np.zeros(self.model.n, self.model.space.dtype)),
            self.archive.usable(),
        )
        allowed = (
            self.origin_is_feasible
            and np.isfinite(self.archive.values[self.archive.rows_of(origin)]).all()
        )
        return self._end(origin if allowed or not len(usable) else self.archive.points(usable[0]))

    @property
    def reference_name(self) -> str:
        """The reference in words."""
        if self.baseline is not None:
            return "the baseline"
        if (self.model.space.marked(self.reference.code) > 0).any():
            return "the first point that was measured"
        return "each variable's first level" if self.model.space.named else "all zeros"

    def setting(self, variable: int) -> str:
        """A variable with its level in the best point."""
        assert self.best is not None
        space = self.model.space
        return f"{space.labels[variable]}={level_text(space, variable, self.best.code[variable])}"

    def explain(self, point: object = None, baseline: object = None) -> Explanation:
        """Explain a point, by default the best, from a baseline, by default the reference."""
        if point is None and self.best is None:
            raise ValueError("there is no best point to explain: no point has had a finite value")
        start = self.reference if baseline is None else self._read(baseline, "baseline")
        return self._between(start, self.best if point is None else self._read(point, "point"))

    @cached_property
    def explanation(self) -> Explanation:
        """Of the best point. Where only the model is wanted, of changing every variable."""
        if self.optimising and self.best is not None:
            return self._between(self.reference, self.best)
        point = self.reference.code.copy()
        for i, variable in enumerate(self.model.space.variables):
            # To the level that differs most from the reference's, on average.
            if len(others := variable.knots[variable.knots != point[i]]) > 1:
                means = self.model.table((i,), [np.append(others, point[i])])
                others = others[[abs(means[:-1] - means[-1]).argmax()]]
            point[i] = others[0] if len(others) else point[i]
        point = self.model.space.pinned(point)
        return self._between(self.reference, self._end(point))

    @cached_property
    def changed(self) -> list[int]:
        """The variables that are active in the best point and in the reference, and differ."""
        if self.best is None:
            return []
        return changes_between(self.model.space, self.reference.code, self.best.code)

    @cached_property
    def replaced(self) -> dict[int, str]:
        """Each variable to set, also if its parent's change brings it in, with its old level."""
        assert self.best is not None
        space, old = self.model.space, self.reference.code
        before, after = space.marked(old), space.marked(self.best.code)
        return {
            i: "not in use" if before[i] == INACTIVE else level_text(space, i, old[i])
            for i in np.flatnonzero((before != after) & (after != INACTIVE)).tolist()
        }

    @cached_property
    def interactions(self) -> Interactions:
        """Those that are established, and those that are suspected."""
        return Interactions(
            self.archive,
            self.model,
            by_model=self.probed or is_exact(self.trust),
            noisy=self.noisy,
            sign=self.sign,
        )

    @cached_property
    def idle(self) -> list[int]:
        """The changes that do nothing: by an exact model, or else wherever they were made alone."""
        if is_exact(self.trust):
            labels = self.model.space.labels
            active = {name for names in self.explanation.effects for name in names}
            return [i for i in self.changed if labels[i] not in active]
        assert self.best is not None
        ends = np.column_stack([self.reference.code, self.best.code])
        return [i for i in self.changed if self.interactions.cubes.is_idle(i, ends[i])]

    @cached_property
    def untested(self) -> list[int]:
        """The variables of which the points say nothing.

        Such a one never varied or, if it is a change, was made only together with another change,
        or is missing from the model although no tie has shown it to be idle.
        """
        if is_exact(self.trust) or self._points is None or self.best is None:
            return []
        points, sizes = self._points, self.model.space.sizes
        blind = (points == points[0]).all(axis=0) & (sizes > 1)
        if self.optimising and self.changed:
            made = points[:, self.changed] == self.best.code[self.changed]
            _, kinds, counts = np.unique(made.T, axis=0, return_inverse=True, return_counts=True)
            shares = np.array(list(self.explanation.shapley.values()))[self.changed]
            unknown = (shares == 0) & ~np.isin(self.changed, self.idle)
            blind[self.changed] |= (
                (counts[kinds.ravel()] > 1) & ~self.model.space.continuous[self.changed]
            ) | unknown
        return list(np.flatnonzero(blind).tolist())

    @cached_property
    def _points(self) -> Points | None:
        rows = self.archive.usable()
        return self.archive.points(rows) if 0 < len(rows) * self.model.n <= MOST_CELLS else None

    @property
    def _usual_miss(self) -> float | None:
        """The model's error on unseen points or, if too few tell, the spread of the values."""
        if self.trust.matched:
            return None
        pairs, values = self.forecasts, self.archive.values[self.archive.usable()]
        misses = pairs[:, 0] / 2 - pairs[:, 1] / 2
        if len(misses) < FEWEST:
            misses = values / 2 - np.median(values / 2) if len(values) > 1 else misses[:0]
        return 2 * math.hypot(*misses / math.sqrt(len(misses))) if misses.any() else None

    def _between(self, baseline: End, point: End | None) -> Explanation:
        assert point is not None
        model, codes = self.model, aligned(self.model.space, baseline.code, point.code)
        game = Game(model, *codes)
        if not is_exact(self.trust):
            exact = self.archive.values * (np.nan if self.noisy else self.sign)
            game = MeasuredGame(model, codes, self.archive, exact, self._usual_miss)
        ends, established = (baseline, point), self.interactions.hold
        return Explanation(game, model.space, ends, self.trust, len(self.values), None, established)

    def values_at(self, points: Points) -> tuple[Floats, Flags]:
        """Each point's value, and whether it was measured. The others are predicted.

        Under noise, predictions are moved so that they agree with the best point's estimate.
        """
        values, ends = (
            self.model.at(points),
            [self._end(point).value for point in self.model.space.pinned(points)],
        )
        if self.noisy and self.best is not None and self.best.value is not None:
            values += self.best.value - self.model.at(self.best.code)
        measured = np.array([value is not None for value in ends])
        values[measured] = [value for value in ends if value is not None]
        return values, measured

    def _read(self, point: object, what: str) -> End:
        if len(codes := self.model.space.encode(point, what)) != 1:
            raise ValueError(f"{what} must be one point, not {len(codes):,}")
        known = (end for end in (self.best, self.baseline) if end and (end.code == codes[0]).all())
        return next(known, None) or self._end(codes[0])

    def _end(self, code: Points) -> End:
        values = self.sign * self.archive.values[self.archive.rows_of(code)]
        if self.noisy or not len(finite := values[np.isfinite(values)]):
            return End(code)  # under noise, the model knows more than a few draws
        return End(code, float(finite[-1]) + 0.0)
