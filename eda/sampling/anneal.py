"""Independent chains of the sampler, on all cores."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from loky import cpu_count

from eda import limits
from eda.arrays import Indices
from eda.sampling.gibbs import random_spins
from eda.sampling.network import Spins, build_network, restrict
from eda.sampling.sample import DEFAULT_SWEEPS, solve_narrow
from eda.sampling.wide import WideSearch
from eda.walsh.model import WalshModel

MAX_SWEEPS = 10**9
"""Past this, a chain on even a small model runs for hours."""

MAX_BITS = 1 << 27
"""The most bits in all chains together, which then take a few GiB on the way."""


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
    sweeps = limits.whole_number("sweeps", sweeps, most=MAX_SWEEPS)
    chains = limits.whole_number("chains", chains, most=max(1, MAX_BITS // model.n))
    rng = np.random.default_rng(
        seed if seed is None else limits.whole_number("seed", seed, least=0)
    )
    network = build_network(model.n, *model.flat)
    rows = random_spins((chains, model.n), rng)
    wide = solve_narrow(network, rows, sweeps, rng)
    if wide.any():
        remainder = restrict(network, wide)

        def chain(start: Spins, own_rng: np.random.Generator) -> Spins:
            return WideSearch(remainder, own_rng).improve(start, sweeps)

        rngs = rng.spawn(chains)
        if chains == 1:
            rows[0, wide] = chain(rows[0, wide], rngs[0])
        else:
            with ThreadPoolExecutor(min(chains, cpu_count())) as threads:
                rows[:, wide] = list(threads.map(chain, rows[:, wide], rngs))
    return (rows > 0).astype(np.int64)
