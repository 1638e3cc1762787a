"""A run with named outcomes in a few readable lines.

What is the answer, and does it meet the requirements? What else could I have? What trades?
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from eda.explaining import reasons, summary
from eda.explaining.explanation import SHOWN_SHARES
from eda.explaining.influences import Influence, Part
from eda.explaining.reasons import SHOWN_NAMES, Rows
from eda.explaining.trade_off import Check, Evaluated, TradeOff
from eda.explaining.wording import LINE_WIDTH, amount, columns, counted, level_text, listed
from eda.space.variable import INACTIVE
from eda.text import bit_string

SHOWN_POINTS, SHOWN_STEPS, SHOWN_COLUMNS = 5, 6, 6
"""A summary has so many points of the front, steps of each kind, and outcomes side by side."""

HEADINGS = {
    Part.TRADES: ("Trades", "better in one outcome, and worse in another:"),
    Part.HELPS: ("Helps", "better in these outcomes, and not seen to be worse in any:"),
    Part.MAY_TRADE: ("May trade", "better in these outcomes, and perhaps worse in another:"),
    Part.DEPENDS: ("Depends", "better or worse, depending on the other variables; for example:"),
}


def rows(run: TradeOff, interactions: int = summary.SHOWN_INTERACTIONS) -> Rows:
    """The answer, the alternatives, and what lies behind them."""
    first = run.first
    if run.goal.simple:
        for label, lines in summary.rows(first, interactions):
            named = label == "Best value" and run.chosen
            yield label, [f"{run.goal.first} {lines[0]}"] if named else lines
            if named:
                yield "Recorded", outcome_lines(run, run.recorded, SHOWN_SHARES)
        return
    yield "Answer", [headline(run), *outcome_lines(run, run.goal.objectives)]
    yield "Requires", [verdict(run, check) for check in run.checks]
    others = [name for name in run.columns if name not in run.goal.objectives]
    yield "Also", outcome_lines(run, others, SHOWN_SHARES)
    if run.chosen is not None:
        yield from point_rows(run)
        if len(run.front) > 1:
            yield "Front", [front_heading(run, SHOWN_POINTS), *_front_lines(run)]
        if len(run.goal.objectives) == 1 and run.front:
            for label, lines in reasons.reason_rows(first, interactions):
                if label == "Shares":
                    yield label, [f"what each change contributes to {run.goal.first}:", *lines[1:]]
        yield from influence_rows(run)
        yield from _by_outcome(run, interactions)
    yield "Models", _grouped({name: [own.trust] for name, own in run.findings.items()})
    yield from summary.run_rows(first)


def headline(run: TradeOff) -> str:
    """What kind of answer there is."""
    if run.chosen is None:
        return "none, since no point has had a finite value of every objective"
    if not run.front:
        meets = "is likely to meet" if run.noisy else "meets"
        return f"none, since no evaluated point {meets} the requirements; the nearest has"
    if len(run.goal.objectives) == 1:
        if run.baseline_suffices:
            return "no improvement over the baseline was shown"
        return "the best evaluated point that meets the requirements"
    if len(run.front) == 1:
        return "one evaluated point is the best in every objective"
    return "the most balanced of the best trade-offs"


def outcome_lines(run: TradeOff, names: Iterable[str], most: int | None = None) -> list[str]:
    """Some outcomes of the chosen point, each against the baseline's."""
    names = list(names) if run.chosen else []
    lines = columns((name, outcome_text(run, name)) for name in names[:most])
    return lines + [f"and {len(names) - len(lines):,} more"] * (len(names) > len(lines))


def outcome_text(run: TradeOff, name: str) -> str:
    """One outcome of the chosen point, and how far it is from the baseline's."""
    assert run.chosen is not None
    now, before = run.chosen.mean(name), run.baseline and run.baseline.mean(name)
    if math.isnan(now.value):
        return "not measured"
    text = amount(*now, "", summary.DIGITS)
    if before is None or math.isinf(now.value):
        return text
    if not math.isfinite(before.value):
        return f"{text} (the baseline has no finite value)"
    if run.baseline and run.is_chosen(run.baseline):
        return f"{text} (this is the baseline)"
    return f"{text} ({summary.against(now, before)})"


def verdict(run: TradeOff, check: Check) -> str:
    """Whether a requirement is met, and by how much it is missed."""
    text = check.requirement.text
    if math.isnan(check.bound):
        return f"{text}: unknown, since the baseline has no {check.requirement.outcome} yet"
    if math.isnan(check.value):
        return f"{text}: unknown, since it was not measured at this point"
    if check.requirement.factor:
        text += f", which is {amount(check.bound, sign='', digits=6)}"
    if run.chances is not None:
        word = "met" if check.is_met else "probably BROKEN; it is met"
        return f"{text}: {word} with a chance of {chance_text(check.chance)}"
    gap = abs(check.value - check.bound)
    missed = "equal to the bound" if gap <= math.ulp(check.bound) else f"by {amount(gap, sign='')}"
    return f"{text}: " + ("met" if check.is_met else f"BROKEN, {missed}")


def chance_text(chance: float) -> str:
    """A chance in whole percent, which is never rounded to a certainty."""
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def point_rows(run: TradeOff) -> Rows:
    """What the chosen point is, and what its values rest on."""
    if noisy := [own for own in run.findings.values() if own.noisy and not run.goal.simple]:
        lines = summary.how_sure(noisy[0])
        if not noisy[0].fresh_draws:
            lines[0] = "provisional: estimated from all the draws, and not measured afresh"
        yield "How sure", lines
    for label, own in summary.answer_rows(run.first):
        if label != "Best value" and (run.goal.simple or label != "How sure"):
            yield {"Best point": "Point"}.get(label, label), own


