"""Independent chains of the sampler, on all cores."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from loky import cpu_count

from eda import checks, limits
from eda.arrays import Indices
from eda.sampling.gibbs import random_spins
from eda.sampling.network import Network, Spins, build_network, restrict
from eda.sampling.sample import DEFAULT_SWEEPS, solve_narrow
from eda.sampling.wide import WideSearch
from eda.walsh.model import WalshModel


def anneal(
    model: WalshModel, *, sweeps: int = DEFAULT_SWEEPS, chains: int = 1, seed: int | None = None
) -> Indices:
    """Maximise a model: one point from each chain, as the rows of a (chains, n) array of bits.

    Components that are narrow enough are solved exactly. On the rest, each chain does about
    `sweeps` Gibbs sweeps with cooling and block moves. Chains run on all cores, and a seed gives
    the same rows on any number of them. To minimise, anneal `-model`.
    """
    if not isinstance(model, WalshModel):
        raise TypeError(f"anneal needs a WalshModel, such as result.model, not {type(model)}")
    sweeps = checks.whole_number("sweeps", sweeps, most=limits.MAX_SWEEPS)
    chains = checks.whole_number("chains", chains, most=max(1, limits.MAX_CHAIN_BITS // model.n))
    rng = np.random.default_rng(checks.seed_or_drawn(seed))
    network = build_network(model.n, *model.flat)
    rows = random_spins((chains, model.n), rng)
    wide = solve_narrow(network, rows, sweeps, rng)
    if wide.any():
        rows[:, wide] = _run_chains(restrict(network, wide), rows[:, wide], sweeps, rng)
    return (rows > 0).astype(np.int64)


def _run_chains(network: Network, starts: Spins, sweeps: int, rng: np.random.Generator) -> Spins:
    abandoned = threading.Event()

    def chain(start: Spins, own_rng: np.random.Generator) -> Spins:
        return WideSearch(network, own_rng).improve(start, sweeps, stop=abandoned.is_set)

    rngs = rng.spawn(len(starts))
    if len(starts) == 1:
        return chain(starts[0], rngs[0])[np.newaxis]
    with ThreadPoolExecutor(min(len(starts), cpu_count())) as threads:
        try:
            return np.array(list(threads.map(chain, starts, rngs)))
        finally:
            abandoned.set()  # Ctrl-C reaches only this thread, which then waits for the others
