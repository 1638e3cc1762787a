"""Numbers as spreadsheets and people write them."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

MISSING = re.compile(
    r"[-–—?]*|#?n[/.]?a|nan|null|none|missing|unknown|fail(ed)?|no (data|result|value)s?( yet)?"
    r"|tb[acd]|to ?(do|run|come|follow)|to be \w+|wip|later|on hold|under ?way|incomplete"
    r"|in (the )?(progress|process|queue|analysis)|started|planned|scheduled"
    r"|not (yet\b.*|(run|done|started|finished|measured|tested|analy[sz]ed|available)( yet)?)"
    r"|([a-z]+ )?(pending|running|ongoing|queued|submitted|a?waiting)\b\D*",
    re.IGNORECASE,
)
"""Ways to say that a value was not measured, or not yet. `ND` is none, since it may mean 0."""

GROUPED = re.compile(r"[-+]?[1-9]\d?\d?([., ']\d\d\d)+")
"""A whole number with its thousands set apart."""

UNIT = re.compile(r"(?<![\d.,])[$€£¥] ?| ?[%$€£¥]$")
"""What a spreadsheet writes beside a number that is formatted as a percentage or as money."""

PLAIN = {ord("−"): "-"} | {0xFF01 + k: chr(0x21 + k) for k in range(94)}
"""The typographic minus, and the full-width forms of East Asian keyboards, as ASCII."""


class NumberCell(str):
    """A cell that a workbook or a data frame holds as a number, so that no notation applies."""

    value: float

    @classmethod
    def of(cls, value: float, sign: str = "") -> Self:
        """The cell that shows this value, and perhaps the sign of a percentage."""
        cell = cls(f"{value}{sign}" if isinstance(value, int) else f"{value:.15g}{sign}")
        cell.value = float(value)
        return cell


class Notation(NamedTuple):
    """A way to write numbers."""

    decimal: str
    grouping: str

    def parse(self, cell: str) -> float | None:
        """The cell's value, or None if it is no number in this notation."""
        if isinstance(cell, NumberCell):
            return cell.value
        text = UNIT.sub("", cell.translate(PLAIN), count=1)
        whole, mark, fraction = text.partition(self.decimal)
        if GROUPED.fullmatch(whole):
            text = re.sub(r"[., ']", "", whole) + mark + fraction
        if self.grouping in text or "_" in text:
            return None
        try:
            return float(text.replace(self.decimal, "."))
        except ValueError:
            return None


POINT = Notation(".", ",")
COMMA = Notation(",", ".")
"""The two notations, by their decimal mark."""


def notation_of(cells: Iterable[str], usual: Notation) -> tuple[Notation, str | None]:
    """How one column writes its numbers, and a cell such as 1,234 if that leaves it in doubt.

    `usual` is the notation that goes with the file's delimiter.
    """
    votes, unsure, whole = Counter[Notation](), [], False
    for cell in dict.fromkeys(cells):
        point, comma = POINT.parse(cell), COMMA.parse(cell)
        if (point is None) != (comma is None):
            own = POINT if comma is None else COMMA
            votes[own] += 1
            if own.grouping in cell:
                return own, None
        elif point is not None and math.isfinite(point):
            unsure += [cell] * (point != comma)
            whole |= point == comma
    if votes:
        own = max((usual, POINT, COMMA), key=votes.__getitem__)
        doubts = [cell for cell in unsure if own.grouping in cell and votes[own] <= len(unsure)]
    else:
        own = usual if any(usual.decimal in cell for cell in unsure) or not unsure else POINT
        doubts = [cell for cell in unsure if usual.grouping in cell and (whole or usual is POINT)]
    if doubts and whole and all(cell.endswith("000") for cell in doubts):  # 500 and 1,000
        return (POINT if "," in doubts[0] else COMMA), None
    return own, next(iter(doubts), None)


def number(cell: str, notation: Notation = POINT) -> float | None:
    """A cell's finite value in either notation, the given one first."""
    values = (own.parse(cell) for own in (notation, POINT, COMMA))
    return next((value for value in values if value is not None and math.isfinite(value)), None)


def unit(cell: str) -> str:
    """The sign of a percentage or a currency, if the cell has one."""
    return match[0].strip() if (match := UNIT.search(cell)) else ""


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or says that it has no value."""
    return MISSING.fullmatch(cell.strip("()[]<>!.…")) is not None
