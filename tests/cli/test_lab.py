"""`suggest` on sheets as people keep them."""

import csv
import io
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import eda
from eda.network.fit import Network

GOAL = '--objective yield:max --require "purity >= 95"'
LIGANDS = {"XPhos": 5, "dppf": 9, "BINAP": 1, "PPh3": 3}
GRID = list(product(LIGANDS, ["THF", "water"], [20, 40, 60, 80]))
SOME = [GRID[k] for k in np.random.default_rng(0).permutation(len(GRID))[:18]]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def sheet(header, rows):
    Path("r.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))


def outcomes(metal, heat):
    return round({"Cu": 0.4, "Pd": 0.8}[metal] * heat, 1), round(101 - heat / 12, 1)


def coupling(ligand, solvent, heat):
    return LIGANDS[ligand] * 5 + (solvent == "THF") * 4 + heat / 10


@pytest.fixture
def typed(walsh):
    heats = np.random.default_rng(0).uniform(30, 110, 14).round(1).tolist()
    rows = [
        (m, h, round(h * 1.8 + 32, 1), *outcomes(m, h))
        for m, h in zip(["Cu", "Pd"] * 7, heats, strict=True)
    ]
    rows[0] = (*rows[0][:-1], "")
    sheet(
        "metal,heat,°F,yield,purity", [("", "°C", "", "%", "%"), *rows, ("Cu", 50, 122, "TBD", "")]
    )
    return heats


@pytest.fixture
def few(walsh):
    """Too few rows for cross-validation, which is most of a command's time."""
    rows = zip(["Cu", "Pd"] * 2, [35.5, 52.1, 74.3, 98.6], strict=True)
    sheet("metal,temp,yield,purity", [(*row, *outcomes(*row)) for row in rows])


@pytest.fixture
def listed(walsh):
    sheet(
        "ligand,CAS,solvent,heat,yield",
        [(a, f"{LIGANDS[a]}-0", b, c, coupling(a, b, c)) for a, b, c in SOME],
    )


def test_three_rounds_with_two_results_and_typed_temperatures(walsh, typed):
    for _ in range(3):
        done = walsh(f"suggest r.csv {GOAL} --count 3")
        with Path("r.csv").open("a") as file:
            for row in rows_of(done.stdout):
                heat = float(row["heat"])
                assert min(typed) <= heat == round(heat, 1) <= max(typed)
                assert float(row["°F"]) == pytest.approx(heat * 1.8 + 32, abs=0.11)
                row["yield"], row["purity"] = outcomes(row["metal"], heat)
                assert float(row["predicted_purity"]) == pytest.approx(row["purity"], abs=0.5)
                assert float(row["chance_of_meeting"][:-1]) < 50 or row["purity"] >= 94.9
                print(*row.values(), sep=",", file=file)  # with the predictions, and no header
    said = done.stderr
    best = float(said.partition("Best row     yield ")[2].partition(",")[0])
    assert 57 <= best <= 58.1  # Pd at 72 °C
    assert all(words in said for words in ("20 results", "no purity on line 3", "1 with no result"))


def test_a_trade_off_and_a_requirement_that_no_row_meets(walsh, few):
    done = walsh("suggest r.csv --objective yield:max --objective purity:max --report p.html")
    assert "These are guesses" in done.stderr
    assert "Trade-off" in done.stderr
    assert list(rows_of(done.stdout)[0])[-1] == "predicted_purity_high"
    assert Path("p.html").read_text().count("<img") == 1
    said = walsh('suggest r.csv --column yield --require "purity > 99.9%"').stderr
    assert "the nearest misses purity > 99.9" in said


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("", 1, "yield or purity; name it with --column, or name several with --objective"),
        ("--column yield --column purity", 2, "use --objective and --require"),
        ("--objective yield", 2, "yield:max or yield:min"),
        ("--objective yeild:max", 1, "no column 'yeild'"),
        ("--objective yield:max --minimize", 2, "leave out"),
        ('--require "purity > 9"', 1, "needs an objective"),
        ('--column yield --require "purity > baseline"', 2, "needs a --baseline"),
        ("--column yield --same oven", 1, "choose from metal, heat"),
        ("--column yield --same heat=500", 1, "not a number from"),
        ("--column yield --exclude metal=Ag", 1, "not among its levels"),
        ("--column yield --exclude heat=50", 1, "to narrow a range, use --space"),
        ("--column yield --exclude metal=Cu --exclude metal=Pd", 1, "leaves no metal"),
        ("--objective yield:max --objective heat:min --include heat", 2, "heat is a variable"),
    ],
)
def test_a_wrong_option_is_named(options, status, message, walsh, typed):
    assert message in " ".join(walsh(f"suggest r.csv {options}", status).stderr.split())


