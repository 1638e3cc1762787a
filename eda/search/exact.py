"""Sampling a model that is meant to be exact: try its best point, then try to prove it wrong."""

import numpy as np

from eda.arrays import Bits, Flags, Floats
from eda.search.fresh import mutants, points_left, topped_up
from eda.search.near import NearSearch
from eda.search.protocol import Batch, Context, Probing, Structure
from eda.walsh.model import WalshModel

CHECKS_PER_CELL = 8
"""A peak of order k shows once in 2^k random points, so there are this many times 2^k checks."""

FEWEST_CHECKS, MOST_CHECKS = 160, 2048
"""The floor finds edges of a higher order than any seen; the cap keeps high orders affordable."""

ROUNDS = 4
"""The checks are spread over this many generations, each of which anneals longer."""

NEAR_EVERY = 4
"""One check in this many is near the best point, and the others are uniformly random."""

LEAST_SWEEPS, SETTLED_SWEEPS, MOST_SWEEPS = 200, 1000, 200_000
"""Annealing is short until the learner settles, and grows threefold each time the model holds."""

MOST_TERM_SWEEPS = 200_000_000
"""Nor do sweeps times terms pass this, which keeps a call on a large model to seconds."""

MOST_IDLE, IDLE_BATCHES = 30, 2
"""A run is stuck after so many generations in a row that each took at most so many batches."""

NEAR_SEARCH = 10
"""A search near the best point ends after this many times n evaluations without a gain."""

ROUNDING = 1e-12
"""The default tolerance, as a share of the largest value that the model could take."""


def mispredicted(
    structure: Structure, model: WalshModel, values: Floats, predictions: Floats
) -> Flags:
    """Which values the model missed by more than rounding. A failed point is never a miss."""
    tolerance = structure.tolerance
    if tolerance is None:
        tolerance = ROUNDING * (abs(model.constant) + sum(map(abs, model.terms.values())))
    return np.isfinite(values) & (np.abs(values - predictions) > tolerance)


class ExactSearch:
    """Spends as few evaluations as it can, and counts how long the model has held."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.held = 0
        """Fresh checks that the model has passed since it last changed."""
        self._rounds = self._highest_order = self._idle = self._spent = 0
        self._near = NearSearch(context)

    @property
    def converged(self) -> bool:
        """Whether every round of checks has held."""
        return self._rounds >= ROUNDS

    def doubt(self) -> None:
        """Start the checks again, because the model has changed or failed."""
        self.held = self._rounds = 0

    def generation(self, structure: Structure, model: WalshModel) -> Probing[None]:
        """Evaluate the model's best points and, once the learner has settled, a round of checks."""
        spent, self._spent = len(self.context.archive) - self._spent, len(self.context.archive)
        self._idle = self._idle + 1 if spent <= IDLE_BATCHES * self.context.batch_size else 0
        if not structure.settled:
            self.doubt()
        if self.context.optimising:
            best = self._best_point(model, structure.settled)
            (value,) = values = yield from self._values_of(best)
            if missed := mispredicted(structure, model, values, model.predict(best)).any():
                self.doubt()
            if self._needs_search(structure, model, value) and (yield from self._search(model)):
                self._rounds = 0
                return
            if missed:
                return
        if structure.settled:
            yield from self._check(structure, model)

    def _best_point(self, model: WalshModel, settled: bool) -> Bits:
        from eda.sampling.sample import sample_optima  # loads numba

        context, archive = self.context, self.context.archive
        starts = None if archive.best_row is None else archive.points(archive.best_row)[None]
        affordable = max(MOST_TERM_SWEEPS // (len(model.terms) + 1), LEAST_SWEEPS)
        wanted = SETTLED_SWEEPS * 3**self._rounds if settled else LEAST_SWEEPS
        sweeps = min(wanted, MOST_SWEEPS, affordable)
        return sample_optima(model, context.rng, starts=starts, sweeps=sweeps)

    def _values_of(self, best: Bits) -> Probing[Floats]:
        archive = self.context.archive
        if best[0] in archive:
            return archive.values[archive.rows_of(best[0])[:1]]
        return (yield Batch(best, "sampling"))

    def _needs_search(self, structure: Structure, model: WalshModel, best_value: float) -> bool:
        """Whether sampling and checking the model can no longer lead to a better point."""
        order, before = max(map(len, model.terms), default=0), self._highest_order
        self._highest_order = max(order, before)
        too_rare_for_checks = order > before and CHECKS_PER_CELL << order > MOST_CHECKS
        infeasible = structure.settled and not np.isfinite(best_value)
        stuck = self._idle >= MOST_IDLE
        return too_rare_for_checks or infeasible or stuck or self.converged

    def _search(self, model: WalshModel) -> Probing[bool]:
        """Search from the best point for as long as that gains, and say whether it did."""
        archive, count = self.context.archive, NEAR_SEARCH * self.context.n
        first, row = archive.best_row, None
        while archive.best_row is not None and archive.best_row != row:
            row = archive.best_row
            yield from self._near.run(archive.points(row), archive.values[row], model, count)
        return archive.best_row != first

    def _check(self, structure: Structure, model: WalshModel) -> Probing[None]:
        points = self._checks(model)
        predictions = model.predict(points)
        for start in range(0, len(points), self.context.batch_size):
            step = slice(start, start + self.context.batch_size)
            values = yield Batch(points[step], "checking")
            if mispredicted(structure, model, values, predictions[step]).any():
                self.doubt()
                return
            self.held += int(np.isfinite(values).sum())
        self._rounds += 1

    def _checks(self, model: WalshModel) -> Bits:
        context, archive = self.context, self.context.archive
        order = max(map(len, model.terms), default=0)
        total = min(max(CHECKS_PER_CELL << order, FEWEST_CHECKS), MOST_CHECKS)
        if self.converged:  # longer rounds from here on, so that annealing stays a small cost
            total = ROUNDS * min(max(self.held, total), MOST_CHECKS)
        steps = -(-total // (ROUNDS * context.batch_size))
        points = context.random_points(min(steps * context.batch_size, points_left(context)))
        if archive.best_row is not None:
            near = points[NEAR_EVERY - 1 :: NEAR_EVERY]
            near[:] = archive.points(archive.best_row)
            near[::2] = mutants(context, near[::2])
            edges = [edge for edge in model.terms if len(edge) > 1]
            for point in near[1::2] if edges else ():  # blocks may interact only as wholes
                point[list(edges[context.rng.integers(len(edges))])] ^= 1
        return topped_up(context, points, len(points))
