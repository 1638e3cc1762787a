import csv
import io
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import pytest

METALS, HEATS, DOSES = ["Cu", "=Ni", "-Pd", "Zn"], [20, 40, 60, 80], [0.5, 1.5, 2.5]
SPACE = f"[variables]\nmetal = {METALS}\nheat = {HEATS}\ndose = {DOSES}\n"
GRID = list(product(METALS, HEATS, DOSES))
SOME = [GRID[k] for k in np.random.default_rng(0).permutation(len(GRID))[:20]]


def measure(metal, heat, dose):
    return [3, 9, 1, 5][METALS.index(metal)] + float(heat) / 20 + float(dose) / 4


def rows_of(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def settings(row):
    return row["metal"].lstrip("'"), int(row["heat"]), float(str(row["dose"]).replace(",", "."))


@pytest.fixture
def results(write):
    lines = [f"w{k},north,{m},{h},{d},{measure(m, h, d)}," for k, (m, h, d) in enumerate(SOME)]
    write("r.csv", text := "\n".join(["well,lab,metal,heat,dose,yield,notes", *lines, ""]))
    return text


@pytest.mark.parametrize("sign", [1, -1])
def test_a_plate_has_new_good_rows_in_the_same_columns(sign, walsh, results):
    said = walsh("suggest r.csv --count 4 --out next.csv" + " --minimize" * (sign < 0)).stdout
    rows = rows_of(Path("next.csv").read_text())
    assert list(rows[0])[:8] == [*rows_of(results)[0], "predicted"]
    assert {(row["well"], row["lab"], row["yield"]) for row in rows} == {("", "north", "")}
    left = set(GRID) - set(SOME)
    assert len(set(map(settings, rows)) & left) == 4
    values = [measure(*settings(row)) for row in rows]
    assert max(sign * v for v in values) == max(sign * measure(*row) for row in left)
    for row, value in zip(rows, values, strict=True):
        assert (
            float(row["predicted_low"]) <= float(row["predicted"]) <= float(row["predicted_high"])
        )
        assert float(row["predicted"]) == pytest.approx(value, abs=1)
        assert row["metal"][0] not in "=-"
    assert "unseen rows well" in said
    assert "Matters      metal" in said
    assert Path("r.csv").read_text() == results


@pytest.mark.parametrize(
    ("delimiter", "mark", "encoding", "with_header"),
    [(",", ".", "utf-8", True), (";", ",", "cp1252", False), ("\t", ".", "utf-16", True)],
)
def test_rows_are_appended_as_they_come(delimiter, mark, encoding, with_header, walsh, results):
    text = results.replace(",", delimiter).replace(".", mark).replace("north", "Süd")
    Path("r.csv").write_text(text, encoding)
    walsh("suggest r.csv --count 5 --out next.csv")
    header, *lines = Path("next.csv").read_text(encoding).splitlines(keepends=True)
    first = list(map(settings, rows_of("".join([header, *lines]), delimiter)))
    lines[0] = lines[0].replace(delimiter * 3, f"{delimiter}{measure(*first[0])}{delimiter * 2}")
    lines[0] = lines[0].replace(".", mark)
    with Path("r.csv").open("a", encoding=encoding) as file:
        file.writelines([header] * with_header + lines)
    again = walsh("suggest r.csv --count 99")
    assert sorted([*SOME, *first, *map(settings, rows_of(again.stdout, delimiter))]) == sorted(GRID)
    assert all(word in again.stderr for word in ("21 results", "4 with no result", "not 99"))


def test_a_campaign_in_one_workbook(walsh, write):
    write("s.toml", SPACE + '[[constraints]]\nforbid = { metal = "Zn", heat = 80 }')
    walsh("suggest --space s.toml --column yield --count 12 --out r.xlsx")
    book = openpyxl.load_workbook("r.xlsx")
    first = [row[:3] for row in book.active.values][1:]
    assert {cell.data_type for cell in book.active["A"]} == {"s"}
    for levels, column in zip((METALS, HEATS, DOSES), zip(*first, strict=True), strict=True):
        assert all(abs(column.count(level) - 12 / len(levels)) <= 1 for level in levels)
    for line, row in enumerate(first, 2):
        book.active.cell(line, 4, measure(*row))
    book.save("r.xlsx")
    walsh("suggest r.xlsx --space s.toml --count 48 --out next.xlsx")
    rest = [row[:3] for row in openpyxl.load_workbook("next.xlsx").active.values][1:]
    assert Counter(first + rest) == Counter(row for row in GRID if row[:2] != ("Zn", 80))


def test_candidates_may_bring_new_levels_and_their_own_labels(walsh, write, results):
    metal, heat, dose = SOME[0]
    write(
        "c.csv", f"dose,heat,metal,well,yield\n0.5,99,Ag,p,7\n9,20,Cu,q,\n{dose},{heat},{metal},r,"
    )
    rows = rows_of(walsh("suggest r.csv --candidates c.csv").stdout)
    assert {(*settings(row), row["well"], row["yield"]) for row in rows} == {
        ("Ag", 99, 0.5, "p", ""),
        ("Cu", 20, 9, "q", ""),
    }
    write("c.csv", "metal,heat\nCu,20\nAg,40\n")
    assert (
        "c.csv, line 1: there is no column 'dose'"
        in walsh("suggest r.csv --candidates c.csv", 1).stderr
    )


def test_the_rules_of_a_table_are_kept_and_said(walsh, write):
    sizes = ("1,0,0", "0,1,0", "0,0,1")
    rows = [f"{size},{a},{b},{k}" for k, (size, a, b) in enumerate(product(sizes, "01", "01"))]
    write("t.csv", "\n".join(["s,m,l,zip,cache,seconds", *rows[:2], *rows[3:-1]]))
    kept = walsh("suggest t.csv")
    assert sorted(line[:9] for line in kept.stdout.splitlines()[1:]) == ["0,0,1,1,1", "1,0,0,1,0"]
    assert "exactly one of s=1, m=1, l=1" in kept.stderr
    assert len(rows_of(walsh("suggest t.csv --no-rules").stdout)) == 10
    assert {row["x"] for row in walsh("learn t.csv --json").json["promising"]} == {"00111", "10010"}
    assert len(walsh("learn t.csv --json --no-rules").json["promising"]) == 10


def test_strings_come_back_as_strings_and_replicates_are_not_suggested(walsh, write):
    write(
        "t.csv",
        "genotype,rep,y\n"
        + "".join(f"{g},{r},{g}.{r}\n" for g in ("000", "010", "100") for r in "12"),
    )
    assert [row["genotype"] for row in rows_of(walsh("suggest t.csv").stdout)] == ["110"]


def test_a_wild_value_is_named_by_its_line(walsh, write, results):
    write("r.csv", results + "w98,north,Cu,20,0.5,,\nw99,north,{},{},{},-999,\n".format(*SOME[0]))
    assert "line 23, far from the rest" in walsh("suggest r.csv").stderr
    assert "line 23, far from the rest" in walsh("learn r.csv").stdout
    found = walsh("learn r.csv --json").json
    best = max(set(GRID) - set(SOME), key=lambda row: measure(*row))
    assert (found["suspect_lines"], settings(found["promising"][0]["x"])) == ([23], best)


def test_nothing_that_was_measured_is_overwritten(walsh, write, results):
    Path("link.csv").symlink_to("r.csv")
    assert "would overwrite r.csv" in walsh("suggest r.csv --out link.csv", 2).stderr
    write("next.csv", "metal,heat,dose,yield\n{},{},{},5\n".format(*min(set(GRID) - set(SOME))))
    assert "results for 1 row" in walsh("suggest r.csv --out next.csv", 2).stderr


@pytest.mark.parametrize("labels", [(101, 102, 107), ("00", "01", "10")])
def test_a_label_of_digits_is_not_taken_for_a_result(labels, walsh, write):
    write("t.csv", "tube,a,b,yield\n{},0,0,1.5\n{},0,1,2.5\n{},1,0,4.5\n".format(*labels))
    assert walsh("suggest t.csv").stdout.splitlines()[1].startswith(",1,1,,")


def test_a_doubtful_result_must_be_named(walsh, write):
    write("t.csv", "a,b,yield,purity\n0,0,1.5,91\n0,1,2.5,95\n1,0,4.5,93\n")
    assert "yield or purity; name it with --column" in walsh("suggest t.csv", 1).stderr
    assert rows_of(walsh("suggest t.csv --column yield").stdout)[0]["purity"] == ""
