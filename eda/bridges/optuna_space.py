"""An Optuna study's parameters as a space, with the conditions that its trials show."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from eda.arrays import Indices
from eda.bridges.optuna_parameter import Distribution, Parameter, as_level
from eda.space.space import Space
from eda.space.variable import Variable

if TYPE_CHECKING:
    from optuna.trial import FrozenTrial

Params = dict[str, Any]

Condition = dict[str, set[int]]
"""The level numbers that each parent must have. Empty for a parameter that always applies."""


class StudySpace:
    """Every parameter that the trials have had, and the space that was last built from them."""

    def __init__(self) -> None:
        self.parameters: dict[str, Parameter] = {}
        self.left_out: set[str] = set()
        """The parameters that are past a limit, so that one point may have several values."""
        self.space: Space | None = None
        self._variables: dict[str, Variable] = {}
        self._domains: dict[str, tuple[Any, ...]] = {}
        self._unexplained: set[str] = set()
        """The parameters that some complete trials lack, for no cause that a condition gives."""

    def include(self, trial: FrozenTrial, imposed: Iterable[str]) -> None:
        """Take in a trial that has ended. The sampler was not asked for its `imposed` values."""
        for name, distribution in trial.distributions.items():
            if name in self.parameters or not distribution.single():
                self.parameters.setdefault(name, Parameter(distribution)).note_stored(distribution)
        for name in self.parameters.keys() & imposed:
            self.parameters[name].note_imposed(trial.params[name])

    def note_asked(self, distributions: dict[str, Distribution]) -> None:
        """Take in what a running trial asks for. A new parameter waits until that trial ends."""
        for name in self.parameters.keys() & distributions:
            self.parameters[name].note_asked(distributions[name])

    def is_outdated(self, news: list[FrozenTrial]) -> bool:
        """Whether a parameter has changed, or the space cannot describe one of these trials."""
        if self._domains != {name: own.domain for name, own in self.parameters.items()}:
            return True
        return self.space is not None and not all(map(self._describes, news))

    def rebuild(self, trials: list[FrozenTrial]) -> None:
        """Make the space anew, from all the trials that have ended."""
        self._domains = {name: own.domain for name, own in self.parameters.items()}
        self._variables = {
            name: variable.including(as_level(t.params[name]) for t in trials if name in t.params)
            for name, parameter in self.parameters.items()
            if (variable := parameter.variable(name))
        }
        self.left_out = self.parameters.keys() - self._variables.keys()
        rows = [self._numbers(trial.params) for trial in trials]
        complete = [row for row, trial in zip(rows, trials, strict=True) if _is_complete(trial)]
        having = {name: [row for row in rows if name in row] for name in self._variables}
        index = {name: i for i, name in enumerate(self._variables)}
        conditions, self._unexplained = {}, set()
        for name in sorted(index, key=lambda name: -len(having[name])):  # parents come first
            lacking = [row for row in complete if name not in row]
            parents = {
                parent: variable.size
                for parent, variable in self._variables.items()
                if len(having[parent]) > len(having[name]) and not variable.continuous
            }
            if condition := _condition(having[name], lacking, parents):
                conditions[index[name]] = {
                    index[parent]: np.array(sorted(numbers))
                    for parent, numbers in condition.items()
                }
            elif lacking:
                self._unexplained.add(name)
        variables = list(self._variables.values())
        self.space = Space(len(index), tuple(index), variables, conditions) if index else None

    def point(self, params: Params, rest: Params) -> Params:
        """A trial's point. What it never asked for had no effect, so `rest` may fill that in."""
        assert self.space
        return dict(self.space.decode(self._row(self._numbers(rest) | self._numbers(params))))

    def settles(self, params: Params) -> bool:
        """Whether these parameters are all that apply, and have values that the space knows."""
        numbers = self._numbers(params)
        return None not in numbers.values() and self._active(numbers) <= numbers.keys()

    def _numbers(self, params: Params) -> dict[str, Any]:
        variables = self._variables.items()
        return {name: own.find(as_level(params[name])) for name, own in variables if name in params}

    def _row(self, numbers: dict[str, Any]) -> Indices:
        given = ((numbers.get(name), own) for name, own in self._variables.items())
        return np.array([own.resting if number is None else number for number, own in given])

    def _active(self, numbers: dict[str, Any]) -> set[str]:
        assert self.space
        return set(compress(self._variables, self.space.active(self._row(numbers))))

    def _describes(self, trial: FrozenTrial) -> bool:
        numbers = self._numbers(trial.params)
        active = self._active(numbers)
        missing = _is_complete(trial) and active - numbers.keys() - self._unexplained
        return None not in numbers.values() and numbers.keys() <= active and not missing


def _is_complete(trial: FrozenTrial) -> bool:
    """Only such a trial shows that a parameter does not apply. Others may have ended too soon."""
    return trial.state.name == "COMPLETE"


def _condition(
    having: list[dict[str, int]], lacking: list[dict[str, int]], sizes: dict[str, int]
) -> Condition:
    """Parents' levels that hold in every trial that has a parameter, and in none that lacks it.

    Each next parent is the one that accounts for most of the lacking trials, and then the one with
    the fewest levels, which is the least likely to do so by chance. Empty if none will do.
    """
    candidates = {
        parent: {row[parent] for row in having}
        for parent in sizes
        if lacking and all(parent in row for row in having)
    }
    condition: Condition = {}
    while lacking:
        left = {
            parent: [row for row in lacking if row.get(parent) in numbers]
            for parent, numbers in candidates.items()
        }
        parent = min(left, key=lambda parent: (len(left[parent]), sizes[parent]), default=None)
        if parent is None or len(left[parent]) == len(lacking):
            return {}
        condition[parent], lacking = candidates[parent], left[parent]
    return condition
