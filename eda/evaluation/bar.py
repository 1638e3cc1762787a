"""The progress bar."""

import sys
import time

import numpy as np
from tqdm import tqdm

from eda.evaluation.session import Session

REDRAW_SECONDS = 0.1
"""The least time between two drawings."""


class Bar:
    """Shows evaluations, the best value, the number of edges and any failures on stderr."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._tqdm = tqdm(
            # Replayed evaluations take no time, and would spoil the estimate of the time left.
            initial=session.journal.recorded if session.journal else 0,
            total=session.settings.budget,
            unit=" evaluations",
            file=sys.stderr,
            leave=False,
            mininterval=0,
            miniters=0,
            dynamic_ncols=True,
        )
        self._due = 0.0

    def show(self) -> None:
        """Redraw, unless that was done a moment ago."""
        if time.monotonic() < self._due:
            return
        session, archive = self._session, self._session.archive
        best = "none"
        if archive.best_row is not None:
            best = f"{session.settings.sign * archive.values[archive.best_row]:.8g}"
        facts = f"best={best}, edges={session.deum.edges:,}"
        if failures := np.count_nonzero(np.isnan(archive.values)):
            facts += f", failed={failures:,}"
        self._tqdm.set_postfix_str(facts, refresh=False)
        self._tqdm.update(max(len(archive) - self._tqdm.n, 0))
        self._due = time.monotonic() + REDRAW_SECONDS

    def close(self) -> None:
        """Clear the line."""
        self._tqdm.close()
