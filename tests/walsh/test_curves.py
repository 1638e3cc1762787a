"""Models of ranges, long lists, uneven lists and conditional variables."""

import math
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import eda
from eda.network.fit import fitted_network
from eda.space.space import Space
from eda.walsh.kernel import Kernel
from eda.walsh.variance import variance_shares

SAMPLE = Path(__file__).parents[1] / "samples" / "model-v3.json"
DECLARED = {
    "rate": eda.real(1e-3, 1, log=True),
    "heat": [20, 21, 22, 90, 100],
    "method": ["plain", "momentum"],
    "beta": eda.when(eda.real(0, 1), method="momentum"),
    "style": eda.when(list("abc"), method="plain"),
    "warm": eda.when([False, True], style="a"),
}


def f(p):
    shift = math.log10(p["rate"]) + 1.5
    branch = 2 * p.get("beta", 0) + (p.get("style") == "b") + p.get("warm", 0)
    return branch - shift**2 + shift * p["heat"] / 50


@pytest.fixture(scope="module")
def fitted():
    """A network on rows of which some are off the grid, outside it or on unlisted levels."""
    rng, space = np.random.default_rng(0), Space.of(DECLARED)
    rows = space.decode_all(space.random_points(rng, 120))
    for row in rows[:30]:
        row |= {"rate": 10 ** rng.uniform(-3.2, 0.2), "heat": rng.choice([10, 55, 100])}
        row |= {"style": "d"} if "style" in row else {}
    space, points = space.read_earlier(rows, "X", None)
    return fitted_network(space, points, np.array(list(map(f, space.decode_all(points))))), points


def test_the_model_is_the_posteriors_mean_and_predicts_fresh_points(fitted):
    network, points = fitted
    model, space = network.model(), network.basis.space
    assert (0, 1) in model.tables
    assert network.posterior.model().at(points) == pytest.approx(network.posterior.means(points)[0])
    fresh = space.decode_all(space.random_points(np.random.default_rng(1), 200))
    truth = np.array(list(map(f, fresh)))
    assert np.std(model.predict(fresh) - truth) < 0.1 * truth.std()


def test_an_inactive_variable_has_no_effect(fitted):
    network, points = fitted
    model, space = network.model(), network.basis.space
    scrambled = np.where(space.active(points), points, space.sizes - 1)
    assert (scrambled != points).any()
    assert model.at(scrambled) == pytest.approx(model.at(points))
    assert network.posterior.means(scrambled)[0] == pytest.approx(
        network.posterior.means(points)[0]
    )


def test_the_kernel_is_positive_and_agrees_with_the_variables_distances(fitted):
    points, space = fitted[1], fitted[0].basis.space
    rng, marked, kernel = np.random.default_rng(0), space.marked(points), Kernel(space, points)
    each = np.array([own.distances(x, x) for own, x in zip(space.variables, marked.T, strict=True)])
    rates, weights = rng.random(space.n), rng.normal(size=each.shape[1:])
    found = kernel.correlations(kernel.features(points), rates)
    assert found == pytest.approx(np.exp(-np.tensordot(rates, each, 1)))
    assert kernel.totals(kernel.features(points), weights) == pytest.approx(
        (each * weights).sum((1, 2))
    )
    assert kernel.distances(points[0]) == pytest.approx(each[:, 0])
    assert min(np.linalg.eigvalsh(np.exp(-0.1 * own)).min() for own in each) > -1e-9


def test_a_saved_model_loads_exactly(fitted, tmp_path):
    model, points = fitted[0].model(), fitted[1]
    model.save(tmp_path / "model.json")
    loaded = eda.WalshModel.load(tmp_path / "model.json")
    assert loaded == model
    assert loaded.at(points).tolist() == model.at(points).tolist()


def test_a_model_of_version_3_opens():
    model = eda.WalshModel.load(SAMPLE)
    # The tables are cos(π · position) and a line, and the one summand has the weight 1/4.
    on = 1.5 + 0.5 + 0.5 + 0.25 + 0.25 * math.exp(-((2 / 3) ** 1.5) - 0.5 * 1.5**1.5)
    off = 1.5 - 0.5 - 0.5 + 0.25 * math.exp(-(1**1.5) - 2.0)
    points = [{"salt": True, "rate": 0.01, "heat": 80}, {"salt": False, "heat": 20}]
    assert model.predict(points) == pytest.approx([on, off])


def test_a_list_in_a_model_of_version_2_stays_evenly_spaced(tmp_path):
    (path := tmp_path / "old.json").write_text(
        '{"format": "walsh-eda model", "version": 2, "constant": 0, "terms": [], "rates": [1],'
        '"variables": [{"name": "x", "levels": [1, 2, 100], "ordered": true}],'
        '"dense": [{"point": [0], "weight": 1}]}'
    )
    for _ in range(2):
        model = eda.WalshModel.load(path)
        assert model.predict({"x": 2}) == pytest.approx(math.exp(-1))
        model.save(path)


def test_uneven_levels_are_predicted_by_value():
    space = {"heat": [20, 21, 22, 23, 90, 100], "stir": [0, 1]}
    rows = [{"heat": heat, "stir": k} for heat in (20, 21, 22, 90, 100) for k in (0, 1)]
    model = eda.fit_table(rows, [0.9 * row["heat"] for row in rows], space=space)
    assert model.predict({"heat": 23, "stir": 0}) == pytest.approx(20.7, abs=1.5)


@pytest.mark.parametrize("own", [eda.integer(0, 10**9), range(0, 10**9, 200_000)], ids=type)
def test_a_wide_variable_needs_little_memory_and_its_curves_are_right(own):
    space = Space.of(dict.fromkeys("xyz", own))
    points = space.random_points(np.random.default_rng(0), 150)
    x, y, _ = 2 * space.positions(points) - 1
    fitted_network(space, points[:9], x[:9])  # loads the compiled loops
    tracemalloc.start()
    model = fitted_network(space, points, x + 3 * x * y).model()
    shares, peak = variance_shares(model), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    assert shares == pytest.approx([1, 0.75, 0], abs=0.03)
    assert model.terms[0, 1] == pytest.approx(1, abs=0.05)
    levels = space.variables[0].at(np.array([0.1, 0.5, 0.75]))
    assert model.table((0,), [levels]) == pytest.approx([-0.8, 0, 0.5], abs=0.06)
    best = eda.anneal(model, sweeps=100, seed=0)[0]
    assert min(best["x"], best["y"]) > 0.9e9


@pytest.mark.parametrize(("rows", "weight", "edges"), [(100, 0, []), (50, 2, [(0, 1)])])
def test_noise_grows_no_edge_between_ranges_and_hides_none(rows, weight, edges):
    space = Space.of(dict.fromkeys("abcd", eda.real(-1, 1)))
    found = []
    for rng in map(np.random.default_rng, range(10)):
        points = space.random_points(rng, rows)
        a, b, c, _ = 2 * space.positions(points) - 1
        values = a + b**2 + np.sin(3 * c) + weight * a * b + rng.normal(0, 0.2, rows)
        found.append(fitted_network(space, points, values).edges)
    assert found.count(edges) >= 9
