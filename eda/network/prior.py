"""The prior on the Walsh coefficients, and its choice by marginal likelihood.

Every coefficient has a variance that falls with its order, var(α_K) = s² Π_{i in K} t_i. Summed
over all terms that is the heat kernel (Kondor and Lafferty, 2002),

    k(x, y) = dense · exp(-Σ_i rate_i · distance_i(x_i, y_i)),    t_i = tanh(rate_i / 2).

Single variables and the edges of the hypergraph have further variances of their own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from eda.arrays import Floats, Indices, Points
from eda.space.space import Space
from eda.walsh.kernel import Kernel


class Belief(NamedTuple):
    """Log-normal beliefs about the dense, single, edge and noise variances and the rates' sum."""

    usual: tuple[float, ...]
    spreads: tuple[float, ...]


FOR_SEARCH = Belief((1.0, 1.0, 1.0, 0.02, 3.0), (1.0, 1.0, 2.0, 2.0, 0.4))
"""A search's points crowd together and understate the function's variety, so this one is firm."""

FOR_TABLES = Belief((0.5, 0.5, 1.0, 0.01, 2.0), (2.0, 2.0, 2.0, 4.0, 1.0))
"""Fixed data may speak for themselves."""

LOWEST, HIGHEST = np.log([1e-6, 1e-6, 1e-6, 1e-6, 0.05]), np.log([30.0, 30.0, 30.0, 3.0, 60.0])
"""Bounds on the same five, for values of variance 1. They keep the covariance invertible."""

RELEVANCE_SPREAD = 0.6
"""The deviation of a variable's log weight from the shared one."""

STEPS = 8
"""Steps of L-BFGS in a fit that goes on from the last, and so need not converge."""


@dataclass(frozen=True)
class Prior:
    """Variances, for values whose own variance is 1."""

    logs: Floats
    """The five of the belief, and then each variable's log weight."""
    belief: Belief

    @classmethod
    def usual(cls, n: int, belief: Belief = FOR_SEARCH) -> "Prior":
        """The prior before any data."""
        return cls(np.concatenate([np.log(belief.usual), np.zeros(n)]), belief)

    @property
    def weights(self) -> Floats:
        """How much each variable matters. They sum to about 1."""
        logs = self.logs[len(self.belief.usual) :]
        weights: Floats = np.exp(logs) / len(logs)
        return weights

    @property
    def dense(self) -> float:
        """The variance of all the terms that have none of their own, together."""
        return float(np.exp(self.logs[0]))

    @property
    def singles(self) -> Floats:
        """The variance of each variable's own term."""
        return float(np.exp(self.logs[1])) * self.weights

    @property
    def edges(self) -> float:
        """The factor on the variances of the edges."""
        return float(np.exp(self.logs[2]))

    @property
    def noise(self) -> float:
        """The variance of what no term explains."""
        return float(np.exp(self.logs[3]))

    @property
    def rates(self) -> Floats:
        """How fast the correlation of two values falls with each variable's distance."""
        return float(np.exp(self.logs[4])) * self.weights


def inverse_factor(covariance: Floats) -> Floats:
    """The lower triangular R with R · covariance · Rᵀ = I."""
    factor, failed = lapack.dpotrf(covariance, lower=1, clean=1)
    if failed:
        raise np.linalg.LinAlgError("the covariance is not positive definite")
    inverse: Floats = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    return inverse


def tuned(
    prior: Prior,
    space: Space,
    points: Points,
    values: Floats,
    spins: Floats,
    owners: Indices,
    edges: Floats,
    *,
    restart: bool,
) -> Prior:
    """A prior under which the values are likelier.

    `spins` and `edges` have a row for each single term and each edge, the latter times its
    prior deviation. `owners` gives each single term's variable. With `restart` the values are
    unlike the last ones, so the search is longer, and may begin at the usual prior.
    """
    from scipy.optimize import minimize  # slow to import, and many runs need none

    kernel = Kernel(space, points)
    features, edge_kernel = kernel.features(points), edges.T @ edges
    centres = Prior.usual(space.n, prior.belief).logs
    spreads = np.concatenate([prior.belief.spreads, np.full(space.n, RELEVANCE_SPREAD)])

    def cost(logs: Floats) -> tuple[float, Floats]:
        trial = Prior(logs, prior.belief)
        dense = trial.dense * kernel.correlations(features, trial.rates)
        singles = spins * np.sqrt(trial.singles[owners])[:, None]
        covariance = dense + singles.T @ singles + trial.edges * edge_kernel + 1
        covariance.flat[:: len(values) + 1] += trial.noise
        root = inverse_factor(covariance)
        precision = root.T @ root
        duals = precision @ values
        slope = (precision - np.outer(duals, duals)) / 2  # of the cost, in the covariance
        dense *= slope
        by_rate = -trial.rates * kernel.totals(features, dense)
        by_single = np.bincount(owners, np.einsum("sp,sp->s", singles @ slope, singles), space.n)
        shared = [
            dense.sum(),
            by_single.sum(),
            trial.edges * np.vdot(slope, edge_kernel),
            trial.noise * np.trace(slope),
            by_rate.sum(),
        ]
        surprise = (logs - centres) / spreads
        total = (values @ duals + surprise @ surprise) / 2 - np.log(root.diagonal()).sum()
        return float(total), np.concatenate([shared, by_rate + by_single]) + surprise / spreads

    reach = 6 * RELEVANCE_SPREAD
    bounds = [*zip(LOWEST, HIGHEST, strict=True), *[(-reach, reach)] * space.n]
    options = {"maxfun": STEPS * (1 + 2 * restart), "ftol": 1e-4}
    start = min(prior.logs, centres, key=lambda logs: cost(logs)[0]) if restart else prior.logs
    best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return Prior(best.x, prior.belief)
