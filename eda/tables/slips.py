"""Cells of a variable that are more likely slips than settings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from eda.tables.files import FormatError, quoted
from eda.tables.notation import unit
from eda.tables.settings import RING, SWITCHES, Setting, folded
from eda.tables.sheet import Sheet

FEW_ROWS = 12
"""In a table this long, a third level that occurs once beside off and on is more likely a typo."""

OFTEN, SHORTEST_WORD = 3, 4
"""A word that occurs once may be a slip for one that occurs so often, and has so many letters."""


class NearMiss(NamedTuple):
    """A word that occurs once, and is one keystroke from a common one."""

    setting: Setting
    code: int
    meant: str

    @property
    def swapped(self) -> bool:
        """Whether two letters have changed places. Other real words often differ by one letter."""
        return sorted(self.setting.spellings[self.code]) == sorted(self.meant)


def doubt(sheet: Sheet, own: Setting, cause: str, code: int | None = None) -> FormatError:
    """The question that a column raises, or the first cell with one of its levels."""
    line = sheet.header if code is None else sheet.rows[int(np.argmax(own.codes == code))]
    return line.error(
        f"the column {quoted(own.name)} {cause}; {'' if code is None else 'mend the cell, or '}"
        "name the column with --include if it is a variable, or else with --ignore"
    )


def refuse_slips(sheet: Sheet, own: Setting, *, free: bool, parent: bool) -> None:
    """Refuse an empty cell, a word among numbers, and a second spelling of a level.

    A `parent` may be empty, since its child then is too: no additive, and no amount.
    """
    counts = np.bincount(own.codes)
    codes = [k for k in np.argsort(counts, kind="stable").tolist() if k not in own.absent]
    words = [k for k in codes if isinstance(own.levels[k], str)]
    smiles = "smiles" in own.heading.words or any(map(RING.fullmatch, own.spellings))
    spellings = Counter(folded(own.levels[k]) for k in words if not smiles)
    only_lone = len(codes) > 2 and np.count_nonzero(counts[codes] == 1) == 1
    for code in codes:
        level, value = own.levels[code], own.amounts[code]
        rest = tuple(own.spellings[k].lower() for k in sorted(codes[:4]) if k != code)
        odd_one = words == [code] or (rest in SWITCHES and len(own.codes) >= FEW_ROWS)
        if (
            (level == "" and not parent)
            or (free and np.isnan(value))
            or (only_lone and counts[code] == 1 and odd_one and not (free or own.parents))
            or (len(codes) > 2 and isinstance(level, str) and spellings[folded(level)] > 1)
            or ("%" in own.suffix and 0 < value < 1 and not unit(own.spellings[code]))
        ):
            rest = tuple(own.spellings[k] for k in sorted(codes) if k != code)
            usual = " or ".join(rest) if len(rest) <= 2 else quoted(", ".join(rest))
            cause = f"holds {usual} in other rows, but {quoted(own.spellings[code])} here"
            raise doubt(sheet, own, cause, code)


def near_misses(settings: Iterable[Setting]) -> Iterator[NearMiss]:
    """The words that may be mistyped."""
    for own in settings:
        counts = np.bincount(own.codes, minlength=len(own.levels)) * np.isnan(own.amounts)
        common = [own.spellings[k] for k in np.flatnonzero(counts >= OFTEN)]
        for code in np.flatnonzero(counts == 1).tolist():
            for meant in [word for word in common if _one_slip(own.spellings[code], word)][:1]:
                yield NearMiss(own, code, meant)


def _one_slip(word: str, meant: str) -> bool:
    """Whether one letter after the first is wrong, missing or added, or two are swapped."""
    start = _common(word, meant)
    end = _common(word[start:][::-1], meant[start:][::-1])
    typed, right = word[start : len(word) - end], meant[start : len(meant) - end]
    swapped = len(typed) == 2 and typed == right[::-1]
    single = start > 0 and len(typed) <= 1 and len(right) <= 1
    return len(meant) >= SHORTEST_WORD and (typed + right).isalpha() and (swapped or single)


def _common(first: str, second: str) -> int:
    """How many letters two words begin with alike."""
    differing = (k for k, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
