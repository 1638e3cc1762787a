"""When a run on an approximate model has stopped getting anywhere."""

from eda.search.protocol import Context

PATIENCE_PER_VARIABLE = 30
"""A run has at least this many times n evaluations in which to show progress."""

LEAST_PATIENCE = 300
"""The same, for short strings."""

BETTER_FIT = 0.9
"""A model is better when its unexplained variance is below this share of the least so far."""

GOOD_ENOUGH = 1e-6
"""Unexplained variance below this share of the whole cannot get better."""


class Progress:
    """A run has stalled when its second half brought no better point and no better model."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._unexplained = 1.0
        self._better_model_at = 0

    def stalled(self, r2: float | None, settled: bool) -> bool:
        """Take note of the model's R² on fresh points, and say whether the run has stalled."""
        archive = self.context.archive
        if r2 is not None and max(1 - r2, GOOD_ENOUGH) < BETTER_FIT * self._unexplained:
            self._unexplained, self._better_model_at = max(1 - r2, GOOD_ENOUGH), len(archive)
        better_point_at = (archive.best_row or 0) if self.context.optimising else 0
        last = max(self._better_model_at, better_point_at)
        patience = max(last, PATIENCE_PER_VARIABLE * self.context.n, LEAST_PATIENCE)
        return settled and len(archive) - last >= patience
