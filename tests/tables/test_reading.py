import gzip
from itertools import product

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eda
import problems
from eda.space.space import Space
from eda.tables.frames import frame_points
from eda.tables.measurements import measurements, read_measurements
from eda.tables.sheet import read_sheet
from problems.space_file import Declared

CUBE = [",".join(bits) for bits in product("01", repeat=3)]
GRID = [f"{metal},{heat}" for metal in ("Cu", "Ni", "Pd") for heat in (20, 40, 60)]


def table(header, rows, before=None, after=None):
    """Rows with the values 1.5, 2.5, ..., and further cells before and after them."""
    lines = [
        ",".join(map(str, [*([before[k]] if before else []), row, k + 1.5]))
        + (f",{after[k]}" if after else "")
        for k, row in enumerate(rows)
    ]
    return "\n".join([header, *lines, ""])


@pytest.mark.parametrize("label", ["#6 again", "#N/A", "#6", '"two\nlines"', '5" disc'])
def test_no_label_loses_its_row(label, saved):
    labels = ["s1", "s2", label, "s4", "s5", "s6", "s7", "#8"]
    read = problems.load_table(saved(table("tube,a,b,c,y", CUBE, labels)))
    assert (read.names, len(read.y), read.y.max()) == (("a", "b", "c"), 8, 8.5)


@pytest.mark.parametrize("last", ["", "fine", 'fine"', '"fine"'])
@pytest.mark.parametrize("row", [0, 5, 6])
def test_an_open_quotation_mark_is_refused_at_its_line(row, last, saved):
    notes = [""] * 7 + [last]
    notes[row] = '"cloudy'
    with pytest.raises(ValueError, match=f"line {row + 2}: a quotation mark is left open"):
        problems.load_table(saved(table("a,b,c,y,note", CUBE, after=notes)))


@pytest.mark.parametrize("delimiter", "\t ,")
@pytest.mark.parametrize("result", ["fitness", "yield"])
def test_row_names_as_r_writes_them(delimiter, result, saved):
    text = (
        f'"a" "b" "{result}" "sd"\n"1" 0 0 1.5 0.4\n"2" 0 1 7.5 0.2\n"3" 1 0 2.5 0.3\n"4" 1 1 5 0.1'
    )
    problem = problems.load(saved(text.replace(" ", delimiter)))
    assert (problem.names, problem.quantity, problem.optimum) == (("a", "b"), result, 7.5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(1, 9),
            st.sampled_from(["# a remark", "#0,1,1,9", "a,b,c,y", "0,1,1,", "1,0,1,NA", "0,0,0,3"]),
        ),
        max_size=4,
    ),
    st.booleans(),
)
def test_every_line_is_used_or_reported(tmp_path_factory, extras, title):
    lines = table("a,b,c,y", CUBE).splitlines()
    for at, line in extras:
        lines.insert(at, line)
    path = tmp_path_factory.mktemp("lines") / "t.csv"
    path.write_text("Trial 7\n" * title + "\n".join(lines))
    read = problems.load_table(path)
    notes = " ".join(note.partition(")")[0] for note in read.notes).replace(",", " ").split()
    reported = [int(word) for word in notes if word.isdecimal()]
    assert len(set(reported)) + len(read.y) == len(lines) + title - 1


@pytest.mark.parametrize(
    ("header", "before", "after"),
    [
        ("metal,heat,y", None, None),
        ("flask,metal,heat,y", [f"f{k}" for k in range(9)], None),
        ("n,metal,heat,y", range(1, 10), None),
        ("Rep. no,metal,heat,y", [1, 2] * 5, None),
        ("plate,metal,heat,y", [1, 1, 1, 2, 2, 2, 3, 3, 3], None),
        ("mass,metal,heat,y", [0.3, 0.7, 0.3, 0.2, 0.9, 0.5, 0.3, 0.1, 0.5], None),
        ("lab,metal,heat,y", ["north"] * 9, None),
        ("metal,heat,y,seen", None, ["", "dark", "", "", "dark", "", "wet", "", ""]),
        ("metal,heat,y,look", None, ["good", "bad", "fair"] * 3),
        ("metal,heat,y,y_sd", None, [0.1, 0.2] * 5),
    ],
)
def test_levels_are_variables_and_other_columns_are_named(header, before, after, saved):
    path = saved(table(header, GRID, before, after))
    problem = problems.load(path)
    assert problem.space == Space.of({"metal": ["Cu", "Ni", "Pd"], "heat": [20, 40, 60]})
    assert (problem({"metal": "Ni", "heat": 20}), problem.optimum) == (4.5, 9.5)
    assert problem.true_model().predict({"metal": "Pd", "heat": 40}) == pytest.approx(8.5)
    assert problems.load_table(path).X[3].tolist() == ["Ni", 20]
    for name in set(header.split(",")) - {"metal", "heat", "y"}:
        assert any(note.endswith(name) for note in problem.notes)


