"""What a spreadsheet says about a campaign: the rows measured, pending and on offer."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eda.arrays import Flags
from eda.space.space import Space
from eda.tables.files import Line
from eda.tables.headings import Heading
from eda.tables.measurements import Measurements, measurements
from eda.tables.roles import Role
from eda.tables.sheet import Sheet, read_sheet


@dataclass(frozen=True, eq=False)
class State:
    """The user's rows, followed by any candidates, so that both are read with the same levels."""

    table: Measurements
    offered: Flags
    """Which rows are candidates."""

    @property
    def measured(self) -> Flags:
        """Which of the user's rows have some outcome."""
        return ~np.isnan(list(self.table.outcomes.values())).all(axis=0) & ~self.offered

    @property
    def pending(self) -> Flags:
        """Which have none yet."""
        return ~self.measured & ~self.offered


def read_state(
    path: Path | None,
    space: Space | None,
    candidates: Path | None,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    **choices: Any,
) -> State:
    """Read the table, if there is one yet. `choices` are the options of `measurements`."""
    in_table = bool(path and candidates and candidates.exists() and path.samefile(candidates))
    offer = None if candidates is None or in_table else read_sheet(candidates, encoding=encoding)
    own = None if path is None else read_sheet(path, encoding=encoding, sheet=sheet)
    if choices.get("outcomes"):
        choices |= _without_variables(own or offer, space, choices)
    results = list(choices.get("outcomes") or [choices.get("column") or "fitness"])
    if own is None:
        names = list(space.labels) if space else offer.header.words if offer else []
        own = Sheet(Line(Path("the new table"), 1, list(dict.fromkeys([*names, *results]))), [])
    if offer is not None:
        return _with_candidates(own, offer, space, results, choices)
    table = _read(own, space, choices)
    return State(table, _untouched(table) & in_table)


def _without_variables(
    sheet: Sheet | None, space: Space | None, choices: dict[str, Any]
) -> dict[str, list[str]]:
    """Choices in which no variable is an outcome, as "temperature <= 80" would make it.

    The space or `include` says that it is one, or else its heading and its place before a result.
    `ignore` says that it is not.
    """
    names: list[str] = choices["outcomes"]
    if sheet is None or space is not None:
        labels = [label.lower() for label in (space.labels if space else ())]
        return {"outcomes": [name for name in names if name.lower() not in labels] or names}
    included, ignored = (sheet.columns(choices.get(key) or ()) for key in ("include", "ignore"))
    places = {name: c for name in names if (c := sheet.find(name)) is not None}
    settings = {c for name, c in places.items() if Heading.of(name).setting} - ignored
    last = max(set(places.values()) - settings, default=-1)
    variables = included | {c for c in settings if c < last}
    return {
        "outcomes": [name for name in names if places.get(name) not in variables] or names,
        "ignore": list(map(sheet.name, ignored - set(places.values()))),
    }


def _read(sheet: Sheet, space: Space | None, choices: dict[str, Any]) -> Measurements:
    table = measurements(sheet, space, **choices)
    if table.rivals:
        names = sorted([*table.rivals, table.quantity], key=sheet.index)
        raise sheet.header.error(
            f"the result may be {', '.join(names[:-1])} or {names[-1]}; name it with --column, "
            "or name several with --objective and --require"
        )
    return table


def _untouched(table: Measurements) -> Flags:
    """The rows with an empty result. A cost, say, may be filled in for every candidate."""
    empty = [np.array(table.sheet.column(table.sheet.index(name))) == "" for name in table.outcomes]
    most = max(own.sum() for own in empty)
    return np.asarray(np.all([own for own in empty if 2 * own.sum() >= most], axis=0))


def _with_candidates(
    own: Sheet, offer: Sheet, space: Space | None, results: list[str], choices: dict[str, Any]
) -> State:
    """The candidates become further rows of the table, without any results that they may have."""
    if not offer.rows:
        raise offer.header.error("no candidates follow the header")
    usual, lacking = [""] * len(own.header.words), {}
    if own.rows or space:
        alone = _read(own, space, choices)
        own, usual, results = alone.sheet, blank_row(alone), list(alone.outcomes)
        for setting in alone.settings:
            offer.index(own.name(setting.column))  # refuses a list that lacks it
        lacking = {
            c: source for c, source in alone.sources.items() if offer.find(own.name(c)) is None
        }
    measured = set(map(own.index, results))
    sources = [None if c in measured else offer.find(own.name(c)) for c in range(len(usual))]
    rows = [
        row._replace(
            words=[c if i is None else row.words[i] for c, i in zip(usual, sources, strict=True)]
        )
        for row in offer.rows
    ]
    ignore = [*(choices.get("ignore") or ()), *map(own.name, lacking)]
    both = replace(own, rows=own.rows + rows)
    table = _read(both, space, choices | {"outcomes": results, "ignore": ignore})
    roles = {**table.roles, **dict.fromkeys(lacking, Role.DESCRIPTION)}
    table = replace(table, roles=roles, sources={**table.sources, **lacking})
    offered = set(map(id, rows))
    return State(table, np.array([id(row) in offered for row in table.sheet.rows], dtype=bool))


def blank_row(table: Measurements) -> list[str]:
    """The cells that a new row starts with: those of the columns that never vary."""
    words = [""] * len(table.sheet.header.words)
    strings = {own.column for own in table.settings if own.position is not None}
    for column in [*table.having(Role.CONSTANT), *strings]:
        words[column] = next(iter(table.sheet.column(column)), "")
    return words
