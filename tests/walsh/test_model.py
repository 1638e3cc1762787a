import copy
import json
import math
from pathlib import Path

import numpy as np
import pytest

from eda import WalshModel

SAMPLE = Path(__file__).parents[1] / "samples" / "model-v1.json"
STORED = WalshModel(3, {(0,): 0.5, (0, 2): -1.0}, 1.5, names=["salt", "pepper", "lime"])


def random_model(n, count, rng):
    edges = [tuple(rng.choice(n, rng.integers(1, 7), replace=False)) for _ in range(count)]
    return WalshModel(n, {edge: rng.normal() for edge in edges}, rng.normal())


@pytest.mark.parametrize("count", [0, 1, 7, 8, 128, 131, 300])
def test_predict_is_the_definition_however_points_are_batched(count):
    rng = np.random.default_rng(count)
    model, points = random_model(12, 30, rng), rng.integers(2, size=(count, 12))
    expected = [
        model.constant
        + sum(c * math.prod(1 if x[i] else -1 for i in edge) for edge, c in model.terms.items())
        for x in points
    ]
    assert model.predict(points) == pytest.approx(expected)
    assert model.predict(points).tolist() == [model.predict(x) for x in points]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, float, object])
def test_predict_takes_bits_of_any_type_and_layout(dtype):
    points = np.asfortranarray([[1, 0, 1], [0, 0, 1]], dtype=dtype)
    points.flags.writeable = False
    assert STORED.predict(points).tolist() == [1.0, 2.0]


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([1, 0], "3 bits"),
        ([[[1, 0, 1]]], "shape"),
        ([1, -1, 1], "holds -1"),
        ([0.5, 0, 1], "holds 0.5"),
        ([256, 0, 1], "holds 256"),
        (np.array([2, 0, 1], dtype=np.uint8), "holds 2"),
        ([np.nan, 0, 1], "holds nan"),
    ],
)
def test_predict_refuses_what_is_not_bits(points, cause):
    with pytest.raises(ValueError, match=cause):
        STORED.predict(points)


def test_edges_are_sorted_and_their_spellings_add_up():
    model = WalshModel(4, {(2, 0): 1, (0, 2): 0.5, (np.int64(3),): np.float32(2), (): 3}, 1)
    assert repr(model.terms) == "{(0, 2): 1.5, (3,): 2.0}"
    assert model.constant == 4.0


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ((0,), ValueError, "at least 1"),
        ((2.5,), TypeError, "whole number"),
        ((3, [(0, 1)]), TypeError, "map edges"),
        ((3, {0: 1.0}), TypeError, "tuple of variable numbers"),
        ((3, {(0.5,): 1.0}), TypeError, "tuple of variable numbers"),
        ((3, {(0, 3): 1.0}), ValueError, "from 0 to 2"),
        ((3, {(-1,): 1.0}), ValueError, "from 0 to 2"),
        ((3, {(10**30,): 1.0}), ValueError, "from 0 to 2"),
        ((3, {(1, 1): 1.0}), ValueError, "twice"),
        ((3, {(1,): math.nan}), ValueError, "finite"),
        ((3, {(1,): 10**400}), ValueError, "finite"),
        ((3, {(0, 1): 1e308, (1, 0): 1e308}), ValueError, "finite"),
        ((3, {(1,): "2"}), TypeError, "real number"),
        ((3, {}, math.inf), ValueError, "constant must be finite"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        WalshModel(*arguments)


def test_terms_cannot_drift_from_predictions():
    terms = {(0,): 1.0}
    model = WalshModel(1, terms)
    terms[(0,)] = 5.0
    with pytest.raises(TypeError, match="read-only"):
        model.terms[(0,)] = 5.0
    assert model.terms == {(0,): 1.0}
    assert copy.deepcopy(model).predict([1]) == 1.0


def test_negation_and_equality():
    assert (-STORED).predict([1, 0, 1]) == -1.0
    negated = -STORED
    assert -negated == STORED != negated


def test_strongest_ranks_interactions_by_size():
    model = WalshModel(4, {(0,): 9.0, (0, 1): 1.0, (1, 2, 3): -2.0, (2, 3): 0.5})
    assert model.strongest(2) == [((1, 2, 3), -2.0), ((0, 1), 1.0)]
    assert model.strongest(1, min_order=1) == [((0,), 9.0)]


def test_graph_links_variables_that_share_a_term():
    graph = WalshModel(4, {(0, 1, 2): -2.0, (0, 1): 1.0}, names=list("abcd")).graph()
    assert dict(graph.nodes(data="name")) == dict(enumerate("abcd"))
    assert sorted(graph.edges(data="weight")) == [(0, 1, 3.0), (0, 2, 2.0), (1, 2, 2.0)]


@pytest.mark.parametrize(
    "model",
    [random_model(9, 20, np.random.default_rng(0)), WalshModel(2, names=['é"\n', "λ"])],
)
def test_a_saved_model_loads_exactly(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert WalshModel.load(tmp_path / "model.json") == model


def test_the_stored_sample_is_read_and_written_unchanged(tmp_path):
    assert WalshModel.load(SAMPLE) == STORED
    STORED.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == SAMPLE.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_resaved_by_an_editor_loads(encoding, tmp_path):
    (tmp_path / "model.json").write_text(SAMPLE.read_text(), encoding=encoding, newline="\r\n")
    assert WalshModel.load(tmp_path / "model.json") == STORED


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4}, "version 4.*upgrade"),
        ({"version": "1"}, "whole number"),
        ({"n": 10**12}, "past the limit"),
        ({"format": "other"}, "not a saved model"),
        ({"n": 2}, "3 names for 2 variables"),
        ({"terms": [{"edge": [0]}]}, "'coefficient' is missing"),
        ({"terms": [{"edge": [0], "coefficient": 1}] * 2}, "edge twice"),
        ({"terms": [[[0], 1.0]]}, '"terms" must be a list'),
        ({"constant": None}, "real number"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(change, cause, tmp_path):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(ValueError, match=f"bad.json.*{cause}"):
        WalshModel.load(tmp_path / "bad.json")


def test_a_truncated_file_is_refused(tmp_path):
    (tmp_path / "cut.json").write_text(SAMPLE.read_text()[:-20])
    with pytest.raises(ValueError, match="not valid JSON"):
        WalshModel.load(tmp_path / "cut.json")
