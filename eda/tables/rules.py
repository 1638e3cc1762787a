"""Rules that all of a table's rows follow, too regularly for chance.

A condition is one variable at one level. Conditions that no row meets two of form a group, which
covers one-of groups, exclusions and implications: "a needs b" excludes a=1 with b=0.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.space.constraints import Bound, at_most, exactly
from eda.space.levels import text
from eda.space.space import Space

FALSE_RULES = 0.05
"""How many rules of one shape a table of independent columns may be expected to show."""

MAX_SEEDS = 2000
"""Groups are grown from so many pairs of conditions, the least likely by chance first."""

MAX_LEVELS = 20
"""Levels of a variable with more are too rare to show a rule."""

Condition = tuple[int, int]
"""A variable and one of its levels, by their numbers."""


class Rule(NamedTuple):
    """At most, or exactly, `total` of some conditions hold."""

    conditions: tuple[Condition, ...]
    total: int
    exact: bool

    def constraint(self, space: Space) -> Bound:
        """The rule as a user would declare it."""
        weights = {i: {space.levels[i][level]: 1.0} for i, level in self.conditions}
        return (exactly if self.exact else at_most)(self.total, weights=weights)

    def describe(self, space: Space) -> str:
        """The rule in words."""
        words = [f"{space.labels[i]}={text(space.levels[i][k])}" for i, k in self.conditions]
        if self.total == 0:
            return f"never {' or '.join(words)}"
        if len(words) == 2 and not self.exact:
            return f"never {words[0]} with {words[1]}"
        total = "one" if self.total == 1 else self.total
        return f"{'exactly' if self.exact else 'at most'} {total} of {', '.join(words)}"


def table_rules(space: Space, points: Points, *, declared: bool) -> list[Rule]:
    """A table's rules. What never varies stays as it is, unless its levels were `declared`."""
    constant = [] if declared else np.flatnonzero(np.ptp(points, axis=0) == 0).tolist()
    unused = tuple((i, 1 - int(points[0, i])) for i in constant if space.sizes[i] == 2)
    return find_rules(space, points) + [Rule(unused, 0, False)] * bool(unused)


def find_rules(space: Space, points: Points) -> list[Rule]:
    """The rules that the distinct points follow, the most certain first."""
    points = np.unique(points, axis=0)
    points = points[space.holds(points)]
    listed = [i for i in range(space.n) if not (space.ranges[i] or i in space.conditions)]
    varied = [i for i in listed if 1 < len(set(points[:, i].tolist())) <= MAX_LEVELS]
    conditions = [(i, int(level)) for i in varied for level in np.unique(points[:, i])]
    if not conditions:
        return []
    variables, levels = np.array(conditions).T
    met, two = points[:, variables] == levels, space.sizes[variables] == 2
    off, shares = two & (levels == 0), met.mean(axis=0)
    choices = np.count_nonzero(~off)

    def rated(group: Sequence[int], total: int) -> tuple[float, Rule]:
        """The logarithm of how many such rules chance would give, and the rule."""
        members, size = sorted(group), len(group)
        exact = math.isclose(shares[members].sum(), total)
        chances = reduce(np.convolve, np.stack([1 - shares[members], shares[members]], axis=1))
        chance = chances[total] if exact else sum(chances[: total + 1])
        tried = math.comb(choices, size) * math.comb(size, int(off[members].sum()))
        rule = Rule(tuple(conditions[member] for member in members), total, exact)
        return math.log(tried) + len(points) * math.log(chance), rule

    # Two variables of many levels leave out most pairs of levels anyway, as a search narrows.
    apart = (variables[:, np.newaxis] != variables) & (two[:, np.newaxis] | two)
    apart &= met.T.astype(np.float32) @ met.astype(np.float32) == 0
    found = [rated(group, 1) for group in _groups(apart, shares)]
    on = np.flatnonzero(two & ~off)
    if len(counts := np.unique(met[:, on].sum(axis=1))) == 1 and counts[0] > 1:
        found.append(rated(on.tolist(), int(counts[0])))
    likely = [rule for rating, rule in sorted(found) if rating < math.log(FALSE_RULES)]
    return _without_repeats(likely, space.n)


def _groups(apart: Flags, shares: Floats) -> Iterator[list[int]]:
    """Pairs of conditions that are apart, and each as it grows by the commonest that can join."""
    pairs = np.argwhere(np.triu(apart))
    order = np.argsort(-shares[pairs].prod(axis=1), kind="stable")
    grown = set()
    for group in pairs[order[:MAX_SEEDS]].tolist():
        yield list(group)
        joining = apart[group].all(axis=0)
        while joining.any():
            group.append(int(np.argmax(shares * joining)))
            joining &= apart[group[-1]]
        if len(group) > 2 and frozenset(group) not in grown:
            grown.add(frozenset(group))
            yield group


def _without_repeats(rules: list[Rule], n: int) -> list[Rule]:
    """Drop what earlier rules say already."""
    kept: list[Rule] = []
    said: set[object] = set()
    for rule in rules:
        variables = frozenset(i for i, _ in rule.conditions)
        says = {variables} if rule.exact else set[object](combinations(rule.conditions, 2))
        # Changing one variable at a time is a way to experiment, and would leave nothing to try.
        one_at_a_time = rule.total == 1 and len(variables) == n
        if not says <= said and not one_at_a_time:
            kept.append(rule)
        said |= {*says, *(combinations(rule.conditions, 2) if rule.total == 1 else ())}
    return kept
