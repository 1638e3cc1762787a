"""Variables that apply only when others have certain levels."""

import math
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

import numpy as np

from eda.arrays import Indices
from eda.limits import MAX_LEVELS
from eda.space.variable import Variable
from eda.text import close_match

Conditions = dict[int, dict[int, Indices]]
"""For each conditional variable, after its parents, the level numbers that each must have."""

MOST_COUNTED_STATES = 4096
"""Where conditions cross so much that counting needs more states, the count is a bound."""


@dataclass(frozen=True, repr=False)
class Conditional:
    """What `when` declares. A space checks it, so that errors have its name."""

    variable: Any
    parents: tuple[tuple[Any, Any], ...]

    def __repr__(self) -> str:
        return f"when({reprlib.repr(self.variable)}, {dict(self.parents)!r})"


def when(variable: Any, parents: Mapping[str, Any] | None = None, /, **named: Any) -> Conditional:
    """A variable, given as a list or a range, that applies only if all its parents match.

    Each parent is given with one level or a list of them, as in `when([2, 3], kernel="poly")`,
    or in a dict if its name is no Python word. A point holds only the variables that apply.
    """
    if not isinstance(parents, Mapping | None):
        raise TypeError(
            "when takes a variable and then its parents, as in when([2, 3], kernel='poly'), "
            f"not {reprlib.repr(parents)}"
        )
    pairs = (*(parents or {}).items(), *named.items())
    if isinstance(variable, Conditional):
        return Conditional(variable.variable, variable.parents + pairs)
    return Conditional(variable, pairs)


def checked_conditions(
    declared: Mapping[str, Conditional], variables: Mapping[str, Variable]
) -> Conditions:
    """The conditions in level numbers. Unknown names and levels, and circles, are refused."""
    index = {name: i for i, name in enumerate(variables)}
    found: dict[str, dict[str, Indices]] = {}
    for name, conditional in declared.items():
        if not conditional.parents:
            raise ValueError(f"{name!r} has no condition; give one, as in when(..., kernel='poly')")
        own = found[name] = {}
        for parent, levels in conditional.parents:
            if parent not in variables:
                hint = close_match(str(parent), variables)
                raise ValueError(f"{name!r} depends on {parent!r}, which is no variable; {hint}")
            numbers = _numbers(name, parent, variables[parent], levels)
            own[parent] = np.intersect1d(own.get(parent, numbers), numbers)
            if not len(own[parent]):
                raise ValueError(f"{name!r} never applies: no level of {parent!r} is left for it")
    try:
        order = list(TopologicalSorter(found).static_order())
    except CycleError as error:
        circle = " depends on ".join(map(repr, reversed(error.args[1])))
        raise ValueError(f"the conditions form a circle: {circle}") from None
    return {
        index[name]: {index[parent]: numbers for parent, numbers in found[name].items()}
        for name in order
        if name in found
    }


def _numbers(name: str, parent: str, variable: Variable, levels: object) -> Indices:
    one = isinstance(levels, str) or not isinstance(levels, Iterable)
    given: Any = [levels] if one or variable.find(levels) is not None else levels
    numbers = []
    for level in islice(given, MAX_LEVELS + 1):
        number = variable.find(level)
        if number is None or not variable.allows(np.array([number]))[0]:
            raise ValueError(
                f"{name!r} applies when {parent} = {level!r}, which is {variable.wanted()}"
            )
        numbers.append(number)
    if len(numbers) > MAX_LEVELS:
        raise ValueError(f"the condition of {name!r} is past the limit of {MAX_LEVELS:,} levels")
    return np.array(numbers, dtype=np.int64)


def count_points(sizes: Sequence[int], conditions: Conditions) -> int:
    """How many points differ in their active variables.

    Variables are taken in turn, each soon after its parents, and the points so far are counted
    for each set of later variables that they have ruled out.
    """
    children: dict[int, list[int]] = {}
    for child, parents in conditions.items():
        for parent in parents:
            children.setdefault(parent, []).append(child)
    waiting = {child: len(parents) for child, parents in conditions.items()}
    ready = [i for i in children if i not in conditions]
    counts = Counter({frozenset[int](): 1})
    while ready:
        i, before, counts = ready.pop(), counts, Counter()
        own = children.get(i, [])
        matched = [set(conditions[child][i].tolist()) for child in own]
        named = {k for levels in matched for k in levels if k < sizes[i]}
        effects = Counter(
            frozenset(c for c, levels in zip(own, matched, strict=True) if k not in levels)
            for k in named
        )
        effects += Counter({frozenset(own): sizes[i] - len(named)})
        for ruled_out, count in before.items():
            for effect, ways in ({frozenset(own): 1} if i in ruled_out else effects).items():
                counts[ruled_out - {i} | effect] += count * ways
        if len(counts) > MOST_COUNTED_STATES:
            return math.prod(sizes)
        for child in own:
            waiting[child] -= 1
            ready += [child] * (not waiting[child])
    free = (size for i, size in enumerate(sizes) if i not in children and i not in conditions)
    return counts.total() * math.prod(free)
