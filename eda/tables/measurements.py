"""A table as points of a space and their outcomes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.space.space import Space
from eda.tables import matching, results, trials
from eda.tables.files import quoted
from eda.tables.frames import frame_sheet
from eda.tables.headings import PREDICTED, Heading
from eda.tables.judge import Judge
from eda.tables.notation import is_missing
from eda.tables.relations import Mixture, is_usual
from eda.tables.roles import Role, beside_space, is_bookkeeping
from eda.tables.settings import Setting, from_cells, space_of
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
        for own in self.settings:
            if described := sorted(c for c, source in self.sources.items() if source == own.column):
                notes.append(
                    f"columns that follow from {own.name} (--include makes one a variable): "
                    + ", ".join(name(c) + self._exceptions(own, c) for c in described)
                )
        for i, own in enumerate(self.settings):
            if own.position is None and np.isnan(own.amounts).all():
                read = dict(zip(self.sheet.column(own.column), own.codes.tolist(), strict=True))
                notes += [
                    f"{own.name} {quoted(cell)} is read as {quoted(own.spellings[code])}"
                    for cell, code in read.items()
                    if cell != own.spellings[code] and not own.is_switch
                ]
            allowed = self.space.variables[i].holds(self.points[:, i].astype(np.int64))
            if own.span is None and len(rows := np.flatnonzero(~allowed)):
                cell = quoted(own.spellings[own.codes[rows[0]]])
                notes.append(
                    f"{own.name} has levels that the space lacks, such as {cell}, which are only "
                    f"learned from: {self.lines(rows)}"
                )
        return notes

    def _exceptions(self, source: Setting, column: int) -> str:
        own = from_cells(self.sheet, column)
        rows = np.flatnonzero(~own.gaps[own.codes])
        rows = rows[~is_usual(source.codes[rows], own.codes[rows])]
        return f" (except on {self.lines(rows)})" * bool(len(rows))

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
    sheet = trials.finished(sheet)
    if space is None and not sheet.rows:
        raise sheet.header.error("no rows follow the header")
    included, ignored = sheet.columns(include or ()), sheet.columns(ignore or ())
    parameters = set(trials.trial_columns(sheet)[0]) - ignored
    declared = space is not None and (space.named or None not in map(sheet.find, space.labels))
    if space is not None and declared:
        sheet = matching.with_new_variables(sheet, space, space.stated(baseline))
        included = {matching.place_of(sheet, label)[0] or 0 for label in space.labels}
    else:
        included |= parameters
    read = {c: from_cells(sheet, c) for c in sheet.used if c not in ignored}
    named = list(outcomes) or (
        [column] if column else ["fitness"] * (sheet.find("fitness") is not None)
    )
    asked, rivals = _outcome_columns(sheet, named, [read[c] for c in read if c not in included])
    if (kept := _without_empty_rows(sheet, read, asked)) is not sheet:
        sheet, read = kept, {c: from_cells(kept, c) for c in read}
    names = outcomes or list(map(sheet.name, asked))
    values = {name: np.array(sheet.numbers(c)) for name, c in zip(names, asked, strict=True)}
    measured = [read.pop(c) for c in asked]

    if space is not None and declared:
        found, space = matching.match(sheet, space, unlisted=not lookup)
        cast = beside_space([read[c] for c in read if c not in included], found, rules=rules)
    else:
        judge = Judge(sheet, measured, included, ranges=not lookup and space is None, rules=rules)
        found, cast = judge.read(list(read.values()), only_included=bool(parameters))
        found = found if space is None else matching.as_bits(sheet, found, space)
        space = space or space_of(found)
    if not (named or parameters):
        rivals += [
            own.column for own in cast.possible_results if results.could_be_result(sheet, own)
        ]
    else:
        notes = [
            f"{own.name} is taken to be a variable; if it was measured, name it with --ignore"
            for own in cast.possible_results
            if cast.roles[own.column] is Role.SETTING
        ]
        sheet = replace(sheet, notes=sheet.notes + notes)
    return Measurements(
        sheet,
        space,
        found,
        matching.points_of(sheet, found, space),
        values,
        cast.roles | dict.fromkeys(ignored, Role.IGNORED),
        [sheet.name(c) for c in sorted(set(rivals))],
        cast.sources,
        cast.mixtures,
        declared,
    )


def _outcome_columns(
    sheet: Sheet, names: Sequence[str], columns: Sequence[Setting]
) -> tuple[list[int], list[int]]:
    """Those that are named, or else the likeliest of these columns and its rivals."""
    asked, rivals = list(map(sheet.index, names)), list[int]()
    if not names and (marked := trials.trial_columns(sheet)[1]):
        asked, rivals = marked[-1:], marked[:-1]
    elif not names:
        likeliest, others = results.likeliest(sheet, [c for c in columns if not is_bookkeeping(c)])
        asked, rivals = [likeliest.column] if likeliest else [], [own.column for own in others]
    if not asked or len(set(asked) & {own.column for own in columns}) < len(asked):
        raise sheet.header.error("no column is left for the fitness; name it with --column")
    return asked, rivals


def _without_empty_rows(sheet: Sheet, read: Mapping[int, Setting], asked: Sequence[int]) -> Sheet:
    """Drop the rows that hold no more than a label, such as the unused wells of a plate."""
    others = [c for c in read if c not in asked]
    settings = [c for c in others if not is_bookkeeping(read[c])] or others

    def is_empty(words: list[str]) -> bool:
        return not any(words[c] for c in settings) and all(is_missing(words[c]) for c in asked)

    return sheet.without(is_empty, "having no settings and no value")
