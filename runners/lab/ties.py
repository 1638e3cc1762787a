"""The constraints that a table implies, and those that a lab adds for one plate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eda.search.goal import Requirement
from eda.space.constraints import Bound, at_least, at_most, exactly
from eda.space.levels import text
from eda.space.space import Space
from eda.tables.matching import level_number
from eda.tables.measurements import Measurements
from eda.tables.rules import table_rules
from eda.tables.settings import amount
from eda.tables.slips import near_misses

STRICT_SHARE = 1e-4
"""A strict bound on a range is moved inwards by this share of the range."""


class Tie(NamedTuple):
    """A rule in words, and its constraint unless the space keeps it by itself."""

    words: str
    constraint: Bound | None = None


def table_ties(table: Measurements, space: Space, *, listed: bool = False) -> Iterator[Tie]:
    """What all the table's rows keep to. `space` has its variables, perhaps named as bits.

    Rows that are chosen from a `listed` few need no constraints.
    """
    for own in table.settings:
        if own.parents:
            parents = (
                f"{name} is {' or '.join(map(text, levels))}"
                for name, levels in own.parents.items()
            )
            yield Tie(f"{own.name} applies only when {' and '.join(parents)}")
    if listed:
        return
    for mixture in table.mixtures:
        words = f"{' + '.join(mixture.parts)} = {mixture.total:.15g}"
        words += f", except on {table.lines(mixture.slips)}" * bool(len(mixture.slips))
        yield Tie(words, exactly(mixture.total, of=mixture.parts))
    for rule in (
        table_rules(space, table.points, declared=table.declared) if len(table.points) else ()
    ):
        yield Tie(rule.describe(table.space), rule.constraint(space))
    for miss in near_misses(table.settings) if not table.declared else ():
        if miss.swapped and space.named:
            i = table.settings.index(miss.setting)
            level = miss.setting.levels[miss.code]
            yield Tie(
                f"never {space.labels[i]}={level}, which looks mistyped",
                without(space, i, [space.number(i, level)]),
            )


def constraints_of(ties: Sequence[Tie]) -> list[Bound]:
    """Those that need one."""
    return [tie.constraint for tie in ties if tie.constraint is not None]


def typed_level(table: Measurements, typed: str, flag: str) -> tuple[int, int | None]:
    """The variable and the level number in NAME=LEVEL, or no level for NAME alone."""
    labels = table.space.labels
    named = [
        i for i, label in enumerate(labels) if f"{typed}=".lower().startswith(f"{label}=".lower())
    ]
    if not named:
        raise ValueError(f"{flag} {typed} names no variable; choose from {', '.join(labels)}")
    i = max(named, key=lambda i: (len(labels[i]), typed.startswith(labels[i])))
    if len(typed) == len(labels[i]):
        return i, None
    variable = table.space.variables[i]
    number = level_number(typed[len(labels[i]) + 1 :], table.settings[i], variable)
    if number is None or not variable.holds(np.array([number]))[0]:
        hint = "; --space can add new ones" * (flag == "--same")
        raise ValueError(f"{flag} {typed}: that is {variable.wanted()}{hint}")
    return i, number


def excluded(
    table: Measurements, typed: Sequence[str], same: Mapping[int, int | None]
) -> list[Bound]:
    """The constraints of each --exclude NAME=LEVEL. They must leave a level that `same` allows."""
    gone = defaultdict[int, set[int]](set)
    for each in typed:
        i, number = typed_level(table, each, "--exclude")
        if number is None or table.space.ranges[i]:
            raise ValueError(
                f"--exclude {each}: give one of a list of levels, as in --exclude ligand=XPhos; "
                f'to narrow a range, use --space or --require "{table.space.labels[i]} <= NUMBER"'
            )
        gone[i].add(number)
        if same.get(i) == number or (
            len(gone[i]) == table.space.sizes[i] and i not in table.space.conditions
        ):
            raise ValueError(f"--exclude {each} leaves no {table.space.labels[i]} for the new rows")
    return [without(table.space, i, sorted(numbers)) for i, numbers in gone.items()]


def bounded(table: Measurements, requirement: Requirement) -> Bound:
    """The constraint that a requirement is, if it names a variable and not a result."""
    space, bound = table.space, requirement.bound({})
    i, _ = typed_level(table, requirement.outcome, "--require")
    own = space.variables[i]
    if not np.isnan(bound) and own.is_range:
        if requirement.strict:  # a range's bounds are met within rounding
            bound += requirement.sign * STRICT_SHARE * np.ptp(own.amounts)
        return (at_least if requirement.sign > 0 else at_most)(bound, of=[space.labels[i]])
    setting = table.settings[i]
    amounts = np.array(
        [amount(level, setting.suffix, setting.notation) for level in own.levels[: own.size]]
    )
    if not (met := requirement.sign * (amounts - bound) >= 0).any():
        raise ValueError(f"no level of the variable {space.labels[i]} meets {requirement.text!r}")
    return without(space, i, np.flatnonzero(~met).tolist())


def without(space: Space, i: int, numbers: Sequence[int]) -> Bound:
    """A variable has none of these levels."""
    levels = [space.levels[i][k] for k in numbers]
    return at_most(0, weights={space.labels[i]: dict.fromkeys(levels, 1)})


def held_at(space: Space, i: int, number: int) -> Bound:
    """A variable has this level."""
    if space.ranges[i]:
        return exactly(space.levels[i][number], of=[space.labels[i]])
    return without(space, i, [k for k in range(space.sizes[i]) if k != number])
