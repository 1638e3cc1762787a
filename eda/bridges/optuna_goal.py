"""An Optuna study's directions and constraints as objectives and requirements."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any

from eda.limits import MAX_REQUIREMENTS
from eda.search.goal import Goal, Measurement

if TYPE_CHECKING:
    from optuna import Study
    from optuna.trial import FrozenTrial


class StudyGoal:
    """The study's objectives, and every constraint that a trial has reported."""

    def __init__(self, study: Study) -> None:
        count = len(study.directions)
        unnamed = [f"objective {i}" for i in range(count)] if count > 1 else ["value"]
        names = getattr(study, "metric_names", None) or unnamed  # a pruner's view has none
        directions = (direction.name.lower() for direction in study.directions)
        self._objectives = dict(zip(names, directions, strict=True))
        self._signs = Goal.of(self._objectives).objectives
        self._constraints: dict[str, None] = {}

    def include(self, trials: list[FrozenTrial]) -> bool:
        """Take in the trials' constraints. Return whether any was new."""
        before = len(self._constraints)
        self._constraints |= {name: None for trial in trials for name in _constraints(trial)}
        return len(self._constraints) > before

    def options(self) -> dict[str, Any]:
        """The goal as an `Optimizer` takes it."""
        if self._is_one_number:
            return {"minimize": "minimize" in self._objectives.values()}
        require = [f"{name} <= 0" for name in self._excesses({})]
        return {"objectives": self._objectives, "require": require}

    def measurement(self, trial: FrozenTrial) -> Measurement | None:
        """None if the trial failed. A pruned one has no final value, and is a point to avoid."""
        worst = {name: -sign * math.inf for name, sign in self._signs.items()}
        if trial.state.name == "PRUNED":
            outcomes = worst | dict.fromkeys(self._excesses({}), math.inf)
        elif trial.state.name == "COMPLETE":
            outcomes = dict(zip(worst, trial.values, strict=True))
            if any(outcomes[name] == -value for name, value in worst.items()):
                return None
            outcomes |= self._excesses(_constraints(trial))
        else:
            return None
        return next(iter(outcomes.values())) if self._is_one_number else outcomes

    @property
    def _is_one_number(self) -> bool:
        return len(self._objectives) == 1 and not self._constraints

    def _excesses(self, reported: dict[str, float]) -> dict[str, float]:
        """The constraints as outcomes. As in Optuna, one that was not reported is met."""
        excesses = {name: reported.get(name, 0.0) for name in self._constraints}
        return (
            {"worst constraint": max(excesses.values())}
            if len(excesses) > MAX_REQUIREMENTS
            else excesses
        )


def _constraints(trial: FrozenTrial) -> dict[str, float]:
    """By a name that a requirement can have. Before Optuna 5, a sampler stored them as a list."""
    if (named := getattr(trial, "constraints", None)) is None:
        named = dict(enumerate(trial.system_attrs.get("constraints") or ()))
    return {re.sub("[<>≤≥]", "_", f"constraint {key}".strip()): float(named[key]) for key in named}
