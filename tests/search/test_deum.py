import numpy as np
import pytest

from eda.search.protocol import Structure
from eda.walsh.model import WalshModel
from eda.walsh.transform import table_terms

N = 24
CHAIN = WalshModel(N, terms={(i, i + 1): (-1.0) ** i * (1 + i) for i in range(N - 1)})
BEST = sum(map(abs, CHAIN.terms.values()))


def chain(x):
    return CHAIN.predict(x[None])[0]


def converged(search):
    return search.converged


class Says:
    """A learner that always answers the same, and notes the surprises that it is shown."""

    def __init__(self, **fields):
        self.fields, self.shown = fields, []

    def learn(self, context):
        self.shown += context.surprises
        return Structure(**self.fields)


def test_an_exact_model_costs_one_evaluation_and_then_checks(drive):
    search, phases = drive(Says(model=CHAIN, exact=True), chain, N, budget=999, until=converged)
    assert search.context.archive.values[0] == BEST
    assert phases == ["sampling"] + ["checking"] * 160
    assert str(search.report().trust) == "exact so far: it predicted all 160 unseen test points"
    assert search.edges == N - 1


def test_nothing_is_sampled_when_only_the_model_is_wanted(drive):
    learner = Says(model=CHAIN, exact=True)
    _, phases = drive(learner, chain, N, budget=999, until=converged, optimising=False)
    assert set(phases) == {"checking"}


def test_mispredicted_points_go_back_to_the_learner(drive):
    learner = Says(model=CHAIN, exact=True)
    search, _ = drive(learner, lambda x: chain(x) + x[:3].all(), N, budget=300)
    peaks = np.flatnonzero(search.context.archive.points()[:, :3].all(axis=1)).tolist()
    assert len(learner.shown) > 10
    shown = list(dict.fromkeys(learner.shown))
    assert shown == peaks[: len(shown)]
    assert not search.converged


def test_given_edges_are_fitted(drive):
    learner = Says(edges=list(CHAIN.terms), exact=True)
    search, _ = drive(learner, chain, N, budget=999, until=converged)
    assert search.report().model.terms == pytest.approx(CHAIN.terms)
    assert search.report().trust.exact
    assert search.context.archive.values.max() == BEST


def test_edges_that_are_wrongly_called_exact_still_converge_but_are_not_trusted(drive):
    learner = Says(edges=list(CHAIN.terms)[5:], exact=True)
    search, _ = drive(learner, chain, N, budget=9999, batch_size=20, until=converged)
    trust = search.report().trust
    assert search.converged and not trust.exact and 0.9 < trust.r2 < 1


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("n", [1, 7])
def test_the_run_goes_on_until_the_space_is_used_up(drive, exact, n):
    search, _ = drive(Says(exact=exact), np.sum, n, budget=999, batch_size=3)
    assert search.context.archive.distinct == 2**n
    assert search.report().trust.complete
    assert search.report().model.terms == pytest.approx({(i,): 0.5 for i in range(n)})


def test_an_infeasible_optimum_of_the_model_leads_to_the_best_feasible_point(drive):
    weights = np.random.default_rng(1).random(20) + 0.1
    model = WalshModel(20, {(i,): w / 2 for i, w in enumerate(weights)}, weights.sum() / 2)
    search, _ = drive(
        Says(model=model, exact=True),
        lambda x: weights @ x if x.sum() <= 9 else -np.inf,
        20,
        budget=10_000,
        batch_size=10,
        until=converged,
    )
    assert search.converged and search.report().trust.exact
    assert search.context.archive.values.max() == pytest.approx(np.sort(weights)[-9:].sum())


def test_under_noise_the_answer_is_not_the_luckiest_draw(drive):
    noise = np.random.default_rng(0)
    search, _ = drive(
        Says(), lambda x: x.sum() + noise.normal(), 12, budget=1500, batch_size=20, noisy=True
    )
    archive, estimate = search.context.archive, search.report().estimate
    assert archive.points(estimate.row).all()
    assert abs(estimate.mean.value - 12) < 4 * estimate.mean.error < 0.8
    assert archive.values.max() > 13.5


def test_a_model_that_missed_the_last_point_of_a_run_is_not_called_exact(drive):
    calls = iter(range(99))
    learner = Says(model=CHAIN, exact=True)
    search, _ = drive(learner, lambda x: chain(x) + (next(calls) == 19), N, budget=20)
    assert not search.report().trust.exact


def test_gains_too_rare_for_checks_are_found_by_search(drive):
    # The model is right until more than twelve leading bits are set.
    terms = {}
    for k in range(1, 13):
        for edge, coefficient in table_terms(range(k), np.arange(2**k) == 2**k - 1).items():
            terms[edge] = terms.get(edge, 0) + coefficient
    learner = Says(model=WalshModel(40, terms), exact=True, settled=False)
    search, _ = drive(learner, lambda x: x.cumprod().sum(), 40, budget=1000)
    assert search.context.archive.values.max() == 40


@pytest.mark.parametrize(("logarithm", "solved"), [(True, True), (False, False)])
def test_in_a_plain_run_the_logarithm_solves_a_product_in_one_sample(drive, logarithm, solved):
    learner = Says(edges=list(CHAIN.terms), logarithm=logarithm)
    search, phases = drive(learner, lambda x: np.exp(chain(x) / 10), N, budget=60, plain=True)
    first = search.context.archive.values[phases.index("sampling")]
    assert (first == pytest.approx(np.exp(BEST / 10))) == solved


def test_a_learner_that_returns_bare_edges_is_told_what_to_return(drive):
    class Bare:
        def learn(self, context):
            return [(0, 1)]

    with pytest.raises(TypeError, match=r"must return an eda\.Structure, not \[\(0, 1\)\]"):
        drive(Bare(), chain, N, budget=10)
