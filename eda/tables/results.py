"""Which column is the result, and the signs that another was measured too."""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from eda.arrays import Floats
from eda.tables.headings import VAGUE_RESULTS
from eda.tables.relations import find_mixtures
from eda.tables.settings import Setting
from eda.tables.sheet import Sheet
from eda.tables.spans import typed_step

CLOSE, FEWEST_RANKED = 0.9, 10
"""A column may be another measure of the result if their ranks agree so well in so many rows."""

UNLIKELY, EXPLAINED = 0.001, 0.5
"""Settings are chosen freely. A column may be a result if they explain this share of it, by an
F-test with so small a p-value."""

EXPLAINED_WITH_TYPED = 0.7
"""The share is greater if typed numbers count too, since a search makes those go together."""

EXPLAINED_ROWS = 1000
"""At most so many rows are used for that test."""

TYPED_DIGITS = 4
"""Beside settings that are listed, a column with more digits than this may be a result too."""


def likeliest(sheet: Sheet, columns: Sequence[Setting]) -> tuple[Setting | None, list[Setting]]:
    """The last column of numbers, unless it looks set and another measured; and its rivals."""
    possible = [
        own for own in columns if 2 * np.isnan(own.amounts[~own.gaps]).sum() <= (~own.gaps).sum()
    ]
    named = [own for own in possible if sheet.header.words[own.column]]
    if named and could_be_result(sheet, named[-1]):
        possible = named
    if not possible:
        return None, []
    if is_named_result(last := possible[-1]) or not (_is_listed(last) or _is_part(last, possible)):
        return last, []
    if called := [own for own in possible if is_named_result(own) and could_be_result(sheet, own)]:
        return called[-1], []
    first = next((own for own in possible if not counts_rows(sheet, own)), last)
    if _is_listed(first) or not could_be_result(sheet, first):
        return last, possible[:-1] * (len(last.levels) == 2)
    plainly_set = (
        last is not columns[-1] or last.heading.setting or not np.ptp(np.bincount(last.codes))
    )
    return first, [] if plainly_set else [last]


def _is_part(own: Setting, columns: Sequence[Setting]) -> bool:
    return any(own.name in mixture.parts for mixture in find_mixtures(columns))


def is_named_result(own: Setting) -> bool:
    """Whether its heading is one that a result may well have."""
    return bool(own.heading.result) or own.heading.is_(VAGUE_RESULTS)


def could_be_result(sheet: Sheet, own: Setting) -> bool:
    """Whether a column of numbers varies, and does not number the rows."""
    return len(own.levels) > 2 and not counts_rows(sheet, own)


def counts_rows(sheet: Sheet, own: Setting) -> bool:
    """Whether it is the first column, and holds rising whole numbers."""
    if (
        own.column != sheet.used[0]
        or len(own.levels) < 3
        or own.heading.setting
        or own.heading.result
    ):
        return False
    written = own.codes[~own.gaps[own.codes]]
    whole = all(cell.isdecimal() for cell in np.array(own.spellings)[~own.gaps].tolist())
    return whole and bool((np.diff(written) > 0).all())


def beyond(sheet: Sheet, columns: Sequence[Setting], outcomes: Sequence[Setting]) -> set[int]:
    """The columns on the far side of the results. The settings come before, or else after."""
    first, last = min(own.column for own in outcomes), max(own.column for own in outcomes)
    varied = [own for own in columns if len(own.levels) > 1 and not own.heading.result]
    varied = [own for own in varied if not counts_rows(sheet, own)]
    before = [own for own in varied if own.column < first and (own.is_numeric or _is_listed(own))]
    after = [own for own in varied if own.column > last and _is_listed(own)]
    if not before and not after:  # too few rows for levels to repeat
        before = [own for own in varied if own.column < first]
    if before and (len(before) >= len(after) or any(map(_is_listed, before))):
        return {own.column for own in columns if own.column > first}
    return {own.column for own in columns if own.column < last}