def test_replicates_of_a_genotype(saved):
    rows = [f"{gene},{k}" for gene in ("00", "01", "11", "10") for k in (1, 2)]
    problem = problems.load(saved(table("genotype,replicate,y", rows)))
    assert (problem.n, problem([1, 0]), problem.optimum) == (2, 8, 8)


def test_each_letter_of_a_sequence_that_varies_is_a_variable(saved):
    read = problems.load_table(saved(table("sequence,y", ["AKV", "GKV", "CKL", "AKL"])))
    assert (read.names, read.X[2].tolist()) == (("sequence[0]", "sequence[2]"), ["C", "L"])


@pytest.mark.parametrize("option", [{}, {"ignore": ["lot"]}])
def test_no_optimum_is_claimed_over_a_column_that_may_matter(option, saved):
    lots = ["p"] * 8 + ["q"] * 8 if option else [f"L{k}" for k in range(16)]
    problem = problems.load(saved(table("lot,a,b,c,y", CUBE * 2, lots)), **option)
    assert problem.optimum is None
    assert problem.notes[-1].endswith("differ in lot")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("metal,heat,y,by", GRID * 2, after=["Al", "Bo", "Cy", "Di"] * 5), "'by' may be"),
        (table("metal,heat,y", [*GRID, "cu,20"]), "line 11: the column 'metal'.*'cu'"),
        (table("metal,heat,y", [*GRID, "Ｃｕ.,20"]), "line 11: the column 'metal'"),
        (table("metal,heat,y", [*GRID, "Cu,4O"]), "line 11: the column 'heat'.*'4O'"),
        (table("salt,metal,heat,y", GRID, ["", "K", "Na"] * 3), "line 2: the column 'salt'"),
        (table("a,b,c,y", [*CUBE * 2, "0,2,1"]), "line 18: the column 'b'.*'2'"),
    ],
)
def test_a_doubtful_column_is_refused_until_an_option_settles_it(text, message, saved):
    path = saved(text)
    with pytest.raises(ValueError, match=f"{message}.*--include .* --ignore") as refusal:
        problems.load_table(path)
    doubtful = str(refusal.value).split("'")[1]
    assert doubtful in problems.load_table(path, include=[doubtful]).names
    assert doubtful not in problems.load_table(path, ignore=[doubtful]).names


def test_a_second_result_is_pointed_out(saved):
    path = saved(table("metal,heat,y,purity", GRID, after=range(90, 99)))
    assert "for y, use --column" in problems.load_table(path).notes[0]
    assert problems.load_table(path, column="y").names == ("metal", "heat")


def test_amounts_with_a_unit_are_ordered(saved):
    space = problems.load(saved(table("dose,y", ["10 mM", "5 mM", "0.5 mM"] * 2))).space
    assert (space.levels, space.ordered.tolist()) == ((("0.5 mM", "5 mM", "10 mM"),), [True])


def test_a_run_needs_every_combination(saved):
    with pytest.raises(ValueError, match="has 8 of the 3 × 3 rows"):
        problems.load(saved(table("metal,heat,y", GRID[:-1])))


def test_a_run_needs_no_row_that_is_not_feasible(saved):
    path = saved(table("a,b,c,y", ["1,0,0", "1,1,0", "0,1,0", "0,0,1"]))
    assert problems.load(path, space=Declared(constraints=(eda.exactly(1),))).optimum == 4.5
    with pytest.raises(ValueError, match=r"3 of the feasible rows.*none for a=0, b=0, c=0"):
        problems.load(path, space=Declared(constraints=(eda.at_most(1),)))


def test_an_encoding_can_be_named(saved):
    path = saved("温度、,b,y\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n".encode("cp932"))
    assert problems.load(path, encoding="cp932").names[0] == "温度、"
    for encoding in (None, "utf-8", "no such"):
        with pytest.raises(ValueError, match="--encoding"):
            problems.load(path, encoding=encoding)


def test_a_workbook_is_read_from_its_first_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for name, gain in (("May", 1), ("June", 10)):
        sheet = book.create_sheet(name)
        for row in [[], [None, "on", "heat", "y"], *product([None], [False, True], [1, 2.5, 4])]:
            sheet.append([*row, gain * row[2]] if len(row) == 3 else row)
    book.save(path := tmp_path / "t.xlsx")
    may, june = problems.load(path), problems.load(path, sheet="June")
    assert (may.space.levels[1], may.optimum, june.optimum) == ((1, 2.5, 4), 4, 40)
    assert "--sheet" in may.notes[0]


