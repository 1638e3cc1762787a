import pickle
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eda
import problems
from eda.space.feasible import FeasibleSet
from problems.factors import Factor, FactorSum
from problems.families import FAMILIES
from problems.families.contamination import SupplyChain
from problems.families.sensor_choice import NOISE_VARIANCE
from problems.optimum import exact_maximum

SMALL = [
    "ones:n=7",
    "checkerboard:n=8",
    "odd-zeros:n=10",
    "odd-zeros:n=6,cliques=14,k=3",
    "trap:n=8,k=4",
    "trap:n=9,k=5,overlap=1",
    "trap:n=9,k=4,overlap=1,cyclic",
    "trap:n=3,k=1",
    "nk:n=9,k=3",
    "nk:n=9,k=2,neighbours=random",
    "nk:n=1,k=0",
    "ising:n=4",
    "ising:n=9",
    "ising:n=9,couplings=gaussian,torus=false",
    "maxsat:n=9",
    "hiff:n=8",
    "hiff:n=8,block=4",
    "leading-ones:n=7",
]

APPLIED = [
    "chain:n=4,levels=3",
    "chain:n=5,levels=2",
    "knapsack:n=9",
    "knapsack:n=4,capacity=0",
    "facility-location:n=8,customers=20",
    "contamination-control:n=6",
    "pest-control:n=3",
    "sensor-choice:n=7,k=3",
]


def feasible_values(problem):
    space = problem.variables
    points = FeasibleSet(space, problem.constraints).listed(space.size)
    return points, np.array([problem(space.decode(point)) for point in points])


def bits(text):
    return np.array(list(map(int, text)))


def test_every_family_is_checked_here():
    assert {spec.partition(":")[0] for spec in SMALL + APPLIED} == set(FAMILIES)


@pytest.mark.parametrize("disguise", ["", ",shuffle", ",mask", ",shuffle,mask"])
@pytest.mark.parametrize("spec", SMALL)
def test_optimum_and_model_agree_with_enumeration(spec, disguise, all_values):
    problem = pickle.loads(pickle.dumps(problems.load(spec + disguise, seed=3)))
    assert problem.optimum == max(all_values(problem))
    measured, stated = eda.walsh_transform(problem.function, problem.n), problem.true_model()
    assert dict(stated.terms) == pytest.approx(dict(measured.terms))
    assert stated.constant == pytest.approx(measured.constant)


@pytest.mark.parametrize(
    ("spec", "point", "value"),
    [
        ("ones", "10110", 3),
        ("checkerboard", "10110", 3),
        ("trap:k=4", "111100000111", 4 + 3 + 0),
        ("trap:k=3,overlap=1,cyclic", "1110", 3 + 0),
        ("hiff", "00001101", 8 + 3 * 2 + 4),
        ("leading-ones", "11011", 2),
        ("odd-zeros", "1" * 19 + "0", -6 + 1),
    ],
)
def test_values_by_definition(spec, point, value):
    assert problems.load(spec, n=len(point))(bits(point)) == value


@pytest.mark.parametrize("disguise", ["", ",shuffle", ",mask", ",shuffle,mask"])
@pytest.mark.parametrize("spec", APPLIED)
def test_a_disguise_keeps_the_feasible_values_the_optimum_and_the_model(spec, disguise):
    problem = pickle.loads(pickle.dumps(problems.load(spec + disguise, seed=3)))
    points, values = feasible_values(problem)
    assert sorted(values) == pytest.approx(sorted(feasible_values(problems.load(spec, seed=3))[1]))
    if spec.startswith(("chain", "knapsack", "facility")):
        assert problem.optimum == (values.min() if problem.minimize else values.max())
    if spec.startswith(("chain", "knapsack")):
        assert problem.true_model().at(points) == pytest.approx(values)


def test_contamination_spreads_unless_it_is_paid_for():
    chain = SupplyChain(np.array([0.0, 0.2]), np.full((3, 2), 0.08), np.full((3, 2), 0.5), 2.0)
    # The first scenario's fractions are 0.08, 0.15 and 0.08, and the second's 0.26, 0.32 and 0.16.
    assert chain(bits("001")) == 2 + (1 + 3) / 2


def test_a_pesticide_gets_cheaper_with_use_and_keeps_stations_clean():
    problem = problems.load("pest-control:n=10")
    assert problem.space.levels[0] == ("none", "A", "B", "C", "D")
    sprayed, left = (problem(dict.fromkeys(problem.space.names, each)) for each in ("A", "none"))
    assert sprayed == pytest.approx(10 * (1 - 0.2), abs=0.15)
    assert 8 < left < 9  # nothing is paid, and from the third station on nearly all are infested


