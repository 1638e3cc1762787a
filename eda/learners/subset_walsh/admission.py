"""Admitting the variables, in turn, to the set among which the model is complete.

The model predicts every point that flips only completed variables. So one evaluation, of such a
background with new variables flipped too, tells whether their coefficients are partial.
"""

from collections.abc import Sequence
from math import isclose, isnan

import numpy as np

from eda.arrays import Bits, Floats
from eda.learners.subset_walsh.backlog import Backlog
from eda.learners.subset_walsh.growth import Growth, Turn
from eda.learners.subset_walsh.locate import bisect
from eda.search.climb import UNCHANGED
from eda.search.groups import GroupSize
from eda.search.tasks import Task

RANDOM_CHECKS = 2
"""Once terms have been seen to cancel, each variable also gets so many random backgrounds."""

PAUSE_RATIO = 1.9
"""Pause to sample when the next variable's flip costs about twice as much as the last one's."""

RECHECKS = 20
"""A variable is checked at most so many times against those that other tasks complete meanwhile."""


class Admission:
    """Hands out the work of exact growth: a task admits one variable, or a group of them."""

    def __init__(self, growth: Growth, costs: Floats) -> None:
        self._growth, self._residuals = growth, growth.residuals
        self._context, self._window = growth.residuals.context, growth.residuals.window
        n = self._context.n
        self.waiting: list[int] = self._context.rng.permutation(n).tolist()
        """The variables yet to be admitted, the next one last."""
        self.blocked: set[int] = set()
        """The variables whose flip made a feasible background infeasible. They are tried last."""
        self.rank(costs)
        self.backlog = Backlog(self._residuals)
        self._last_cost = np.inf
        self._entering = np.zeros(n, dtype=np.uint8)
        self._seen_by: dict[int, list[int]] = {}
        """For a variable being checked, those completed since by a check that included it."""
        self._group_size = GroupSize()
        self._confirmed = 0
        self._taken: set[int] = set()

    def rank(self, costs: Floats) -> None:
        """Admit first the variables whose flip costs least: the optimum may well flip those."""
        self._costs = np.nan_to_num(costs, nan=np.inf)
        self._costs[list(self.blocked)] = np.inf
        self.waiting.sort(key=self._costs.__getitem__, reverse=True)

    def under_way(self) -> list[int]:
        """The variables whose turn has begun and not ended."""
        outside: list[int] = np.flatnonzero(self._window.completed == 0).tolist()
        return sorted(set(outside).difference(self.waiting))

    def resume(self) -> None:
        """Go on, next time, past the costlier variable at which `next_task` paused."""
        self._last_cost = np.inf

    def next_task(self) -> Task[None] | None:
        """The next variables' turns, then the signals left over; None when it is time to sample."""
        group: list[int] = []
        size = 1 if self._residuals.cancels else self._group_size()
        while self.waiting and len(group) < size:
            cost = self._costs[self.waiting[-1]]
            if cost > PAUSE_RATIO * self._last_cost > 0 and self._context.optimising:
                break
            if group and cost > 0 == self._last_cost:  # idle variables say nothing of the others
                self._group_size = GroupSize()
                break
            self._last_cost = cost
            group.append(self.waiting.pop())
        if group or self.waiting:
            return self._admit_group(group) if group else None
        slots = [slot for slot in self._residuals.signals().tolist() if slot not in self._taken]
        return self._follow_leftover(slots[0]) if slots else None

    def _follow_leftover(self, slot: int) -> Task[None]:
        self._taken.add(slot)
        changes = self._residuals.changes
        yield from self._trace(self._window.flips[slot].copy())
        self._taken.remove(slot)
        if changes == self._residuals.changes and slot in self._residuals.signals():
            self._window.forget(np.array([slot]))
            self._growth.diagnosis.note_dead_end()

    def _admit_group(self, group: list[int]) -> Task[None]:
        """Admit variables together if flipping them all shows nothing, and else by halves."""
        if len(group) == 1:
            return (yield from self._admit(group[0]))
        yield None
        self._entering[group], self._seen_by[group[0]] = 1, []
        flips = self._window.completed | self._entering
        residual = yield from self._residuals.at(flips, "signalling")
        self._entering[group] = 0
        if residual == 0 and self._covers(group[0], flips):
            self._group_size.note(len(group), hit=False)
            self._complete(group, flips)
        else:  # the second half's point is this one again, and so costs nothing
            yield from self._admit_group(group[: len(group) // 2])
            yield from self._admit_group(group[len(group) // 2 :])

    def _admit(self, variable: int) -> Task[None]:
        residuals, turn, edge = self._residuals, Turn(self._growth, variable), (variable,)
        if self._confirmed < UNCHANGED or residuals.cancels or edge not in residuals.model.terms:
            changed = yield from residuals.measure(edge, "measuring")
            self._confirmed = 0 if changed else self._confirmed + 1
        self.backlog.release(variable)
        yield from turn.grow()

        # Where terms cancel, turns are long, and other tasks' variables wait for the closing check.
        covered = yield from self._check_all(turn, alone=residuals.cancels)
        self._group_size.note(1, hit=turn.found)
        if covered is None and variable not in self.blocked:
            self.blocked.add(variable)
            self._costs[variable] = np.inf
            self.waiting.insert(0, variable)
            return
        if covered is not None:
            self.blocked.discard(variable)
        for _ in range(RANDOM_CHECKS * residuals.cancels):
            yield from self._check_at_random(turn)
        yield from self._close(turn, covered)

    def _check_all(self, turn: Turn, *, alone: bool = False) -> Task[Bits | None]:
        """Check on the background that flips everything, where every term shows unless it cancels.

        Unless `alone`, tasks that do so at one time include each other, so no pair goes unchecked.
        Returns the variables that the check has covered, or None if its point has no value.
        """
        yield None
        background = self._window.completed.copy()
        if not alone:
            background |= self._entering
        self._entering[turn.variable], self._seen_by[turn.variable] = not alone, []
        residual = yield from self._residuals.at(turn.flipped(background), "signalling")
        self._entering[turn.variable] = 0
        if isnan(residual):
            return None
        if residual and (background > self._window.completed).any():
            # Another task's variable has a signal here. Ours has none if it changes nothing.
            theirs = yield from self._residuals.at(background, "signalling")
            return background if isclose(theirs, residual) else np.zeros_like(background)
        if residual:
            yield from self._follow(turn, background)
            if (background > self._window.completed).any():  # withdrawn, with part of our signal
                return np.zeros_like(background)
        return background

    def _check_at_random(self, turn: Turn) -> Task[None]:
        """Check on a random background, where terms that cancel on the full one may not."""
        background = self._window.completed & self._residuals.random_flips()
        if (yield from self._residuals.shows(turn.flipped(background), "signalling")):
            yield from self._follow(turn, background)

    def _follow(self, turn: Turn, background: Bits) -> Task[None]:
        """Grow from a signal, after whatever the background shows without the new variable."""
        if (yield from self._residuals.shows(background, "signalling")):
            yield from self._trace(background)
        yield from turn.grow()

    def _trace(self, signal: Bits) -> Task[None]:
        """Find a variable of a term that was missed, and give it another turn."""
        candidates = np.flatnonzero(signal)
        evenly = np.arange(len(candidates) + 1.0)
        cut = yield from bisect(self._residuals, [], candidates, 0, evenly)
        if cut and self._window.completed[variable := int(candidates[cut - 1])]:
            self._window.move([variable], inside=False)
            turn, covered = Turn(self._growth, variable), self._window.completed.copy()
            yield from turn.grow()
            yield from self._close(turn, covered)

    def _close(self, turn: Turn, covered: Bits | None) -> Task[None]:
        """Admit the variable, once it is checked against what other tasks admitted meanwhile."""
        for _ in range(RECHECKS):
            if covered is not None and not self._covers(turn.variable, covered):
                covered = yield from self._check_all(turn)
        turn.guesses.close()
        self._complete([turn.variable], covered)

    def _covers(self, variable: int, covered: Bits) -> bool:
        """Whether every completed variable has been in one check with this one."""
        missed = np.flatnonzero(self._window.completed > covered).tolist()
        return set(missed).issubset(self._seen_by.get(variable, ()))

    def _complete(self, variables: Sequence[int], covered: Bits | None) -> None:
        self._seen_by.pop(variables[0], None)
        for other, seen_by in self._seen_by.items():
            if covered is not None and covered[other]:
                seen_by += variables
        self._window.move(variables, inside=True)
