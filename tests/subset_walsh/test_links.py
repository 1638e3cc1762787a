"""Functions that are sums on another scale, and flat penalties, which are sums nowhere."""

import json
import math

import numpy as np
import pytest

import eda
import problems
from eda.search.link_fit import fit_link
from eda.walsh.link import Link

TRAP = problems.load("trap:n=24,k=4,shuffle,mask")
POINTS = np.random.default_rng(0).integers(2, size=(50, 24))

LINKS = {
    "f^0.5": lambda v: v**2,
    "log(f)": lambda v: math.exp(v / 3),
    "exp(f)": math.log1p,
    "-1/f": lambda v: 1 / (40 - v),
    "-log(1 - f)": lambda v: 1 - math.exp(-v / 9),
    "(f + 65.4321)^0.588235": lambda v: 1.234567 * (v + math.pi) ** 1.7 - 65.4321,
}


@pytest.mark.parametrize("name", LINKS)
def test_the_scale_is_named_and_the_model_predicts_in_the_functions_units(name):
    def f(x):
        return LINKS[name](TRAP(x))

    result = eda.maximize(f, 24, seed=0)
    assert str(result.model.link) == name and name in result.summary()
    assert result.trust.exact and TRAP(result.x) == TRAP.optimum
    assert result.model.terms.keys() == TRAP.true_model().terms.keys()
    assert result.model.predict(POINTS) == pytest.approx(list(map(f, POINTS)), rel=1e-8)


def test_a_minimised_product_of_wide_range_is_exact_and_is_explained_in_its_own_units():
    def f(x):
        return math.exp(-3 * TRAP(x))

    result = eda.minimize(f, 24, budget=600, seed=1, batch_size=4)
    assert result.trust.exact and str(result.model.link) == "log(f)"
    assert result.model.predict(POINTS) == pytest.approx(list(map(f, POINTS)), rel=1e-8, abs=0)
    start, end = POINTS[0], POINTS[0] ^ (np.arange(24) < 2)
    first, second = (f(start ^ (np.arange(24) == i)) for i in (0, 1))
    share = (first - f(start) + f(end) - second) / 2
    assert result.explain(end, start).shapley[0] == pytest.approx(share, rel=1e-6, abs=0)


def test_a_rate_of_levels_and_a_constant_is_learned():
    times = np.random.default_rng(0).uniform(1, 2, (10, 3))
    space = {f"v{i}": [0, 1, 2] for i in range(10)} | {"fixed": [1]}

    def rate(x):
        return 1 / (sum(times[i, x[f"v{i}"]] for i in range(10)) + (x["v0"] == x["v1"]))

    result = eda.learn_structure(rate, space, seed=0)
    assert result.trust.exact and str(result.model.link) == "-1/f"
    assert result.interactions == [("v0", "v1")]


@pytest.mark.parametrize("link", [float, lambda v: math.tanh(v / 15)], ids=["none", "tanh"])
def test_no_scale_is_claimed_where_none_fits(link):
    assert (
        eda.maximize(lambda x: link(TRAP(x)), 24, budget=170, batch_size=10, seed=0).model.link
        is None
    )


def test_a_fit_passes_over_the_pairs_that_interact():
    base, first, second = np.random.default_rng(0).uniform([20, 1, 1], [90, 3, 3], (10, 3)).T
    sums = np.column_stack([base, base + first, base + second, base + first + second])
    sums[:5, 3] += [0.5, -0.3, 0.9, 0.2, -0.7]
    assert fit_link(sums**2 + 7, 3) == Link("power", 1, -7, 0.5)
    assert fit_link(sums**2 + 7, 6) is None


STORED = """{"format": "walsh-eda model", "version": 3, "n": 2, "names": null,
"link": {"kind": "power", "slope": 1.0, "shift": 3.0, "power": 0.5},
"constant": 4.0, "terms": [{"edge": [0, 1], "coefficient": 1.0}]}"""


def test_a_stored_link_opens_and_is_saved_again(tmp_path):
    (path := tmp_path / "model.json").write_text(STORED)
    model = eda.WalshModel.load(path)
    assert model.predict([[1, 1], [0, 1]]).tolist() == [22, 6]
    assert (-model).predict([[1, 1], [0, 1]]).tolist() == [-22, -6]
    assert model != model.explicit
    model.save(path)
    assert json.loads(path.read_text()) == json.loads(STORED)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"power", "slope"', '"sine", "slope"', "kind"),
        ('"slope": 1.0', '"slope": 0', "slope"),
        ('"shift": 3.0,', "", "shift"),
        ("0.5}", '"half"}', "power"),
    ],
)
def test_a_damaged_link_is_refused(tmp_path, old, new, cause):
    (path := tmp_path / "model.json").write_text(STORED.replace(old, new))
    with pytest.raises(ValueError, match=cause):
        eda.WalshModel.load(path)


@pytest.mark.parametrize("penalty", [9999, 1300])
def test_a_flat_penalty_does_not_hide_the_sum_beside_it(penalty):
    worth = np.arange(1, 51)
    options = {"budget": 3000, "target": 903, "seed": 0}
    result = eda.minimize(lambda x: worth @ x if x.sum() >= 42 else penalty, 50, **options)
    assert result.fitness == 903 and result.infeasible > 0


def test_a_switch_that_a_sparse_model_fits_is_no_penalty():
    result = eda.maximize(lambda x: x[0] * (100 + np.arange(12) @ x), 12, seed=0)
    assert result.trust.exact and result.infeasible == 0
