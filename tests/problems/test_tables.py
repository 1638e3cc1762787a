import pytest

import problems

CLEAN = "a,b,yield\n0,0,1.5\n0,1,-2\n1,0,3000.25\n1,1,4\n"
VALUES = [1.5, -2, 3000.25, 4]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        EUROPEAN,
        "sep=;\n" + EUROPEAN.replace("3000", "3.000"),
        "Trial 7, second try\n\n" + EUROPEAN,
        "Trial 7,,\n,,\n" + CLEAN + ",,\n",
        "Date:,2024\n" + CLEAN,
        "# one, two, three\n" + CLEAN,
        "# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("3000.25", '"3,000.25"').replace("-", "−"),
        ",a,b,yield\n0,0,0,1.5\n1,0,1,-2\n2,1,0,3000.25\n3,1,1,4\n",
        "#,a,b,yield\n1,0,0,1.5\n2,0,1,-2\n3,1,0,3000.25\n4,1,1,4\n",
        "a;b;yield\n0,0;0,0;1,5\n0,0;1,0;-2,0\n1,0;0,0;3000,25\n1,0;1,0;4,0\n",
        "a,b,yield\nFALSE,no,1.5\nfalse,Yes,-2\nTrue,NO,3000.25\nTRUE,yes,4\n",
        "a,b,yield,remarks\n0,0,1.5,x; y\n0,1,-2,p; q\n1,0,3000.25,\n1,1,4,r; s\n",
        "a,b,yield\nN,n,1.5%\nN,y,-2%\nY,n,3000.25%\nY,y,4%\n",
        'a,b,yield\n0,0,$1.50\n0,1,-$2.00\n1,0,"$3,000.25"\n1,1,$4.00\n',
        "a;b;yield\n0;0;1,50 €\n0;1;-2,00 €\n1;0;3.000,25 €\n1;1;4,00 €\n",
        " Fitness ,a,b\n1.5,0,0\n-2,0,1\n3000.25,1,0\n4,1,1\n",
    ],
)
def test_tables_as_people_save_them(text, read, all_values):
    problem = read("t.csv", text)
    assert (problem.names, all_values(problem), problem.optimum) == (("a", "b"), VALUES, 3000.25)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (CLEAN.partition("\n")[2], ("column 1", "column 2")),
        (CLEAN.replace("a,b,yield", "1,2,3"), ("1", "2")),
        ("heat,pH,y\nlow,9,1.5\nlow,10,-2\nhigh,9,3000.25\nhigh,10,4\n", ("heat=high", "pH=10")),
        ("a,b,y\n-1,A,1.5\n-1,T,-2\n1,A,3000.25\n1,T,4\n", ("a=1", "b=T")),
        ("a,b,y\n5%,Pd,1.5\n5%,Pt,-2\n10%,Pd,3000.25\n10%,Pt,4\n", ("a=10%", "b=Pt")),
        ("gene,y\n00,1.5\n01,-2\n10,3000.25\n11,4\n", ("gene[0]", "gene[1]")),
    ],
)
def test_names_say_what_one_means(text, names, read, all_values):
    problem = read("t.csv", text)
    assert (problem.names, all_values(problem)) == (names, VALUES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_names_keep_their_accents(encoding, read):
    assert read("t.csv", "µ,Größe,y\n0,0,1\n0,1,2\n1,0,3\n1,1,4".encode(encoding)).names == (
        "µ",
        "Größe",
    )


def test_utf_8_is_never_taken_for_another_encoding(read):
    assert read("t.csv", "°C,Δt,y\n0,0,1\n0,1,2\n1,0,3\n1,1,4".encode()).names == ("°C", "Δt")


def test_column_and_direction(read, all_values):
    problem = read("t.csv", "a,Cost,fitness\n0,7,1\n1,5,1\n", column="cost", maximize=False)
    assert (all_values(problem), problem.optimum, problem.minimize) == ([7, 5], 5, True)


def test_repeated_rows_are_averaged_for_a_run_and_kept_for_a_fit(read, all_values):
    assert all_values(read("t.csv", CLEAN + "1,1,6\n"))[-1] == 5
    assert read("t.csv", CLEAN + "1,1,6\n", problems.load_table).y.tolist() == [*VALUES, 6]


def test_what_is_left_out_is_said(read):
    text = "id,a,b,y\np,0,0,1\nq,0,1,NA\nr,1,0,3\ns,1,1,4\nt,1,1,\n"
    table = read("t.csv", text, problems.load_table)
    assert (table.X.tolist(), table.y.tolist()) == ([[0, 0], [1, 0], [1, 1]], [1, 3, 4])
    assert [note.rpartition(": ")[2] for note in table.notes] == ["id", "2"]
    with pytest.raises(ValueError, match=r"3 of the 2\^2 rows.*walsh-eda learn"):
        read("t.csv", text)


def test_a_variable_taken_for_the_fitness_is_pointed_out(read):
    table = read("t.csv", "y,a,b\n1,0,0\n2,0,1\n3,1,0\n4,1,1\n", problems.load_table)
    assert "--column" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "not a table"),
        ("a,b,y\n", {}, "line 1: no rows follow"),
        (CLEAN, {"column": "z"}, "no column 'z'; choose from a, b, yield"),
        (CLEAN.replace("a,b", "a,a"), {}, "two columns are named 'a'"),
        (CLEAN + "1,O,5\n", {}, "line 6: the column 'b' holds 0 or 1 in other rows, but 'O'"),
        (CLEAN + ",1,5\n", {}, "line 6: the column 'a'"),
        (CLEAN + "1,1,5,5\n", {}, "line 6: this row has 4 cells"),
        (CLEAN + "1,1,#DIV/0!\n", {}, "line 6: '#DIV/0!' in the column 'yield' is not a number"),
        (EUROPEAN + "1;1;5.5\n", {}, "line 6: '5.5'"),
        ('a,y\n0,"1,234"\n1,12\n', {}, "line 2: '1,234' may have decimals or thousands"),
        ("a;y\n0;1.234\n1;12\n", {}, "line 2: '1.234' may have decimals or thousands"),
        ("a;y\n0;1.234 €\n1;12 €\n", {}, "line 2: '1.234 €' may have decimals or thousands"),
        ("a,y\n0,70%\n1,0.8\n1,75%\n0,NA\n", {}, "line 3: '0.8' .* not a number like the others"),
        (CLEAN + "1,1,5$5\n", {}, r"line 6: '5\$5'"),
        ("a,y\n1,5\n2,6\n3,7\n", {}, "no column but 'y' has levels that repeat"),
        ("gene,y\n0,1\n1,2\n10,3\n11,4\n", {}, "line 2: .*leading zeros"),
    ],
)
def test_a_broken_or_ambiguous_table_is_refused(text, options, message, read):
    with pytest.raises(ValueError, match=rf"t\.csv.*{message}"):
        read("t.csv", text, **options)


@pytest.mark.parametrize("load", [problems.load, problems.load_table])
def test_a_workbook_is_to_be_saved_as_csv(load, read):
    with pytest.raises(ValueError, match=r"t\.xlsx is a workbook; save its sheet as CSV"):
        read("t.xlsx", b"PK\3\4\0\0", load)
