"""Models with tables and a dense part, against enumeration."""

import json
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eda
from eda import WalshModel
from eda.space.space import Space
from eda.walsh.dense import Dense
from eda.walsh.subset import status_of
from eda.walsh.variance import variance_shares

SAMPLE = Path(__file__).parents[1] / "samples" / "model-v2.json"
SPACE = Space.of(
    {"salt": [False, True], "oil": list("abc"), "heat": [1, 2, 4, 8], "lid": ["off", "on"]}
    | {"fixed": ["only"], "stir": [0, 1]}
)
POINTS = np.array(list(product(*map(range, SPACE.sizes))), dtype=np.uint8)
EDGES = [edge for order in range(1, 7) for edge in combinations(range(6), order)]


def random_model(seed, dense=True):
    """A model, and its values by the definition, with an axis for each variable."""
    rng = np.random.default_rng(seed)
    scopes = [(2, 0), (1, 2, 3), (5, 0), (4, 1)]
    tables = {scope: 1000 + rng.normal(size=SPACE.sizes[list(scope)]) for scope in scopes}
    values = 3 + 0.5 * (2.0 * POINTS[:, [0, 3, 5]] - 1).prod(axis=1)
    for scope, table in tables.items():
        values += table[tuple(POINTS[:, scope].T)]
    part = None
    if dense:
        part = Dense(SPACE, SPACE.random_points(rng, 9), rng.normal(size=9), rng.random(6))
        for point, weight in zip(part.points, part.weights, strict=True):
            gaps = [
                own.distances(POINTS[:, i], point[[i]])[:, 0]
                for i, own in enumerate(SPACE.variables)
            ]
            values += weight * np.exp(-part.rates @ gaps)
    model = WalshModel(SPACE, {(0, 3, 5): 0.5}, 3, tables=tables, dense=part)
    return model, values.reshape(SPACE.sizes)


def centred(values, edge, within):
    """The part on an edge, for each setting of the variables that are not `within`."""
    for i in within:
        mean = values.mean(axis=i, keepdims=True)
        values = values - mean if i in edge else mean
    return values


@pytest.mark.parametrize("dense", [False, True])
def test_values_and_tables_match_enumeration(dense):
    model, values = random_model(0, dense)
    assert model.at(POINTS) == pytest.approx(values.ravel(), abs=1e-10)
    assert (-model).at(POINTS) == pytest.approx(-values.ravel(), abs=1e-10)
    assert model.constant == pytest.approx(values.mean(), abs=1e-10)
    for edge in EDGES:
        part = centred(values, edge, range(6)).ravel()
        assert model.table(edge).ravel() == pytest.approx(part, abs=1e-10)
        if edge in model.terms:
            assert abs(model.terms[edge]) == pytest.approx(np.sqrt(np.mean(part**2)))
        else:
            assert dense or np.abs(part).max() < 1e-10


def test_the_factors_are_the_explicit_part():
    explicit = (model := random_model(1)[0]).explicit
    total = sum(table[tuple(POINTS[:, edge].T)] for edge, table in model.factors())
    assert total + explicit.constant == pytest.approx(random_model(1, False)[1].ravel(), abs=1e-10)


def test_a_table_that_is_a_sum_has_no_interaction():
    table = np.add.outer([0.1, 0.7, 0.2], [1e6, 0.3, 0.9, 1 / 3])
    assert set(WalshModel(SPACE, tables={(1, 2): table}).terms) == {(1,), (2,)}


def test_a_table_of_bits_becomes_terms():
    model = WalshModel(3, tables={(2, 0): [[0, 4], [0, 0]]})
    assert model == WalshModel(3, {(0,): 1, (2,): -1, (0, 2): -1}, 1)


