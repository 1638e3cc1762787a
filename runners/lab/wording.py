"""What `suggest` says about a table, its model and the new rows."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eda.explaining.wording import counted, important, listed
from eda.space.space import Space
from eda.tables.measurements import Measurements
from eda.text import edge_label, labelled
from runners.lab.choosing import LEVEL, Choice
from runners.lab.state import State
from runners.lab.ties import Tie

if TYPE_CHECKING:
    from eda.table_model import TableModel

SHOWN = 5
"""How many variables and interactions are named."""

VERDICTS = ((0.7, "well"), (0.3, "roughly"), (0.05, "poorly"))
"""How a cross-validated R² of at least so much is put into words."""


def summary(
    state: State,
    choice: Choice,
    rules: Sequence[Tie],
    *,
    path: Path | None,
    out: Path | None,
    count: int,
    minimize: bool,
) -> Iterator[str]:
    """The lines that `suggest` prints."""
    table, space, model = state.table, state.table.space, choice.model
    measured, pending = np.flatnonzero(state.measured), np.flatnonzero(state.pending)
    rows = (
        f"{path}, {counted(len(measured), 'result')}"
        if path
        else "none yet, so this is a first plate"
    )
    yield from labelled(
        "Table", [f"{rows}; {'minimise' if minimize else 'maximise'} {table.quantity}"]
    )
    yield from labelled("Variables", variable_lines(space))
    yield from labelled("Note", table.notes)
    if len(pending):
        waiting = f"{len(pending):,} with no result yet, not suggested again"
        yield from labelled("Pending", [f"{waiting} ({table.lines(pending)})"])
    yield from rule_lines(rules)
    if model is not None:
        yield from suspect_lines(table, model)
        trusted = np.delete(measured, model.suspects)
        best = trusted[np.argmin(table.values[trusted] * (1 if minimize else -1))]
        where = f"{space.show(table.points[best])} ({table.lines([best])})"
        yield from labelled("Best row", [f"{table.values[best]:.6g} at {where}"])
    yield from _model_lines(model)
    written = counted(len(choice.points), "row")
    written += f" in {out}" * (out is not None)
    if len(choice.points) < count:
        written += f", not {count:,}: every other allowed row is in the table already"
    elif model is not None:
        written += f", each with a prediction and its {LEVEL:.0%} interval"
    yield from labelled("Suggested", [written])


def variable_lines(space: Space) -> list[str]:
    """The variables, with the number of levels where it is not two."""
    sizes = zip(space.labels, space.sizes.tolist(), strict=True)
    return listed([name + f" ({size:,} levels)" * (size != 2) for name, size in sizes])


def rule_lines(rules: Sequence[Tie]) -> list[str]:
    """The rules that suggestions keep to, and how to lift them."""
    closing = ["Every row keeps to these, so the new ones do too; --no-rules lifts them."]
    return labelled("Rules", [rule.words for rule in rules] + closing * bool(rules))


def suspect_lines(table: Measurements, model: "TableModel") -> list[str]:
    """Where the values are that a model of the measured rows has left out."""
    rows = np.flatnonzero(table.measured())[model.suspects]
    values = ", ".join(f"{value:.6g}" for value in table.values[rows[:SHOWN]])
    cause = f"far from the rest, and left out of the model: {values}{', ...' * (len(rows) > SHOWN)}"
    return labelled("Check", [f"{table.lines(rows)}, {cause}"] if len(rows) else [])


def _model_lines(model: "TableModel | None") -> list[str]:
    if model is None or model.r2 is None:
        return labelled("Model", ["there are too few results to tell what matters"])
    verdict = next((word for least, word in VERDICTS if model.r2 >= least), None)
    how = verdict or "no better than their mean"
    lines = labelled("Model", [f"predicts rows that it was not shown {how} (R² = {model.r2:.2f})"])
    if verdict:
        edges = [edge_label(edge, model.space.labels) for edge, _ in model.strongest(SHOWN)]
        lines += labelled("Matters", important(model, SHOWN))
        lines += labelled("Interactions", listed(edges, SHOWN))
    return lines
