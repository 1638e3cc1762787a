"""Independent chains of the sampler, on all cores."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count

from eda import checks, limits
from eda.arrays import Points
from eda.sampling.bits import solve_narrow
from eda.sampling.gibbs import random_spins
from eda.sampling.local import LocalSearch
from eda.sampling.network import build_network, restrict
from eda.sampling.sample import DEFAULT_SWEEPS, sample_optima
from eda.sampling.wide import WideSearch
from eda.space.feasible import FeasibleSet
from eda.walsh.model import WalshModel

Row = TypeVar("Row", bound=np.ndarray[Any, Any])
Stop = Callable[[], bool]

LONGEST_SEARCH = 20_000
"""On levels, more sweeps than this go to further searches, between which Ctrl-C is heard."""


def anneal(
    model: WalshModel,
    *,
    sweeps: int = DEFAULT_SWEEPS,
    chains: int = 1,
    seed: int | None = None,
    constraints: object = (),
    baseline: object = None,
) -> Any:
    """Maximise a model: one point from each chain, as rows of bits or as a list of dicts.

    Components that are narrow enough are solved exactly. On the rest, each chain does about
    `sweeps` Gibbs sweeps with cooling and block moves. Chains run on all cores, and a seed gives
    the same rows on any number of them. To minimise, anneal `-model`. Every point meets the
    `constraints`, which are those of `maximize`, as is the `baseline` that `max_changes` needs.
    """
    if not isinstance(model, WalshModel):
        raise TypeError(f"anneal needs a WalshModel, such as result.model, not {type(model)}")
    sweeps = checks.whole_number("sweeps", sweeps, most=limits.MAX_SWEEPS)
    chains = checks.whole_number("chains", chains, most=max(1, limits.MAX_CHAIN_BITS // model.n))
    rng = np.random.default_rng(checks.seed_or_drawn(seed))
    space = model.space
    origin = None if baseline is None else space.encode(baseline, "baseline")[0]
    feasible = FeasibleSet(space, constraints, origin)
    if space.binary and not feasible.constrained and model.dense is None:
        return space.decode_all(_anneal_bits(model, chains, sweeps, rng))
    return space.decode_all(_anneal_any(model, feasible, chains, sweeps, rng))


def _anneal_bits(model: WalshModel, chains: int, sweeps: int, rng: np.random.Generator) -> Points:
    network = build_network(model.n, *model.flat)
    rows = random_spins((chains, model.n), rng)
    wide = solve_narrow(network, rows, sweeps, rng)
    if wide.any():
        part = restrict(network, wide)
        rows[:, wide] = _run_chains(
            lambda start, own, stop: WideSearch(part, own).improve(start, sweeps, stop=stop),
            rows[:, wide],
            rng,
        )
    return (rows > 0).astype(np.uint8)


def _anneal_any(
    model: WalshModel, feasible: FeasibleSet, chains: int, sweeps: int, rng: np.random.Generator
) -> Points:
    """The sampler reads only the explicit part, so local search follows if there is a dense one."""
    searches = -(-sweeps // LONGEST_SEARCH)
    each, none = sweeps // searches, np.zeros(model.n, dtype=bool)

    def chain(point: Points, own: np.random.Generator, stop: Stop) -> Points:
        for _ in range(searches):
            if stop():
                break
            guess = sample_optima(model, own, starts=point, sweeps=each, feasible=feasible)[0]
            if model.dense is not None:
                guess = LocalSearch(model, feasible, none, own).improve(point, guess, each)
            point = guess
        return point

    starts = feasible.random_points(rng, chains)
    if model.dense is not None:  # it peaks near the points that it was fitted to
        known = np.concatenate([starts, model.dense.points[feasible.contains(model.dense.points)]])
        starts = known[np.argsort(-model.at(known), kind="stable")[:chains]].astype(starts.dtype)
    return np.asarray(_run_chains(chain, starts, rng))


def _run_chains(
    chain: Callable[[Row, np.random.Generator, Stop], Row], starts: Row, rng: np.random.Generator
) -> Any:
    abandoned = threading.Event()
    rngs = rng.spawn(len(starts))
    if len(starts) == 1:
        return chain(starts[0], rngs[0], abandoned.is_set)[np.newaxis]
    with ThreadPoolExecutor(min(len(starts), cpu_count())) as threads:
        try:
            return np.array(list(threads.map(chain, starts, rngs, [abandoned.is_set] * len(rngs))))
        finally:
            abandoned.set()  # Ctrl-C reaches only this thread, which then waits for the others
