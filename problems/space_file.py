"""The TOML file that declares a problem's variables, baseline, constraints and goal."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from eda.limits import MAX_LEVELS
from eda.search.goal import Goal
from eda.space.conditions import when
from eda.space.constraints import Bound, Constraint, at_least, at_most, exactly, max_changes
from eda.space.levels import is_number
from eda.space.ranges import integer, real
from eda.space.space import Space
from eda.tables.files import TextFile
from problems.goal_file import dotted, taken_objectives, taken_requirements

RANGES: dict[str, Callable[..., object]] = {"real": real, "integer": integer}
BOUNDS = {"at_most": at_most, "at_least": at_least, "exactly": exactly}
CONSTRAINT_KEYS = (*BOUNDS, "max_changes", "forbid", "of", "weights")

SYNONYMS = {
    "space": "variables",
    "constraint": "constraints",
    "values": "levels",
    "float": "real",
    "int": "integer",
    "min": "from",
    "low": "from",
    "max": "to",
    "high": "to",
}
"""Other words that people write for a key."""


class Declared(NamedTuple):
    """What a user says about a problem's points and outcomes. Any of it may be missing."""

    space: Space | None = None
    baseline: Any = None
    constraints: tuple[Constraint, ...] = ()
    objectives: Mapping[str, str] | None = None
    require: tuple[str, ...] = ()

    def goal(self) -> Goal | None:
        """The objectives and requirements, checked. None for a function of one number."""
        if self.require and not self.objectives:
            raise ValueError(
                f"the requirement {self.require[0]!r} needs an objective too: give "
                "--objective NAME:max, or [objectives] in the space file"
            )
        return Goal.of(self.objectives, self.require) if self.objectives else None


def declared_by(given: object) -> Declared:
    """What a space file's path, or a mapping from names to levels, declares."""
    if isinstance(given, Declared):
        return given
    if isinstance(given, str | PathLike):
        return read_space(given)
    return Declared(None if given is None else Space.of(given))


def read_space(path: str | PathLike[str]) -> Declared:
    """Read a space file. One without variables constrains a problem that has its own."""
    file = TextFile(Path(path))
    content = file.toml()
    try:
        return _declared(content)
    except (TypeError, ValueError, RecursionError) as error:
        raise file.error(str(error)) from None


def _declared(content: dict[str, Any]) -> Declared:
    require, objectives = taken_requirements(content), taken_objectives(content)
    headings = ("variables", "baseline", "constraints", "objectives")
    parts = _by_word({key: part for key, part in content.items() if _word(key) in headings[:3]})
    rest = {key: part for key, part in content.items() if _word(key) not in headings[:3]}
    loose = {key: rest.pop(key) for key in list(rest) if _word(key) in CONSTRAINT_KEYS}
    if rest and "variables" in parts:
        raise ValueError(f"{next(iter(rest))!r} is none of the sections {', '.join(headings)}")
    variables = parts.get("variables", rest)
    if not isinstance(variables, dict):
        raise TypeError("[variables] must have a line for each, such as inline = [false, true]")
    if not (variables or loose or objectives or require or parts.keys() - {"variables"}):
        raise ValueError(
            "declares nothing; write [variables], then inline = [false, true] and so on"
        )
    space = Space.of(dict(_variables(variables))) if variables else None

    baseline = parts.get("baseline")
    baseline = dict(dotted(baseline)) if isinstance(baseline, dict) else baseline
    groups = parts.get("constraints", [])
    groups = [*(groups if isinstance(groups, list) else [groups]), *([loose] if loose else [])]
    bounds = tuple(bound for group in groups for bound in _bounds(group))
    if space is not None:
        for name in baseline if isinstance(baseline, dict) else ():
            space.index(name)
        if baseline is not None:
            (point,) = space.decode_all(space.encode(baseline, "the baseline")[:1])
            # Old rows may need the level that it gives to an inactive variable.
            baseline = space.stated(baseline) | point
        for bound in bounds:
            if bound.kind != "max_changes":  # its baseline may come from elsewhere
                bound.terms(space, None)
    return Declared(space, baseline, bounds, objectives, require)


def _word(key: str) -> str:
    word = key.lower().replace("-", "_")
    return SYNONYMS.get(word, word)


def _by_word(table: Mapping[str, Any]) -> dict[str, Any]:
    words: dict[str, Any] = {}
    for key, value in table.items():
        if _word(key) in words:
            raise ValueError(f"{_word(key)} is given twice, once as {key!r}")
        words[_word(key)] = value
    return words