def test_sensors_explain_what_conditioning_takes_off_the_variance():
    problem = problems.load("sensor-choice:n=5,k=2")
    prior, read = problem.function.covariance, np.diag([1.0, 0, 0, 1, 0])
    posterior = np.linalg.inv(np.linalg.inv(prior) + read / NOISE_VARIANCE)
    assert problem(bits("10010")) == pytest.approx(np.trace(prior - posterior))
    assert len(feasible_values(problem)[0]) == 10


def test_the_papers_instances():
    odd_zeros = problems.load("odd-zeros")
    assert odd_zeros.optimum == 7
    assert odd_zeros.true_model().terms[0, 1, 8, 9, 10] == -1
    trap = problems.load("trap:n=4").true_model()
    assert trap.constant == 21 / 16
    assert trap.terms == {
        edge: -3 / 16 if k == 1 else 5 / 16
        for k in range(1, 5)
        for edge in combinations(range(4), k)
    }


def test_the_seed_picks_the_instance_unless_the_spec_does():
    def model(spec, seed):
        return problems.load(spec, seed=seed).true_model()

    assert model("nk", 1) == model("nk", 1) == model("nk:seed=1", 2) != model("nk", 2)


def test_a_search_with_the_same_seed_cannot_draw_the_mask():
    problem = problems.load("ones:n=64,mask", seed=0)
    rng = np.random.default_rng(0)
    rng.permutation(64)
    assert 0 < problem(rng.integers(2, size=64)) < 64


def test_a_disguise_moves_the_blocks_and_the_optimum():
    shuffled, masked = (problems.load(f"trap:n=40,k=5,{how}") for how in ("shuffle", "mask"))
    plain = problems.load("trap:n=40,k=5").true_model().terms.keys()
    assert shuffled.true_model().terms.keys() != plain == masked.true_model().terms.keys()
    assert masked(np.ones(40, int)) < shuffled(np.ones(40, int)) == 40


@pytest.mark.parametrize("spec", ["trap:n=100,k=50", "hiff:n=256", "leading-ones:n=100"])
def test_dense_problems_run_without_a_true_model(spec):
    problem = problems.load(spec)
    assert problem.true_model is None
    assert problem(np.ones(problem.n, int)) == problem.optimum


def test_an_optimum_is_proved_or_absent():
    assert problems.load("ising:n=100").optimum is not None
    assert problems.load("nk:n=500,k=4").optimum is not None
    assert problems.load("ising:n=400").optimum is None
    assert problems.load("nk:n=200,neighbours=random").optimum is None
    unplanted = problems.load("maxsat:n=100,planted=false")
    assert (unplanted.optimum, unplanted.target) == (None, 427)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.integers(0, 6), min_size=1, max_size=4, unique=True), min_size=1))
def test_elimination_finds_the_maximum(scopes):
    rng = np.random.default_rng(len(scopes))
    factors = [Factor(tuple(scope), rng.normal(size=2 ** len(scope))) for scope in scopes]
    function = FactorSum(7, factors)
    assert exact_maximum(7, factors) == pytest.approx(max(map(function, product((0, 1), repeat=7))))


def test_reversing_the_direction_forgets_the_optimum():
    problem = problems.load("ones", maximize=False)
    assert (problem.minimize, problem.target) == (True, None)
    assert problems.load("ones", maximize=True).target == 20


def test_specs_as_people_type_them():
    assert problems.load(" Leading_Ones : n = 5 , mask = True,").n == 5


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("tarp", {}, "unknown problem 'tarp'.*odd-zeros, trap"),
        ("trap:size=3", {}, "no option 'size'; choose from n, k, overlap, cyclic, seed"),
        ("trap:n=ten", {}, "n must be a whole number, not 'ten'"),
        ("trap:n=8,n=12", {}, "twice"),
        ("trap:mask=2", {}, "true or false"),
        ("trap:seed=-1", {}, "seed"),
        ("trap:n=42,k=5", {}, "n=40 or n=45"),
        ("trap:overlap=4", {}, "overlap must be from 0 to 3"),
        ("trap:n=8", {"n": 12}, "has 8 variables, but n is given as 12"),
        ("trap", {"instance": 2}, "--instance is for data files"),
        ("nk:neighbours=near", {}, "adjacent or random"),
        ("nk:n=100,k=60", {}, "lower n or k"),
        ("ising:n=50", {}, "49 or 64"),
        ("hiff:n=20", {}, "power of two"),
        ("maxsat:ratio=nan", {}, "ratio"),
        ("sensor-choice:n=4", {}, "k must be from 1 to 4"),
        ("knapsack:capacity=2", {}, "capacity must be from 0 to 1"),
        ("chain:levels=1", {}, "levels must be from 2 to 26"),
        ("ones:n=0", {}, "from 1 to"),
        ("ones:n=99999999999", {}, "from 1 to"),
    ],
)
def test_bad_specs_name_the_cause(spec, options, message):
    with pytest.raises(ValueError, match=message):
        problems.load(spec, **options)
