from itertools import product

import numpy as np
import pytest

import eda
from eda.space.space import Space
from eda.tables.roles import Role
from eda.tables.slips import near_misses

RNG = np.random.default_rng(0)
NOISE = RNG.random(200).round(2)
GRID = list(product(["bipy", "phen", "dppe", "salen"], ["MeCN", "EtOH", "DCM"], [0, 30, 70]))
SOME = [GRID[k] for k in RNG.permutation(len(GRID))[:24]]
MASS = {"bipy": 156.2, "phen": 180.2, "dppe": 398.4, "salen": 180.2}
TYPED = [
    (m, round(40 + 47 * a, 1), round(10 + 90 * b))
    for m, a, b in zip("ABC" * 7, NOISE, NOISE[50:], strict=False)
]


def measured(rows):
    return [(*row, round(100 * NOISE[-k], 1)) for k, row in enumerate(rows, 1)]


def named(table, role):
    return [table.sheet.name(column) for column in table.having(role)]


def test_columns_that_one_determines_are_one_variable(read):
    rows = measured([(MASS[a], f"no-{a[::-1]}", a, b, c) for a, b, c in SOME])
    header = "mass,ligand code,ligand,medium,heat,y"
    table = read(header, rows)
    assert table.space.labels == ("ligand", "medium", "heat")
    assert table.notes[-1].endswith("mass, ligand code")
    assert "mass" in read(header, rows, include=["mass"]).space.labels
    assert read(header, rows, rules=False).space.n == 5
    assert read(header, rows, space=table.space).sources == table.sources


@pytest.mark.parametrize(("cell", "remark"), [("", ""), ("n/a", ""), (1, " (except on line 2)")])
def test_one_cell_does_not_undo_a_description(cell, remark, read):
    rows = [(a, MASS[a] if k else cell, b, c) for k, (a, b, c) in enumerate(SOME)]
    assert read("ligand,mass,medium,heat,y", measured(rows)).notes[-1].endswith(f": mass{remark}")


@pytest.mark.parametrize("rows", [5, 10])
def test_chance_seldom_ties_columns(rows, read):
    rng, tied = np.random.default_rng(rows), 0
    for _ in range(40):
        table = read(
            "a,b,c,d,e,y", measured(rng.integers(1, [3, 4, 4, 5, 3], (rows, 5))), column="y"
        )
        tied += bool(table.sources or table.mixtures or table.space.conditions)
    assert tied <= 2


def test_a_name_for_each_combination_is_a_label(read):
    table = read("recipe,a,b,y", measured([(a + b, a, b) for a, b in product("PQR", "ST")] * 3))
    assert table.space.labels == ("a", "b")


@pytest.mark.parametrize(("digits", "total"), [(0, 100), (1, 100), (3, 1)])
def test_a_constant_sum_is_found_within_rounding(digits, total, read):
    parts = (total * np.random.default_rng(1).dirichlet([2] * 3, 15)).round(digits)
    rows = measured([(a, 20 + k % 3 * 10, b, c) for k, (a, b, c) in enumerate(parts.tolist())])
    table = read("sand,cure,lime,ash,strength", rows, column="strength")
    (mixture,) = table.mixtures
    assert (mixture.parts, mixture.total) == (("sand", "lime", "ash"), total)
    assert mixture.step == 10.0**-digits
    assert table.space.ranges.tolist() == [True, False, True, True]


def test_one_row_that_misses_the_sum_is_named(read):
    rows = [(a, b, 100 - a - b) for a, b in product(range(0, 60, 10), range(0, 50, 20))]
    (mixture,) = read("a,b,c,y", measured([*rows, (10, 20, 20)])).mixtures
    assert (mixture.total, mixture.slips.tolist()) == (100, [18])


@pytest.mark.parametrize("absent", ["", "-", "n/a", 0])
def test_a_column_that_is_empty_with_some_levels_is_conditional(absent, read):
    rows = [(a, absent if a == "bipy" else 1 + k % 3, b) for k, (a, b, _) in enumerate(SOME)]
    space = read("helper,much,medium,y", measured(rows)).space
    assert space.to_json()["variables"][1]["when"] == {"helper": ["dppe", "phen", "salen"]}
    assert space.levels[1] == (1, 2, 3)


def test_conditions_may_nest_and_have_two_parents(read):
    rows = {
        (
            a,
            b,
            c if a == "on" else "",
            d if (a, c) == ("on", "p") else "",
            e if a == b == "on" else "",
        )
        for a, b, c, d, e in product(["on", "idle"], ["on", "idle"], "pq", "123", "45")
    }
    variables = read("a,b,c,d,e,y", measured(sorted(rows))).space.to_json()["variables"]
    expected = [None, None, {"a": ["on"]}, {"c": ["p"]}, {"a": ["on"], "b": ["on"]}]
    assert [own.get("when") for own in variables] == expected