def front_heading(run: TradeOff, shown: int) -> str:
    """How many points the front has, and what that means."""
    text = f"the {len(run.front):,} best trade-offs that were found" + ", by estimate" * run.noisy
    return text + (", such as:" if len(run.front) > shown else ":")


def front_cells(run: TradeOff, point: Evaluated, names: Iterable[str]) -> list[str]:
    """A point's outcomes for a table. Estimates have no more digits than the answer's."""
    assert run.chosen is not None
    return [
        "" if math.isnan(value) else amount(value, run.chosen.errors.get(name), "", 6).split()[0]
        for name, value in ((name, point.outcomes[name]) for name in names)
    ]


def settings(run: TradeOff, point: Evaluated) -> list[str]:
    """What sets a point apart from the answer. Bits without names are given whole."""
    space = run.first.model.space
    assert run.chosen is not None
    if space.names is None:
        return [bit_string(point.code)]
    levels = space.marked(point.code)
    changed = np.flatnonzero((levels != space.marked(run.chosen.code)) & (levels != INACTIVE))
    return [f"{space.labels[i]}={level_text(space, i, point.code[i])}" for i in changed.tolist()]


def settings_heading(run: TradeOff) -> str:
    """What `settings` gives."""
    return "point" if run.first.model.space.names is None else "changes from the answer"


def influence_rows(run: TradeOff) -> Rows:
    """What changing each variable alone does."""
    if run.influences is None:
        return
    labels = run.first.model.space.labels
    for part, (label, heading) in HEADINGS.items():
        if found := run.influences.of(part):
            rest = [labels[each.variable] for each in found[SHOWN_STEPS:]]
            also = listed([f"also {rest[0]}", *rest[1:]], SHOWN_NAMES) if rest else []
            steps = columns(step_cells(run, each) for each in found[:SHOWN_STEPS])
            yield label, [heading, *steps, *also]
    yield from quiet_rows(run)


def quiet_rows(run: TradeOff, most: int | None = SHOWN_NAMES) -> Rows:
    """The variables that do nothing, and those of which nothing is known."""
    assert run.influences is not None
    labels = run.first.model.space.labels
    idle, unknown = (
        listed([labels[each.variable] for each in run.influences.of(part)], most)
        for part in (Part.NOTHING, Part.UNKNOWN)
    )
    if idle:
        yield "No effect", ["on any of these outcomes, wherever it was changed alone:", *idle]
    if unknown:
        why = "no effect could be told from noise" if run.noisy else "too seldom changed alone"
        yield "Unclear", [f"{why}:", *unknown]


def step_cells(run: TradeOff, influence: Influence) -> tuple[str, str]:
    """A step, and what it adds to the outcomes."""
    space, (i, _, step) = run.first.model.space, influence
    assert step is not None
    change = f"{space.labels[i]} " + " → ".join(level_text(space, i, own) for own in step[:2])
    effects = ", ".join(f"{name} {amount(*own)}" for name, own in step.changes.items())
    return change, effects + " (predicted)" * (step.is_predicted and not run.noisy)


def _front_lines(run: TradeOff) -> list[str]:
    names, points = list(run.goal.signs)[:SHOWN_COLUMNS], run.spread(SHOWN_POINTS)
    marks = ["answer" * run.is_chosen(each) for each in points]
    if run.baseline is not None:
        points, marks = [run.baseline, *points], ["baseline", *marks]
    table = [["", *names]]
    table += [[mark, *front_cells(run, p, names)] for mark, p in zip(marks, points, strict=True)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
    room = LINE_WIDTH - len(lines[0]) - 2
    ends = [settings_heading(run), *(_cut(settings(run, each), room) for each in points)]
    ends[1] *= run.baseline is None  # its changes are listed above
    return [f"{line}  {end}".rstrip() for line, end in zip(lines, ends, strict=True)]


def _cut(items: Sequence[str], room: int) -> str:
    """As many items as fit, and the number of the rest."""
    if len(whole := ", ".join(items)) <= room:
        return whole
    if len(items) == 1:
        return whole[: max(room - 3, SHOWN_NAMES)] + "..."
    count = int(np.searchsorted(np.cumsum([len(each) + 2 for each in items]), room - 14))
    return ", ".join(
        [*items[:count], f"and {len(items) - count:,} more"]
        if count
        else [counted(len(items), "change")]
    )


def _by_outcome(run: TradeOff, count: int) -> Rows:
    """The interactions of each outcome, and then the suspected ones."""
    told = {name: dict(reasons.interaction_rows(own, count)) for name, own in run.findings.items()}
    for label in ("Interactions", "Suspected"):
        yield label, _grouped({name: own.get(label, ()) for name, own in told.items()})


def _grouped(told: Mapping[str, Sequence[object]]) -> list[str]:
    """Each outcome's lines beside its name. Those that would say the same of all say it once."""
    said = {name: list(map(str, own)) for name, own in told.items()}
    if len(set(map(tuple, said.values()))) == 1:
        said = {"(all)": next(iter(said.values()))}
    return columns(
        ("" if row else name, line) for name, own in said.items() for row, line in enumerate(own)
    )
