"""Sampling a model that is meant to be exact: try its best point, then try to prove it wrong."""

import numpy as np

from eda.arrays import Flags, Floats, Points
from eda.sampling.sample import sample_optima
from eda.search.fresh import mutants, skewed_points, topped_up
from eda.search.moves import changed
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.space.variable import KNOTS
from eda.walsh.link import scaled
from eda.walsh.model import WalshModel

CHECKS_PER_CELL = 8
"""A peak of order k shows once in 2^k random points, so there are this many times 2^k checks."""

FEWEST_CHECKS, MOST_CHECKS = 160, 2048
"""The floor finds edges of a higher order than any seen; the cap keeps high orders affordable."""

ROUNDS = 4
"""The checks are spread over this many generations, each of which anneals longer."""

CHECK_CYCLE = 8
"""Of so many checks, two are near the best point, one is of another density, the rest uniform."""

LEAST_SWEEPS, SETTLED_SWEEPS, MOST_SWEEPS = 200, 1000, 200_000
"""Annealing is short until the learner settles, and grows threefold each time the model holds."""

MOST_TERM_SWEEPS = 200_000_000
"""Nor do sweeps times terms pass this, which keeps a call on a large model to seconds."""

ROUNDING = 1e-12
"""The default tolerance, as a share of the largest value that the model could take."""


def may_be_exact(context: Context) -> bool:
    """Whether a sum of tables, with a cell for each level, could give every value of a run.

    A range with more levels than a curve has knots is learned sooner as a curve.
    """
    space, archive = context.space, context.archive
    if context.noisy or space.conditional:
        return False
    return space.closed or not (
        (space.ranges & (space.sizes > KNOTS)).any() or len(space.off_grid(archive.points()))
    )


def tolerance_of(structure: Structure, model: WalshModel) -> float:
    """The largest error that is only rounding."""
    if structure.tolerance is not None:
        return structure.tolerance
    return sum(abs(ROUNDING * size) for size in [model.constant, *model.terms.values()])


def mispredicted(
    structure: Structure, model: WalshModel, values: Floats, predictions: Floats
) -> Flags:
    """Which values the model missed by more than rounding. A failed point is never a miss."""
    tolerance = tolerance_of(structure, model)
    with np.errstate(over="ignore", invalid="ignore"):
        errors = scaled(values, model.link) - scaled(predictions, model.link)
        return np.isfinite(values) & ~(np.abs(errors) <= tolerance)


class ModelChecks:
    """Tests one model in as few evaluations as it can, and counts how long it has held."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.held = 0
        """Fresh checks that the model has passed."""
        self._rounds = 0

    @property
    def converged(self) -> bool:
        """Whether every round of checks has held."""
        return self._rounds >= ROUNDS

    def try_best(self, structure: Structure, model: WalshModel) -> Probing[tuple[bool, bool]]:
        """Evaluate the model's best point. Returns whether it has a value, and is as predicted."""
        context, archive = self.context, self.context.archive
        starts = None if archive.best_row is None else archive.points(archive.best_row)[None]
        affordable = max(MOST_TERM_SWEEPS // (len(model.terms) + 1), LEAST_SWEEPS)
        wanted = SETTLED_SWEEPS * 3**self._rounds if structure.settled else LEAST_SWEEPS
        fixed = np.isin(np.arange(context.n), structure.fixed) if len(structure.fixed) else None
        sweeps = min(wanted, MOST_SWEEPS, affordable)
        best = sample_optima(
            model, context.rng, starts=starts, sweeps=sweeps, fixed=fixed, feasible=context.feasible
        )
        if best[0] in archive:
            values = archive.values[archive.rows_of(best[0])[:1]]
        else:
            values = yield Batch(best, "sampling")
        missed = mispredicted(structure, model, values, model.at(best)).any()
        return bool(np.isfinite(values[0])), not missed

    def check(self, structure: Structure, model: WalshModel) -> Probing[bool]:
        """Whether the model holds on a round of fresh points, which ends at the first miss."""
        context, archive = self.context, self.context.archive
        points, done = self._checks(model), 0
        predictions = model.at(points)
        while done < len(points):
            step = slice(done, done + context.batch_size)
            fresh = np.array([point not in archive for point in points[step]])
            values = yield Batch(points[step], "checking")
            if mispredicted(structure, model, values, predictions[step]).any():
                return False
            self.held += int(np.count_nonzero(np.isfinite(values) & fresh))
            done = step.stop
        self._rounds += 1
        return True

    def _checks(self, model: WalshModel) -> Points:
        context, archive = self.context, self.context.archive
        order = max(map(len, model.terms), default=0)
        total = min(max(CHECKS_PER_CELL << order, FEWEST_CHECKS), MOST_CHECKS)
        if self.converged:  # longer rounds from here on, so that annealing stays a small cost
            total = ROUNDS * min(max(self.held, total), MOST_CHECKS)
        steps = -(-total // (ROUNDS * context.batch_size))
        points = context.random_points(steps * context.batch_size)
        points[1::CHECK_CYCLE] = skewed_points(context, len(points[1::CHECK_CYCLE]))
        if archive.best_row is not None:
            near = points[3 :: CHECK_CYCLE // 2]
            near[:] = archive.points(archive.best_row)
            near[::2] = mutants(context, near[::2])
            edges = [edge for edge in model.terms if len(edge) > 1]
            for point in near[1::2] if edges else ():  # blocks may interact only as wholes
                point[:] = changed(
                    context, point, np.array(edges[context.rng.integers(len(edges))])
                )
        return topped_up(context, points, len(points))
