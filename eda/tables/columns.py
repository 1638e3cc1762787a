"""Which column of a table is the fitness, and which are variables."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NoReturn

import numpy as np

from eda.arrays import Indices
from eda.tables.files import quoted
from eda.tables.notation import MISSING, PLAIN
from eda.tables.sheet import Sheet
from eda.tables.variables import Variable, from_cells, from_strings

NEVER_SETTINGS = re.compile(
    r"((bio|tech)\w* )?(rep|replica|replicate|repeat|repetition)s? ?(no|nr|num|number|id)?"
    r"|(note|comment|remark)s?|(.+ )?(sd|se|sem|std|stdev|stddev|stderr)|predicted( low| high)?"
)
"""The names of replicate numbers, notes, standard deviations and predictions."""

LABELS = re.compile(
    r"(.+ )?id|(run|row|trial|sample|experiment|well|plate|batch|block|round|index|date|timestamp)"
    r" ?(no|nr|num|number|id|name|order)?"
)
"""The names of columns that say where or when a row was made, unless they hold off and on."""

SEQUENCES = re.compile(r"(.+ )?(seq|sequence|genotype|variant|peptide|motif|combo)s?")
"""The names of columns in which each letter is a variable."""

JUDGED = NOTES, MEASUREMENTS = "labels or notes", "identifiers or measurements"
"""The reasons for leaving out a column that the user may overrule."""

DISTINCT_SHARE = 0.9
"""A column with this many levels for each row is an identifier or a measurement."""

FEW_ROWS = 12
"""In a table this long, a third level that occurs only once is more likely a typo."""


def is_bookkeeping(sheet: Sheet, column: int) -> bool:
    """Whether a column's name says that it is neither a setting nor the result."""
    words = _words(sheet.name(column))
    if NEVER_SETTINGS.fullmatch(words):
        return True
    return bool(LABELS.fullmatch(words)) and not from_cells(sheet, column).is_switch


def could_be_fitness(sheet: Sheet, columns: Collection[int]) -> list[int]:
    """Those of the columns that hold no words, and are not bookkeeping."""

    def holds_words(column: int) -> bool:
        written = [cell for cell in set(sheet.column(column)) if cell.lower() not in MISSING]
        return bool(written) and all(cell[0].isalpha() for cell in written)

    possible = [c for c in columns if not holds_words(c) and not is_bookkeeping(sheet, c)]
    named = [c for c in possible if sheet.header.words[c]]
    return named if named and could_be_result(sheet, named[-1]) else possible


def could_be_result(sheet: Sheet, column: int) -> bool:
    """Whether a column of numbers varies, and is neither row numbers nor strings of bits."""
    own = from_cells(sheet, column)
    labels = _counts_rows(sheet, column) or _holds_strings(sheet, own, alone=False)
    return len(own.levels) > 2 and not labels


def may_be_setting(sheet: Sheet, column: int) -> bool:
    """Whether a left-out column could have changed the result, unlike a replicate's number."""
    cells = sheet.column(column)
    identifier = is_bookkeeping(sheet, column) and len(set(cells)) == len(cells)
    exempt = NEVER_SETTINGS.fullmatch(_words(sheet.name(column))) or not sheet.header.words[column]
    return not (exempt or identifier or _counts_rows(sheet, column))


def find_variables(
    sheet: Sheet, included: Sequence[int], columns: Sequence[int], fitness: int
) -> tuple[list[Variable], dict[str, list[int]]]:
    """The `included` variables and those among `columns`, and the others by their reason."""
    others: dict[str, list[int]] = {}
    variables: list[Variable] = []
    for own in (from_cells(sheet, column) for column in included):
        strings = _holds_strings(sheet, own, alone=False)
        variables += from_strings(sheet, own.column) if strings else [own]
    read = [from_cells(sheet, column) for column in columns]
    for own in sorted(read, key=lambda own: len(own.levels)):
        if reason := _why_not_variable(sheet, own, variables, fitness):
            others.setdefault(reason, []).append(own.column)
        elif _holds_strings(sheet, own, alone=not variables):
            variables += from_strings(sheet, own.column)
        else:
            _refuse_typos(sheet, own)
            variables.append(own)
    return sorted(variables, key=lambda variable: variable.column), others


