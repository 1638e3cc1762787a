"""The progress bar."""

import sys
import time

import numpy as np

from eda.run.run import Run

REDRAW_SECONDS = 0.1
"""The least time between two drawings."""


class Bar:
    """Shows evaluations, the best value, the number of edges and any failures on stderr."""

    def __init__(self, run: Run, *, wanted: bool) -> None:
        self._run, self._due, self._tqdm = run, 0.0, None
        if wanted and _is_watched():
            from tqdm import tqdm

            self._tqdm = tqdm(
                # Replayed evaluations take no time, and would spoil the estimate of the time left.
                initial=run.journal.recorded if run.journal else 0,
                total=run.options.budget,
                unit=" evaluations",
                file=sys.stderr,
                leave=False,
                mininterval=0,
                miniters=0,
                dynamic_ncols=True,
            )

    def show(self, *, fitting: bool = False) -> None:
        """Redraw, unless that was done a moment ago."""
        if self._tqdm is None or time.monotonic() < self._due:
            return
        run, archive = self._run, self._run.archive
        best = "none"
        if len(archive.front):
            best = f"{run.goal.sign * archive.measured[archive.best_row]:.8g}"
        facts = f"best={best}" if len(run.goal.objectives) == 1 else f"front={len(archive.front):,}"
        facts += f", edges={run.deum.edges:,}"
        if failures := np.count_nonzero(np.isnan(archive.values[len(run.options.data_values) :])):
            facts += f", failed={failures:,}"
        self._tqdm.set_postfix_str(facts + ", fitting" * fitting, refresh=False)
        self._tqdm.update(max(run.driver.evaluations - self._tqdm.n, 0))
        self._due = time.monotonic() + REDRAW_SECONDS

    def close(self) -> None:
        """Clear the line."""
        if self._tqdm is not None:
            self._tqdm.close()


def _is_watched() -> bool:
    """Whether stderr is a terminal or a notebook's cell, which both redraw a line in place."""
    kernel = sys.modules.get("ipykernel.iostream")
    in_notebook = kernel is not None and isinstance(sys.stderr, kernel.OutStream)
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())
