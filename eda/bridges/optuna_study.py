"""An Optimizer that is kept up with an Optuna study."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from eda.bridges.optuna_goal import StudyGoal
from eda.bridges.optuna_parameter import Distribution, allows
from eda.bridges.optuna_space import Params, StudySpace
from eda.run.optimizer import Optimizer

if TYPE_CHECKING:
    from optuna import Study
    from optuna.trial import FrozenTrial

REMEMBERED = 20
"""How many proposals that trials did not take are kept from being proposed again."""


@dataclass
class Proposal:
    """The point for one trial, and the parameters that the trial has asked the sampler for."""

    point: Params
    asked: set[str] = field(default_factory=set)


class Mirror:
    """Tells an Optimizer what each trial really was, and asks it for a point for each new one.

    The Optimizer starts again from all the trials when the space or the goal changes, and when a
    trial was not the point that it proposed, since it would wait for that point for ever.
    """

    def __init__(self, study: Study, seed: int, budget: int | None, *, noisy: bool) -> None:
        self._identity = study.study_name, study.directions
        self.optimizer: Optimizer | None = None
        self._space, self._goal = StudySpace(), StudyGoal(study)
        self._seed, self._budget, self._noisy = seed, budget, noisy
        self._ended: dict[int, FrozenTrial] = {}
        self._proposals: dict[int, Proposal] = {}
        self.views: dict[int, Study] = {}
        """The study as each recent trial sees it. Hyperband shows only the trial's bracket."""
        self._waiting: dict[int, Params] = {}
        """The point that the optimizer is waiting for, for each running trial."""
        self._not_taken: deque[Params] = deque(maxlen=REMEMBERED)
        self._values: dict[bytes, object] = {}

    def follows(self, study: Study, trial: FrozenTrial) -> bool:
        """Whether this is the same study. A new one of the same name numbers its trials anew."""
        same = self._identity == (study.study_name, study.directions)
        return same and trial.number not in self._ended

    def proposed(self, number: int, name: str, distribution: Distribution) -> list[Any]:
        """The search's value for one parameter of a trial, in a list. Empty if it has none."""
        if number not in self._proposals:
            self.update(asking={name: distribution})
            self._proposals[number] = Proposal({})
            for point in self.optimizer.ask(1) if self.optimizer else ():
                self._proposals[number].point = self._waiting[number] = point
        else:
            self._space.note_asked({name: distribution})
        proposal = self._proposals[number]
        proposal.asked.add(name)
        usable = name in proposal.point and allows(distribution, proposal.point[name])
        return [proposal.point[name]] if usable else []

    def update(self, asking: dict[str, Distribution]) -> None:
        """Catch up with the trials that have ended, and with those that other processes run."""
        views = set(self.views.values())
        seen = {trial.number: trial for view in views for trial in view.get_trials(deepcopy=False)}
        trials = [seen[number] for number in sorted(seen)]
        news = [t for t in trials if t.state.is_finished() and t.number not in self._ended]
        self._ended |= {trial.number: trial for trial in news}
        for number in self._ended.keys() & sorted(self.views)[:-1]:
            del self.views[number]
        for trial in news:
            proposal = self._proposals.get(trial.number)
            imposed = trial.params.keys() - proposal.asked if proposal else ()
            self._space.include(trial, imposed)
        self._space.note_asked(asking)
        outdated = self._goal.include(news) | self._space.is_outdated(news)
        if outdated or (self.optimizer and not self._told(news)):
            self._restart()
        for trial in trials:
            if self.optimizer and trial.state.name == "RUNNING":
                self._expect(self.optimizer, trial)

    def _restart(self) -> None:
        self._space.rebuild(ended := list(self._ended.values()))
        self._waiting, self._values, self.optimizer = {}, {}, None
        if self._space.space is None:
            return
        self._noisy |= bool(self._space.left_out)
        self.optimizer = Optimizer(
            self._space.space,
            seed=derived_seed(self._seed, len(ended)),
            budget=self._budget,
            noisy=self._noisy,
            **self._goal.options(),
        )
        if not self._told(ended):  # they have shown noise
            self._restart()
        elif not_taken := list(filter(self._space.settles, self._not_taken)):
            self.optimizer.expect(not_taken)

    def _told(self, trials: list[FrozenTrial]) -> bool:
        """Pass on the trials' values. False if the optimizer must start again to take them."""
        assert self.optimizer and self._space.space
        for trial in filter(lambda trial: trial.params, trials):
            point, value = self._point(trial), self._goal.measurement(trial)
            key = self._space.space.encode([point]).tobytes()
            awaited = self._waiting.pop(trial.number, None)
            if awaited and self._space.space.encode([awaited]).tobytes() != key:
                self._not_taken.append(awaited)
                return False
            known = value if value is None else self._values.setdefault(key, value)
            if known != value and not self._noisy:
                self._noisy = True
                return False
            self.optimizer.tell([point], [math.nan if value is None else value])
        return True

    def _expect(self, optimizer: Optimizer, trial: FrozenTrial) -> None:
        proposal = self._proposals.get(trial.number, Proposal({}))
        if trial.number not in self._waiting and self._space.settles(proposal.point | trial.params):
            self._waiting[trial.number] = point = self._point(trial)
            optimizer.expect([point])

    def _point(self, trial: FrozenTrial) -> Params:
        proposal = self._proposals.get(trial.number, Proposal({}))
        return self._space.point(trial.params, proposal.point)


def derived_seed(*numbers: int) -> int:
    """A seed of the size that Optuna takes, and that differs with each of the numbers."""
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
