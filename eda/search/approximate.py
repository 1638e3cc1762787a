"""Sampling for a learner that has searched by itself, and knows that its model is approximate."""

from dataclasses import dataclass

import numpy as np

from eda.search.fresh import unseen
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.search.report import Trust
from eda.walsh.model import WalshModel

SWEEPS = 200
"""An approximate model does not deserve long annealing."""

NOISY_DRAWS = 3
"""Under noise a model's best point is drawn this often, or one bad draw could bury it."""


@dataclass
class Approximation(Structure):
    """A structure whose model predicts the values, but need not be the best at ranking points."""

    guides: tuple[WalshModel, ...] = ()
    """The networks to sample: fits on another scale of the values, or to selected points."""
    trust: Trust | None = None
    """The model's record on uniformly random points, where there were enough of them."""
    hints: tuple[str, ...] = ()


def guided_generation(context: Context, structure: Approximation) -> Probing[None]:
    """Evaluate the best point of each guide."""
    from eda.sampling.sample import sample_optima  # loads numba

    archive = context.archive
    if not context.optimising or archive.best_row is None or not structure.guides:
        return
    starts = archive.points(archive.best_row)[None]
    best = [
        sample_optima(g, context.rng, starts=starts, sweeps=SWEEPS)[0] for g in structure.guides
    ]
    points = np.repeat(best, NOISY_DRAWS, axis=0) if context.noisy else unseen(context, best)
    if len(points):
        yield Batch(points, "sampling")