@pytest.mark.parametrize("suffix", ["", " °C", "%", "mM"])
def test_freely_typed_numbers_are_ranges_in_the_digits_typed(suffix, read):
    rows = measured([(m, f"{a}{suffix}", b) for m, a, b in TYPED])
    table, (_, a, b) = read("m,a,b,y", rows + rows[:9], column="y"), zip(*TYPED, strict=True)
    expected = {"a": eda.real(min(a), max(a), step=0.1), "b": eda.integer(min(b), max(b))}
    assert table.space == Space.of({"m": ["A", "B", "C"]} | expected)
    assert table.settings[1].spell(50.5) == f"50.5{suffix}"


def test_a_word_among_typed_numbers_is_refused(read):
    with pytest.raises(ValueError, match=r"line 23: the column 'a'.*'6O\.5'"):
        read("m,a,b,yield", measured([*TYPED, ("A", "6O.5", 30)]))


def test_the_columns_may_be_in_reverse(read):
    rows = [(k, *row[::-1]) for k, row in enumerate(measured(SOME))]
    for result in ("yield", "Tg"):
        table = read(f"n,{result},heat,medium,helper", rows)
        assert (table.quantity, table.rivals) == (result, [])
        assert table.space.labels == ("heat", "medium", "helper")


def test_other_results_are_known_by_name_by_their_gaps_or_as_parts_of_a_mean(read):
    folds = np.random.default_rng(2).integers(5, 9, (24, 3))
    rows = [(*row, *own, own.mean().round(2)) for row, own in zip(SOME, folds, strict=True)]
    assert named(table := read("a,b,c,u,v,w,all", rows), Role.RESULT) == ["u", "v", "w"]
    assert table.rivals == []
    rows = measured([(*row, NOISE[k]) for k, row in enumerate(SOME)])
    assert named(read("a,b,c,conversion,y", rows, column="y"), Role.RESULT) == ["conversion"]
    pending = [*rows, (*GRID[0], "", "")]
    assert named(read("a,b,c,u,y", pending, column="y"), Role.RESULT) == ["u"]
    assert read("a,b,c,u,y", rows, column="y").space.n == 4
    assert read("a,b,c,u,z", rows, column="z").notes[0].startswith("u is taken to be a variable")


def test_a_column_that_may_be_either_is_asked_about(read):
    rows = [
        (*row[:3], round(row[3] + 9 * NOISE[k], 1), row[3]) for k, row in enumerate(measured(SOME))
    ]
    with pytest.raises(ValueError, match="'u' may be a variable, or a result"):
        read("a,b,c,u,y", rows, column="y")
    assert read("a,b,c,u,y", rows, column="y", include=["u"]).space.ranges[3]


def test_the_trials_of_optuna(saved):
    optuna = pytest.importorskip("optuna")
    from eda.tables.measurements import measurements
    from eda.tables.sheet import read_sheet

    def objective(trial):
        kind = trial.suggest_categorical("kind", ["line", "tree"])
        depth = trial.suggest_int("depth", 1, 3) if kind == "tree" else 0
        trial.report(9.0, 0)
        if trial.number == 4:
            raise optuna.TrialPruned
        return depth + trial.suggest_float("rate", 1e-5, 1, log=True)

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(objective, 25)
    table = measurements(read_sheet(saved(study.trials_dataframe().to_csv())))
    depth, kind, rate = table.space.to_json()["variables"]
    assert (depth["when"], kind["levels"], rate["log"]) == (
        {"params_kind": ["tree"]},
        ["line", "tree"],
        True,
    )
    assert (table.quantity, table.notes[0]) == ("value", "skipped as unfinished trials: line 6")
    space = {
        "kind": kind["levels"],
        "depth": eda.when([1, 2, 3], kind="tree"),
        "rate": eda.real(0, 1),
    }
    best = eda.Optimizer(space, data=study.trials_dataframe()).result.fitness
    assert best == pytest.approx(np.nanmax(table.values))


@pytest.mark.parametrize(
    "word", ["PENDING", "tbd.", "To run", "(running)", "not started", "NMR pending", "—", "N/A"]
)
def test_any_usual_word_for_not_yet_is_no_value(word, read):
    table = read("a,b,c,y", [("", "", "°C", "%"), *measured(SOME), (*GRID[0], word)])
    assert np.isnan(table.values).tolist() == [False] * 24 + [True]
    assert table.notes == ["skipped as a second row of the header: line 2"]


@pytest.mark.parametrize("word", ["ND", "trace", "<5", "52 pending NMR"])
def test_a_word_that_may_be_a_result_is_refused(word, read):
    with pytest.raises(ValueError, match=r"line 26: .* is not a number"):
        read("a,b,c,yield", [*measured(SOME), (*GRID[0], word)])


def test_merged_headings_above_units_and_a_footnote(read):
    table = read("a,b,c,y", [("a", "b", "°C", "%"), *measured(SOME), ("Repeated on Friday",)])
    assert (table.space.labels, len(table.values)) == (("a", "b", "c"), 24)
    assert table.notes[-1] == "skipped as notes under the table: line 27"


