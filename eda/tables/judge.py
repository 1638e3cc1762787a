"""The role of each column of a table whose variables nobody has declared.

Witnesses are asked in a fixed order, and the first that speaks decides:

1. the user, who may include or ignore the column;
2. its heading, if that marks bookkeeping;
3. its cells, if they are constant, mostly empty or all different words;
4. another column, if that determines it;
5. the signs that it was measured. Without any, it is a setting. With weak ones, the user is asked.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from eda.tables import results
from eda.tables.files import quoted
from eda.tables.relations import (
    described_by,
    determines,
    find_mixtures,
    line_through,
    with_conditions,
)
from eda.tables.roles import ColumnRoles, Role, holds_strings, is_bookkeeping
from eda.tables.settings import Setting, combinations, distinct_rows, from_strings
from eda.tables.sheet import Sheet
from eda.tables.slips import doubt, refuse_slips
from eda.tables.spans import as_range, is_free

DISTINCT_SHARE = 0.9
"""A column with this many words for each row names the rows."""


class Judge:
    """Gives the columns of one table their roles.

    With `ranges` off, freely typed numbers are no settings: a look-up needs every combination.
    With `rules` off, no column is tied to another.
    """

    def __init__(
        self,
        sheet: Sheet,
        outcomes: Sequence[Setting],
        included: Collection[int],
        *,
        ranges: bool,
        rules: bool,
    ) -> None:
        self._sheet, self._outcomes, self._included = sheet, outcomes, included
        self._ranges, self._rules = ranges, rules

    def read(
        self, every: Sequence[Setting], *, only_included: bool
    ) -> tuple[list[Setting], ColumnRoles]:
        """The variables, and all roles. A column that may or may not be a variable is refused."""
        sheet, included = self._sheet, self._included
        roles = {
            own.column: Role.RESULT
            if own.heading.result and not is_bookkeeping(own)
            else Role.LABEL
            for own in every
        }
        columns = [
            c for c in every if c.column in included or not (only_included or is_bookkeeping(c))
        ]
        self._beyond = results.beyond(sheet, columns, self._outcomes) - set(included)
        near = [own for own in columns if own.column not in self._beyond]
        planned = [c for c in near if not (c.heading.result or results.counts_rows(sheet, c))]
        self._rows = distinct_rows(planned, len(sheet.rows))
        self._free = {own.column for own in columns if is_free(own, self._rows)}
        if self._ranges:
            near = with_conditions(near, self._rows, self._may_be_parent)
            columns = list({own.column: own for own in [*columns, *near]}.values())
        self._open = [own for own in columns if self._by_cells(own) is None]
        self._sources = self._find_descriptions() if self._rules else {}
        self._open = [own for own in self._open if own.column not in self._sources]
        self._near = [own for own in self._open if own.column not in self._beyond]
        mixtures = find_mixtures([c for c in self._near if self._ranges and not c.heading.result])
        self._steps = {name: one.step for one in mixtures for name in one.parts}
        roles |= {own.column: self._role(own) for own in columns}
        measured = [own for own in columns if roles[own.column] is Role.RESULT]
        kept = mixtures if self._rules else []
        cast = ColumnRoles(roles, self._sources, kept, self._possible_results(measured))
        return self._settings(columns, roles), cast

    def _settings(self, columns: Sequence[Setting], roles: dict[int, Role]) -> list[Setting]:
        sheet, result, settings = self._sheet, quoted(self._outcomes[0].name), list[Setting]()
        for own in columns:
            if roles[own.column] is Role.UNSURE:
                raise doubt(sheet, own, f"may be a variable, or a result like {result}")
            if roles[own.column] is Role.SETTING:
                sheet.find(own.name)  # refuses a name that two columns have
                settings += self._variables(own)
        if not settings:
            raise sheet.header.error(
                f"no column but {result} has levels that repeat; name the variables with --include"
            )
        names = {own.name for own in settings}
        for own in settings:
            if not names.issuperset(own.parents):
                raise doubt(sheet, own, "is empty here", own.absent[0])
        return settings

    def _possible_results(self, measured: list[Setting]) -> list[Setting]:
        """Other results, and typed numbers beside the result if no heading tells them apart."""
        result = self._outcomes[0]
        nearest = sorted(self._near, key=lambda own: abs(own.column - result.column))
        for own in nearest[:1]:
            nameless = results.is_named_result(own) or not results.is_named_result(result)
            known = own.column in self._included or own.heading.setting or own.name in self._steps
            # What is filled in for rows that have no result yet was set.
            known |= int(np.count_nonzero(result.gaps[result.codes] > own.gaps[own.codes])) > 1
            measured = measured + [own] * (own.column in self._free and nameless and not known)
        parts = results.averaged(result, nearest)
        return [own for own in measured if own not in parts]

    def _variables(self, own: Setting) -> list[Setting]:
        if holds_strings(own, alone=len(self._open) == 1 and own.column not in self._included):
            return from_strings(self._sheet, own.column)
        free = self._ranges and (own.column in self._free or own.name in self._steps)
        if own.column not in self._included:
            parent = any("" not in c.parents.get(own.name, [""]) for c in self._open)
            refuse_slips(self._sheet, own, free=free, parent=parent)
        if not self._rules:  # a gap that has its reason is then one more level
            own = replace(own, parents={}, absent=())
        if own.is_numeric:
            self._sheet.notation(own.column, sure=True)
        if free and not np.isnan(np.delete(own.amounts, own.absent)).any():
            return [as_range(own, self._steps.get(own.name))]
        return [own]

    def _role(self, own: Setting) -> Role:
        if own.column in self._sources:
            return Role.DESCRIPTION
        if own.column in self._included:
            return Role.SETTING
        return self._by_cells(own) or self._by_signs(own)

    def _by_cells(self, own: Setting) -> Role | None:
        if own.column in self._included or own.parents:
            return None
        written = np.array(own.spellings)[own.codes] != ""
        rows, levels = int(written.sum()), len(own.levels) - (not written.all())
        blanks, beyond = len(written) - rows, own.column in self._beyond
        if beyond and blanks > (levels == 2):  # one blank beside two levels is more likely a slip
            return Role.RESULT if own.is_numeric and levels > 2 else Role.LABEL
        if results.awaits(own, self._outcomes):
            return Role.RESULT
        merged = written[0] and np.count_nonzero(np.diff(written)) > 1  # as a text file shows them
        if blanks >= rows == levels and not merged:
            return Role.LABEL
        if levels == 1 and (not blanks or beyond):
            return Role.CONSTANT
        if own.heading.setting or holds_strings(own, alone=True):
            return None
        if own.column not in self._free:
            names_rows = (
                levels > 2 and not own.is_numeric and blanks < rows <= levels / DISTINCT_SHARE
            )
        else:
            unnamed = not self._sheet.header.words[own.column] and any(self._sheet.header.words)
            names_rows = unnamed or np.array_equal(own.amounts, 1 + np.arange(rows))
        return Role.LABEL if names_rows or results.counts_rows(self._sheet, own) else None

    def _may_be_parent(self, own: Setting) -> bool:
        return own.column not in self._free and self._by_cells(own) is None

    def _find_descriptions(self) -> dict[int, int]:
        """Of columns that determine each other, the one with the plainest name is the variable."""
        choices = [
            own
            for own in self._open
            if own.column not in self._free | self._beyond
            and not (own.parents or own.heading.result or self._names_combinations(own))
        ]
        choices.sort(
            key=lambda own: (
                own.column not in self._included,
                -len(own.levels),
                any(
                    set(c.heading.words.split()) < set(own.heading.words.split())
                    for c in self._open
                ),
                own.is_numeric,
                not own.heading.setting,
            )
        )
        parents = {name for own in self._open for name in own.parents}
        sources: dict[int, int] = {}
        for own in dict.fromkeys([*choices, *self._open]):
            earlier = choices[: choices.index(own)] if own in choices else choices
            earlier = [choice for choice in earlier if choice.column not in sources]
            if own.column in self._included or own.heading.result or own.name in parents:
                continue
            typed = [
                c for c in self._open if c.column in self._free - self._beyond - sources.keys()
            ]
            typed = [c for c in typed if c.column < own.column and not c.heading.result]
            lines = (c for c in typed if self._ranges and line_through(c, own))
            if source := described_by(own, earlier, self._rows) or next(lines, None):
                sources[own.column] = source.column
        return sources

    def _names_combinations(self, own: Setting) -> bool:
        """Whether it says what the other columns say together, and no more."""
        strings = holds_strings(own, alone=False)
        if len(own.levels) <= 2 and not strings:
            return False
        others = [c for c in self._listed if c is not own and len(c.levels) < len(own.levels)]
        known = combinations(others, len(own.codes))
        if strings:
            return bool(others) and determines(known, own.codes)
        every = all(determines(own.codes, other.codes) for other in self._listed)
        return len(others) > 1 and every and determines(known, own.codes)

    @cached_property
    def _listed(self) -> list[Setting]:
        """The columns whose levels repeat, on the settings' side."""
        return [own for own in self._open if own.column not in self._free | self._beyond]

    def _by_signs(self, own: Setting) -> Role:
        free, strings = own.column in self._free, holds_strings(own, alone=True)
        if own.name in self._steps or (len(own.levels) <= 2 and not strings):
            return Role.SETTING
        if not (free or own.heading.setting) and self._names_combinations(own):
            return Role.LABEL
        if strings and (len(self._open) == 1 or holds_strings(own, alone=False)):
            return Role.SETTING
        others = [c for c in self._listed if c is not own and c.column not in self._sources]
        known, counts = combinations(others, len(own.codes)), np.bincount(own.codes)
        left_out = Role.RESULT if own.is_numeric else Role.LABEL
        if own.column in self._beyond:
            follows = free or determines(known, own.codes)
            return (
                left_out if follows and not (own.heading.setting and self._ranges) else Role.UNSURE
            )
        balanced = counts.max() == counts.min() > 1
        if free and not (self._ranges or balanced):
            return left_out
        if own.heading.setting or balanced or not own.is_numeric:
            return Role.SETTING
        # Whoever ran every combination of the others equally often did not also vary this.
        repeats = np.bincount(known)
        complete = len(repeats) == math.prod(len(c.levels) for c in others) and not np.ptp(repeats)
        if complete and len(others) > 1 and (free or repeats[0] == 1):
            return Role.RESULT
        verdict = results.was_measured(own, self._outcomes[0], self._near, self._free)
        return {True: Role.RESULT, False: Role.SETTING, None: Role.UNSURE}[verdict]
