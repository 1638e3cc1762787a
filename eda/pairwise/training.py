"""Minimise loss + node_strength · Σ w² + edge_strength · R(v), and choose the two strengths."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eda.arrays import Floats, Indices
from eda.group_l1.penalty import GroupPenalty
from eda.group_l1.solver import Loss, Solution, Solver
from eda.pairwise.losses import make_loss
from eda.pairwise.network import PairwiseGraph

CANDIDATES = 2.0 ** np.arange(7, -6, -1)
"""The strengths that cross-validation tries, as in Schmidt et al. (2008): 2^7 down to 2^-5."""

ROUGH_TOLERANCE, ROUGH_ITERATIONS = 1e-2, 500
"""Ranking strengths needs less accuracy than the final fit does."""


class Strengths(NamedTuple):
    """The strength of the penalty on the edges, and of that on the nodes."""

    edge: float
    node: float


@dataclass
class Trainer:
    """Fits one network. With `norm` None its edges get the squared penalty, and so all stay."""

    network: PairwiseGraph
    training: str
    norm: float | None

    def solver(self, loss: Loss, tol: float, max_iter: int) -> "WarmSolver":
        """A solver at zero weights."""
        return WarmSolver(self, loss, tol, max_iter)

    def loss(self, features: Floats, states: Indices) -> Loss:
        """The training loss on these cases."""
        return make_loss(self.network, features, states, self.training)

    def cross_validate(
        self, features: Floats, states: Indices, edge: float | None, node: float | None
    ) -> dict[Strengths, float]:
        """The two-fold held-out loss of the candidates for each strength that is None.

        Where both are, they first fall together, and then the nodes' alone at the best of those.
        """
        if states.shape[1] < 2:
            raise ValueError("cross-validation needs at least two cases")
        shuffled = np.random.default_rng(0).permutation(states.shape[1])  # cases may be sorted
        halves = [self.loss(features[..., h], states[:, h]) for h in np.array_split(shuffled, 2)]
        line = [
            Strengths(each if edge is None else edge, each if node is None else node)
            for each in CANDIDATES.tolist()
        ]
        losses = self._held_out(halves, line)
        if edge is None and node is None and self.network.features:
            best = min(losses, key=losses.__getitem__).edge
            losses |= self._held_out(halves, [each._replace(edge=best) for each in line])
        return losses

    def _held_out(self, halves: list[Loss], line: list[Strengths]) -> dict[Strengths, float]:
        losses = dict.fromkeys(line, 0.0)
        for fitted, held_out in (halves, halves[::-1]):
            solver = self.solver(fitted, ROUGH_TOLERANCE, ROUGH_ITERATIONS)
            for strengths in line:
                losses[strengths] += held_out(solver.solve(strengths, warn=False).weights)[0]
        return losses


class WarmSolver:
    """Adds the squared penalties to a loss, and starts each fit from the one before."""

    def __init__(self, trainer: Trainer, loss: Loss, tol: float, max_iter: int) -> None:
        self._network, self._loss, self._sparse = trainer.network, loss, trainer.norm is not None
        size = self._network.size
        self._ridge = np.zeros(size)
        groups = self._network.groups if self._sparse else np.full(size, -1)
        penalty = GroupPenalty(groups, trainer.norm or 2, size)
        self._solver = Solver(self._ridged, np.zeros(size), penalty, tol, max_iter)

    def solve(self, strengths: Strengths, *, warn: bool = True) -> Solution:
        """Fit at these strengths."""
        self._ridge[self._network.node_slopes] = strengths.node
        self._ridge[self._network.groups >= 0] = 0 if self._sparse else strengths.edge
        return self._solver.solve(strengths.edge, warn=warn)

    def _ridged(self, weights: Floats) -> tuple[float, Floats]:
        value, gradient = self._loss(weights)
        return value + float(self._ridge @ weights**2), gradient + 2 * self._ridge * weights