def combinations(variables: Sequence[Variable], rows: int) -> Indices:
    """A number for each row, equal where the rows agree in these variables."""
    numbers = np.zeros(rows, dtype=np.int64)
    for variable in variables:
        numbers = np.unique(numbers * len(variable.levels) + variable.codes, return_inverse=True)[1]
    return numbers


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _counts_rows(sheet: Sheet, column: int) -> bool:
    """Whether it is the first column, and holds rising whole numbers."""
    cells = list(filter(None, sheet.column(column)))
    whole = column == sheet.used[0] and all(map(str.isdecimal, cells))
    return whole and all(int(a) < int(b) for a, b in pairwise(cells))


def _why_not_variable(
    sheet: Sheet, own: Variable, variables: list[Variable], fitness: int
) -> str | None:
    """Judge a column by its written cells, beside the variables with fewer levels."""
    written = np.array(own.spellings)[own.codes] != ""
    counts = np.unique(own.codes[written], return_counts=True)[1]
    rows, levels = int(written.sum()), len(counts)
    after_fitness = own.column > fitness and any(v.column < fitness for v in variables)
    if is_bookkeeping(sheet, own.column):
        return NOTES
    blanks = len(written) - rows  # one blank beside two levels is more likely a slip
    if (after_fitness and blanks > (levels == 2)) or blanks >= rows == levels:
        return NOTES
    if levels == 1 and (written.all() or after_fitness):
        return "constant"
    if levels <= 2 and not _holds_strings(sheet, own, alone=False):
        return None

    known = combinations(variables, len(written))[written]
    distinct = len(np.unique(known))
    determined = len(np.unique(known * len(own.levels) + own.codes[written])) == distinct
    if _holds_strings(sheet, own, alone=not variables):
        return NOTES if determined else None
    numeric = not any(isinstance(level, str) and level for level in own.levels)
    kind = MEASUREMENTS if numeric else NOTES
    balanced = counts.max() == counts.min()
    complete = distinct == np.prod([float(len(variable.levels)) for variable in variables])
    # Settings repeat. A measurement takes many values, and not equally often.
    scattered = numeric and levels > 2 * rows**0.5 and not balanced
    if levels >= DISTINCT_SHARE * rows or (scattered and 2 * levels > rows):
        return kind
    if determined and (after_fitness or (complete and numeric and not balanced)):
        return kind
    if determined and levels == distinct and len(variables) > 1:  # a name for each combination
        return kind
    if after_fitness or scattered:
        _refuse(
            sheet, own, None, f"may be a variable, or a result like {quoted(sheet.name(fitness))}"
        )
    return None


def _holds_strings(sheet: Sheet, own: Variable, *, alone: bool) -> bool:
    """Whether the cells are strings of bits or letters. 0, 1, 10 and 11 may also be numbers."""
    cells = set(sheet.column(own.column)) - {""}
    named = SEQUENCES.fullmatch(_words(own.name)) is not None
    if all(re.fullmatch("[01]+", cell) for cell in cells):
        leading_zeros = any(cell[0] == "0" and cell[1:] for cell in cells)
        return leading_zeros or (len(cells) > 2 and (named or (alone and "11" in cells)))
    letters = all(re.fullmatch(r"[A-Z*]{2,}", cell) for cell in cells)
    return named and letters and len(cells) > 2 and len(set(map(len, cells))) == 1


def _refuse_typos(sheet: Sheet, own: Variable) -> None:
    """Refuse an empty cell, and a level that is more likely a slip than a setting."""
    counts, rows = np.bincount(own.codes), len(own.codes)
    words = [level for level in own.levels if isinstance(level, str)]
    folded = Counter(map(_folded, words))
    for code in np.argsort(counts, kind="stable").tolist():
        level, rest = own.levels[code], [*own.spellings[:code], *own.spellings[code + 1 :]]
        lone = counts[code] == 1 and len(rest) > 1 and np.count_nonzero(counts == 1) == 1
        if (
            level == ""
            or (lone and (words == [level] or (len(rest) == 2 and rows >= FEW_ROWS)))
            or (len(rest) > 1 and level in words and folded[_folded(level)] > 1)
        ):
            usual = " or ".join(rest) if len(rest) <= 2 else quoted(", ".join(rest))
            cause = f"holds {usual} in other rows, but {quoted(own.spellings[code])} here"
            _refuse(sheet, own, code, cause)


def _folded(word: str) -> str:
    return word.translate(PLAIN).lower().replace(" ", "").removesuffix(".")


def _refuse(sheet: Sheet, own: Variable, code: int | None, cause: str) -> NoReturn:
    line = sheet.header if code is None else sheet.rows[int(np.argmax(own.codes == code))]
    raise line.error(
        f"the column {quoted(own.name)} {cause}; {'' if code is None else 'mend the cell, or '}"
        "name the column with --include if it is a variable, or else with --ignore"
    )
