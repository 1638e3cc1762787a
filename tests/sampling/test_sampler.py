import signal
import subprocess
import sys
import threading
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eda
from eda.sampling import anneal, bits, crossover, gibbs, sample
from eda.sampling.elimination import eliminate
from eda.sampling.network import build_network
from eda.sampling.ordering import interaction_graph, plan_elimination
from eda.walsh.transform import settings as all_points
from eda.walsh.transform import table_terms

N = 10
EVERY_POINT = all_points(N)
edges = st.sets(st.integers(0, N - 1), min_size=1, max_size=5).map(lambda s: tuple(sorted(s)))
# Ties, zeros, and twelve orders of magnitude, all with exact sums.
coefficients = st.builds(lambda c, e: c * 2.0**e, st.integers(-2, 2), st.sampled_from([0, 0, 40]))
models = st.dictionaries(edges, coefficients, max_size=30).map(lambda t: eda.WalshModel(N, t))
rngs = st.integers(0, 999).map(np.random.default_rng)
seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)


def network_of(model):
    return build_network(model.n, *model.flat)


def from_tables(n, tables):
    terms = Counter()
    for scope, table in tables:
        terms.update(table_terms(scope, table))
    return eda.WalshModel(n, terms)


def trap_table(k):
    return [k if i.bit_count() == k else k - 1 - i.bit_count() for i in range(2**k)]


def torus(side, rng):
    cell = np.arange(side**2).reshape(side, side)
    pairs = [zip(cell.flat, np.roll(cell, 1, axis).flat, strict=True) for axis in (0, 1)]
    return eda.WalshModel(side**2, {pair: rng.choice([-1, 1]) for line in pairs for pair in line})


@seeded
@given(models, rngs)
def test_every_row_of_a_narrow_model_is_an_optimum(model, rng):
    rows = sample.sample_optima(model, rng, count=4)
    assert (model.predict(rows) == model.predict(EVERY_POINT).max()).all()


@seeded
@given(models, rngs, st.integers(0, 4))
def test_elimination_is_exact_given_the_held_variables(model, rng, width):
    network, spins = network_of(model), gibbs.random_spins((1, N), rng)
    plan = plan_elimination(interaction_graph(network), width, rng)
    held = np.setdiff1d(np.arange(N), plan.order)
    reachable = EVERY_POINT[(EVERY_POINT[:, held] == (spins[0, held] > 0)).all(axis=1)]
    eliminate(network, plan, spins)
    assert plan.widths.max() <= width
    assert model.predict(spins[0] > 0) == model.predict(reachable).max()


@seeded
@given(models, rngs)
def test_crossovers_are_no_worse_than_any_parent(model, rng):
    network, parents = network_of(model), gibbs.random_spins((4, N), rng)
    values = model.predict(parents > 0)
    assert model.predict(crossover.merge(network, *parents[:2]) > 0) >= values[:2].max()
    child = crossover.recombine(network, parents[0], parents[1:], N, rng)
    assert model.predict(child > 0) >= values.max()


@seeded
@given(models, rngs, st.sampled_from([1, 1000]))
def test_no_row_is_worse_than_its_start(model, rng, sweeps):
    starts = rng.integers(2, size=(3, N), dtype=np.uint8)
    values = model.predict(sample.sample_optima(model, rng, count=3, starts=starts, sweeps=sweeps))
    assert (values >= model.predict(starts)).all()
    assert values[0] == values.max()


@seeded
@given(models, rngs, st.sampled_from([1, 1000]))
def test_an_optimal_start_is_kept_through_every_tie(model, rng, sweeps):
    values = model.predict(EVERY_POINT)
    start = rng.choice(EVERY_POINT[values == values.max()], 1)
    rows = sample.sample_optima(model, rng, count=2, starts=start, sweeps=sweeps)
    assert (rows[0] == start).all()


def test_further_rows_break_ties_at_random():
    model, start = eda.WalshModel(3, {(0, 1): 1.0}), np.zeros((1, 3), dtype=np.uint8)
    rows = sample.sample_optima(model, np.random.default_rng(0), count=40, starts=start)
    assert set(map(tuple, rows.tolist())) == {(a, a, b) for a in (0, 1) for b in (0, 1)}


def test_at_a_fixed_temperature_points_follow_the_boltzmann_distribution():
    model = eda.WalshModel(4, {(0,): 0.3, (0, 1): -0.5, (1, 2, 3): 0.6, (2, 3): 0.4})
    network, rng = network_of(model), np.random.default_rng(0)
    assert network.coefficients.tolist() == list(model.terms.values())  # so T is in their units
    counts = Counter()
    for _ in range(60):
        sampler = gibbs.Gibbs(network, rng)
        counts.update(tuple(sampler.cool(np.ones(10)) > 0) for _ in range(200))
    weights = np.exp(model.predict(all_points(4)))
    shares = [counts[tuple(x)] / counts.total() for x in all_points(4)]
    assert shares == pytest.approx(weights / weights.sum(), abs=0.015)