def test_predict_takes_the_users_forms_and_matches_columns_by_name():
    model, values = random_model(2)
    rows = SPACE.decode_all(POINTS)
    assert model.predict(rows[5]) == pytest.approx(values.flat[5])
    assert [np.shape(model.predict(X)) for X in (rows[5], rows[:1], [])] == [(), (1,), (0,)]
    assert model.predict(pd.DataFrame(rows).iloc[:, ::-1]) == pytest.approx(values.ravel())
    bits = WalshModel(2, {(0,): 1.0}, names=["salt", "heat"])
    assert bits.predict(pd.DataFrame({"heat": [1], "salt": [0]})).tolist() == [-1.0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"terms": {(0, 1): 1.0}}, "oil has 3.*tables"),
        ({"tables": {(1, 2): np.zeros((4, 3))}}, r"shape \(3, 4\)"),
        ({"tables": {(1,): [0, 1, np.inf]}}, "finite"),
        ({"tables": {(1,): "abc"}}, "array of numbers"),
        ({"dense": Dense(Space.of(1), [[0]], [1.0], [1.0])}, "another space"),
    ],
)
def test_a_bad_part_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        WalshModel(SPACE, **arguments)


@pytest.mark.parametrize("seed", range(4))
def test_a_saved_model_loads_exactly(seed, tmp_path):
    model, _ = random_model(seed, dense=seed % 2)
    model.save(tmp_path / "model.json")
    negated = -model
    assert WalshModel.load(tmp_path / "model.json") == model == -negated != negated


def test_the_stored_sample_is_read_and_written_unchanged(tmp_path):
    model = WalshModel.load(SAMPLE)
    expected = 1.5 + 0.5 - 2.0 + 0.25 * np.exp(-0.5)
    assert model.predict({"salt": True, "oil": "olive"}) == pytest.approx(expected)
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == SAMPLE.read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rates": [1.0]}, "2 rates"),
        ({"dense": [{"point": [0, 3], "weight": 1}]}, "a level that the space has not"),
        ({"tables": [{"edge": [1], "values": [1, 2]}]}, "shape"),
        ({"variables": [{"name": "salt"}]}, "lacks the field 'levels'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(change, cause, tmp_path):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(ValueError, match=f"bad.json.*{cause}"):
        WalshModel.load(tmp_path / "bad.json")


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("subset", [[3], [5, 0], [2, 0, 1], [1, 4, 5], range(6)])
def test_the_subset_transform_matches_enumeration(subset, dense):
    model, values = random_model(3, dense)
    probe = model.subset_walsh(subset)
    assert len(probe.mean) == 2 ** len(subset)
    for edge in probe.status:
        mean = centred(values, edge, range(6))
        deviations = centred(values, edge, subset) - mean
        sizes = np.sqrt([np.mean(mean**2), np.mean(deviations**2)])
        assert (abs(probe.mean[edge]), probe.std[edge]) == pytest.approx(sizes, abs=1e-9)
        assert probe.status[edge] == status_of(*sizes > 1e-9)


def test_the_subset_transform_of_a_model_is_that_of_its_function():
    rng = np.random.default_rng(0)
    dense = Dense(Space.of(4), rng.integers(2, size=(5, 4)), rng.normal(size=5), rng.random(4))
    model = WalshModel(4, {(0, 2): 1.0, (1, 2, 3): -2.0}, 1, names=list("abcd"), dense=dense)
    probe = model.subset_walsh(["c", "a", 3, "b"])
    measured = eda.subset_walsh(model.predict, 4, [2, 0, 3, 1], samples=1)
    assert list(probe.mean) == list(measured.mean)
    assert dict(probe.mean) == pytest.approx(measured.mean)
    assert probe.mean["c", "a"] == probe.mean[0, 2]
    assert "{a,c}" in str(probe)


@pytest.mark.parametrize("dense", [False, True])
def test_variance_shares_match_enumeration(dense):
    model, values = random_model(4, dense)
    expected = [values.var(axis=i).mean() / values.var() for i in range(6)]
    assert variance_shares(model) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("subset", "cause"),
    [(["sald"], "did you mean 'salt'"), ("salt", "a list"), ([], "empty"), ([0, "salt"], "twice")],
)
def test_a_bad_subset_is_refused(subset, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        random_model(0)[0].subset_walsh(subset)
