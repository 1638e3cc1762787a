"""The rows of a workbook's sheet, as the spreadsheet shows them."""

import re
import warnings
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import BadZipFile, ZipFile

from eda.limits import MAX_FILE_BYTES
from eda.tables.cells import TextCell, read_cell
from eda.tables.files import FormatError, Line, extension
from eda.tables.notation import NumberCell

WORKBOOKS = (".xlsx", ".xlsm")
OTHER_WORKBOOKS = (".xls", ".ods", ".numbers")
"""Spreadsheets' own formats: those that are read, and those that are not."""

STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(spreadsheetml|officeDocument)/")
"""Strict Open XML has other names for the same namespaces, which openpyxl does not know."""

PERCENTAGE = re.compile(r'(?:"[^"]*"|\\.|[^"\\%])*%')
"""A number format that shows a hundred times the value: its % is not quoted."""


def workbook_rows(path: Path, name: str | None) -> tuple[Iterator[Line], list[str]]:
    """The rows of the named sheet or else the first visible table, and a note on the others."""
    from openpyxl.reader.excel import ExcelReader  # only when a workbook is read

    if extension(path) not in WORKBOOKS:
        raise FormatError(f"{path} is a workbook; save its sheet as CSV or xlsx")
    try:
        with warnings.catch_warnings(action="ignore"):  # of lost styles
            reader = ExcelReader(_transitional(path), read_only=True, data_only=True)
            reader.read()
            sheets = {sheet.title: sheet for sheet in reader.wb.worksheets}
            if name is not None and name not in sheets:
                names = ", ".join(sheets)
                raise FormatError(f"{path}: there is no sheet {name!r}; choose from {names}")
            tables = [title for title, sheet in sheets.items() if _shows_table(sheet)]
            chosen = name or [*tables, *sheets][0]
            rows = [list(map(_shown, row)) for row in sheets[chosen].iter_rows()]
            parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
            merged, formulas = _merged_and_formulas(reader.archive.read(parts[chosen]))
    except FormatError:
        raise
    except (BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError) as cause:
        if isinstance(cause, OSError) and cause.errno:  # the system's, and not openpyxl's
            raise
        raise FormatError(f"{path} is a workbook; save its sheet as CSV ({cause})") from None
    _refuse_unsaved(path, formulas)
    blank = [""] * max(map(len, rows), default=0)
    rows = [row + blank[len(row) :] for row in rows]
    for left, top, _, bottom in merged:  # a title that spans columns stays one cell
        for row in rows[top:bottom] if left <= len(blank) else ():
            row[left - 1] = rows[top - 1][left - 1]
    notes = [f"of the sheets {', '.join(tables)}, {chosen} is read; --sheet names another"]
    lines = (Line(path, number, row) for number, row in enumerate(rows, 1))
    return lines, notes if name is None and len(tables) > 1 else []


def _transitional(path: Path) -> BytesIO:
    """The workbook in memory, with the usual namespaces."""
    with ZipFile(path) as parts, ZipFile(buffer := BytesIO(), "w") as copy:
        if sum(part.file_size for part in parts.infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MiB, unpacked")
        for name in parts.namelist():
            usual = STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", parts.read(name))
            copy.writestr(name, usual)
    return buffer


def _shows_table(sheet: Any) -> bool:
    sheet.reset_dimensions()  # some programs store a wrong size
    filled = (sum(value not in (None, "") for value in row) for row in sheet.values)
    return sheet.sheet_state == "visible" and any(count > 1 for count in filled)


def _shown(cell: Any) -> str:
    if type(cell.value) not in (int, float):
        return "" if cell.value is None else TextCell(read_cell(str(cell.value)))
    if PERCENTAGE.match(cell.number_format):
        return NumberCell.of(float(f"{100 * cell.value:.15g}"), "%")
    return NumberCell.of(cell.value)


def _merged_and_formulas(xml: bytes) -> tuple[list[tuple[int, ...]], dict[str, str | None]]:
    """What openpyxl leaves out when it streams: merged ranges, and each formula's saved value."""
    from openpyxl.utils import range_boundaries

    merged, formulas = [], {}
    for _, element in iterparse(BytesIO(xml)):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            merged.append(range_boundaries(element.attrib["ref"]))
        elif tag == "c" and element.find("{*}f") is not None:
            saved = element.findtext("{*}v")
            formulas[element.get("r", "")] = saved if element.get("t") == "str" else saved or None
        elif tag == "row":
            element.clear()
    return merged, formulas


def _refuse_unsaved(path: Path, formulas: dict[str, str | None]) -> None:
    """Programs that write formulas do not compute them, and save nothing or 0 for each."""
    zeros = len(formulas) > 2 and set(formulas.values()) == {"0"}
    for place, saved in formulas.items():
        if saved is None or zeros:
            raise FormatError(
                f"{path}: the formula in {place} has no saved value; open the workbook in a "
                "spreadsheet, let it recalculate, and save it"
            )
