"""Admitting the variables one at a time to the part of the model that is complete.

The model predicts every point that flips only the frontier. So one evaluation, of a background
there with the new variable flipped too, tells whether that variable's coefficient is partial.
"""

import numpy as np

from eda.arrays import Bits, Floats
from eda.learners.subset_walsh.growth import Growth, Turn
from eda.learners.subset_walsh.lanes import Task
from eda.learners.subset_walsh.locate import bisect

HIT_RATE = 0.3
"""Random backgrounds are added or dropped until this share of them shows a signal."""

ADAPTATION = 0.3
"""By how much one hit or miss changes the number of random backgrounds a variable gets."""

FEWEST_BACKGROUNDS = 0.15
"""At least this many random backgrounds a variable, on average, watch for cancelling terms."""

TRUSTED_AFTER = 8
"""Once this many effects in a row are as the climb saw them, the rest are not measured again."""

RECHECKS = 6
"""A variable stops chasing a frontier that keeps widening after this many further checks."""

RECENCY = 1.2
"""A missed term belongs to the kth newest variable with a chance that falls as k to this power."""


class Frontier:
    """Hands out the work of exact growth, one variable's turn a task."""

    def __init__(self, growth: Growth, effects: Floats) -> None:
        self._growth, self._residuals = growth, growth.residuals
        self._context, self._window = growth.residuals.context, growth.residuals.window
        n = self._context.n
        self.waiting: list[int] = self._context.rng.permutation(n).tolist()
        """The variables yet to be admitted, the next one last."""
        self.rank(np.abs(effects))
        self._arrival, self._admissions = np.zeros(n, dtype=np.int64), 0
        self._entering = np.zeros(n, dtype=np.uint8)
        self._backgrounds, self._credit = 1.0, 0.0
        self._confirmed = 0
        self._taken: set[int] = set()

    def rank(self, firmness: Floats) -> None:
        """Admit the least firmly set variables first: the optimum is likeliest to change those."""
        self.waiting.sort(key=np.nan_to_num(firmness, nan=np.inf).__getitem__, reverse=True)

    def next_task(self) -> Task[None] | None:
        """The next variable's turn, then the signals left over, or None."""
        if self.waiting:
            return self._admit(self.waiting.pop())
        slots = [slot for slot in self._residuals.signals().tolist() if slot not in self._taken]
        return self._mop_up(slots[0]) if slots else None

    def _mop_up(self, slot: int) -> Task[None]:
        self._taken.add(slot)
        changes = self._residuals.changes
        yield from self._trace(self._window.flips[slot].copy())
        self._taken.remove(slot)
        if changes == self._residuals.changes and slot in self._residuals.signals():
            self._window.forget(np.array([slot]))
            self._growth.diagnosis.note_dead_end()

    def _admit(self, variable: int) -> Task[None]:
        turn, edge = Turn(self._growth, variable), (variable,)
        if self._confirmed < TRUSTED_AFTER or edge not in self._residuals.model.terms:
            changed = yield from self._residuals.measure(edge, "measuring")
            self._confirmed = 0 if changed else self._confirmed + 1
        yield from turn.grow()

        admissions = yield from self._check_all(turn)
        self._credit += self._backgrounds
        while self._credit >= 1:
            self._credit -= 1
            background = self._window.frontier & self._context.random_points(1)[0]
            hit = yield from self._check(turn, background)
            change = ADAPTATION * (hit - HIT_RATE)
            self._backgrounds = max(self._backgrounds + change, FEWEST_BACKGROUNDS)
            admissions = admissions if self._context.batch_size == 1 else -1
        for _ in range(RECHECKS):
            if admissions != self._admissions:  # other lanes have widened the frontier meanwhile
                admissions = yield from self._check_all(turn)
        self._close(turn)

    def _check_all(self, turn: Turn) -> Task[int]:
        """Check on the background that flips everything, where every term shows unless it cancels.

        Lanes that do so in one batch include each other, so that no pair of them goes unchecked.
        Returns the count of admissions that the check has covered.
        """
        yield None
        background, admissions = self._window.frontier | self._entering, self._admissions
        self._entering[turn.variable] = 1
        residual = yield from self._residuals.at(turn.flipped(background), "signalling")
        self._entering[turn.variable] = 0
        if not abs(residual) > 0:
            return self._admissions
        if (background > self._window.frontier).any():
            other = yield from self._residuals.at(background, "signalling")
            return self._admissions if np.isclose(other, residual, 1e-9, 0) else -1
        yield from self._check(turn, background)
        return admissions

    def _check(self, turn: Turn, background: Bits) -> Task[bool]:
        """Follow the signal on one background, if there is one."""
        if not (yield from self._residuals.shows(turn.flipped(background), "signalling")):
            return False
        if missed := (yield from self._residuals.shows(background, "signalling")):
            yield from self._trace(background)
        yield from turn.grow()
        return not missed or self._context.batch_size == 1

    def _trace(self, signal: Bits) -> Task[None]:
        """Find a variable of a term that was missed, and give it another turn."""
        suspects = np.flatnonzero(signal)
        suspects = suspects[np.argsort(self._arrival[suspects], kind="stable")]
        weights = np.arange(len(suspects), 0, -1.0) ** -(RECENCY if self.waiting else 0)
        cut = yield from bisect(self._residuals, [], suspects, 0, np.append(0, weights.cumsum()))
        if cut and self._window.frontier[variable := int(suspects[cut - 1])]:
            self._window.move(variable, inside=False)
            turn = Turn(self._growth, variable)
            yield from turn.grow()
            self._close(turn)

    def _close(self, turn: Turn) -> None:
        turn.guesses.close()
        self._admissions += 1
        self._arrival[turn.variable] = self._admissions
        self._window.move(turn.variable, inside=True)
