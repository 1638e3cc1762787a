"""Admitting the variables one at a time to the part of the model that is complete.

The model predicts every point that flips only the frontier. So one evaluation, of a background
there with the new variable flipped too, tells whether that variable's coefficient is partial.
"""

from math import isclose

import numpy as np

from eda.arrays import Bits, Floats
from eda.learners.subset_walsh.growth import Growth, Turn
from eda.learners.subset_walsh.lanes import Task
from eda.learners.subset_walsh.locate import bisect

HIT_RATE = 0.2
"""Random backgrounds are added or dropped until this share of them shows a signal."""

ADAPTATION = 0.3
"""By how much one hit or miss changes the number of random backgrounds a variable gets."""

BACKGROUNDS = (0.15, 12)
"""The fewest and the most random backgrounds a variable, on average, once terms cancel."""

TRUSTED_AFTER = 8
"""Once this many effects in a row are as the climb saw them, the rest are not measured again."""

FIRMER = 1.9
"""Before a variable about twice as firm as the last, the model may hold the optimum already."""

RECHECKS = 20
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
        self._firmest = np.inf
        self._arrival, self._admissions = np.zeros(n, dtype=np.int64), 0
        self._entering = np.zeros(n, dtype=np.uint8)
        self._backgrounds, self._credit = 1.0, 0.0
        self._confirmed = 0
        self._taken: set[int] = set()

    def rank(self, firmness: Floats) -> None:
        """Admit the least firmly set variables first: the optimum is likeliest to change those."""
        self._firmness = np.nan_to_num(firmness, nan=np.inf)
        self.waiting.sort(key=self._firmness.__getitem__, reverse=True)

    def under_way(self) -> list[int]:
        """The variables whose turn has begun and not ended."""
        outside: list[int] = np.flatnonzero(self._window.frontier == 0).tolist()
        return sorted(set(outside).difference(self.waiting))

    def resume(self) -> None:
        """Go on, next time, past the firmer variable that `next_task` stopped at."""
        self._firmest = np.inf

    def next_task(self) -> Task[None] | None:
        """The next variable's turn, then the signals left over; None when it is time to sample."""
        if self.waiting:
            firmness = self._firmness[self.waiting[-1]]
            if firmness > FIRMER * self._firmest > 0 and self._context.optimising:
                return None
            self._firmest = firmness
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
        trusted = self._confirmed >= TRUSTED_AFTER and not self._residuals.cancels
        if not trusted or edge not in self._residuals.model.terms:
            changed = yield from self._residuals.measure(edge, "measuring")
            self._confirmed = 0 if changed else self._confirmed + 1
        yield from turn.grow()

        # Where terms cancel, turns are long, and other lanes' variables wait for the closing check.
        covered = yield from self._check_all(turn, alone=self._residuals.cancels)
        if self._residuals.cancels:
            yield from self._check_at_random(turn)
        yield from self._close(turn, covered)

    def _check_all(self, turn: Turn, *, alone: bool = False) -> Task[Bits]:
        """Check on the background that flips everything, where every term shows unless it cancels.

        Unless `alone`, lanes that do so in one batch include each other, so no pair goes unchecked.
        Returns the variables that the check has covered.
        """
        yield None
        background = self._window.frontier.copy()
        if not alone:
            background |= self._entering
        self._entering[turn.variable] = not alone
        residual = yield from self._residuals.at(turn.flipped(background), "signalling")
        self._entering[turn.variable] = 0
        if abs(residual) > 0 and (background > self._window.frontier).any():
            # Another lane's variable has a signal here. Ours has none if it changes nothing.
            theirs = yield from self._residuals.at(background, "signalling")
            return background if isclose(theirs, residual) else np.zeros_like(background)
        if abs(residual) > 0:
            yield from self._follow(turn, background)
            if (background > self._window.frontier).any():  # withdrawn, with part of our signal
                return np.zeros_like(background)
        return background

    def _check_at_random(self, turn: Turn) -> Task[None]:
        """Check on random backgrounds, as many as have lately been worth it."""
        self._credit += self._backgrounds
        while self._credit >= 1:
            self._credit -= 1
            background = self._window.frontier & self._context.random_points(1)[0]
            if hit := (yield from self._residuals.shows(turn.flipped(background), "signalling")):
                yield from self._follow(turn, background)
            change = ADAPTATION * (hit - HIT_RATE)
            self._backgrounds = np.clip(self._backgrounds + change, *BACKGROUNDS)

    def _follow(self, turn: Turn, background: Bits) -> Task[None]:
        """Grow from a signal, after whatever the background shows without the new variable."""
        if (yield from self._residuals.shows(background, "signalling")):
            yield from self._trace(background)
        yield from turn.grow()

    def _trace(self, signal: Bits) -> Task[None]:
        """Find a variable of a term that was missed, and give it another turn."""
        suspects = np.flatnonzero(signal)
        suspects = suspects[np.argsort(self._arrival[suspects], kind="stable")]
        weights = np.arange(len(suspects), 0, -1.0) ** -(RECENCY if self.waiting else 0)
        cut = yield from bisect(self._residuals, [], suspects, 0, np.append(0, weights.cumsum()))
        if cut and self._window.frontier[variable := int(suspects[cut - 1])]:
            self._window.move(variable, inside=False)
            turn, covered = Turn(self._growth, variable), self._window.frontier.copy()
            yield from turn.grow()
            yield from self._close(turn, covered)

    def _close(self, turn: Turn, covered: Bits) -> Task[None]:
        """Admit the variable, once it is checked against what other lanes admitted meanwhile."""
        for _ in range(RECHECKS):
            if (self._window.frontier > covered).any():
                covered = yield from self._check_all(turn)
        turn.guesses.close()
        self._admissions += 1
        self._arrival[turn.variable] = self._admissions
        self._window.move(turn.variable, inside=True)
