"""A run in a few readable lines, in the order of a user's questions.

How much better is it? What do I change? Which changes matter? What interacts? Can I trust this?
"""

import math

import numpy as np

from eda.explaining.explanation import SHOWN_EFFECTS, Amount
from eda.explaining.findings import Findings
from eda.explaining.reasons import Rows, reason_rows
from eda.explaining.wording import (
    amount,
    caution,
    columns,
    counted,
    is_poor,
    listed,
)
from eda.search.report import Mean
from eda.text import bit_string, labelled
from eda.walsh.posterior import SIGNIFICANT_Z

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

DIGITS = 10
"""A measured value is shown to so many digits."""

MOST_PERCENT = 1000
"""A larger gain means that the baseline is near zero, where a percentage says nothing."""


def as_text(told: Rows) -> str:
    """Rows as the lines of a summary."""
    lines = []
    for label, own in told:
        ranking = columns((each.text, each.label) for each in own if isinstance(each, Amount))
        lines += labelled(label, [each for each in own if isinstance(each, str)] + ranking)
    return "\n".join(lines)


def rows(run: Findings, interactions: int = SHOWN_INTERACTIONS) -> Rows:
    """The answer, unless only the model is wanted, and what lies behind it."""
    if run.optimising or run.best is None:
        yield from answer_rows(run)
    if run.best is not None:
        yield from reason_rows(run, interactions)
    yield from trust_rows(run)


def answer_rows(run: Findings) -> Rows:
    """The best value against the baseline's, and the whole of the best point."""
    yield "Best value", [best_value(run)]
    if run.best is None:
        return
    if run.noisy:
        yield "How sure", how_sure(run)
    space, best = run.model.space, run.best.code
    if not space.named:
        yield "Best point", [bit_string(best)]
    if space.named and run.baseline is None:
        yield (
            "Best point",
            listed(list(map(run.setting, np.flatnonzero(space.active(best)).tolist()))),
        )
    elif run.baseline is not None and (space.named or not run.changed):
        changes = [f"{run.setting(i)} (was {old})" for i, old in run.replaced.items()]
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
    text = amount(run.best.value, run.best.error, "", DIGITS)
    if run.baseline is None:
        return text
    if run.baseline.value is None or run.gain is None:
        return f"{text} (the baseline has no finite value to compare it with)"
    now, before = Mean(run.best.value, run.best.error), Mean(run.baseline.value, run.baseline.error)
    if not any(run.gain):
        return f"{text} (the same as the baseline's: nothing better was found)"
    if run.noisy and not run.improved:
        was = amount(*before, "", DIGITS)
        return f"no improvement was shown: {text}, against the baseline's {was}"
    return f"{text} ({against(now, before)})"


def against(now: Mean, before: Mean) -> str:
    """How far a value is from the baseline's."""
    difference, error = now.value - before.value, math.hypot(now.error, before.error)
    was = amount(*before, "", DIGITS)
    if abs(difference) <= SIGNIFICANT_Z * error:
        return f"not shown to differ from the baseline's {was}" if error else "as at the baseline"
    gap = amount(abs(difference), error, "")
    if abs(difference) < abs(before.value) * MOST_PERCENT / 100:
        unit = abs(before.value) / 100
        percent = amount(abs(difference) / unit, error / unit, "", 3)
        gap += f", or {'about ' * (' ' in percent)}{percent.split()[0]}%,"
    return f"{gap} {'above' if difference > 0 else 'below'} the baseline's {was}"


def how_sure(run: Findings) -> list[str]:
    """What a noisy run's values rest on."""
    text = (
        "provisional: the draws that chose this point also give its value, so luck may flatter it"
    )
    if run.fresh_draws:
        beside = ", beside fresh ones of the baseline" * bool(run.gain and run.changed)
        text = f"the mean of {counted(run.fresh_draws, 'draw')} after the point was chosen{beside}"
    lines = [text, "each ± is one standard error: the truth is usually within two"]
    if run.wild_draws:
        draws = listed([amount(draw, sign="") for draw in run.wild_draws], SHOWN_EFFECTS)
        lines.append(f"far from the other draws, but counted in the mean: {' '.join(draws)}")
    return lines


def trust_rows(run: Findings) -> Rows:
    """How good the model is, and how the run went."""
    yield "Model", [str(run.trust), *[caution(run.trust)] * is_poor(run.trust)]
    yield from run_rows(run)


def run_rows(run: Findings) -> Rows:
    """How the run went."""
    counts = {"failed": run.failures, "infeasible": np.isinf(run.values).sum()}
    lost = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    data = f" and {counted(run.data_rows, 'row')} of earlier data" if run.data_rows else ""
    yield (
        "Evaluations",
        [f"{len(run.values):,}{f' ({lost})' if lost else ''}{data}, seed {run.seed}"],
    )
    if reason := run.stop_reason:  # a journal or an Optimizer cannot tell whether the run is over
        yield "Stopped", [f"{reason}: {STOP_REASONS[reason]}"]
    for hint in run.hints:
        yield "Hint", [hint]