def _variables(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, given in table.items():
        name = prefix + key
        if _is_group(given):
            yield from _variables(given, f"{name}.")
        else:
            yield name, _variable(name, given)


def _is_group(given: object) -> bool:
    """Whether a table holds variables, as `cache.size = [1, 2]` makes one, and is none itself."""
    if not (isinstance(given, dict) and given):
        return False
    if not all(isinstance(part, list | dict) for part in given.values()):
        return False
    rest = {k: part for k, part in given.items() if _word(k) != "when" or isinstance(part, list)}
    if len(rest) != 1:
        return True
    ((key, part),) = rest.items()
    is_range = _word(key) in RANGES and any(map(is_number, part))  # unlike fft.real = [false, true]
    return not (is_range or _word(key) == "levels")


def _variable(name: str, given: object) -> object:
    if isinstance(given, list):
        return _levels(given)
    fields = _by_word(given) if isinstance(given, dict) else {}
    parents = fields.pop("when", None)
    kind = next((kind for kind in RANGES if kind in fields), None)
    variable: object
    if kind and fields.keys() <= {kind, "log", "step"}:
        ends = fields.pop(kind)
        if not isinstance(ends, list) or len(ends) != 2:
            raise TypeError(f"{name!r} needs the two ends of its range, as in {kind} = [1, 10]")
        variable = RANGES[kind](*ends, **fields)
    elif fields.keys() == {"levels"}:
        variable = _variable(name, fields["levels"])
    elif fields.keys() - {"step"} == {"from", "to"}:
        variable = _steps(name, fields)
    else:
        raise TypeError(
            f"{name!r} needs a list of levels, such as [false, true], or a range, such as "
            f"{{ integer = [1, 8] }} or {{ real = [0.01, 5], log = true }}; not {given!r}"
        )
    if parents is None:
        return variable
    if not isinstance(parents, dict):
        raise TypeError(f'{name!r} needs a table of parents, as in when = {{ kernel = "poly" }}')
    levels = {key: _levels(own if isinstance(own, list) else [own]) for key, own in dotted(parents)}
    return when(variable, levels)


def _levels(given: list[Any]) -> list[Any]:
    return [tuple(level) if isinstance(level, list) else level for level in given]


def _steps(name: str, given: Mapping[str, Any]) -> list[int] | list[float]:
    """The levels from `from` up to and including `to`."""
    numbers = [given["from"], given["to"], given.get("step", 1)]
    if not all(type(x) in (int, float) and Decimal(x).is_finite() for x in numbers):
        raise TypeError(f"the range of {name!r} needs finite numbers, not {numbers}")
    whole = all(isinstance(number, int) for number in numbers)
    if not whole and "step" not in given:
        raise ValueError(
            f"{name!r} is a continuous interval; write {{ real = {numbers[:2]} }}, or give a step"
        )
    first, last, step = (Decimal(str(number)) for number in numbers)  # so that 3 × 0.1 is 0.3
    if step <= 0 or last < first:
        raise ValueError(f"the range of {name!r} must rise, by a step above 0")
    levels = [first + k * step for k in range(min(int((last - first) / step), MAX_LEVELS) + 1)]
    return list(map(int, levels)) if whole else list(map(float, levels))


def _bounds(group: object) -> Iterator[Bound]:
    """The constraints of one table, which share its `of` and `weights`."""
    if not isinstance(group, dict):
        raise TypeError(f"a constraint is a table, such as {{ at_most = 6 }}, not {group!r}")
    given = _by_word(group)
    if unknown := given.keys() - CONSTRAINT_KEYS:
        raise ValueError(f"a constraint has {', '.join(CONSTRAINT_KEYS)}; not {min(unknown)!r}")
    of, weights = given.pop("of", None), given.pop("weights", None)
    if not given and group:
        raise ValueError(
            f"a constraint needs one of {', '.join(BOUNDS)} beside {next(iter(group))}"
        )
    for kind, value in given.items():
        if kind in BOUNDS:
            yield BOUNDS[kind](value, of, weights)
        elif kind == "max_changes":
            yield max_changes(value, of if not given.keys() & BOUNDS else None)
        else:
            yield from map(_forbidden, value if isinstance(value, list) else [value])


def _forbidden(combination: object) -> Bound:
    """Not all of these variables are at one of their listed levels."""
    if not isinstance(combination, dict) or not combination:
        raise TypeError('forbid takes a combination, such as { level = "Os", inline = true }')
    weights = {
        name: dict.fromkeys(levels if isinstance(levels, list) else [levels], 1)
        for name, levels in dotted(combination)
    }
    return at_most(len(weights) - 1, weights=weights)
