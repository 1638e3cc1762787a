"""A table as points of a space and their outcomes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.space.space import Space
from eda.tables import matching, results
from eda.tables.files import quoted
from eda.tables.frames import frame_sheet
from eda.tables.headings import PARAMETER, PREDICTED, TRIAL_RESULT, Heading
from eda.tables.notation import is_missing
from eda.tables.relations import Mixture, described_by
from eda.tables.roles import Role, Roles, holds_strings, is_bookkeeping
from eda.tables.settings import Setting, distinct_rows, from_cells, space_of
from eda.tables.sheet import Sheet, on_lines, read_sheet

OVERRULED = {Role.LABEL, Role.RESULT}
"""The roles that were judged, so that a note says how to overrule them."""


@dataclass(frozen=True, eq=False)
class Measurements:
    """A point and the outcomes for each row of `sheet`. An outcome is NaN where there is none."""

    sheet: Sheet
    space: Space
    settings: list[Setting]
    points: Points
    outcomes: dict[str, Floats]
    """By the names that were asked for. The first is the fitness."""
    roles: Mapping[int, Role]
    """The role of each column that is not one of the outcomes."""
    rivals: list[str]
    """Other columns that could have been the fitness, if nothing said which it is."""
    sources: Mapping[int, int]
    """For each description, the column that determines it."""
    mixtures: Sequence[Mixture]
    declared: bool
    """Whether the user has declared the space, which then says what may be proposed."""

    @property
    def quantity(self) -> str:
        """The name of the fitness."""
        return next(iter(self.outcomes))

    @property
    def values(self) -> Floats:
        """Each row's fitness."""
        return self.outcomes[self.quantity]

    def having(self, role: Role) -> list[int]:
        """The columns with a role."""
        return sorted(column for column, own in self.roles.items() if own is role)

    def measured(self) -> Flags:
        """Which rows have a value. Some must."""
        if np.isnan(self.values).all():
            raise self.sheet.header.error(
                f"the column {quoted(self.quantity)} has no values; --column names another"
            )
        return ~np.isnan(self.values)

    @property
    def unmeasured_note(self) -> list[str]:
        """A note on the rows without a value, if there are any."""
        rows = np.flatnonzero(np.isnan(self.values))
        note = f"rows without a value ({self.lines(rows)}) are left out: {len(rows):,}"
        return [note] if len(rows) else []

    @property
    def notes(self) -> list[str]:
        """What was left out or is in doubt, apart from the rows without a value."""
        notes, name = list(self.sheet.notes), self.sheet.name
        if self.rivals:
            rivals = " or ".join(self.rivals)
            notes.append(f"the fitness is taken to be {self.quantity}; for {rivals}, use --column")
        for role in [role for role in Role if role not in (Role.SETTING, Role.DESCRIPTION)]:
            names = [name(c) for c in self.having(role) if not Heading.of(name(c)).is_(PREDICTED)]
            option = " (--include makes one a variable)" * (role in OVERRULED)
            notes += [f"columns left out as {role.value}{option}: {', '.join(names)}"] * bool(names)
        for source in dict.fromkeys(self.sources.values()):
            names = [name(c) for c in sorted(self.sources) if self.sources[c] == source]
            notes.append(
                f"columns that follow from {name(source)} (--include makes one a variable): "
                + ", ".join(names)
            )
        for i, own in enumerate(self.settings):
            allowed = self.space.variables[i].allows(self.points[:, i].astype(np.int64))
            if own.span is None and len(rows := np.flatnonzero(~allowed)):
                cell = quoted(own.spellings[own.codes[rows[0]]])
                notes.append(
                    f"{own.name} has levels that the space lacks, such as {cell}, which are only "
                    f"learned from: {self.lines(rows)}"
                )
        return notes

    def lines(self, rows: Iterable[int]) -> str:
        """Where some rows are in the file."""
        return on_lines([self.sheet.rows[row].number for row in rows])


def read_measurements(
    source: Any,
    space: Space,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    **choices: Any,
) -> tuple[Any, Any]:
    """The measured rows of a table's path or a data frame, as the pair that `data` may be.

    With `outcomes`, the second of the pair has a column for each by its name.
    """
    is_path = isinstance(source, str | PathLike)
    cells = read_sheet(source, encoding=encoding, sheet=sheet) if is_path else frame_sheet(source)
    table = measurements(cells, space, **choices)
    if table.rivals:
        raise cells.header.error(
            f"the values may be in {', '.join(table.rivals)} or {table.quantity}; "
            "name that column fitness, or leave out the others"
        )
    measured = ~np.isnan(list(table.outcomes.values())).all(axis=0)
    columns = {name: values[measured] for name, values in table.outcomes.items()}
    points = table.space.decode_all(table.points[measured])
    return points, columns if choices.get("outcomes") else columns[table.quantity]


