"""A column's cells as the levels of a variable."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from eda.arrays import Flags, Floats, Indices
from eda.space.conditions import when
from eda.space.levels import MATCHED_DIGITS, Level, checked_levels, is_number, text
from eda.space.ranges import Range
from eda.space.space import Space
from eda.space.variable import Variable
from eda.tables.cells import TextCell, tidy
from eda.tables.files import quoted
from eda.tables.headings import Heading
from eda.tables.notation import PLAIN, POINT, Notation, is_missing, number, unit
from eda.tables.sheet import Sheet

LOW_WORDS = {"false", "no", "n", "off", "low", "lo", "-", "absent", "without", "wt", "wild type"}
"""Of two levels, these come first. Otherwise the smaller does, or the first in the alphabet."""

SWITCHES = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))
"""Pairs of levels that need no saying which is on."""

CODE = re.compile(r"0\d+|\d{16,}")
"""Digits that would not survive as a number."""

AMOUNT = re.compile(r"([^ °%]+?)([ °%]\D*|(?<=\d)(?:h|hr|min|eq|rpm|bar|[mµμun][gLlMm]))")
"""A number and its unit. Without a space, only some units are known: 3a and 3b are names."""

RING = re.compile(r"(?=.*(\d).+\1)(Cl|Br|[BCNOPSFIbcnops\d()=#/\\.%-]|\[[^]]+\])+")
"""A ring in SMILES, where lower case means aromatic."""

FORMULA = re.compile(r"[A-Z][A-Za-z]")
"""Words such as Co and CO, whose case may be meant."""


@dataclass(frozen=True, eq=False)
class Setting:
    """A column, or one position of the strings in a column."""

    name: str
    column: int
    levels: tuple[Level, ...]
    """Those that it holds."""
    spellings: tuple[str, ...]
    """Each level as the table writes it."""
    codes: Indices
    """Each row's level, by its place in `levels`."""
    position: int | None = None
    notation: Notation = POINT
    factor: float = 1.0
    """What a level is multiplied by when it is written: 100 if 0.1 is written as 10%."""
    span: Range | None = None
    """The range that it stands for, if its numbers are freely typed."""
    parents: Mapping[str, Sequence[Level]] = field(default_factory=dict)
    """The levels of other variables with which it applies."""
    absent: tuple[int, ...] = ()
    """The codes that say that it does not apply."""

    @cached_property
    def heading(self) -> Heading:
        """What its name says."""
        return Heading.of(self.name)

    @cached_property
    def gaps(self) -> Flags:
        """Which levels say that there is no value. Among words, `none` and `Na` are levels."""
        missing = np.array([is_missing(cell) for cell in self.spellings], dtype=bool)
        if np.isnan(self.amounts[~missing]).any():
            missing &= [cell.lower() != "none" and cell != "Na" for cell in self.spellings]
        return missing

    @cached_property
    def amounts(self) -> Floats:
        """Each level as a number, also with the column's unit as in 5 mM, or else NaN."""
        return np.array([amount(level, self.suffix, self.notation) for level in self.levels])

    @cached_property
    def suffix(self) -> str:
        """The unit that follows most of its numbers, with any space before it."""
        parts = (AMOUNT.fullmatch(cell) for cell in self.spellings if not is_missing(cell))
        units = Counter(own[2] if own and number(own[1]) is not None else "" for own in parts)
        return max(units, key=units.__getitem__, default="")

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, and nothing else but gaps."""
        return bool(np.array_equal(np.isnan(self.amounts), self.gaps) and not self.gaps.all())

    @property
    def is_switch(self) -> bool:
        """Whether its levels are off and on."""
        return tuple(text(level).lower() for level in self.levels[:3]) in SWITCHES

    @property
    def bit_name(self) -> str:
        """Its name as a bit, which says what 1 means unless that is plain: `heat=high`."""
        level, cell = self.levels[-1], self.spellings[-1]
        one = cell if isinstance(level, str) or unit(cell) else f"{level:g}"
        return self.name if self.is_switch else f"{self.name}={one}"

    @property
    def declared(self) -> object:
        """The variable as a space is given it."""
        kept = [code for code in range(len(self.levels)) if code not in self.absent]
        ordered = len(kept) > 2 and not np.isnan(self.amounts[kept]).any()
        levels = [self.levels[code] for code in kept]
        if self.span is None:
            checked_levels(self.name, levels)  # refuses too many
        own = self.span or Variable(tuple(levels), ordered=ordered)
        return when(own, self.parents) if self.parents else own

    def spell(self, level: Level) -> str:
        """A level that it does not hold, as it would write it."""
        if not is_number(level):
            return TextCell(tidy(text(level)))
        digits = text(level) if self.factor == 1 else f"{level * self.factor:.{MATCHED_DIGITS}g}"
        return digits.removesuffix(".0").replace(".", self.notation.decimal) + self.suffix


def amount(level: Level, suffix: str, notation: Notation) -> float:
    """The number that a level is, or that stands before its unit. Otherwise NaN."""
    if is_number(level):
        return float(level)
    has_unit = suffix and isinstance(level, str) and level.endswith(suffix)
    value = number(level.removesuffix(suffix), notation) if has_unit else None
    return math.nan if value is None else value


def folded(word: str) -> str:
    """A word without the differences that are slips: of case, spaces and a last full stop."""
    if RING.fullmatch(word):
        return word
    return word.translate(PLAIN).lower().replace(" ", "").removesuffix(".")


def from_cells(sheet: Sheet, column: int) -> Setting:
    """A column with the levels that it holds. 1 and 1.0 are one level, and 007 is no number."""
    cells, notation = sheet.column(column), sheet.notation(column)
    counts = Counter(cells)
    coded = any(map(CODE.fullmatch, counts))
    meanings: dict[str, Level] = {}
    for cell, _ in counts.most_common():
        value = None if coded else number(cell, notation)
        if value is not None and not value.is_integer():
            value = float(f"{value:.{MATCHED_DIGITS}g}")
        meanings[cell] = str(cell) if value is None else int(value) if value % 1 == 0 else value
    # Spellings are joined where that leaves two levels, as in Yes, yes and no.
    keys = {
        level: folded(level) if isinstance(level, str) else level for level in meanings.values()
    }
    usual = {keys[level]: level for level in reversed(meanings.values())}
    formulas = [cell for cell in counts if counts[cell] > 1 and FORMULA.fullmatch(cell)]
    distinct = len(set(map(folded, formulas))) < len(formulas) and not LOW_WORDS & usual.keys()
    if len(usual.keys() - {""}) == 2 and not distinct:
        meanings = {cell: usual[keys[level]] for cell, level in meanings.items()}
    spellings = {level: cell for cell, level in reversed(meanings.items())}
    return with_levels(
        sheet.name(column), column, [meanings[c] for c in cells], spellings, notation
    )


def with_levels(
    name: str,
    column: int,
    values: Sequence[Level],
    spellings: Mapping[Level, str],
    notation: Notation = POINT,
) -> Setting:
    """The setting that has these values, with its levels in order."""
    blank = np.empty(0, dtype=np.int64)
    draft = Setting(
        name, column, tuple(spellings), tuple(spellings.values()), blank, None, notation
    )
    amounts = dict(zip(spellings, draft.amounts.tolist(), strict=True))

    def place(level: Level) -> tuple[object, ...]:
        if is_number(level) or (len(amounts) > 2 and not math.isnan(amounts[level])):
            return True, False, amounts[level]
        return text(level).lower() not in LOW_WORDS, True, text(level).lower(), text(level)

    levels = tuple(sorted(spellings, key=place))
    numbers = {level: code for code, level in enumerate(levels)}
    codes = np.array([numbers[value] for value in values], dtype=np.int64)
    return Setting(
        name, column, levels, tuple(map(spellings.__getitem__, levels)), codes, None, notation
    )


def from_strings(sheet: Sheet, column: int) -> list[Setting]:
    """A column of strings such as 01101 or VDGV, as a variable for each position."""
    strings = sheet.column(column)
    length, bits = max(map(len, strings)), set("".join(strings)) <= {"0", "1"}
    for row, string in zip(sheet.rows, strings, strict=True):
        if len(string) < length:
            hint = "; were leading zeros lost?" * bits
            raise row.error(f"{quoted(string)} is not {length} characters long{hint}")
    settings = []
    for position, letters in enumerate(zip(*strings, strict=True)):
        spellings = ("0", "1") if bits else tuple(sorted(set(letters)))
        name, codes = f"{sheet.name(column)}[{position}]", np.searchsorted(spellings, letters)
        if len(spellings) > 1:
            levels = (0, 1) if bits else spellings
            settings.append(Setting(name, column, levels, spellings, codes, position))
    return settings


def space_of(settings: Sequence[Setting]) -> Space:
    """The space of these variables, with their levels in this order."""
    return Space.of({own.name: own.declared for own in settings})


def combinations(settings: Sequence[Setting], rows: int) -> Indices:
    """A number for each row, equal where the rows agree in these settings."""
    numbers = np.zeros(rows, dtype=np.int64)
    for own in settings:
        numbers = np.unique(numbers * len(own.levels) + own.codes, return_inverse=True)[1]
    return numbers


def distinct_rows(settings: Sequence[Setting], rows: int) -> Indices:
    """One row of each combination. Replicates are no further evidence of what can be set."""
    return np.sort(np.unique(combinations(settings, rows), return_index=True)[1])
