"""The constraints that a table implies, and those that a lab adds for one plate."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eda.space.constraints import Bound, at_most, exactly
from eda.space.levels import text
from eda.space.space import Space
from eda.tables.matching import level_number
from eda.tables.measurements import Measurements
from eda.tables.rules import table_rules
from eda.tables.slips import near_misses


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
        raise ValueError(f"{flag} {typed}: that is {variable.wanted()}")
    return i, number


def excluded(table: Measurements, typed: str) -> Bound:
    """The constraint of --exclude NAME=LEVEL."""
    i, number = typed_level(table, typed, "--exclude")
    if number is None or table.space.ranges[i]:
        raise ValueError(
            f"--exclude {typed}: give one of a list of levels, as in --exclude ligand=XPhos; "
            "to narrow a range, use --space"
        )
    return without(table.space, i, [number])


def without(space: Space, i: int, numbers: Sequence[int]) -> Bound:
    """A variable has none of these levels."""
    levels = [space.levels[i][k] for k in numbers]
    return at_most(0, weights={space.labels[i]: dict.fromkeys(levels, 1)})


def held_at(space: Space, i: int, number: int) -> Bound:
    """A variable has this level."""
    if space.ranges[i]:
        return exactly(space.levels[i][number], of=[space.labels[i]])
    return without(space, i, [k for k in range(space.sizes[i]) if k != number])
