from zipfile import ZipFile

import openpyxl
import pytest

from eda.space.space import Space
from eda.tables.measurements import measurements
from eda.tables.sheet import read_sheet

DOSES = [1.125, 2.4, 0.3]
ROWS = [
    [metal, dose, 1.125 + k] for k, (metal, dose) in enumerate((m, d) for m in "AB" for d in DOSES)
]


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in [["metal", "dose", "y"], *ROWS]:
        book.active.append(row)
    return book


@pytest.fixture
def opened(tmp_path):
    def opened(book, *changes, **choices):
        book.save(tmp_path / "plain.xlsx")
        with ZipFile(tmp_path / "plain.xlsx") as old, ZipFile(tmp_path / "t.xlsx", "w") as new:
            for name in old.namelist():
                part = old.read(name).decode()
                for before, after in changes:
                    part = part.replace(before, after)
                new.writestr(name, part)
        return measurements(read_sheet(tmp_path / "t.xlsx"), **choices)

    return opened


def rows_of(table):
    points = table.space.decode_all(table.points)
    return [[*point.values(), y] for point, y in zip(points, table.values.tolist(), strict=True)]


def test_a_text_cell_says_nothing_about_typed_numbers(book, opened):
    book.active["B3"], book.active["C3"], book.active["B4"] = "2,4", "2,125e0", 0.1 + 0.2
    assert rows_of(opened(book)) == ROWS


def test_one_columns_commas_say_nothing_about_anothers_points(saved):
    lines = [f'"2,{4 + (m == "B")}",{dose},{y}' for m, dose, y in ROWS if dose > 1]
    text = "\n".join(["isomer,dose,y", *lines]).replace("2.4", "2.250")
    assert measurements(read_sheet(saved(text))).space.levels[1] == (1.125, 2.25)


def test_a_column_that_reads_in_two_ways_is_refused(saved):
    with pytest.raises(ValueError, match=r"line 2: '1\.125' may have decimals or thousands"):
        measurements(read_sheet(saved("a;dose;y\nA;1.125;1\nA;2,4;2\nB;1.125;3\nB;2,4;4")))


def test_a_hidden_sheet_is_not_read(book, opened):
    hidden = book.create_sheet("old", 0)
    for row in [["a", "y"], [0, 1], [1, 2]]:
        hidden.append(row)
    hidden.sheet_state, book.active = "hidden", 1
    assert rows_of(opened(book)) == ROWS


def test_merged_cells_hold_for_each_of_their_rows(book, opened):
    book.active.insert_rows(1)
    book.active["A1"] = "A title"
    for cells in ("A1:C1", "A3:A5", "A6:A8"):
        book.active.merge_cells(cells)
    assert rows_of(opened(book)) == ROWS


def test_a_percentage_is_read_as_it_is_shown(book, opened):
    for cell in book.active["B"][1:]:
        cell.number_format = "0.0%"
    for cell in book.active["C"][1:]:
        cell.number_format = '0.0"%"'
    book.active["B3"] = "240%"
    table = opened(book)
    assert (table.space.levels[1], table.values[0]) == ((30, 112.5, 240), 1.125)
    assert rows_of(opened(book, space=Space.of({"metal": ["A", "B"], "dose": DOSES}))) == ROWS


def test_a_formula_needs_its_saved_value(book, opened):
    book.active["C2"] = "=9/8"
    with pytest.raises(ValueError, match="the formula in C2 has no saved value"):
        opened(book)
    assert (
        rows_of(
            opened(
                book,
                ("<v />", "<v>1.125</v>"),
                ("<v></v>", "<v>1.125</v>"),
                ("<v/>", "<v>1.125</v>"),
            )
        )
        == ROWS
    )


def test_strict_open_xml(book, opened):
    usual, strict = "http://schemas.openxmlformats.org", "http://purl.oclc.org/ooxml"
    parts = ("spreadsheetml", "officeDocument")
    assert rows_of(opened(book, *((f"{usual}/{p}/2006/", f"{strict}/{p}/") for p in parts))) == ROWS
