import numpy as np
import pytest

import eda


def measured(rows, n, density=0.5):
    rng = np.random.default_rng(0)
    X = (rng.random((rows, n)) < density).astype(int)
    return X, X.sum(axis=1) + 6.0 * X[:, 1] * X[:, 2] + 0.2 * rng.normal(size=rows)


@pytest.mark.parametrize(("n", "minimize"), [(10, False), (24, True)])
def test_a_table_gives_its_interaction_by_name_and_rows_to_try(n, minimize):
    X, y = measured(150, n)
    model = eda.fit_table(X, y, names=[f"site{i}" for i in range(n)], minimize=minimize)
    assert model.r2 > 0.98
    assert model.interactions[0] == (("site1", "site2"), pytest.approx(1.5, abs=0.05))
    rows, predictions = zip(*model.promising, strict=True)
    assert len({*map(tuple, rows)} - {*map(tuple, X)}) == 10
    assert list(predictions) == sorted(predictions, reverse=not minimize)
    assert abs(rows[0].sum() - (0 if minimize else n)) <= 1


def test_rare_mutations_and_a_column_that_never_varies():
    X, y = measured(300, 12, density=0.12)
    y -= X[:, 7]
    X[:, 7] = 0
    model = eda.fit_table(X, y)
    assert model.interactions[0][0] == ("x1", "x2")
    assert len(model.interactions) < 10
    assert not any(7 in edge for edge in model.terms)
    assert not any(row[7] for row, _ in model.promising)


def test_repeated_rows_do_not_pass_for_evidence():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(150, 15)), rng.normal(size=150)
    model = eda.fit_table(np.tile(X, (6, 1)), np.tile(y, 6))
    assert model.r2 < 0.05
    assert model.terms == pytest.approx(eda.fit_table(X, y).terms)


def test_a_row_without_a_value_is_left_out():
    X, y = measured(30, 5)
    y[0] = np.nan
    model = eda.fit_table(X, y)
    assert model.rows == 29
    assert model.terms == eda.fit_table(X[1:], y[1:]).terms


def test_a_single_row_has_no_r2():
    model = eda.fit_table([[0, 1]], [4.0])
    assert (model.r2, model.constant, model.terms) == (None, 4.0, {})


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([0, 1], [1, 2], "a row for each"),
        ([[0, 1]], [1, 2], "each of 1 rows"),
        ([[0, 2]], [1], r"X\[0, 1\] is 2"),
        ([[0, 1]], [np.nan], "no finite value"),
        (np.zeros((2, 2000)), [1, 2], "1,500 columns"),
    ],
)
def test_a_bad_table_is_refused(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        eda.fit_table(X, y)


@pytest.mark.parametrize("copies", [1, 3])
def test_wild_values_are_named_and_do_no_harm(copies):
    X, y = measured(120, 14)
    X, y = np.tile(X, (copies, 1)), np.tile(y, copies)
    y[[5, 70]] = -999, 400
    model = eda.fit_table(X, y)
    assert model.suspects == [5, 70]
    assert model.r2 > 0.98


@pytest.mark.parametrize("seed", range(3))
def test_one_wild_value_does_not_hide_another(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(60, 16))
    y = X @ rng.normal(size=16) + 3 * X[:, 1] * X[:, 2] + 0.2 * rng.normal(size=60)
    y[[3, 20, 41]] = -999, 400, 9999
    assert eda.fit_table(X, y).suspects == [3, 20, 41]


def test_intervals_hold_as_often_as_they_say():
    X, y = measured(1200, 14)
    low, high = eda.fit_table(X[:200], y[:200]).interval(X[200:])
    assert 0.85 < np.mean((low <= y[200:]) & (y[200:] <= high)) < 0.95


def test_levels_come_from_dicts_and_an_interaction_is_between_variables():
    rng = np.random.default_rng(0)
    levels = {"base": ["K", "Na", "Cs"], "heat": [20, 40, 60, 80], "ligand": list("ABCDE")}
    rows = [{name: rng.choice(own).item() for name, own in levels.items()} for _ in range(60)]
    y = [r["heat"] / 20 + 5 * (r["base"] == "Cs" and r["ligand"] == "B") for r in rows]
    model = eda.fit_table(rows, y + 0.05 * rng.normal(size=60))
    assert model.interactions[0][0] == ("base", "ligand")
    assert model.predict({"base": "Cs", "heat": 80, "ligand": "B"}) == pytest.approx(9, abs=0.3)


def test_yields_that_pile_up_stay_within_their_bounds():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(900, 10))
    y = np.clip(50 + (X - 0.5) @ np.linspace(10, 50, 10) + 5 * rng.normal(size=900), 0, 100)
    model = eda.fit_table(X[:100], y[:100])
    low, high = model.interval(X[100:])
    assert 0.85 < np.mean((low <= y[100:]) & (y[100:] <= high)) < 0.95
    assert (low.min(), high.max(), model.predict(X).max(), model.promising[0][1]) == (
        0,
        100,
        100,
        100,
    )
