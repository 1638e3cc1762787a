"""A run in a few readable lines, in the order of a user's questions.

How much better is it? What do I change? Which changes matter? What interacts? Can I trust this?
"""

from collections.abc import Iterator, Sequence

import numpy as np

from eda.explaining.explanation import SHOWN_EFFECTS, SHOWN_SHARES, Amount
from eda.explaining.findings import Findings
from eda.explaining.wording import (
    amount,
    caution,
    columns,
    counted,
    important,
    is_exact,
    is_poor,
    level_text,
    listed,
)
from eda.text import bit_string, edge_label, labelled

STOP_REASONS = {
    "target": "the target was reached",
    "budget": "the budget was spent",
    "time": "the time was up",
    "converged": "the search had settled, which does not prove an optimum",
    "exhausted": "every point was evaluated",
    "callback": "the callback asked to stop",
    "interrupted": "by Ctrl-C",
    "outage": "the function kept failing, as if something were down",
    "error": "an exception was raised",
}
"""Each `stop_reason`, and what a summary says of it."""

SHOWN_INTERACTIONS = SHOWN_EFFECTS
"""A summary lists this many of the strongest effects and interactions, unless asked for more."""

SHOWN_NAMES = 30
"""A list of variables is cut off here, unless it is the answer."""

MOST_PERCENT = 1000
"""A larger gain means that the baseline is near zero, where a percentage says nothing."""

Rows = Iterator[tuple[str, Sequence[str | Amount]]]
"""Each label with its lines of text, which a ranking may follow."""


def summary(run: Findings, *, interactions: int = SHOWN_INTERACTIONS) -> str:
    """The rows as text."""
    lines = []
    for label, own in rows(run, interactions):
        ranking = columns((each.text, each.label) for each in own if isinstance(each, Amount))
        lines += labelled(label, [each for each in own if isinstance(each, str)] + ranking)
    return "\n".join(lines)


def rows(run: Findings, interactions: int = SHOWN_INTERACTIONS) -> Rows:
    """The answer, unless only the model is wanted, and what lies behind it."""
    if run.optimising or run.best is None:
        yield from answer_rows(run)
    if run.best is not None:
        yield from _reason_rows(run, interactions)
    yield from trust_rows(run)


def answer_rows(run: Findings) -> Rows:
    """The best value against the baseline's, and the whole of the best point."""
    yield "Best value", [best_value(run)]
    if run.best is None:
        return
    space, best = run.model.space, run.best.code
    if not space.named:
        yield "Best point", [bit_string(best)]
    if space.named and run.baseline is None:
        yield "Best point", listed([_setting(run, i) for i in range(space.n)])
    elif run.baseline is not None and (space.named or not run.changed):
        was = (level_text(space, i, run.baseline.code[i]) for i in run.changed)
        changes = [
            f"{_setting(run, i)} (was {old})" for i, old in zip(run.changed, was, strict=True)
        ]
        yield "Change", listed(changes) or ["nothing"]
    elif run.baseline is not None:
        for bit in (1, 0):
            yield f"Set to {bit}", listed([space.labels[i] for i in run.changed if best[i] == bit])
    elif space.names is not None:
        yield "Set to 1", listed([space.names[i] for i in np.flatnonzero(best)]) or ["nothing"]


def best_value(run: Findings) -> str:
    """The best value, and how much better it is than the baseline's."""
    if run.best is None or run.best.value is None:
        return "none: no point has had a finite value"
    error = "" if run.standard_error is None else f" ± {run.standard_error:.2g}"
    text = f"{run.best.value:.10g}{error}"
    if run.baseline is None:
        return text
    if run.baseline.value is None:
        return f"{text} (the baseline has no finite value to compare it with)"
    before, difference = run.baseline.value, run.best.value - run.baseline.value
    if not difference:
        return f"{text} (the same as the baseline's: nothing better was found)"
    gap = amount(abs(difference), sign="")
    if abs(difference) < abs(before) * MOST_PERCENT / 100:
        gap += f", or {100 * abs(difference / before):.3g}%,"
    return f"{text} ({gap} {'above' if difference > 0 else 'below'} the baseline's {before:.10g})"


def trust_rows(run: Findings) -> Rows:
    """How good the model is, and how the run went."""
    yield "Model", [str(run.trust), *[caution(run.trust)] * is_poor(run.trust)]
    counts = {"failed": np.isnan(run.values).sum(), "infeasible": np.isinf(run.values).sum()}
    lost = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    data = f" and {counted(run.data_rows, 'row')} of earlier data" if run.data_rows else ""
    yield (
        "Evaluations",
        [f"{len(run.values):,}{f' ({lost})' if lost else ''}{data}, seed {run.seed}"],
    )
    reason = run.stop_reason
    yield "Stopped", ["not yet" if reason is None else f"{reason}: {STOP_REASONS[reason]}"]
    for hint in run.hints:
        yield "Hint", [hint]


def interaction_verdict(run: Findings) -> str:
    """What it means that the model has no interactions."""
    if is_exact(run.trust) or run.model.n == 1:
        return "none"
    if any(len(each.edge) > 1 for each in run.explanation.largest_effects()):
        return "so far, only those among the effects"  # they lie in the model's dense part
    # With no more points than single terms, a sum of singles fits whatever the function is.
    singles = int((run.model.space.sizes - 1).clip(max=1).sum())
    if run.trust.unfinished or len(run.archive.usable()) <= singles + 1:
        return "not looked at yet"
    return "none found so far, which does not rule them out"


def _reason_rows(run: Findings, count: int) -> Rows:
    told, space = run.explanation, run.model.space
    effects, untested = told.largest_effects(count), run.untested
    if run.optimising and any(told.shapley.values()):
        start = f"{told.baseline_value:.6g}" + ", predicted" * (run.reference.value is None)
        origin = "" if run.baseline else f" from {run.reference_name} ({start})"
        heading = f"each change's share of the difference{origin}:"
        yield "Shares", [heading, *told.largest_shares(without=run.idle + untested)]
    if run.optimising and run.idle:
        where = [] if is_exact(run.trust) else ["(wherever such a change was made alone)"]
        yield "No effect", listed([_setting(run, i) for i in run.idle], _most(run)) + where
    if untested:
        names = listed([space.labels[i] for i in untested], SHOWN_NAMES)
        yield "Untested", ["not looked at yet, or never apart from another change:", *names]
    if not run.optimising or (run.baseline is None and space.names is not None):
        yield "Importance", important(run.model, SHOWN_SHARES)
    if effects and (not run.optimising or any(len(each.edge) > 1 for each in effects)):
        heading = f"of changing only these from {run.reference_name}, beyond their parts:"
        yield "Effects", [heading, *effects]
    if not run.groups:
        yield "Interactions", [interaction_verdict(run)]
    elif count:
        yield "Interactions", listed([edge_label(e, space.labels) for e in run.groups], count)


def _most(run: Findings) -> int | None:
    """With a baseline, each change is advice, and so each idle one is marked."""
    return SHOWN_NAMES if run.baseline is None else None


def _setting(run: Findings, variable: int) -> str:
    assert run.best is not None
    space = run.model.space
    return f"{space.labels[variable]}={level_text(space, variable, run.best.code[variable])}"
