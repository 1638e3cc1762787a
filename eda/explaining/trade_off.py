"""What a run with named outcomes has shown, gathered for its summary, its page and its JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eda.arrays import Floats, Points
from eda.explaining.findings import Findings
from eda.explaining.influences import Influences
from eda.search.goal import Goal, Outcomes, Requirement
from eda.search.report import Mean
from eda.search.selection import LIKELY


class Evaluated(NamedTuple):
    """A point as level numbers, with its outcomes. Under noise they are estimates."""

    code: Points
    outcomes: Outcomes
    errors: Mapping[str, float] = {}

    def mean(self, name: str) -> Mean:
        """One outcome with its standard error."""
        return Mean(self.outcomes.get(name, math.nan), self.errors.get(name, 0.0))


class Check(NamedTuple):
    """How the answer, or the nearest miss, stands to one requirement."""

    requirement: Requirement
    bound: float
    value: float
    chance: float
    """That it is met: 0 or 1 without noise."""

    @property
    def is_met(self) -> bool:
        """Whether it is met or, under noise, likelier met than not."""
        return self.chance >= LIKELY


@dataclass(frozen=True, kw_only=True)
class TradeOff:
    """The facts of a result. Values are in the function's own sign."""

    goal: Goal
    findings: Mapping[str, Findings]
    """Of each outcome that the goal names, with `chosen` as their best point."""
    front: Sequence[Evaluated]
    chosen: Evaluated | None
    """The answer or, if the front is empty, the nearest miss."""
    baseline: Evaluated | None
    chances: Floats | None
    """Under noise, the chance that `chosen` meets each requirement."""
    columns: Mapping[str, Floats]
    """Each outcome in every row of the data and of the run."""

    @property
    def first(self) -> Findings:
        """The findings of the first objective."""
        return self.findings[self.goal.first]

    @property
    def noisy(self) -> bool:
        """Whether any of the goal's outcomes varies."""
        return any(own.noisy for own in self.findings.values())

    @property
    def recorded(self) -> list[str]:
        """The outcomes that the goal does not name."""
        return [name for name in self.columns if name not in self.goal.signs]

    @cached_property
    def bounds(self) -> list[float]:
        """The worst value that meets each requirement."""
        baseline = self.baseline.outcomes if self.baseline else {}
        return [each.bound(baseline) for each in self.goal.requirements]

    @property
    def baseline_suffices(self) -> bool:
        """Whether it meets the requirements, and the first objective was not shown to beat it."""
        if self.baseline is None or self.first.gain is None or self.first.improved:
            return False
        return all(
            each.sign * self.baseline.outcomes[each.outcome] >= each.sign * bound
            for each, bound in zip(self.goal.requirements, self.bounds, strict=True)
        )

    @cached_property
    def checks(self) -> list[Check]:
        """One for each requirement, if there is a point to check."""
        if self.chosen is None:
            return []
        checks = []
        for row, each in enumerate(self.goal.requirements):
            bound, value = self.bounds[row], self.chosen.outcomes[each.outcome]
            met = each.sign * value >= each.sign * bound
            checks.append(
                Check(each, bound, value, float(met if self.chances is None else self.chances[row]))
            )
        return checks

    @cached_property
    def influences(self) -> Influences | None:
        """The part that each variable plays, if there are several outcomes to play it in."""
        signs = dict(self.goal.signs)
        # An outcome that is bounded on both sides is better away from the nearer bound.
        for check in sorted(self.checks, key=lambda own: -abs(own.value - own.bound)):
            if check.requirement.outcome not in self.goal.objectives:
                signs[check.requirement.outcome] = check.requirement.sign
        return Influences(self.findings, signs) if self.chosen and len(signs) > 1 else None

    def is_chosen(self, point: Evaluated) -> bool:
        """Whether a point is the answer."""
        return self.chosen is not None and np.array_equal(point.code, self.chosen.code)

    def spread(self, most: int) -> list[Evaluated]:
        """So many points of the front: the answer, each objective's best, and some between."""
        front, objectives = self.front, self.goal.objectives
        if len(front) <= most:
            return list(front)
        gains = np.array(
            [[s * each.outcomes[name] for name, s in objectives.items()] for each in front]
        )
        gains = gains / 2 / np.where(np.ptp(gains / 2, axis=0), np.ptp(gains / 2, axis=0), 1)
        kept = {
            *gains.argmax(axis=0).tolist(),
            *(i for i, p in enumerate(front) if self.is_chosen(p)),
        }
        while len(kept) < most:  # the point that is farthest from those kept
            gaps = np.abs(gains[:, None] - gains[list(kept)]).sum(axis=2).min(axis=1)
            gaps[list(kept)] = -1
            kept.add(int(gaps.argmax()))
        return [front[i] for i in sorted(kept)]
