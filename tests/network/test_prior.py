"""The network's algebra, against the same quantities worked out term by term."""

from itertools import product

import numpy as np
import pytest

from eda.network.fit import Network
from eda.network.posterior import Posterior, TermPriors
from eda.network.prior import Prior
from eda.space.space import Space
from eda.walsh.basis import Basis
from eda.walsh.fitting import fit_model, walsh_columns, with_singles
from eda.walsh.kernel import Kernel
from eda.walsh.transform import edges_within

MIXED = Space.of({"a": [0, 1], "b": list("xyz"), "c": range(5), "d": ["only"]})
EVERY = np.array(list(product(*map(range, MIXED.sizes))), dtype=np.uint8)


def test_the_kernel_is_the_sum_over_all_walsh_terms():
    space, rates = Space.of(5), np.array([0.1, 0.5, 1.0, 2.0, 0.3])
    points = space.random_points(np.random.default_rng(0), 9)
    edges, t = edges_within(range(5)), np.tanh(rates / 2)
    columns = walsh_columns(points, edges).astype(float)
    variances = np.array([t[list(edge)].prod() for edge in edges]) / np.prod(1 + t)
    kernel = Kernel(space, points)
    kernel = kernel.correlations(kernel.features(points), rates)
    assert kernel == pytest.approx(columns.T @ (variances[:, None] * columns))


def test_adding_points_gives_the_posterior_of_them_all():
    basis, scores = Basis(MIXED), np.random.default_rng(0).normal(size=20)
    terms = [(), *basis.singles, (0, 2)]
    given = (
        basis,
        Prior.usual(4),
        TermPriors(terms, np.full(len(terms), 0.1), np.ones(len(terms))),
    )
    whole, stepwise = (
        Posterior(*given, EVERY[:20], scores),
        Posterior(*given, EVERY[:7], scores[:7]),
    )
    stepwise.add(EVERY[7:20], scores[7:])
    for posterior in (whole, stepwise):
        assert posterior.model().at(EVERY) == pytest.approx(whole.means(EVERY)[0])
    assert stepwise.left_out_errors() == pytest.approx(whole.left_out_errors())


def test_least_squares_is_exact_on_levels():
    table = np.random.default_rng(0).normal(size=(3, 5))
    values = table[EVERY[:, 1], EVERY[:, 2]] + 2.0 * EVERY[:, 0]
    model = fit_model(EVERY, values, with_singles(4, [(1, 2), (0, 1)]), MIXED)
    assert model.at(EVERY) == pytest.approx(values)
    assert [edge for edge in model.terms if len(edge) > 1] == [(1, 2)]


def test_the_sigma_of_a_pair_leads_to_a_triple_with_no_smaller_terms():
    rng, space = np.random.default_rng(0), Space.of(40)
    points = space.random_points(rng, 250)
    values = walsh_columns(points, [(3, 17, 30)])[0] + 0.5 * rng.normal(size=250)
    network = Network(space, noisy=True)
    network.fit(points, values, grow=True)
    network.drop_unconfirmed()
    assert network.edges == [(3, 17, 30)]
    partial, variable = network.reasons()[3, 17, 30]
    assert {*partial, variable} == {3, 17, 30}
