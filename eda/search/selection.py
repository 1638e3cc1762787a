"""The answer to a goal under noise: chosen by estimates, with the chance that it is allowed."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from eda.arrays import Flags, Floats, Indices, Points
from eda.search.baseline import without_idle_changes
from eda.search.comparison import last_comparison
from eda.search.goal import Goal
from eda.search.noise import Estimates
from eda.search.outcomes import OutcomeArchive, balanced, undominated
from eda.search.protocol import Context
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
        self.archive, self.goal, self._models = archive, archive.goal, models
        self._own = {name: Estimates(archive.view(name)) for name in self.goal.signs}
        eligible = archive.view(self.goal.first).eligible()
        self.rows = np.unique(self._first_rows(eligible))
        self.points = archive.points(self.rows)
        tables = np.array([self._estimated(name, models[name]) for name in self.goal.signs])
        self._means, self._errors = tables[:, 0], tables[:, 1]
        """A row for each outcome, and a column for each point."""
        own = [] if archive.baseline is None else archive.rows_of(archive.baseline)
        self._baseline = np.flatnonzero(np.isin(self.rows, own))

    def selection(self, confirmed: int | None = None) -> Selection:
        """A confirmed row, or the last comparison's unless that told against it, or the leader."""
        comparison = last_comparison(self.archive.view(self.goal.first))
        tried = comparison.answer[0] if confirmed is None and comparison else confirmed
        if tried is not None:
            row = self._first_rows(np.array([tried]))[0]
            fresh = {name: own.of(row) for name, own in self._own.items()}
            place = int(self.rows.searchsorted(row))
            chances = chances_of(self.goal, fresh, len(self.archive.rows_of(self.points[place])))
            known = all(math.isfinite(fresh[name].mean.value) for name in self.goal.objectives)
            if known and chances.prod() >= LIKELY and not self._is_outdone(fresh):
                for means, each in zip(self._means, fresh.values(), strict=True):
                    means[self._baseline] = each.baseline.value if each.baseline else math.nan
                    means[place] = each.mean.value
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

    def is_sure(self, point: Points) -> bool:
        """Whether the models are sure that a point, evaluated or not, meets the requirements."""
        ends = np.array([_predicted(self._models[name], point[None]) for name in self.goal.signs])
        scores = margins(self.goal, ends.swapaxes(0, 1), self._at_baseline(), at_baseline=False)
        return bool(ndtr(scores).prod() >= SURE)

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
        predicted = _predicted(model, self.points)
        surer = (predicted[1] < table[1]) & ~np.isnan(table[0])
        table[:, surer] = predicted[:, surer]
        return table

    def _estimate(self, row: int, place: int) -> Estimate:
        means = [
            Mean(float(self._means[row, each]), float(self._errors[row, each]))
            for each in (place, *self._baseline)
        ]
        baseline = means[1] if len(means) > 1 and math.isfinite(means[1].value) else None
        return Estimate(int(self.rows[place]), means[0], baseline)

    def _at_baseline(self) -> Floats:
        ends = np.array([self._means, self._errors])[..., self._baseline]
        return ends if ends.size else np.full((2, len(self._means), 1), np.nan)

    def _scores(self) -> Floats:
        ends, own = np.array([self._means, self._errors]), self.rows[self._baseline]
        return margins(self.goal, ends, self._at_baseline(), at_baseline=np.isin(self.rows, own))

    def _chances(self) -> Floats:
        """A row for each requirement, and a column for each point."""
        return np.asarray(np.nan_to_num(ndtr(self._scores())))

    def _first_rows(self, rows: Indices) -> Indices:
        points: Points = self.archive.points(rows)
        return np.array([self.archive.rows_of(point)[0] for point in points], dtype=np.int64)


class FrontEstimates(Estimates):
    """The first objective's estimates, where the points worth repeating are those of the front."""

    def __init__(self, source: OutcomeArchive) -> None:
        super().__init__(source.view(source.goal.first))
        self._source = source

    def _contenders(self, count: int, context: Context) -> Points:
        source = self._source
        rows = source.front if len(source.front) else self.archive.fittest(1)
        if not len(source.front) and source.best_row is not None:
            rows = np.array([source.best_row])
        return source.points(context.rng.choice(rows, count))


def estimates_of(context: Context) -> Estimates:
    """What repeats the leaders of a noisy run."""
    archive = context.archive
    if isinstance(archive, OutcomeArchive) and not archive.goal.simple and context.noisy:
        return FrontEstimates(archive)
    return Estimates(archive)


def frozen_answer(context: Context, baseline: Points | None) -> Points:
    """The point to compare afresh with the baseline: the leader, without its idle changes."""
    archive = context.archive
    assert isinstance(archive, OutcomeArchive)
    models = {
        name: own.fork().fitted_to(rows)
        if len(rows := own.archive.usable())
        else WalshModel(archive.space)
        for name, own in context.models.items()
    }
    contest = Contest(archive, models)
    front, place = contest.ranked(baseline=False)
    answer: Points = contest.points[place or 0]
    if baseline is None or not len(front):
        return answer
    objectives = [models[name] for name in archive.goal.objectives]
    return without_idle_changes(context, objectives, answer, baseline, contest.is_sure)


def chances_of(goal: Goal, fresh: Mapping[str, Estimate], draws: int) -> Floats:
    """The chance of each requirement by the estimates from a point's own draws."""
    unknown = Mean(math.nan, math.nan)
    ends = np.array([[fresh[name].mean, fresh[name].baseline or unknown] for name in goal.signs]).T
    scores = margins(goal, ends[:, 0, :, None], ends[:, 1, :, None], at_baseline=False)
    freedom = max((fresh[goal.first].fresh or draws) - 1, 1)
    return np.asarray(np.nan_to_num(stdtr(freedom, scores[:, 0])))


def _predicted(model: WalshModel, points: Points) -> Floats:
    """A row of the model's values and one of their errors, which are infinite if it has none."""
    errors = np.full(len(points), np.inf)
    if model.posterior is not None and len(points):
        parts = np.array_split(points, 1 + len(points) // AT_ONCE)
        variances = [model.posterior.covariance(part).diagonal() for part in parts]
        errors = np.sqrt(np.concatenate(variances).clip(min=0))
    return np.array([model.at(points), errors])


def margins(goal: Goal, ends: Floats, baseline: Floats, *, at_baseline: Flags | bool) -> Floats:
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
