"""Numbers as spreadsheets and people write them."""

import math
import re
from typing import NamedTuple

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "failed"}
"""Ways to say that a value was not measured."""

GROUPED = re.compile(r"[-+]?[1-9]\d?\d?([., ']\d\d\d)+")
"""A whole number with its thousands set apart."""

UNIT = re.compile(r"(?<![\d.,])[$€£¥] ?| ?[%$€£¥]$")
"""What a spreadsheet writes beside a number that is formatted as a percentage or as money."""

PLAIN = {ord("−"): "-"} | {0xFF01 + k: chr(0x21 + k) for k in range(94)}
"""The typographic minus, and the full-width forms of East Asian keyboards, as ASCII."""


class Notation(NamedTuple):
    """A way to write numbers."""

    decimal: str
    grouping: str

    def parse(self, cell: str) -> float | None:
        """The cell's value, or None if it is no number in this notation."""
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


def number(cell: str, notation: Notation = POINT) -> float | None:
    """A cell's finite value in either notation, the given one first."""
    values = (own.parse(cell) for own in (notation, POINT, COMMA))
    return next((value for value in values if value is not None and math.isfinite(value)), None)


def unit(cell: str) -> str:
    """The sign of a percentage or a currency, if the cell has one."""
    return match[0].strip() if (match := UNIT.search(cell)) else ""