def test_block_moves_escape_traps_that_single_flips_cannot(monkeypatch):
    model = from_tables(50, [(range(i, i + 5), trap_table(5)) for i in range(0, 50, 5)])

    def annealed():
        sampler = gibbs.Gibbs(network_of(model), np.random.default_rng(0))
        return model.predict(sampler.cool(np.full(2000, 0.05)) > 0)

    assert annealed() == 50
    monkeypatch.setattr(gibbs, "BLOCK_EFFORT", 0.0)
    assert annealed() < 50


def test_thousands_of_traps_are_solved_exactly():
    model = from_tables(3500, [(range(i, i + 7), trap_table(7)) for i in range(0, 3500, 7)])
    assert eda.anneal(model, sweeps=50, seed=0).all()


@pytest.mark.parametrize("seed", range(3))
def test_annealing_finds_the_ground_state_that_elimination_proves(seed, monkeypatch):
    model = torus(8, np.random.default_rng(seed))
    network, proven = network_of(model), np.ones((1, model.n))
    assert not bits.solve_narrow(network, proven, 10**6, np.random.default_rng(0)).any()
    monkeypatch.setattr(bits, "MAX_CELLS", 2)
    assert model.predict(eda.anneal(model, seed=seed)) == model.predict(proven > 0)


@pytest.mark.parametrize("orders", [0, 12])
def test_a_planted_formula_is_satisfied_whatever_its_weights(orders):
    rng = np.random.default_rng(0)
    clauses = [
        (rng.choice(80, 3, replace=False), np.arange(8) == rng.integers(7)) for _ in range(330)
    ]
    weighted = [(scope, fails * -(10 ** rng.uniform(0, orders))) for scope, fails in clauses]
    [x] = eda.anneal(from_tables(80, weighted), sweeps=10_000, seed=0)
    assert not any(fails[x[scope] @ [1, 2, 4]] for scope, fails in clauses)


def test_a_small_objective_is_found_behind_large_penalties():
    squares = list(product(range(10), repeat=2))
    attacks = [
        ((i, j), [0, 0, 0, -1e6])
        for (i, (a, b)), (j, (c, d)) in combinations(enumerate(squares), 2)
        if a == c or b == d or abs(a - c) == abs(b - d)
    ]
    model = from_tables(100, attacks + [((i,), [0, 1]) for i in range(100)])
    assert model.predict(eda.anneal(model, sweeps=5000, chains=2, seed=0)).tolist() == [10, 10]


@pytest.mark.parametrize("scale", [2.0**-1060, 2.0**1023])
def test_the_scale_of_a_model_changes_nothing(scale):
    model = torus(16, np.random.default_rng(0))
    scaled = eda.WalshModel(model.n, {edge: c * scale for edge, c in model.terms.items()})
    assert np.array_equal(*(eda.anneal(m, sweeps=50, seed=0) for m in (model, scaled)))


def test_chains_differ_but_not_with_the_number_of_cores(monkeypatch):
    model, results = torus(16, np.random.default_rng(0)), []
    for cores in (1, 3):
        monkeypatch.setattr(anneal, "cpu_count", lambda cores=cores: cores)
        results.append(eda.anneal(model, sweeps=30, chains=5, seed=1))
    assert np.array_equal(*results)
    assert np.unique(results[0], axis=0).shape == (5, 256)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"sweeps": 0}, "sweeps"), ({"chains": 10**12}, "limit"), ({"seed": -1}, "seed")],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        eda.anneal(eda.WalshModel(3), **options)


def test_a_second_process_compiles_nothing():
    script = """
import eda
from numba.core.event import install_recorder

grid = {(i, (i + step) % 225): (-1.0) ** (i // 7) for i in range(225) for step in (1, 15)}
model = eda.WalshModel(225, grid)
with install_recorder("numba:compile") as compilations:
    model.predict(eda.anneal(model, sweeps=200))
print(len(compilations.buffer))
"""
    counts = (int(subprocess.check_output([sys.executable, "-c", script])) for _ in range(2))
    assert 0 in counts  # if other tests have compiled it all, the first process is a second one


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_every_chain(monkeypatch, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # `pytest &` ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    rng, cool, runs = np.random.default_rng(0), gibbs.Gibbs.cool, []
    dense = eda.WalshModel(60, {pair: rng.normal() for pair in combinations(range(60), 2)})
    first = threading.Lock()

    def interrupting(self, temperatures):
        runs.append(len(temperatures))
        if len(runs) > 2 and first.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return cool(self, temperatures)

    monkeypatch.setattr(gibbs.Gibbs, "cool", interrupting)
    with pytest.raises(KeyboardInterrupt):
        eda.anneal(dense, sweeps=4_000_000, chains=2, seed=0)
    assert sum(runs) < 2_000_000
