"""A run in a few readable lines."""

from typing import Protocol

import numpy as np

from eda.arrays import Indices
from eda.search.report import Trust
from eda.text import labelled, shown, term_labels
from eda.walsh.model import WalshModel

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

SHOWN_INTERACTIONS = 5
"""A summary lists this many of the strongest interactions, unless asked for more."""

SHOWN_NAMES = 30
"""A summary lists at most this many of the variables that are 1."""


class Outcome(Protocol):
    """What a summary reads of an `eda.Result`."""

    names: tuple[str, ...] | None
    seed: int
    evaluations: int
    stop_reason: str | None

    @property
    def x(self) -> Indices | None: ...

    @property
    def fitness(self) -> float: ...

    @property
    def standard_error(self) -> float | None: ...

    @property
    def failures(self) -> int: ...

    @property
    def model(self) -> WalshModel: ...

    @property
    def trust(self) -> Trust: ...

    @property
    def hints(self) -> tuple[str, ...]: ...


def summary(result: Outcome, *, interactions: int = SHOWN_INTERACTIONS) -> str:
    """A few readable lines, which end with the strongest interactions."""
    failed = f" ({result.failures:,} failed)" if result.failures else ""
    stopped = "not yet"
    if result.stop_reason is not None:
        stopped = f"{result.stop_reason}: {STOP_REASONS[result.stop_reason]}"
    edges = sum(len(edge) > 1 for edge in result.model.terms)
    rows = [
        *((label, [text]) for label, text in _best_rows(result)),
        ("Evaluations", [f"{result.evaluations:,}{failed}, seed {result.seed}"]),
        ("Stopped", [stopped]),
        ("Model", [f"{edges:,} interaction{'s' * (edges != 1)}, {result.trust}"]),
        ("Strongest", term_labels(result.model.strongest(interactions), result.names)),
        *(("Hint", [hint]) for hint in result.hints),
    ]
    return "\n".join(line for label, texts in rows for line in labelled(label, texts))


def _best_rows(result: Outcome) -> list[tuple[str, str]]:
    if result.x is None:
        return [("Best value", "none: no point has had a finite value")]
    error = "" if result.standard_error is None else f" ± {result.standard_error:.2g}"
    rows = [("Best value", f"{result.fitness:.10g}{error}"), ("Best point", shown(result.x))]
    if result.names is not None:
        ones = [result.names[variable] for variable in np.flatnonzero(result.x)]
        more = f" and {len(ones) - SHOWN_NAMES:,} more" if len(ones) > SHOWN_NAMES else ""
        rows.append(("Set to 1", (", ".join(ones[:SHOWN_NAMES]) or "nothing") + more))
    return rows