def test_no_additive_and_no_amount(read):
    rows = [("", "", b) if a == "bipy" else (a, 1 + k % 3, b) for k, (a, b, _) in enumerate(SOME)]
    space = read("helper,much,medium,y", measured(rows)).space
    assert space.to_json()["variables"][1]["when"] == {"helper": ["dppe", "phen", "salen"]}


def test_a_mixture_in_reverse_is_not_taken_for_its_last_part(read):
    parts = np.random.default_rng(1).multinomial(100, [1 / 3] * 3, 15)
    table = read("taste,a,b,c", [row[::-1] for row in measured(parts)])
    assert (table.quantity, table.rivals) == ("taste", ["c"])


def test_a_column_that_typed_numbers_explain_is_asked_about(read):
    rows = measured([(m, a, b, round(a * b / 90, 1)) for m, a, b in TYPED])
    with pytest.raises(ValueError, match="'u' may be a variable, or a result"):
        read("m,a,b,u,y", rows, column="y")


def test_what_is_filled_in_for_pending_rows_is_not_the_result(read):
    table = read("m,a,b,z", [*measured(TYPED[:12]), *TYPED[12:]])
    assert (table.quantity, table.rivals, table.space.n) == ("z", [], 3)


def test_spellings_are_never_joined_silently(read):
    table = read("a,b,y", measured([*product(["THF", "DCM"], "012"), ("thf", 0)]))
    assert (table.space.levels[0], table.notes) == (("DCM", "THF"), ["a 'thf' is read as 'THF'"])
    rows = measured(product(["Co", "CO", "Ni"], "01"))
    with pytest.raises(ValueError, match="but 'CO' here"):
        read("a,b,y", rows)
    assert read("a,b,y", rows, include=["a"]).space.sizes[0] == 3


@pytest.mark.parametrize("chance", ["49%", 0.49])
def test_rows_may_bring_the_predictions_of_several_outcomes(chance, read):
    pasted = [(*row, 5, 4, 6, 90, 88, 92, chance) for row in measured(SOME)[4:]]
    table = read("a,b,c,y", [*measured(SOME)[:4], *pasted])
    assert (table.sheet.header.words, len(table.values), table.notes) == (list("abcy"), 24, [])


@pytest.mark.parametrize("start", [0, 1, 3])
def test_a_block_of_summaries_and_a_row_of_totals_are_skipped(start, read):
    lines = [("a", "b", "c", "y"), *measured(SOME), ("Mean", "", "", 50)]
    for k, cells in enumerate([("count", 24), ("best", 99.5), ("worst", 0.5)], start):
        lines[k] = (*lines[k], "", *cells)
    table = read(",".join(map(str, lines[0])), lines[1:])
    assert (table.space.labels, table.quantity, len(table.values)) == (("a", "b", "c"), "y", 24)


@pytest.mark.parametrize("others", [[], ["CCO"], ["CO", "Co"]])
def test_the_case_of_a_ring_in_smiles_matters(others, read):
    solvents = ["C1CCCCC1", "c1ccccc1", *others]
    assert set(read("s,b,y", measured(product(solvents, "01"))).space.levels[0]) == set(solvents)


@pytest.mark.parametrize(
    ("word", "meant"), [("saeln", "salen"), ("phem", "phen"), ("dmpe", "dppe"), ("tppe", None)]
)
def test_a_lone_word_near_a_common_one_is_pointed_out(word, meant, read):
    table = read("a,b,c,y", measured([*SOME, (word, "DCM", 0)]))
    assert [miss.meant for miss in near_misses(table.settings)] == [meant] * bool(meant)


def test_a_table_in_a_changed_space(read, saved):
    space = {
        "a": ["bipy", "phen"],
        "b": ["MeCN", "EtOH", "DCM"],
        "c": eda.real(10, 50),
        "d": [1, 2],
    }
    path = read("a,b,c,y", measured(SOME)).sheet.header.path
    with pytest.raises(ValueError, match=r"no column 'd'.*baseline"):
        eda.Optimizer(space, data=path)
    result = eda.Optimizer(
        space, data=path, baseline={"a": "bipy", "b": "DCM", "c": 20, "d": 2}
    ).result
    inside = [row[3] for row in measured(SOME) if row[0] in space["a"] and row[2] == 30]
    assert (result.fitness, result.x["d"]) == (max(inside), 2)


def test_a_data_frame_has_ranges_and_conditions():
    rows = [{"m": m, "a": a} | ({} if m == "A" else {"b": b}) for m, a, b in TYPED]
    model = eda.fit_table(rows, [row["a"] + row.get("b", 0) / 10 for row in rows])
    assert model.predict({"m": "B", "a": 66.66, "b": 50}) == pytest.approx(71.66, abs=1)
    assert all(("b" in row) == (row["m"] != "A") for row, _ in model.promising)