def _is_listed(own: Setting) -> bool:
    """Whether it looks like a setting: by its heading, or since its levels repeat."""
    rows, levels = np.count_nonzero(~own.gaps[own.codes]), np.count_nonzero(~own.gaps)
    most = min(rows / 2, 2 * rows**0.5) if own.is_numeric else rows / 2
    return own.heading.setting or bool(1 < levels <= max(most, 2))


def awaits(own: Setting, outcomes: Sequence[Setting]) -> bool:
    """Whether a column of numbers has gaps in just the rows that have no result."""
    gaps = own.gaps[own.codes]
    same = gaps.any() and np.array_equal(gaps, outcomes[0].gaps[outcomes[0].codes])
    return bool(same and own.is_numeric and not own.heading.setting and len(own.levels) > 3)


def was_measured(
    own: Setting, result: Setting, columns: Sequence[Setting], free: Collection[int]
) -> bool | None:
    """Whether one of the columns on the settings' side is a result, or None if it may be."""
    columns = sorted(columns, key=lambda other: abs(other.column - result.column))
    nearest = list(takewhile(lambda other: other.is_numeric and not other.heading.setting, columns))
    if own in averaged(result, nearest):
        return True
    beside = own in takewhile(lambda other: other.column in free or other.heading.result, nearest)
    if own.heading.result:
        alike = own.column in free or own.heading.result == result.heading.result
        return alike or (None if beside else False)
    values, measured = own.amounts[own.codes], result.amounts[result.codes]
    known = ~np.isnan(values)
    if not beside or np.isnan(measured[known]).any() or own is columns[-1]:
        return False  # it was typed before the result came, or no other column could have been set
    listed = [other for other in columns if other.column not in free]
    values, measured = values[known], measured[known]
    ranks = np.argsort(np.argsort([values, measured]))
    close = len(values) >= FEWEST_RANKED and abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) > CLOSE
    rows = np.flatnonzero(known)[:: -(-len(values) // EXPLAINED_ROWS)]
    levels = [c.codes[rows, None] == np.unique(c.codes[rows]) for c in listed]
    further = [c for c in columns[columns.index(own) + 1 :] if c.column in free]
    numbers = [np.nan_to_num(c.amounts[c.codes[rows]]) for c in further]
    follows = close or any(
        _is_explained(own.amounts[own.codes[rows]], regressors, share)
        for regressors, share in ((levels, EXPLAINED), (levels + numbers, EXPLAINED_WITH_TYPED))
    )
    typed = np.mean([float(f"{x:.{TYPED_DIGITS}g}") == x for x in values.tolist()]) > 0.5
    signs = int(follows) + bool(listed and not typed)
    return None if signs == 1 else signs == 2


def averaged(result: Setting, nearest: Sequence[Setting]) -> Sequence[Setting]:
    """The first few of these columns, if the result is their mean, as of folds or replicates."""
    measured = result.amounts[result.codes]
    if len(distinct := np.unique(measured[np.isfinite(measured)])) < 3:
        return []
    slack = min(typed_step(distinct, 1.0) or np.inf, distinct.std() / 10)
    total = np.zeros(len(measured))
    for count, own in enumerate(takewhile(lambda own: len(own.levels) > 2, nearest), 1):
        total += own.amounts[own.codes]
        misses = np.abs(total / count - measured)
        if (
            count > 1
            and np.count_nonzero(misses <= 1.01 * slack) > 2
            and not (misses > 1.01 * slack).any()
        ):
            return nearest[:count]
    return []


def _is_explained(values: Floats, regressors: Sequence[Any], share: float) -> bool:
    from scipy.special import fdtrc

    values = values - values.mean()
    design = np.column_stack([np.ones(len(values)), *regressors])
    weights, _, rank, _ = np.linalg.lstsq(design, values)
    if not 1 < rank < len(values) or not values.any():
        return False
    left = max(np.mean((values - design @ weights) ** 2) / values.var(), 1e-12)
    ratio = (1 - left) / (rank - 1) / (left / (len(values) - rank))
    return bool(1 - left > share and fdtrc(rank - 1, len(values) - rank, ratio) < UNLIKELY)
