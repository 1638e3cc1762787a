"""The constraints that users declare, and what they mean on a space."""

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np

from eda import checks
from eda.arrays import Floats, Indices, Points
from eda.space.levels import text
from eda.space.space import Space
from eda.space.variable import INACTIVE, Variable

Test = Callable[[Any], object]
"""A cheap function of the user's form of a point, which is true where it is feasible."""

Variables = Iterable[str | int] | str | int
Weights = Iterable[float] | Mapping[Any, float | Mapping[Any, float]]

Summand = Callable[[Indices], Floats]
"""What one variable adds to a sum, at each of some marked level numbers."""


@dataclass(frozen=True)
class ValueTerm:
    """A range adds its value times a weight."""

    variable: Variable
    weight: float

    def __call__(self, numbers: Indices) -> Floats:
        """The term at these level numbers."""
        return np.where(numbers == INACTIVE, 0.0, self.weight * self.variable.values(numbers))


@dataclass(frozen=True, repr=False)
class Bound:
    """A bound on a sum with one term for each variable."""

    kind: Literal["at_most", "at_least", "exactly", "max_changes"]
    total: float
    of: tuple[str | int, ...] | None = None
    weights: tuple[Any, ...] | dict[Any, Any] | None = None

    def __repr__(self) -> str:
        words = [f"{self.total:.15g}"]
        for name, given in (("of", self.of), ("weights", self.weights)):
            if given is not None:
                shown = given if isinstance(given, dict) else list(given)
                words.append(f"{name}={reprlib.repr(shown)}")
        return f"{self.kind}({', '.join(words)})"

    @property
    def signs(self) -> tuple[int, ...]:
        """The constraint is sign · sum <= sign · total for each of these."""
        return {"at_least": (-1,), "exactly": (1, -1)}.get(self.kind, (1,))

    def terms(self, space: Space, baseline: Points | None) -> dict[int, Summand]:
        """What each variable in the sum adds to it. An inactive one adds nothing."""
        try:
            weighted = dict(self._weighted(space))
            if self.kind != "max_changes":
                return {i: _weighted_term(space, i, weight) for i, weight in weighted.items()}
            if baseline is None:
                raise ValueError("it counts changes from the baseline, so give a baseline")
            marked = space.marked(baseline.ravel()).tolist()
            return {i: partial(_changes, marked[i]) for i in weighted}
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self}: {error}") from None

    def _weighted(self, space: Space) -> Iterable[tuple[int, Any]]:
        """The variables in the sum, each with its weight."""
        variables = None if self.of is None else _numbers(space, self.of)
        if isinstance(self.weights, dict):
            weights = dict(zip(_numbers(space, self.weights), self.weights.values(), strict=True))
            if missing := [space.labels[i] for i in variables or () if i not in weights]:
                raise ValueError(f"there is no weight for {missing[0]!r}")
            return weights.items() if variables is None else [(i, weights[i]) for i in variables]
        if variables is None:
            every = self.kind == "max_changes" or len(self.weights or ()) == space.n
            variables = np.flatnonzero(every | (space.sizes == 2)).tolist()
            if not variables:
                raise ValueError(
                    "it counts two-level variables that are on, and there are none"
                    + "; name the ranges to sum, as in of=['a', 'b']" * bool(space.ranges.any())
                )
        if self.weights is None:
            return [(i, 1.0) for i in variables]
        if len(self.weights) != len(variables):
            raise ValueError(
                f"there are {len(self.weights)} weights for {len(variables)} variables"
            )
        return zip(variables, self.weights, strict=True)


Constraint = Bound | Test


def at_most(total: float, of: Variables | None = None, weights: Weights | None = None) -> Bound:
    """At most so many two-level variables are on, among all or among those in `of`.

    A range in `of` counts with its value, so `at_most(100, of=["oat", "rice"])` bounds their sum.
    With `weights`, a list or a dict by name, the bound is on the sum of their weights. A variable
    of any number of levels may have a dict of weights by level, in which those left out weigh 0.
    """
    return _bound("at_most", total, of, weights)


def at_least(total: float, of: Variables | None = None, weights: Weights | None = None) -> Bound:
    """Like `at_most`, for a lower bound."""
    return _bound("at_least", total, of, weights)


def exactly(total: float, of: Variables | None = None, weights: Weights | None = None) -> Bound:
    """Like `at_most`, for an exact count or sum."""
    return _bound("exactly", total, of, weights)


def max_changes(count: int, of: Variables | None = None) -> Bound:
    """At most so many variables differ from the baseline, among all or among those in `of`."""
    return _bound("max_changes", checks.whole_number("max_changes", count, least=0), of, None)


