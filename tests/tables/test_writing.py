from itertools import product

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from eda.space.space import Space
from eda.tables.cells import Dialect, tidy
from eda.tables.measurements import measurements
from eda.tables.sheet import read_sheet
from runners.lab.state import read_state
from runners.lab.writing import Plate

AWKWARD = [
    "0110",
    "110",
    "00123",
    "1E5",
    "# c",
    "#c",
    "c",
    "two\nlines",
    "\t=A1",
    "'=x",
    "=x",
    "β-CD",
]
AWKWARD += ["-O2", "1,5", "a;b", "a|b", '5" disc', "10%", "TRUE", "NA", "```", "2024-01-02", "1.10"]
WORDS = st.sampled_from(AWKWARD) | st.text("01.,;|#=' \t\n\"eE-%aé\x07", min_size=1, max_size=5)
LEVELS = st.lists(WORDS.filter(tidy), min_size=2, max_size=4, unique_by=tidy) | st.lists(
    st.sampled_from([0, 1, -2, 0.1 + 0.2, 1.125, 1e-7, 1234, 2.5e20]),
    min_size=2,
    unique=True,
    max_size=4,
)
DIALECTS = st.builds(
    Dialect, st.sampled_from(",;\t"), st.just("\n"), st.sampled_from(["ascii", "cp1252"])
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(LEVELS, LEVELS, DIALECTS, st.sampled_from([".csv", ".xlsx"]))
@example(["0", ";;;"], ["1", ";0;"], Dialect("\t"), ".csv")
@example(AWKWARD, [1, 2], Dialect(), ".xlsx")
@example(AWKWARD, [1, 2], Dialect(";", "\r\n", "cp1252"), ".csv")
def test_whatever_is_written_reads_back_the_same(tmp_path_factory, first, second, dialect, suffix):
    space, path = Space.of({"a": first, "b": second}), tmp_path_factory.getbasetemp() / f"p{suffix}"
    state = read_state(None, space, None, column="y")
    state.table.sheet.dialect = dialect
    points = np.array(list(product(*map(range, space.sizes))), dtype=space.dtype)
    Plate(state, points, {}).save(path)
    assert measurements(read_sheet(path), space, column="y").points.tolist() == points.tolist()


@pytest.mark.parametrize("codes", [["0120", "00123", "7"], ["1E5", "2E5", "x"]])
def test_a_workbook_keeps_codes_as_text_and_numbers_as_numbers(codes, saved, tmp_path):
    lines = [
        f"{code},{share},{dose},1"
        for code, share, dose in product(codes, ["5%", "12.5%"], [1, 2.5])
    ]
    state = read_state(saved("\n".join(["lot,share,dose,y", *lines])), None, None)
    Plate(state, state.table.points, {}).save(tmp_path / "p.xlsx")
    rows = [row[:3] for row in openpyxl.load_workbook(tmp_path / "p.xlsx").active.values][1:]
    assert [(str(a), b, c) for a, b, c in rows] == list(product(codes, [0.05, 0.125], [1, 2.5]))
    assert read_state(tmp_path / "p.xlsx", None, None).table.space == state.table.space
