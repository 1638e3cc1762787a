"""Points, and the result of a run with named outcomes, as JSON."""

from collections.abc import Mapping
from math import isfinite

from eda.explaining.findings import Findings
from eda.explaining.influences import Influence
from eda.explaining.trade_off import Evaluated, TradeOff
from eda.space.levels import plain
from eda.space.space import Point, Space
from eda.text import bit_string


def point_field(point: Point | None) -> object:
    """A point for JSON: a string of bits, or each variable's level by its name."""
    if isinstance(point, dict):
        return {name: plain(level) for name, level in point.items()}
    return None if point is None else bit_string(point)


def trade_off_fields(run: TradeOff) -> dict[str, object]:
    """All that the summary and the page say. A number that is missing or infinite is null."""
    space, answer = run.first.model.space, run.chosen if run.front else None
    requirements = [
        {"text": check.requirement.text, "met": check.is_met}
        | _numbers({"bound": check.bound, "value": check.value, "chance": check.chance})
        for check in run.checks
    ]
    influences = run.influences.each if run.influences else []
    return {
        "objectives": run.goal.to_json()["objectives"],
        "outcomes": answer and _numbers(answer.outcomes),
        "baseline_outcomes": run.baseline and _numbers(run.baseline.outcomes),
        "requirements": requirements,
        "front": [_point(space, each) for each in run.front],
        "nearest_miss": None if run.front or not run.chosen else _point(space, run.chosen),
        "variables": {space.labels[each.variable]: _influence(space, each) for each in influences},
        "findings": {name: _findings(own) for name, own in run.findings.items()},
    }


def _numbers(values: Mapping[str, float]) -> dict[str, object]:
    return {name: float(value) if isfinite(value) else None for name, value in values.items()}


def _point(space: Space, point: Evaluated) -> dict[str, object]:
    return {"x": point_field(space.decode(point.code)), "outcomes": _numbers(point.outcomes)}


def _influence(space: Space, influence: Influence) -> dict[str, object]:
    fields: dict[str, object] = {"part": influence.part.value}
    if step := influence.step:
        levels = space.levels[influence.variable]
        fields |= {"from": plain(levels[step.before]), "to": plain(levels[step.after])}
        fields["measured"] = not step.is_predicted
        fields["changes"] = _numbers({name: own.value for name, own in step.changes.items()})
        fields["errors"] = _numbers({name: own.error for name, own in step.changes.items()})
    return fields


def _findings(run: Findings) -> dict[str, object]:
    labels = run.model.space.labels
    fields: dict[str, object] = {
        "interactions": [[labels[i] for i in edge] for edge in run.interactions.established],
        "exact": run.trust.exact,
        "r2": run.trust.r2,
    }
    if run.best is not None:
        fields |= _numbers({"standard_error": run.best.error})
    if run.gain is not None:
        fields |= _numbers({"gain": run.gain.value, "gain_error": run.gain.error})
        shares = run.explanation.shapley
        fields["shapley"] = _numbers({name: share for name, share in shares.items() if share})
    return fields
