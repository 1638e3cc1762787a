"""What a run is for: the outcomes to make best, and the requirements that the answer must meet."""

import difflib
import math
import re
import reprlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from eda import limits

Outcomes = dict[str, float]
"""What one evaluation measured, by name and in the function's own sign. NaN is not measured."""

Measurement = float | Outcomes

VALUE = "value"
"""The name of the outcome of a function that returns one number."""

SIGNS = {
    "max": 1.0,
    "maximize": 1.0,
    "maximise": 1.0,
    "min": -1.0,
    "minimize": -1.0,
    "minimise": -1.0,
}

NUMBER = r"[-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
COMPARISON = re.compile(r"(?P<outcome>[^<>≤≥]*)(?P<sign>[<>]=?|[≤≥])(?P<bound>[^<>≤≥]*)")
RELATIVE = re.compile(
    rf"(?:(?P<before>{NUMBER})[*×])?baseline(?:[*×](?P<after>{NUMBER}))?(?P<offset>(?=[-+]){NUMBER})?"
)


class Requirement(NamedTuple):
    """sign · outcome >= sign · (offset + factor · the baseline's outcome), or > if it is strict."""

    text: str
    outcome: str
    sign: float
    strict: bool
    offset: float
    factor: float = 0.0

    def bound(self, baseline: Mapping[str, float]) -> float:
        """The worst value that meets it. NaN while the baseline has no value that it needs."""
        bound = self.offset
        if self.factor:
            bound += self.factor * baseline.get(self.outcome, math.nan)
        return math.nextafter(bound, self.sign * math.inf) if self.strict else bound


@dataclass(frozen=True)
class Goal:
    """Objectives, each with the sign in which it is maximised, and requirements."""

    objectives: dict[str, float]
    requirements: tuple[Requirement, ...] = ()
    named: bool = True
    """Whether the function returns a mapping. Otherwise it returns the one objective."""

    @staticmethod
    def single(*, minimize: bool = False) -> "Goal":
        """The goal of `maximize` or `minimize`."""
        return Goal({VALUE: -1.0 if minimize else 1.0}, named=False)

    @staticmethod
    def of(objectives: object, require: object = ()) -> "Goal":
        """The goal as users state it, checked."""
        texts = [require] if isinstance(require, str) else () if require is None else require
        if not isinstance(texts, Iterable) or isinstance(texts, Mapping):
            raise TypeError(f'require must be a list, such as ["purity >= 95"], not {require!r}')
        requirements = tuple(map(read_requirement, texts))
        if len(requirements) > limits.MAX_REQUIREMENTS:
            raise ValueError(f"a run takes at most {limits.MAX_REQUIREMENTS} requirements")
        return Goal(_read_objectives(objectives), requirements)

    @cached_property
    def signs(self) -> dict[str, float]:
        """Each outcome that the goal names, objectives first, with the sign in which it is good."""
        signs = dict(self.objectives)
        for requirement in self.requirements:
            signs.setdefault(requirement.outcome, requirement.sign)
        return signs

    @property
    def first(self) -> str:
        """The first objective. It is what `archive.values` and `result.fitness` hold."""
        return next(iter(self.objectives))

    @property
    def sign(self) -> float:
        """The sign of the first objective."""
        return self.objectives[self.first]

    @property
    def simple(self) -> bool:
        """Whether the best point is just the one with the best value of one outcome."""
        return len(self.objectives) == 1 and not self.requirements

    def value(self, measurement: Measurement) -> float:
        """The first objective, in the sign that is maximised."""
        if isinstance(measurement, dict):
            return self.sign * measurement.get(self.first, math.nan)
        return self.sign * measurement

    def has_failed(self, measurement: Measurement) -> bool:
        """Whether none of the goal's outcomes has a value. An absent one may only be misspelt."""
        if isinstance(measurement, dict):
            return all(math.isnan(measurement.get(name, 0.0)) for name in self.signs)
        return math.isnan(measurement)

    def unbeatable(self, measurement: Measurement) -> str | None:
        """An objective's value, in words, if it is infinitely good."""
        outcomes = measurement if isinstance(measurement, dict) else {VALUE: measurement}
        for name, sign in self.objectives.items():
            if outcomes.get(name) == sign * math.inf:
                return f"{name} = " * self.named + str(outcomes[name])
        return None

    def check_names(self, measured: Collection[str], source: str) -> None:
        """Refuse a goal that names an outcome which has never been among the `measured` ones."""
        for name in self.signs:
            if name not in measured:
                close = difflib.get_close_matches(name, set(measured) - set(self.signs), 1)
                others = reprlib.repr(list(measured))[1:-1] or "none"
                raise ValueError(
                    f"{source} no outcome {name!r}, only {others}"
                    + (f"; is it {close[0]!r}?" if close else "; give None where it has no value")
                )

    def to_json(self) -> dict[str, object]:
        """The arguments of `of`."""
        directions = {name: "max" if sign > 0 else "min" for name, sign in self.objectives.items()}
        return {"objectives": directions, "require": [each.text for each in self.requirements]}


def read_requirement(text: object) -> Requirement:
    """Parse a requirement such as "size <= 1.05 * baseline". It is never evaluated as code."""
    forms = '"purity >= 95", "time <= baseline" or "size <= 1.05 * baseline"'
    if not isinstance(text, str):
        raise TypeError(f"a requirement is text, such as {forms}, not {reprlib.repr(text)}")
    parts = COMPARISON.fullmatch(text)
    if parts and (outcome := parts["outcome"].strip()):
        sign = 1.0 if parts["sign"][0] in ">≥" else -1.0
        head = text.strip(), outcome, sign, parts["sign"] in "<>"
        bound = parts["bound"].strip()
        if re.fullmatch(NUMBER, bound) and math.isfinite(float(bound)):
            return Requirement(*head, float(bound))
        if relative := RELATIVE.fullmatch("".join(bound.split())):
            factor = float(relative["before"] or 1) * float(relative["after"] or 1)
            return Requirement(*head, float(relative["offset"] or 0), factor)
    raise ValueError(
        f"cannot read the requirement {text!r}: give one outcome and one bound, as in {forms}"
    )


def _read_objectives(objectives: object) -> dict[str, float]:
    if not isinstance(objectives, Mapping) or not objectives:
        raise TypeError(
            'objectives must give names and directions, as in {"yield": "max", "cost": "min"}, '
            f"not {reprlib.repr(objectives)}"
        )
    if len(objectives) > limits.MAX_OBJECTIVES:
        raise ValueError(
            f"a run takes at most {limits.MAX_OBJECTIVES} objectives, not {len(objectives)}; "
            "make the others requirements"
        )
    for name, direction in objectives.items():
        if not isinstance(name, str):
            raise TypeError(f"an outcome's name must be text, not {name!r}")
        if str(direction).lower() not in SIGNS:
            raise ValueError(f'the objective {name!r} must be "max" or "min", not {direction!r}')
    return {name: SIGNS[direction.lower()] for name, direction in objectives.items()}
