"""Variables and conditions from what a user declares, and from what a file has stored."""

from collections.abc import Mapping
from typing import Any

from eda import checks, limits
from eda.space.conditions import Conditional, Conditions, checked_conditions, when
from eda.space.levels import checked_levels, from_plain
from eda.space.ranges import Range, range_variable
from eda.space.variable import Variable


def declared_variables(given: Mapping[Any, object]) -> tuple[dict[str, Variable], Conditions]:
    """The variables of a mapping from names to lists, ranges and conditional ones."""
    checks.whole_number("the number of variables", len(given), most=limits.MAX_VARIABLES)
    variables: dict[str, Variable] = {}
    conditionals: dict[str, Conditional] = {}
    levels = ranges = 0
    for name, own in given.items():
        if not isinstance(name, str):
            raise TypeError(f"a variable's name must be text, such as {str(name)!r}, not {name!r}")
        if isinstance(own, Conditional):
            conditionals[str(name)], own = own, own.variable
        variable = variables[str(name)] = _variable(name, own)
        ranges += variable.is_range and variable.continuous
        levels += 0 if variable.is_range else variable.size
        if levels > limits.MAX_TOTAL_LEVELS:
            raise ValueError(f"the space is past the limit of {limits.MAX_TOTAL_LEVELS:,} levels")
        if ranges > limits.MAX_RANGES:
            raise ValueError(f"the space is past the limit of {limits.MAX_RANGES:,} ranges")
    return variables, checked_conditions(conditionals, variables)


def _variable(name: str, given: object) -> Variable:
    if isinstance(given, Range):
        return range_variable(name, given)
    return given if isinstance(given, Variable) else Variable(checked_levels(name, given))


def stored_declaration(row: Mapping[str, Any]) -> object:
    """What one variable of `Space.to_json` declares. Its levels keep their stored order."""
    declared: object
    if kinds := [kind for kind in ("real", "integer") if kind in row]:
        low, high = row[kinds[0]]
        declared = Range(low, high, row.get("log", False), row.get("step"), kinds == ["integer"])
    else:
        levels, unlisted = from_plain(row["levels"]), from_plain(row.get("unlisted", []))
        if not (isinstance(levels, tuple) and 0 < len(levels) <= limits.MAX_LEVELS):
            raise TypeError("a variable has no list of levels")
        ordered, scale = bool(row["ordered"]), row.get("scale")
        declared = Variable(levels, ordered=ordered, scale=scale, unlisted=unlisted)
    return when(declared, row["when"]) if "when" in row else declared
