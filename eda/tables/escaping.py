"""Keeping text as text in a table that a spreadsheet will open."""

from eda.tables.cells import ESCAPED
from eda.tables.notation import number


def escaped(cell: str, *, first: bool) -> str:
    """An apostrophe keeps text such as -O2 or =A1 from being computed. The reader drops it."""
    formula = cell.startswith(tuple("=+-@")) and cell not in ("+", "-") and number(cell) is None
    comment = first and cell.startswith(("#", "`")) and cell != "#"
    return "'" + cell if formula or comment or ESCAPED.match(cell) else cell
