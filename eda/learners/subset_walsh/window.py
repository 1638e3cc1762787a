"""The points evaluated lately, with their residuals kept true as the model changes."""

from collections.abc import Sequence

import numpy as np

from eda.arrays import Bits, Edge, Flags, Floats, Indices
from eda.compiled import compiled

SIZE, EVEN, ODD, OUTSIDE = range(4)
"""A point's counts: flips, model terms of even and of odd order, and flips not yet completed."""


MARGIN = 1.4
"""A signal exceeds the error bound by this factor, so that it shows wherever its edge does."""


@compiled
def error_bound(size: int, even: int, odd: int) -> float:
    """How many roundings of f a prediction may be off by.

    Each term rests on the anchor's value, with a sign that alternates by order, so that error
    adds up as |even - odd|. The others are mostly independent, or one a flip.
    """
    return float(4 + size + abs(even - odd) + 2 * np.sqrt(even + odd))


class Window:
    """A ring of recent points, so that a new term costs the same however long the run."""

    def __init__(self, n: int, length: int) -> None:
        self.completed = np.zeros(n, dtype=np.uint8)
        """The variables among which the model is thought to be complete."""
        self.flips = np.zeros((length, n), dtype=np.uint8)
        self.residuals = np.full(length, np.nan)
        self._counts = np.zeros((length, 4), dtype=np.int64)
        self._rows = [-1] * length
        self._held: set[int] = set()
        self._next = 0

    def lengthen(self, length: int) -> None:
        """Hold at least so many points from now on."""
        if (more := length - len(self._rows)) > 0:
            self.flips = np.pad(self.flips, ((0, more), (0, 0)))
            self.residuals = np.append(self.residuals, np.full(more, np.nan))
            self._counts = np.pad(self._counts, ((0, more), (0, 0)))
            self._rows += [-1] * more

    def add(self, row: int, flips: Bits, residual: float, counts: tuple[int, int, int]) -> None:
        """Hold an archive row, in place of the oldest."""
        if row in self._held:
            return
        slot, self._next = self._next, (self._next + 1) % len(self._rows)
        self._held.discard(self._rows[slot])
        self._held.add(row)
        self._rows[slot], self.flips[slot], self.residuals[slot] = row, flips, residual
        self._counts[slot] = (*counts, np.count_nonzero(flips > self.completed))

    def move(self, variables: Sequence[int], *, inside: bool) -> None:
        """Mark some variables as completed, or withdraw them."""
        moved = [variable for variable in variables if self.completed[variable] != inside]
        flipped = self.flips[:, moved].sum(axis=1, dtype=np.int64)
        self._counts[:, OUTSIDE] += -flipped if inside else flipped
        self.completed[moved] = inside

    def subtract(self, edge: Edge, change: float, added: int, rounding: float) -> bool:
        """Account for a changed term. Returns whether it had cancelled at some point."""
        variables = np.array(edge)
        return _subtract(
            self.flips, self.residuals, self._counts, variables, change, added, rounding
        )

    def explained(self, variables: list[int], rounding: float) -> Bits:
        """The points with no residual that flip all these variables."""
        flagged = _explained(
            self.flips, self.residuals, self._counts, np.array(variables), rounding
        )
        return self.flips[flagged]

    def signals(self, variable: int | None, rounding: float) -> Indices:
        """The slots with a residual, fewest flips first.

        They flip the given variable, if any, and otherwise only completed ones.
        """
        outside = 0 if variable is None else 1
        slots = np.flatnonzero(_signals(self.residuals, self._counts, outside, rounding))
        if variable is not None:
            slots = slots[self.flips[slots, variable] == 1]
        return slots[np.argsort(self._counts[slots, SIZE], kind="stable")]

    def forget(self, slots: Indices) -> None:
        """Give up on some signals."""
        self.residuals[slots] = np.nan


@compiled
def _excess(residuals: Floats, counts: Indices, slot: int, rounding: float) -> float:
    """A residual as a multiple of what rounding explains."""
    bound = error_bound(counts[slot, SIZE], counts[slot, EVEN], counts[slot, ODD])
    return float(abs(residuals[slot]) / (rounding * bound + 1e-300))


@compiled
def _holds(flips: Bits, slot: int, variables: Indices) -> bool:
    for variable in variables:  # noqa: SIM110 (numba compiles no generator)
        if not flips[slot, variable]:
            return False
    return True


@compiled
def _signals(residuals: Floats, counts: Indices, outside: int, rounding: float) -> Flags:
    flagged = counts[:, OUTSIDE] == outside
    for slot in np.flatnonzero(flagged):
        flagged[slot] = _excess(residuals, counts, int(slot), rounding) > MARGIN
    return np.asarray(flagged)


@compiled
def _explained(
    flips: Bits, residuals: Floats, counts: Indices, variables: Indices, rounding: float
) -> Flags:
    flagged = np.zeros(len(residuals), dtype=np.bool_)
    for slot in range(len(residuals)):
        if _holds(flips, slot, variables):
            flagged[slot] = _excess(residuals, counts, slot, rounding) <= 1
    return flagged


@compiled
def _subtract(
    flips: Bits,
    residuals: Floats,
    counts: Indices,
    edge: Indices,
    change: float,
    added: int,
    rounding: float,
) -> bool:
    revealed = False
    for slot in range(len(residuals)):
        if _holds(flips, slot, edge):
            zero = _excess(residuals, counts, slot, rounding) <= 1 and counts[slot, OUTSIDE] <= 1
            residuals[slot] -= change
            counts[slot, ODD if len(edge) % 2 else EVEN] += added
            revealed |= zero and _excess(residuals, counts, slot, rounding) > MARGIN
    return revealed
