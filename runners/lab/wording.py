"""What `suggest` and `learn` say about a table, its models and the new rows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from eda.arrays import Indices, Points
from eda.explaining.wording import counted, listed, percentage
from eda.search.goal import Goal
from eda.space.ranges import RangeVariable
from eda.space.space import Space
from eda.tables.files import quoted
from eda.tables.measurements import Measurements
from eda.tables.slips import near_misses
from eda.text import edge_label
from runners.lab.findings import LEVEL, TableFindings
from runners.lab.levels import profiles
from runners.lab.state import State
from runners.lab.ties import Tie

Said = tuple[str, list[str]]
"""A label and its lines, of which there may be none."""

SHOWN = 5
"""How many variables, interactions and rows are named."""

VERDICTS = ((0.7, "well"), (0.3, "roughly"), (0.05, "poorly"))
"""How a cross-validated R² of at least so much is put into words."""


def about_table(
    state: State, findings: TableFindings, goal: Goal, ties: Sequence[Tie], path: Path | None
) -> Iterator[Said]:
    """How the table was read, and its best rows."""
    table, pending = state.table, np.flatnonzero(state.pending)
    rows = f"{path}, {counted(int(state.measured.sum()), 'result')}"
    yield (
        "Table",
        [f"{rows if path else 'none yet, so this is a first plate'}; {_aim(goal)}"],
    )
    yield "Variables", variable_lines(table.space)
    lacking = {
        name: np.flatnonzero(np.isnan(own) & state.measured) for name, own in table.outcomes.items()
    }
    yield (
        "Note",
        table.notes
        + [
            f"no {name} on {table.lines(rows)}; the other results there are used"
            for name, rows in lacking.items()
            if len(rows)
        ],
    )
    waiting = [f"{len(pending):,} with no result yet, not suggested again ({table.lines(pending)})"]
    if path and len(pending) > state.measured.sum() and not state.offered.any():
        waiting.append(f"If they are a list to choose from, add --candidates {path}")
    yield "Pending", waiting * bool(len(pending))
    yield "Rules", rule_lines(ties)
    yield "Check", check_lines(table, findings.suspects)
    yield from _best_rows(findings)


def about_models(findings: TableFindings) -> Iterator[Said]:
    """How well each outcome is predicted, and what matters to it."""
    goal, points = findings.goal, findings.archive.points()
    for name, sign in goal.signs.items():
        model, of = getattr(findings.fits.get(name), "model", None), f" {name}" * (not goal.simple)
        if model is None or model.r2 is None:
            yield "Model", [f"there are too few results to tell what matters{of and ' to'}{of}"]
            continue
        verdict = next((word for least, word in VERDICTS if model.r2 >= least), None)
        how = f"{verdict or 'no better than their mean'} (R² = {model.r2:.2f})"
        yield "Model", [f"predicts{of}{of and ' in'} unseen rows {how}"]
        if verdict:
            shown = profiles(model, points, SHOWN, findings.table.mixtures)
            yield "Matters", [f"{p.name} {percentage(p.share)}: {p.verdict(sign)}" for p in shown]
            tests, labels = model.tests, model.space.labels
            yield "Interactions", listed([edge_label(e, labels) for e in tests.established], SHOWN)
            yield "Suspected", listed([edge_label(e, labels) for e in tests.suspected], SHOWN)


def about_plate(
    findings: TableFindings, plate: Points, same: Sequence[int], out: Path | None, count: int
) -> Said:
    """How many rows there are, and what they have in common."""
    space = findings.table.space
    lines = [counted(len(plate), "row") + f" in {out}" * (out is not None)]
    if len(plate) < count:
        lines[0] += f", not {count:,}: every other allowed row is in the table already"
    elif findings.telling:
        each = "a prediction and its" if findings.goal.simple else "predictions and their"
        lines[0] += f", each with {each} {LEVEL:.0%} interval{'s' * (not findings.goal.simple)}"
        if any(fit.model.r2 is None for fit in findings.telling.values()):
            lines.append("These are guesses, since there are too few results to check them.")
    shared = {name: level for row in space.decode_all(plate) for name, level in dict(row).items()}
    held = [f"{name}={shared[name]}" for i in same if (name := space.labels[i]) in shared]
    return "Suggested", lines + [f"all at {', '.join(held)}"] * bool(held)


def variable_lines(space: Space) -> list[str]:
    """The variables, each with its range, or its number of levels where that is not two."""
    words = []
    for name, own in zip(space.labels, space.variables, strict=True):
        if isinstance(own, RangeVariable):
            low, high, step = own.amounts[0], own.amounts[-1], own.declared.step
            details = (
                f" by {step:g}" if step and not own.declared.log else ", log" * own.declared.log
            )
            words.append(f"{name} ({low:g} to {high:g}{details})")
        else:
            words.append(name + f" ({counted(own.size, 'level')})" * (own.size != 2))
    return listed(words)


def rule_lines(ties: Sequence[Tie]) -> list[str]:
    """The rules that suggestions keep to, and how to lift them."""
    closing = [
        "These are inferred from the table, and new rows keep to them; --no-rules lifts them."
    ]
    return [tie.words for tie in ties] + closing * bool(ties)


def check_lines(table: Measurements, suspects: dict[str, Indices]) -> list[str]:
    """The results that the models have left out, and the words that may be mistyped."""
    lines = []
    for name, rows in suspects.items():
        values = [f"{value:.6g}" for value in table.outcomes[name][rows]]
        whose = f"the model of {name}" if len(table.outcomes) > 1 else "the model"
        cause = f"far from the rest, and left out of {whose}: {' '.join(listed(values, SHOWN))}"
        lines += [f"{table.lines(rows)}, {cause}"] * bool(len(rows))
    for miss in near_misses(table.settings) if not table.declared else ():
        own, place = miss.setting, table.lines(np.flatnonzero(miss.setting.codes == miss.code))
        word = quoted(own.spellings[miss.code])
        lines.append(f"{place}, the only {own.name} {word}: is it {quoted(miss.meant)}?")
    return lines


def _aim(goal: Goal) -> str:
    aims = [f"{'max' if sign > 0 else 'min'}imise {name}" for name, sign in goal.objectives.items()]
    needs = " and ".join(each.text for each in goal.requirements)
    return " and ".join(aims) + f", with {needs}" * bool(needs)


def _best_rows(findings: TableFindings) -> Iterator[Said]:
    archive, table, goal = findings.archive, findings.table, findings.goal
    if archive.best_row is None:
        return

    def shown(row: int) -> str:
        outcomes, rows = archive.outcomes(row), findings.rows[row]
        values = [f"{name} " * (not goal.simple) + f"{outcomes[name]:.6g}" for name in goal.signs]
        where = "the mean of " * (len(rows) > 1) + table.lines(rows)
        where += ", outside the space" * (not table.space.holds(archive.points(np.array([row])))[0])
        return f"{', '.join(values)} at {table.space.show(archive.points(row))} ({where})"

    if len(front := archive.front) > 1:
        spread = np.unique(np.linspace(0, len(front) - 1, SHOWN).round().astype(int))
        heading = f"{len(front):,} rows that no other beats in every objective"
        yield (
            "Trade-off",
            [heading + ", such as" * (len(front) > SHOWN), *map(shown, front[spread])],
        )
    elif len(front):
        yield "Best row", [shown(archive.best_row)]
    else:
        misses = archive.shortfalls(
            lambda name: np.array(archive.outcomes(archive.best_row or 0)[name])
        )
        broken = [each.text for each, miss in zip(goal.requirements, misses, strict=True) if miss]
        verdict = "none is known to meet the requirements; the nearest misses"
        yield "Best row", [f"{verdict} {' and '.join(broken)}:", shown(archive.best_row)]