@pytest.mark.parametrize(
    ("name", "start", "more", "options"),
    [
        ("f.cnf", "p cnf 2 1\n1 0\n", "2 0\n", {}),
        ("f.cnf", "p cnf 2 0\n0\n", "0\n", {}),
        ("f.wcnf", "p wcnf 2 1\n1 1 0\n", "1 2 0\n", {}),
        ("f.mc", "2 1\n1 2 1\n", "1 2 1\n", {}),
        ("f.sparse", "2 1\n1 2 1\n", "1 2 1\n", {}),
        ("f.qubo", "p qubo 0 2 1 0\n0 0 1\n", "0 1 1\n", {}),
        ("f.txt", "1\n2 0\n", "2 0\n", {"format": "orlib"}),
        ("f.csv", "a,y\n0,1\n", "0,1,1\n", {}),
    ],
)
def test_a_file_longer_than_its_header_says_is_read_no_further(
    name, start, more, options, saved, monkeypatch
):
    monkeypatch.setattr("eda.tables.files.SAMPLED_BYTES", 2**13)
    cut_short = gzip.compress((start + more * 50_000).encode())[:-9]  # an error, if it is reached
    with pytest.raises(ValueError, match=r"line 3: .*header"):
        problems.load(saved(cut_short, name + ".gz"), **options)


def test_a_table_is_matched_to_a_space_by_name(saved):
    space = Space.of({"on": [False, True], "dose": [0.1 + 0.2, 1, 2], "salt": ["K", "Na", None]})
    path = saved("id;Salt;y;dose;on\np;na;1,5;0,3;yes\nq;;2;1,0;FALSE\nr;K;;2;1\n")
    points, values = read_measurements(path, space)
    assert (space.encode(points).tolist(), values.tolist()) == ([[1, 0, 1], [0, 1, 2]], [1.5, 2])
    with pytest.raises(ValueError, match="line 2: 'l' in the column 'dose' is not among"):
        read_measurements(saved("salt,y,dose,on\nK,1,l,1\n"), space)
    with pytest.raises(ValueError, match="there is no column 'dose'"):
        read_measurements(saved("salt,y,on\nK,1,1\n"), space)


def test_bits_are_matched_by_name_or_else_in_order(saved):
    path = saved("heat,salt,y\nlow,0,1\nhigh,0,2\nlow,1,3\n")
    assert read_measurements(path, Space.of(2))[0].tolist() == [[0, 0], [1, 0], [0, 1]]
    named = Space.of(2, ["salt", "heat=high"])
    assert read_measurements(path, named)[0].tolist() == [[0, 0], [0, 1], [1, 0]]
    with pytest.raises(ValueError, match="expected 3 columns of two levels"):
        read_measurements(path, Space.of(3))


def test_a_data_frame_is_matched_by_name():
    frame = pytest.importorskip("pandas").DataFrame(
        {"y": [1.234, np.nan, 3], "heat": [1, 0, 0], "salt": [0, 0, 1]}
    )
    space = Space.of(2, ["salt", "heat"])
    points, values = read_measurements(frame, space)
    assert (points.tolist(), values.tolist()) == ([[0, 1], [1, 0]], [1.234, 3])
    with pytest.raises(ValueError, match="may be in y or cost"):
        read_measurements(frame.assign(cost=[5, 6, 8]), space)


def test_dicts_give_their_own_space():
    rows = [{"heat": "high", "n": 8}, {"n": 2, "heat": "low"}, {"heat": "low", "n": 16}]
    space, points = frame_points(rows)
    assert (space.levels, space.decode_all(points)) == ((("low", "high"), (2, 8, 16)), rows)
    assert frame_points({"a": [0, 1], "b": [1, 1]})[0] == Space.of(2, ["a", "b"])
    with pytest.raises(ValueError, match="'n' has no value in row 1"):
        frame_points({"n": [1, np.nan]})


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,b,y\n0.5,1000000,1\n2,1000000,2\n0.5,2500000,3\n", ("a=2", "b=2.5e+06")),
        ("0,0,1,0,2\n1,1,1,1,3\n0,1,0,0,4\n", tuple(f"column {k}" for k in range(1, 5))),
        ("a b c y\n1 0 0 0 1\n2 1 1 0 2\n3 0 1 1 2\n", ("a", "b", "c")),
        ("Date,2024\nid,a,y\np,0,1\nq,1,2\nr,1,3\n", ("a",)),
    ],
)
def test_small_tables_of_two_levels_keep_their_names_and_rows(text, names, saved):
    read = problems.load_table(saved(text))
    assert (read.names, len(read.y)) == (names, 3)


def test_a_table_without_a_header_keeps_its_first_row(saved):
    read = measurements(read_sheet(saved(table("", GRID))))
    assert (read.space.labels, len(read.values)) == (("column 1", "column 2"), 9)