def measurements(
    sheet: Sheet,
    space: Space | None = None,
    *,
    column: str | None = None,
    outcomes: Sequence[str] = (),
    include: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    baseline: Any = None,
    lookup: bool = False,
    rules: bool = True,
) -> Measurements:
    """Read a sheet's variables and outcomes. The arguments settle what its content leaves open.

    A `lookup` has only listed levels. Without `rules`, no column is tied to another.
    """
    if space is None and not sheet.rows:
        raise sheet.header.error("no rows follow the header")
    included, ignored = _listed(sheet, include or ()), _listed(sheet, ignore or ())
    by_name = space is not None and (space.named or None not in map(sheet.find, space.labels))
    if space is not None and by_name:
        start = None if baseline is None or lookup else space.encode(baseline, "baseline")[0]
        sheet = matching.with_new_variables(sheet, space, start)
        included = {matching.place_of(sheet, label)[0] or 0 for label in space.labels}
    read = {c: from_cells(sheet, c) for c in sheet.used if c not in ignored}
    trial_results = [c for c in read if TRIAL_RESULT.fullmatch(sheet.name(c))]
    parameters = {c for c in read if trial_results and PARAMETER.fullmatch(sheet.name(c))}
    included |= set() if by_name else parameters

    names = list(outcomes or [column or "fitness"])
    stated, rivals = bool(outcomes or column) or sheet.find("fitness") is not None, list[int]()
    if not stated and parameters:
        *rivals, last = trial_results
        names = [sheet.name(last)]
    elif not stated:
        unclaimed = [
            own for c, own in read.items() if c not in included and not is_bookkeeping(own)
        ]
        likeliest, others = results.likeliest(sheet, unclaimed)
        names, rivals = [likeliest.name] if likeliest else [], [own.column for own in others]
    asked = list(map(sheet.index, names))
    if not asked or not set(asked) <= read.keys() - included:
        raise sheet.header.error("no column is left for the fitness; name it with --column")
    settings = [c for c, own in read.items() if c not in asked and not is_bookkeeping(own)]
    if (kept := _without_empty_rows(sheet, settings or [*read.keys() - asked], asked)) is not sheet:
        sheet, read = kept, {c: from_cells(kept, c) for c in read}
    names = names if outcomes else list(map(sheet.name, asked))
    values = {name: np.array(sheet.numbers(c)) for name, c in zip(names, asked, strict=True)}
    if parameters and (state := sheet.find("state")) is not None:  # a pruned trial has a value too
        for cells in values.values():
            cells[[cell not in ("", "COMPLETE") for cell in sheet.column(state)]] = np.nan

    measured = [read.pop(c) for c in asked]
    roles = dict.fromkeys(ignored, Role.IGNORED)
    mixtures: Sequence[Mixture] = ()
    if space is not None and by_name:
        unlisted = space.named and not lookup
        found = [matching.from_space(sheet, space, i, unlisted=unlisted) for i in range(space.n)]
        space = space.including(
            {own.name: np.delete(np.fromiter(own.levels, object), own.absent) for own in found}
        )
        rest = [own for c, own in read.items() if c not in included]
        sources = _descriptions(rest, found) if rules and rest and sheet.rows else {}
        roles |= {own.column: _beside_space(own, sources) for own in rest}
        others = [own for own in rest if roles[own.column] is Role.UNDECLARED]
        others = [own for own in others if not is_bookkeeping(own)]
    else:
        columns = [own for c, own in read.items() if c in included or not parameters]
        ranges = not lookup and space is None
        judged = Roles(sheet, columns, measured, included, ranges=ranges, rules=rules)
        for c, own in read.items():
            other = bool(parameters) and own.is_numeric and own.heading.result
            roles[c] = judged.of.get(c, Role.RESULT if other else Role.LABEL)
        found, sources, mixtures = judged.settings(), judged.sources, judged.mixtures
        others = judged.possible_results()
        if not found:
            raise sheet.header.error(
                f"no column but {quoted(names[0])} has levels that repeat; "
                "name the variables with --include"
            )
        for own in found:
            sheet.find(own.name)  # refuses a name that two columns have
        found = found if space is None else matching.as_bits(sheet, found, space)
        space = space or space_of(found)
    if not stated and not parameters:
        others = [own for own in others if own.is_numeric and not holds_strings(own, alone=False)]
        rivals += [own.column for own in others if results.could_be_result(sheet, own)]
        rivals = [
            c for c in rivals if roles.get(c) is not Role.SETTING or len(measured[0].levels) > 2
        ]
    points = matching.points_of(sheet, found, space)
    rival_names = [sheet.name(c) for c in sorted(set(rivals))]
    return Measurements(
        sheet, space, found, points, values, roles, rival_names, sources, mixtures, by_name
    )


def _descriptions(columns: Sequence[Setting], settings: Sequence[Setting]) -> dict[int, int]:
    """The columns beside a declared space that one of its variables determines."""
    rows = distinct_rows(settings, len(settings[0].codes))
    whole = [own for own in settings if own.position is None]
    columns = [own for own in columns if not is_bookkeeping(own)]
    found = {own.column: described_by(own, whole, rows) for own in columns}
    return {column: source.column for column, source in found.items() if source}


def _beside_space(own: Setting, sources: Mapping[int, int]) -> Role:
    if own.column in sources:
        return Role.DESCRIPTION
    constant = len(own.levels) == 1 < len(own.codes) and not own.gaps[0]
    return (
        Role.CONSTANT
        if constant and not (is_bookkeeping(own) or own.heading.result)
        else Role.UNDECLARED
    )


def _listed(sheet: Sheet, names: Sequence[str]) -> set[int]:
    """The columns that some names mean. One text may list several, with commas between."""
    names = [names] if isinstance(names, str) else names
    lists = (name.split(",") if sheet.find(name) is None else [name] for name in names)
    return {sheet.index(name) for own in lists for name in own}


def _without_empty_rows(sheet: Sheet, settings: Sequence[int], outcomes: Sequence[int]) -> Sheet:
    """Drop the rows that hold no more than a label, such as the unused wells of a plate."""
    empty = [
        row
        for row in sheet.rows
        if not any(row.words[c] for c in settings)
        and all(is_missing(row.words[c]) for c in outcomes)
    ]
    if not empty:
        return sheet
    note = f"skipped as having no settings and no value: {on_lines([row.number for row in empty])}"
    dropped = set(map(id, empty))
    rows = [row for row in sheet.rows if id(row) not in dropped]
    return replace(sheet, rows=rows, notes=[*sheet.notes, note])
