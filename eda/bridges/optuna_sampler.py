"""The search as a sampler for Optuna."""

from __future__ import annotations

import threading
import warnings
import zlib
from typing import TYPE_CHECKING, Any

from eda import checks
from eda.bridges.optuna_parameter import Distribution, is_categorical
from eda.bridges.optuna_study import Mirror, derived_seed
from eda.extras import require
from eda.run.result import Result

try:
    from optuna import Study, samplers
    from optuna.samplers import BaseSampler
    from optuna.trial import FrozenTrial, TrialState
except ModuleNotFoundError:  # `from eda import *` needs the class, and creating one names the extra
    if not TYPE_CHECKING:
        BaseSampler = object

JOINT_SAMPLERS = {"CmaEsSampler", "GPSampler", "NSGAIISampler", "NSGAIIISampler", "QMCSampler"}
"""Asked for one parameter at a time, these draw it at random."""


class OptunaSampler(BaseSampler):
    """Chooses all of a study's parameters together, for up to four objectives and constraints.

    All that it knows comes from the study's trials, so it can be given to a study that has some
    already, and to several processes that share one.

    Args:
        seed: Fixes a study whose trials run one at a time.
        budget: How many trials are planned in all, if that is known. It is not a cap.
        noisy: The same parameters may give different values. This is also found out unasked.
        independent_sampler: Chooses a parameter for which the search has no value, as when it
            is met for the first time. By default, Optuna's TPE.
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
        self._independent = independent_sampler
        if kinds := JOINT_SAMPLERS & {kind.__name__ for kind in type(independent_sampler).mro()}:
            warnings.warn(
                f"{min(kinds)} chooses parameters only together, so as an independent_sampler it "
                "draws at random; leave it out to use TPE",
                stacklevel=2,
            )
        self._mirror: Mirror | None = None
        self._lock = threading.Lock()

    @property
    def result(self) -> Result | None:
        """What the search has learned from the trials that have ended."""
        with self._lock:
            if self._mirror:
                self._mirror.update({})
            if not (self._mirror and self._mirror.optimizer):
                return None
            result = self._mirror.optimizer.result
        result.seed = self._seed  # which repeats the study, as the search's own would not
        return result

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, Distribution]:
        """None: a point is handed out by `sample_independent`, which sees each present range."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, Distribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Distribution
    ) -> Any:
        """One parameter of the search's point for this trial, or else the independent sampler's."""
        with self._lock:
            mirror = self._mirror_of(study, trial)
            for value in mirror.proposed(trial.number, param_name, param_distribution):
                return value
        # Each draw has its own seed, so that processes differ. TPE fails on older choices.
        seed = derived_seed(self._seed, trial.number, zlib.crc32(ascii(param_name).encode()))
        usual = (
            samplers.RandomSampler if is_categorical(param_distribution) else samplers.TPESampler
        )
        sampler = self._independent or usual(seed=seed)
        return sampler.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        with self._lock:
            self._mirror_of(study, trial)  # refuses too many objectives before the trial runs
        if self._independent:
            self._independent.before_trial(study, trial)

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Any) -> None:
        if self._independent:
            self._independent.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        if self._independent:
            self._independent.reseed_rng()

    def _mirror_of(self, study: Study, trial: FrozenTrial) -> Mirror:
        if self._mirror is None or not self._mirror.follows(study, trial):
            seed = derived_seed(self._seed, trial.number)  # so that processes differ
            self._mirror = Mirror(study, seed, self._budget, noisy=self._noisy)
        self._mirror.views[trial.number] = study
        return self._mirror

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_mirror": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
