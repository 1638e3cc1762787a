"""The search as a sampler for Optuna."""

from __future__ import annotations

import math
import threading
import warnings
import zlib
from typing import TYPE_CHECKING, Any

import numpy as np

from eda import checks
from eda.bridges.optuna_space import Distribution, StudySpace, levels_of
from eda.extras import require
from eda.limits import MAX_LEVELS
from eda.run.optimizer import Optimizer
from eda.run.result import Result

try:
    from optuna import Study
    from optuna.samplers import BaseSampler, RandomSampler, TPESampler
    from optuna.trial import FrozenTrial, TrialState
except ModuleNotFoundError:  # `from eda import *` needs the class, and creating one names the extra
    if not TYPE_CHECKING:
        BaseSampler = object

Params = dict[str, Any]


class OptunaSampler(BaseSampler):
    """Chooses a study's categorical, integer and stepped parameters together.

    All that it knows comes from the study's trials, so it can be given to a study that has some
    already, and to several processes that share one.

    Args:
        seed: Fixes a study whose trials run one at a time.
        budget: How many trials are planned in all, if that is known. It is not a cap.
        noisy: The same parameters may give different values. This is also found out unasked.
        independent_sampler: Chooses the other parameters. By default, Optuna's TPE.
    """

    def __init__(
        self,
        seed: int | None = None,
        *,
        budget: int | None = None,
        noisy: bool = False,
        independent_sampler: BaseSampler | None = None,
    ) -> None:
        require("optuna", "optuna")
        self._seed = checks.seed_or_drawn(seed)
        self._budget = None if budget is None else checks.whole_number("budget", budget)
        self._noisy = noisy
        self._independent = independent_sampler or TPESampler(seed=_derived(self._seed))
        self._warned = False
        self._mirror: _Mirror | None = None
        self._lock = threading.Lock()

    @property
    def result(self) -> Result | None:
        """What the search has learned from the trials that had ended when the last one began."""
        with self._lock:
            optimizer = self._mirror and self._mirror.optimizer
            return optimizer.result if optimizer else None

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, Distribution]:
        """Catch up with the study, and name the parameters that the search chooses."""
        if len(study.directions) > 1:
            raise ValueError("OptunaSampler takes a study with one objective, not several")
        with self._lock:
            if self._mirror is None or not self._mirror.follows(study, trial):
                seed = _derived(self._seed, trial.number)  # so that processes differ
                self._mirror = _Mirror(study, seed, self._budget, noisy=self._noisy)
            self._mirror.update(study.get_trials(deepcopy=False))
            return dict(self._mirror.parameters.distributions)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, Distribution]
    ) -> Params:
        """The search's next point."""
        with self._lock:
            point = self._mirror.ask(trial.number) if self._mirror else {}
        return {name: level for name, level in point.items() if name in search_space}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Distribution
    ) -> Any:
        """A parameter that the search cannot take, or that it meets for the first time."""
        sampler = self._independent
        if levels_of(param_distribution):
            name = zlib.crc32(ascii(param_name).encode())
            sampler = RandomSampler(_derived(self._seed, trial.number, name))
        elif not self._warned:
            self._warned = True
            warnings.warn(
                f"OptunaSampler leaves {param_name!r} to {sampler}, with any other parameter that "
                f"is continuous or has over {MAX_LEVELS:,} values; give it a step to have it "
                "chosen with the rest",
                stacklevel=4,  # the objective's call of suggest_float or suggest_int
            )
        return sampler.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._independent.before_trial(study, trial)

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Any) -> None:
        self._independent.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._independent.reseed_rng()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_mirror": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


class _Mirror:
    """An Optimizer that is kept up with one study. It starts again only when the space changes."""

    def __init__(self, study: Study, seed: int, budget: int | None, *, noisy: bool) -> None:
        self.parameters = StudySpace()
        self.optimizer: Optimizer | None = None
        self._study = study.study_name, study.direction
        self._minimize = study.direction.name == "MINIMIZE"
        self._seed, self._budget, self._noisy = seed, budget, noisy
        self._ended: dict[int, FrozenTrial] = {}
        self._under_way: dict[int, Params] = {}
        """The point that the optimizer is waiting for, for each running trial."""
        self._values: dict[bytes, float] = {}

    def follows(self, study: Study, trial: FrozenTrial) -> bool:
        """Whether this is the same study. A new one of the same name numbers its trials anew."""
        same_name = self._study == (study.study_name, study.direction)
        return same_name and trial.number not in self._ended

    def update(self, trials: list[FrozenTrial]) -> None:
        """Tell the optimizer of the trials that have ended, and of those that others run."""
        news = [t for t in trials if t.state.is_finished() and t.number not in self._ended]
        self._ended |= {trial.number: trial for trial in news}
        changes = [self.parameters.include(trial.distributions) for trial in news]
        if not self.parameters.distributions:
            return
        if any(changes) or not self._told(news):
            while not self._restarted():
                self._noisy = True
        assert self.optimizer
        for trial in trials:
            if trial.state == TrialState.RUNNING and trial.number not in self._under_way:
                point = self.parameters.point(trial.params)
                if len(point) == self._space.n:
                    self.optimizer.expect([point])
                    self._under_way[trial.number] = point

    def ask(self, number: int) -> Params:
        """A point for a trial. It is empty if no parameter is known yet, or no point is left."""
        for point in self.optimizer.ask(1) if self.optimizer else ():
            self._under_way[number] = dict(point)
        return self._under_way.get(number, {})

    def _restarted(self) -> bool:
        self._noisy |= self.parameters.has_others
        self._space = self.parameters.space()
        self._under_way, self._values = {}, {}
        self.optimizer = Optimizer(
            self._space,
            seed=self._seed,
            budget=self._budget,
            noisy=self._noisy,
            minimize=self._minimize,
        )
        return self._told(list(self._ended.values()))

    def _told(self, trials: list[FrozenTrial]) -> bool:
        """Pass on the trials' values, unless they show that a point can have two."""
        assert self.optimizer
        for trial in trials:
            asked = self._under_way.pop(trial.number, None)
            # A parameter that the trial never asked for had no effect, so any level is true.
            point = (asked or self._any_point(trial)) | self.parameters.point(trial.params)
            key, value = self._space.encode([point]).tobytes(), self._value(trial)
            if (
                not (self._noisy or math.isnan(value))
                and self._values.setdefault(key, value) != value
            ):
                return False
            self.optimizer.tell([point], [value])
            if asked and self._space.encode([asked]).tobytes() != key:
                self.optimizer.tell([asked], [math.nan])  # the trial's ranges ruled it out
        return True

    def _any_point(self, trial: FrozenTrial) -> Params:
        rng = np.random.default_rng([self._seed, trial.number])
        return dict(self._space.decode(self._space.random_points(rng, 1)[0]))

    def _value(self, trial: FrozenTrial) -> float:
        """A pruned trial's last report is not a final value, so it counts as a point to avoid."""
        worst = math.inf if self._minimize else -math.inf
        broken = any(excess > 0 for excess in getattr(trial, "constraints", {}).values())
        if broken or trial.state == TrialState.PRUNED:
            return worst
        return math.nan if trial.value in (None, -worst) else float(trial.value)


def _derived(*numbers: int) -> int:
    """A seed of the size that Optuna takes, and that differs with each of the numbers."""
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
