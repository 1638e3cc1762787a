"""The answer to a goal under noise: chosen by estimates, with the chance that it is allowed."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from eda.arrays import Floats, Indices, Points
from eda.search.comparison import last_comparison
from eda.search.goal import Goal
from eda.search.noise import Estimates
from eda.search.outcomes import OutcomeArchive, balanced, undominated
from eda.search.report import Estimate, Mean
from eda.walsh.model import WalshModel
from eda.walsh.posterior import SIGNIFICANT_Z

SURE, LIKELY = 0.9, 0.5
"""The front meets the requirements with the first chance or, if no point does, the second."""

AT_ONCE = 200
"""A model's errors are worked out for so many points at a time."""


class Selection(NamedTuple):
    """The best rows of a run. Estimates are in the sign in which each outcome is good."""

    front: Indices
    row: int | None
    """The answer or, if the front is empty, the point that comes nearest to the requirements."""
    estimates: Mapping[str, Floats] = {}
    """Under noise, each of the goal's outcomes at each point of the front."""
    answer: Mapping[str, Estimate] = {}
    """Under noise, each of them at `row` and at the baseline."""
    chances: Floats | None = None
    """Under noise, the chance that `row` meets each requirement."""


class Contest:
    """Every evaluated point that could be the answer, with an estimate of each outcome there."""

    def __init__(self, archive: OutcomeArchive, models: Mapping[str, WalshModel]) -> None:
        """Each of the goal's outcomes has a model, in the sign in which it is good."""
        self.archive, self.goal = archive, archive.goal
        self._own = {name: Estimates(archive.view(name)) for name in self.goal.signs}
        eligible = archive.view(self.goal.first).eligible()
        self.rows = np.unique(self._first_rows(eligible))
        self.points = archive.points(self.rows)
        tables = np.array([self._estimated(name, models[name]) for name in self.goal.signs])
        self._means, self._errors = tables[:, 0], tables[:, 1]
        """A row for each outcome, and a column for each point."""
        own = [] if archive.baseline is None else archive.rows_of(archive.baseline)
        self._baseline = np.flatnonzero(np.isin(self.rows, own))

    def selection(self) -> Selection:
        """The answer of the last comparison unless that has told against it, or else the leader."""
        comparison = last_comparison(self.archive.view(self.goal.first))
        if comparison is not None:
            row = self._first_rows(comparison.answer[:1])[0]
            fresh = {name: own.of(row) for name, own in self._own.items()}
            place = int(self.rows.searchsorted(row))
            chances = self._chances_of(fresh, place)
            if chances.prod() >= LIKELY and not self._is_outdone(fresh):
                self._means[:, place] = [each.mean.value for each in fresh.values()]
                return self._selection(self._with(place, self.ranked()[0]), place, fresh, chances)
        front, leader = self.ranked()
        if leader is None:
            return Selection(front, None)
        answer = {name: self._estimate(row, leader) for row, name in enumerate(self.goal.signs)}
        return self._selection(front, leader, answer, self._chances()[:, leader])

    def ranked(self, *, baseline: bool = True) -> tuple[Indices, int | None]:
        """The places of the front, and of its balanced point or else of the nearest miss."""
        gains, chances = self._means[: len(self.goal.objectives)].T, self._chances().prod(axis=0)
        places = np.flatnonzero(np.isfinite(gains).all(axis=1))
        places = places if baseline else np.setdiff1d(places, self._baseline)
        if not len(places):
            return places, None
        likeliest = chances[places].max()
        if likeliest < LIKELY:
            scores = np.nan_to_num(self._scores()[:, places], nan=-np.inf).min(axis=0)
            return places[:0], int(places[np.lexsort((-scores, -chances[places]))[0]])
        places = places[chances[places] >= (SURE if likeliest >= SURE else LIKELY)]
        front = places[undominated(gains[places])]
        return front, int(front[balanced(gains[front])])

    def _with(self, place: int, front: Indices) -> Indices:
        """A front that holds this point, in place of any that seem to beat it or that it beats."""
        gains = self._means[: len(self.goal.objectives)].T
        apart = gains[front] - gains[place]
        return np.append(front[(apart > 0).any(axis=1) & (apart < 0).any(axis=1)], place)

    def _selection(
        self, front: Indices, place: int, answer: dict[str, Estimate], chances: Floats
    ) -> Selection:
        front = front[np.argsort(-self._means[0, front], kind="stable")]
        estimates = dict(zip(self.goal.signs, self._means[:, front], strict=True))
        return Selection(self.rows[front], int(self.rows[place]), estimates, answer, chances)

    def _is_outdone(self, fresh: Mapping[str, Estimate]) -> bool:
        """Whether the baseline is allowed, and has proved better in every objective."""
        allowed = (self._chances()[:, self._baseline].prod(axis=0) >= LIKELY).any()
        pairs = [(fresh[name].mean, fresh[name].baseline) for name in self.goal.objectives]
        return bool(allowed) and all(
            old and old.value - new.value > SIGNIFICANT_Z * math.hypot(old.error, new.error)
            for new, old in pairs
        )

    def _estimated(self, name: str, model: WalshModel) -> Floats:
        """Means and errors from each point's own draws or from the model, whichever is surer."""
        table = np.full((2, len(self.rows)), [[np.nan], [np.inf]])
        if len(self._own[name].archive.eligible()):
            rows, means, errors, _ = self._own[name].table()
            _, places, own = np.intersect1d(self.rows, self._first_rows(rows), return_indices=True)
            table[:, places] = means[own], errors[own]
        if model.posterior is not None and len(self.rows):
            parts = np.array_split(self.points, 1 + len(self.points) // AT_ONCE)
            variances = [model.posterior.covariance(part).diagonal() for part in parts]
            errors = np.sqrt(np.concatenate(variances).clip(min=0))
            surer = (errors < table[1]) & ~np.isnan(table[0])
            table[:, surer] = model.at(self.points)[surer], errors[surer]
        return table

    def _estimate(self, row: int, place: int) -> Estimate:
        means = [
            Mean(float(self._means[row, each]), float(self._errors[row, each]))
            for each in (place, *self._baseline)
        ]
        baseline = means[1] if len(means) > 1 and math.isfinite(means[1].value) else None
        return Estimate(int(self.rows[place]), means[0], baseline)

    def _scores(self) -> Floats:
        ends = np.array([self._means, self._errors])
        baseline = ends[..., self._baseline] if len(self._baseline) else np.nan * ends[..., :1]
        return margins(self.goal, ends, baseline, np.isin(self.rows, self.rows[self._baseline]))

    def _chances(self) -> Floats:
        """A row for each requirement, and a column for each point."""
        return np.nan_to_num(stdtr(max(len(self.archive) - 1, 1), self._scores()))

    def _chances_of(self, fresh: Mapping[str, Estimate], place: int) -> Floats:
        """The chance of each requirement by fresh draws alone, which luck has not flattered."""
        unknown = Mean(math.nan, math.nan)
        ends = np.array([[each.mean, each.baseline or unknown] for each in fresh.values()]).T
        scores = margins(self.goal, ends[:, 0, :, None], ends[:, 1, :, None], np.array([False]))
        return np.nan_to_num(stdtr(fresh[self.goal.first].fresh - 1, scores[:, 0]))

    def _first_rows(self, rows: Indices) -> Indices:
        points: Points = self.archive.points(rows)
        return np.array([self.archive.rows_of(point)[0] for point in points], dtype=np.int64)


def margins(goal: Goal, ends: Floats, baseline: Floats, at_baseline: Floats) -> Floats:
    """By how many standard errors some points meet each requirement. NaN is unknown.

    `ends` and `baseline` hold means and then errors, each with a row for each outcome.
    """
    scores = np.empty((len(goal.requirements), ends.shape[-1]))
    for score, requirement in zip(scores, goal.requirements, strict=True):
        name, factor = requirement.outcome, requirement.factor
        row, sign = list(goal.signs).index(name), goal.signs[name]
        (means, errors), (before, before_error) = ends[:, row], baseline[:, row, 0]
        margin = requirement.sign * (sign * means - requirement.bound({name: sign * before}))
        with np.errstate(divide="ignore", invalid="ignore"):
            if factor:
                own = abs(1 - factor) * errors if factor != 1 else 0.0
                errors = np.where(at_baseline, own, np.hypot(errors, factor * before_error))
            score[:] = np.where((margin == 0) & (errors == 0), np.inf, margin / errors)
    return scores
