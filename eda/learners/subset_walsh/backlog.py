"""Points that were evaluated for another purpose, kept until they can serve as free checks."""

from collections import defaultdict

from eda.learners.subset_walsh.residuals import Residuals

MOST_ROWS = 2000
"""Of the points that precede exact growth, so many of the latest are kept."""


class Backlog:
    """A point tests the last of its flips to be completed, and so waits for that one's turn."""

    def __init__(self, residuals: Residuals) -> None:
        self._residuals = residuals
        self._waiting: defaultdict[int, list[int]] = defaultdict(list)
        for row in residuals.context.archive.usable()[-MOST_ROWS:].tolist():
            self.add(row)

    def add(self, row: int, in_turn: int | None = None) -> None:
        """File a row under one of its flips that is still to come, or else take it as evidence."""
        residuals = self._residuals
        flips = residuals.context.archive.points(row) ^ residuals.model.anchor
        to_come = flips > residuals.window.completed
        if in_turn is not None:
            to_come[in_turn] = False
        if len(variables := to_come.nonzero()[0]):
            self._waiting[int(variables[row % len(variables)])].append(row)
        else:
            residuals.record(row, flips)

    def release(self, variable: int) -> None:
        """Take up the rows that have waited for this variable's turn."""
        for row in self._waiting.pop(variable, ()):
            self.add(row, variable)
