"""What each baseline can do beyond the common contract."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab

import eda
import problems
from eda.learners import make_learner
from eda.learners.baselines.chi_square import chi_squares
from eda.learners.baselines.group_l1 import chance_strength


def solve(spec, learner, budget):
    problem = problems.load(spec)
    return eda.maximize(
        problem, problem.n, learner=learner, target=problem.target, budget=budget, seed=0
    )


@pytest.mark.parametrize("norm", [1, 2, np.inf])
def test_group_l1_solves_a_checkerboard(norm):
    assert solve("checkerboard:n=20", make_learner("group-l1", norm=norm), 3000).fitness == 19


def test_group_l1_obeys_a_given_strength():
    result = solve("checkerboard:n=12", make_learner("group-l1", strength=1e6), 120)
    assert not result.model.strongest()


@pytest.mark.parametrize("norm", [1, 2, np.inf])
@pytest.mark.parametrize(("cases", "levels"), [(300, 2), (3000, 2), (600, 4)])
def test_the_default_strength_lets_in_few_false_neighbours(norm, cases, levels):
    noise = np.random.default_rng(0).integers(levels, size=(cases, 60), dtype=np.uint8)
    strength = chance_strength(noise, norm, np.random.default_rng(0))
    edges = eda.PairwiseMRF(strength, norm=norm, tol=0.01).fit(noise).edges_
    assert 2 < 2 * len(edges) / 60 < 6


def test_probing_solves_a_spin_glass_in_one_round():
    result = solve("ising:n=36", "pairwise-probing", 1000)
    assert result.stop_reason == "target"
    assert result.phases["learning"] == 1 + 36 + 36 * 35 // 2


def test_probing_keeps_the_pairs_of_an_unfinished_round():
    pairs = {
        edge for edge, _ in solve("checkerboard:n=30", "pairwise-probing", 250).model.strongest()
    }
    assert (0, 1) in pairs
    assert all(j == i + 1 for i, j in pairs)


def test_the_statistic_is_pearsons():
    points = np.random.default_rng(0).binomial([1, 3, 0], 0.4, size=(200, 3))
    pearson = chi2_contingency(crosstab(*points.T[:2]).count, correction=False).statistic
    assert chi_squares(points, np.array([2, 5, 2]))[0, 1:] == pytest.approx([pearson, 0], rel=1e-5)


@pytest.mark.parametrize("name", ["pairwise-probing", "chi-square", "lasso"])
def test_higher_orders_are_found_unless_the_order_forbids(name):
    trap = problems.load("trap:n=12,k=3,shuffle,mask")
    result = eda.learn_structure(trap, 12, learner=name, seed=0)
    assert result.model.terms == pytest.approx(trap.true_model().terms)
    limited = eda.learn_structure(
        trap, 12, learner=make_learner(name, order=2), budget=400, batch_size=20, seed=0
    )
    assert max(map(len, limited.model.terms)) == 2


def test_known_edges_may_be_the_scopes_of_the_subfunctions():
    blocks = [range(start, start + 5) for start in range(0, 30, 5)]
    assert solve("trap:n=30,k=5", make_learner("known", edges=blocks), 400).fitness == 30


@pytest.mark.parametrize("solver", [eda.maximize, eda.minimize])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_known_model_needs_next_to_no_evaluations_in_either_sign(solver, sign):
    model = problems.load("checkerboard:n=200").true_model()
    learner = make_learner("known", model=model if sign > 0 else -model)
    result = solver(model.predict, 200, learner=learner, budget=4, seed=0)
    assert result.fitness == (199 if solver is eda.maximize else 0)
    assert result.model == model


@pytest.mark.parametrize("link", [lambda value: 7 - 3 * value, lambda value: -(value**2)])
def test_a_known_model_may_be_off_by_a_monotone_link(link):
    model = problems.load("checkerboard:n=50").true_model()
    learner = make_learner("known", model=model)
    result = eda.minimize(lambda x: link(model.predict(x)), 50, learner=learner, budget=40, seed=0)
    assert model.predict(result.x) == 49


@pytest.mark.parametrize(
    ("name", "options", "n", "message"),
    [
        ("known", {}, 5, "either the true edges or the true model"),
        ("known", {"edges": [0, 1]}, 5, "an edge lists variables"),
        ("known", {"edges": [(0, 5)]}, 5, "past the last one, 4"),
        ("known", {"model": eda.WalshModel(4)}, 5, "has 4 variables"),
        ("group-l1", {"norm": 3}, 5, "1, 2 or numpy.inf"),
        ("group-l1", {}, 1001, "at most 1,000 variables"),
        ("chi-square", {"significance": 5}, 5, "between 0 and 1"),
        ("lasso", {"order": 5}, 500, "choose a lower order"),
    ],
)
def test_bad_options_are_refused_before_any_evaluation(name, options, n, message):
    with pytest.raises(ValueError, match=message):
        eda.maximize(pytest.fail, n, learner=make_learner(name, **options))