def checked_constraints(given: object) -> tuple[Constraint, ...]:
    """None, one constraint or a list of them, as a tuple."""
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    constraints: tuple[Any, ...] = tuple(given) if several else (given,)  # type: ignore[arg-type]
    for constraint in constraints:
        if constraint in (at_most, at_least, exactly, max_changes):
            raise TypeError(f"{constraint.__name__} needs a number, as in {constraint.__name__}(3)")
        if not isinstance(constraint, Bound) and not callable(constraint):
            raise TypeError(
                "a constraint is eda.at_most, at_least, exactly or max_changes, or a function that "
                f"is true where a point is feasible, not {reprlib.repr(constraint)}"
            )
    return constraints


def describe(constraint: Constraint) -> str:
    """A constraint as messages name it."""
    if isinstance(constraint, Bound):
        return repr(constraint)
    code = getattr(constraint, "__code__", None)
    if code and code.co_name == "<lambda>":
        return f"the lambda on line {code.co_firstlineno}"
    return f"the test {getattr(constraint, '__name__', type(constraint).__name__)}"


def passes(test: Test, space: Space, points: Points) -> list[bool]:
    """Put some points to a user's test, which gets copies of its own."""
    answers: list[bool] = []
    try:
        for point in space.decode_all(points):
            answer = test(point)
            if isinstance(answer, float) and answer not in (0, 1):  # as for SciPy, but which sign?
                raise TypeError(f"a constraint must return True or False, not {answer}")
            answers.append(bool(answer))
    except Exception as error:
        place = space.show(points[len(answers)])
        error.add_note(f"in the constraint that is {describe(test)}, at {place}")
        raise
    return answers


def _bound(kind: Any, total: float, of: Variables | None, weights: Any) -> Bound:
    if hasattr(weights, "keys"):  # a dict, or a column of a data frame
        named = isinstance(weights, Mapping) or any(isinstance(key, str) for key in weights.index)
        weights = dict(weights) if named else tuple(weights)
    elif isinstance(weights, Iterable) and not isinstance(weights, str):
        weights = tuple(weights.tolist() if isinstance(weights, np.ndarray) else weights)
    elif weights is not None:
        raise TypeError(f"the weights of {kind} must be a list or a dict, not {weights!r}")
    if of is not None:
        of = [of] if isinstance(of, str) or not isinstance(of, Iterable) else of
        of = tuple(one.item() if isinstance(one, np.generic) else one for one in of)
    return Bound(kind, _finite(total, f"the bound of {kind}"), of, weights)


def _numbers(space: Space, variables: Iterable[object]) -> list[int]:
    numbers: dict[int, None] = {}
    for i in map(space.index, variables):
        if i in numbers:
            raise ValueError(f"it names {space.labels[i]!r} twice")
        numbers[i] = None
    return list(numbers)


def _changes(baseline: int, numbers: Indices) -> Floats:
    """Becoming active or inactive is the parent's change, and does not count again."""
    changes: Floats = 1.0 * ((numbers != baseline) & (numbers != INACTIVE) & (baseline != INACTIVE))
    return changes


def _by_level(weights: Floats, numbers: Indices) -> Floats:
    listed = (numbers >= 0) & (numbers < len(weights))
    return np.where(listed, weights.take(numbers, mode="clip"), 0.0)


def _weighted_term(space: Space, i: int, weight: object) -> Summand:
    what, size = f"the weight of {space.labels[i]!r}", int(space.sizes[i])
    if space.ranges[i] and not isinstance(weight, Mapping):
        return ValueTerm(space.variables[i], _finite(weight, what))
    weights = np.zeros(size)
    if isinstance(weight, Mapping):
        for level, own in weight.items():
            if (number := space.number(i, level, "it")) >= size:
                raise ValueError(f"{space.labels[i]} = {level!r} is never proposed")
            weights[number] = _finite(own, what)
    elif size == 2:
        weights[1] = _finite(weight, what)
    elif _finite(weight, what):
        example = {space.labels[i]: {text(space.levels[i][size - 1]): 1}}
        raise ValueError(
            f"{space.labels[i]!r} has {size} level{'s' * (size > 1)}, so it is neither on nor off; "
            f"weigh its levels, as in weights={example}"
        )
    return partial(_by_level, weights)


def _finite(number: object, what: str) -> float:
    if not isinstance(number, Real | np.bool_):
        raise TypeError(f"{what} must be a number, not {reprlib.repr(number)}")
    if not math.isfinite(number):
        raise ValueError(f"{what} must be finite, not {number}")
    return float(number)