def test_the_goal_may_be_in_the_space_file(walsh, write):
    variables = '[variables]\nmetal = ["Cu", "Pd"]\nheat = { real = [30, 110], step = 0.5 }'
    write("s.toml", f'require = ["purity >= 95"]\n[objectives]\nyield = "max"\n{variables}')
    rows = rows_of(walsh("suggest --space s.toml --count 8").stdout)
    assert list(rows[0])[:4] == ["metal", "heat", "yield", "purity"]
    assert sorted(min(int(float(row["heat"]) - 30) // 20, 3) for row in rows) == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
        3,
    ]


def test_the_best_row_is_in_the_space_or_says_that_it_is_not(walsh, write, few):
    write("s.toml", '[variables]\nmetal = ["Ru", "Ir"]\ntemp = [40, 60]')
    done = walsh("suggest r.csv --column yield --space s.toml")
    assert {row["metal"] for row in rows_of(done.stdout)} == {"Ru", "Ir"}
    assert "(line 5, outside the space)" in done.stderr
    write("s.toml", '[variables]\nmetal = ["Cu"]\ntemp = { real = [30, 100], step = 5 }')
    said = walsh("suggest r.csv --column yield --space s.toml --count 1").stderr
    assert "29.7 at metal=Cu, temp=74.3 (line 4)" in said
    assert "temp has levels" not in said


def test_earlier_data_may_have_several_outcomes(typed):
    space = {"metal": ["Cu", "Pd"], "heat": eda.real(30, 110)}
    goal = {"objectives": {"yield": "max"}, "require": ["purity >= 95"]}
    result = eda.Optimizer(space, data="r.csv", **goal).result
    assert result.x == {"metal": "Pd", "heat": max(h for h in typed[1::2] if h <= 72)}


def test_one_fit_chooses_and_predicts(walsh, listed, monkeypatch):
    sizes, fit = [], Network.fit
    monkeypatch.setattr(
        Network,
        "fit",
        lambda *given, **options: sizes.append(len(given[1])) or fit(*given, **options),
    )
    walsh("suggest r.csv --same heat")
    assert sizes.count(len(SOME)) == 1  # the others are its cross-validation


@pytest.mark.parametrize("same", ["heat", "Heat=40"])
def test_a_plate_at_one_level_and_without_another(same, walsh, listed):
    done = walsh(f"suggest r.csv --count 2 --same {same} --exclude ligand=DPPF")
    rows = rows_of(done.stdout)
    assert len(rows) == 2
    assert {row["heat"] for row in rows} == {same.partition("=")[2] or rows[0]["heat"]}
    assert all(
        row["ligand"] != "dppf" and row["CAS"] == f"{LIGANDS[row['ligand']]}-0" for row in rows
    )
    assert "best dppf (" in done.stderr


@pytest.mark.parametrize("kind", ["few", "listed"])
def test_a_requirement_may_bound_a_variable(kind, walsh, request):
    request.getfixturevalue(kind)
    Path("r.csv").write_text(Path("r.csv").read_text().replace("heat", "temp"))
    done = walsh('suggest r.csv --column yield --require "temp < 60" --count 2')
    assert [float(row["temp"]) < 60 for row in rows_of(done.stdout)] == [True, True]
    assert float(done.stderr.partition("temp=")[2].split()[0]) < 60  # the best row


def test_a_range_is_held_equal(walsh, few):
    first, second = rows_of(walsh("suggest r.csv --column yield --same temp --count 2").stdout)
    assert first["temp"] == second["temp"]


def test_mixtures_and_conditions_are_kept(walsh):
    parts = np.random.default_rng(0).multinomial(20, [1 / 3] * 3, 16) * 5
    rows = [
        (*own, *[("none", ""), ("egg", 1), ("egg", 2)][k % 3], own[0] / 7 - k % 3)
        for k, own in enumerate(parts)
    ]
    sheet("a,b,c,binder,count,taste", rows)
    new = rows_of(walsh("suggest r.csv --count 12").stdout)
    assert [sum(int(row[part]) for part in "abc") for row in new] == [100] * 12
    assert all((row["binder"] == "none") == (row["count"] == "") for row in new)
    assert any(row["binder"] == "none" for row in new)
    free = rows_of(walsh("suggest r.csv --no-rules --count 4").stdout)
    assert any(sum(int(row[part]) for part in "abc") != 100 for row in free)


def test_a_part_of_a_mixture_is_rated_in_place_of_the_others(walsh):
    parts = [(a, b, 100 - a - b) for a in range(0, 101, 20) for b in range(0, 101 - a, 20)]
    sheet("a,b,c,taste", [(*own, own[0] / 2 + 20) for own in parts])
    assert "best 100 (70); worst 0 (20)" in walsh("suggest r.csv --count 1").stderr


def test_a_sheet_may_list_its_own_candidates(walsh):
    values = {row: coupling(*row) for row in SOME[:10]} | {SOME[10]: "running"}
    sheet(
        "id,ligand,solvent,heat,yield",
        [(f"v{k}", *row, values.get(row, "")) for k, row in enumerate(GRID)],
    )
    assert "add --candidates r.csv" in walsh("suggest r.csv").stderr
    rows = rows_of(walsh("suggest r.csv --candidates r.csv --count 99").stdout)
    assert {GRID[int(row["id"][1:])] for row in rows} == set(GRID) - set(values)


def test_a_mistyped_level_is_named_and_not_suggested(walsh, listed):
    sheet(
        "ligand,solvent,heat,yield",
        [*((*row, coupling(*row)) for row in SOME), ("XPhso", "THF", 20, 31)],
    )
    done = walsh("suggest r.csv --count 99")
    assert "line 20, the only ligand 'XPhso': is it 'XPhos'?" in done.stderr
    assert "XPhso" not in done.stdout


def test_a_page_keeps_text_as_text(walsh, listed):
    Path("r.csv").write_text(Path("r.csv").read_text().replace("dppf", "<b>"))
    for command in ("suggest", "learn"):
        walsh(f"{command} r.csv --report {command}.html")
        page = Path(f"{command}.html").read_text()
        assert '<th scope="row">&lt;b&gt;</th>' in page
        assert "<b>" not in page
        assert page.count("<img") == 1


def test_a_plate_with_any_result_is_not_overwritten(walsh, few):
    walsh(command := f"suggest r.csv {GOAL} --count 1 --out next.xlsx")
    walsh(command)
    book = openpyxl.load_workbook("next.xlsx")
    for result, message in ((97, "results for 1 row"), ("97 or so", "cannot be compared")):
        book.active["D2"] = result
        book.save("next.xlsx")
        assert message in walsh(command, 2).stderr
