"""What a table's columns may be for. `judge.py` decides it where no space is declared."""

import string
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from eda.tables import results
from eda.tables.headings import LABELS, NEVER_SETTINGS, SEQUENCES
from eda.tables.relations import Mixture, described_by
from eda.tables.settings import Setting, distinct_rows, from_cells
from eda.tables.sheet import Sheet


class Role(Enum):
    """What a column is for. The value is how a note says it."""

    SETTING = "variables"
    DESCRIPTION = "descriptions"
    """One variable determines it, so a new row gets it from that."""
    CONSTANT = "constant"
    LABEL = "labels or notes"
    RESULT = "other results"
    IGNORED = "asked"
    UNDECLARED = "not in the space"
    UNSURE = "doubtful"


class ColumnRoles(NamedTuple):
    """The role of each column but the outcomes, and how the columns are tied."""

    roles: dict[int, Role]
    sources: dict[int, int]
    """For each description, the column that determines it."""
    mixtures: Sequence[Mixture]
    possible_results: list[Setting]
    """The columns that could have been the result, if the user has left that open."""


def beside_space(
    columns: Sequence[Setting], variables: Sequence[Setting], *, rules: bool
) -> ColumnRoles:
    """The roles of the columns that a declared space leaves over."""
    roles, sources = {own.column: Role.UNDECLARED for own in columns}, {}
    rows = distinct_rows(variables, len(variables[0].codes))
    whole = [own for own in variables if own.position is None and rules]
    columns = [own for own in columns if len(own.codes) > 1 and not is_bookkeeping(own)]
    for own in columns:
        if len(own.levels) == 1 and not (own.gaps[0] or own.heading.result):
            roles[own.column] = Role.CONSTANT
        elif source := described_by(own, whole, rows):
            roles[own.column], sources[own.column] = Role.DESCRIPTION, source.column
    left = [own for own in columns if roles[own.column] is Role.UNDECLARED and own.is_numeric]
    return ColumnRoles(roles, sources, (), [c for c in left if not holds_strings(c, alone=False)])


def is_bookkeeping(own: Setting) -> bool:
    """Whether a column's heading says that it is neither a setting nor a result."""
    repeats = np.count_nonzero(~own.gaps) < np.count_nonzero(~own.gaps[own.codes])
    chosen = own.is_switch or (own.heading.setting and repeats)
    return own.heading.is_(NEVER_SETTINGS) or (own.heading.is_(LABELS) and not chosen)


def may_be_setting(sheet: Sheet, column: int) -> bool:
    """Whether a left-out column could have changed the result, unlike a replicate's number."""
    own = from_cells(sheet, column)
    identifier = is_bookkeeping(own) and len(own.levels) == len(own.codes)
    exempt = own.heading.is_(NEVER_SETTINGS) or not sheet.header.words[column]
    return not (exempt or identifier or results.counts_rows(sheet, own))


def holds_strings(own: Setting, *, alone: bool) -> bool:
    """Whether the cells are strings of bits or letters. 0, 1, 10 and 11 may also be numbers."""
    cells, named = set(own.spellings) - {""}, own.heading.is_(SEQUENCES)
    if all(set(cell) <= {"0", "1"} for cell in cells):
        leading_zeros = any(cell[0] == "0" and cell[1:] for cell in cells)
        return leading_zeros or (len(cells) > 2 and (named or (alone and "11" in cells)))
    letters = all(cell[1:] and set(cell) <= {*string.ascii_uppercase, "*"} for cell in cells)
    return named and letters and len(cells) > 2 and len(set(map(len, cells))) == 1
