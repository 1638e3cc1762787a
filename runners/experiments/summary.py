"""The statistics of each learner on each problem."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy import stats

from eda.arrays import Floats
from runners.experiments.records import RunRecord, Scores

RESAMPLES = 2000
"""The size of the bootstrap."""

CONFIDENCE = 0.95
"""The level of every interval."""

Key = TypeVar("Key")
Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One learner on one problem, over all seeds. None is unknown."""

    problem: str
    learner: str
    runs: int
    errors: int
    attempts: int
    """How many runs had an instance whose optimum is known."""
    successes: int | None
    """How many of those saw it."""
    success_interval: Interval | None
    """Wilson's interval for the success rate."""
    ert: float | None
    """The expected running time: the evaluations of all runs, each up to the optimum or its
    end, divided by the successes. It is infinite where there is none."""
    ert_interval: Interval | None
    """A percentile bootstrap over the runs."""
    best_fitness: float | None
    """The median, like `scores` and `seconds`."""
    best_quartiles: Interval | None
    scores: Scores
    seconds: float | None
    leads: bool
    """Whether it has the problem's lowest `ert` or, failing that, the best median value.
    The learner `known` leads only when it is alone."""
    p_value: float | None
    """A two-sided sign test against the leader, paired by seed."""


def grouped(
    runs: Iterable[RunRecord], key: Callable[[RunRecord], Key]
) -> dict[Key, list[RunRecord]]:
    """The runs with each value of a key, in their order."""
    groups: dict[Key, list[RunRecord]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return groups


def by_learner(runs: Iterable[RunRecord]) -> dict[str, list[RunRecord]]:
    """Each learner's runs."""
    return grouped(runs, lambda run: run.learner)


def summarise(runs: Iterable[RunRecord]) -> list[Summary]:
    """A summary of each learner on each problem."""
    summaries = []
    for rivals in grouped(runs, lambda run: run.problem).values():
        optimum_known = any(run.optimum is not None for run in rivals)
        learners = list(by_learner(rivals).values())
        leader = min(learners, key=_rank)
        summaries += [_summary(own, leader, optimum_known=optimum_known) for own in learners]
    return summaries


def _summary(
    runs: Sequence[RunRecord], leader: Sequence[RunRecord], *, optimum_known: bool
) -> Summary:
    attempts = [run for run in runs if optimum_known and run.has_goal]
    successes = sum(run.evaluations_to_optimum is not None for run in attempts)
    contested = any(run.best_fitness is not None for run in leader)
    return Summary(
        problem=runs[0].problem,
        learner=runs[0].learner,
        runs=len(runs),
        errors=sum(run.error is not None for run in runs),
        attempts=len(attempts),
        successes=successes if attempts else None,
        success_interval=_wilson(successes, len(attempts)) if attempts else None,
        ert=float(_ert(*_costs(attempts))) if attempts else None,
        ert_interval=_ert_interval(attempts) if successes and len(attempts) > 1 else None,
        best_fitness=_median(run.best_fitness for run in runs),
        best_quartiles=_quartiles(run.best_fitness for run in runs),
        scores=Scores(*map(_median, zip(*(run.scores for run in runs), strict=True))),
        seconds=_median(run.seconds for run in runs),
        leads=contested and runs is leader,
        p_value=_sign_test(runs, leader) if contested and runs is not leader else None,
    )


def _wilson(successes: int, attempts: int) -> Interval:
    low, high = stats.binomtest(successes, attempts).proportion_ci(CONFIDENCE, method="wilson")
    return float(low), float(high)


def _costs(runs: Sequence[RunRecord]) -> tuple[Floats, Floats]:
    """What each run spent, and whether it succeeded. With no count, it is charged the budget."""
    spent = [r.evaluations_to_optimum or r.evaluations or r.settings.budget for r in runs]
    hits = [run.evaluations_to_optimum is not None for run in runs]
    return np.array(spent, dtype=float), np.array(hits, dtype=float)


def _ert(spent: Floats, hits: Floats, axis: int = -1) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(spent.sum(axis) / hits.sum(axis))


def _ert_interval(runs: Sequence[RunRecord]) -> Interval:
    """Bootstraps the reciprocal, which stays finite in a resample without a success."""
    rates = stats.bootstrap(
        _costs(runs),
        lambda spent, hits, axis: 1 / _ert(spent, hits, axis),
        paired=True,
        n_resamples=RESAMPLES,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=0,
    ).confidence_interval
    return 1 / float(rates.high), 1 / float(rates.low) if rates.low else math.inf


def _cost(run: RunRecord) -> float:
    """The best value, in the sign in which less is better."""
    if run.best_fitness is None:
        return math.inf
    return run.best_fitness if run.minimize else -run.best_fitness


def _rank(runs: Sequence[RunRecord]) -> tuple[bool, float, float]:
    """`known` is told the answer, so it is a ceiling and no rival."""
    is_told = runs[0].settings.learner.partition(":")[0] == "known"
    attempts = [run for run in runs if run.has_goal] or runs
    return is_told, float(_ert(*_costs(attempts))), float(np.median([_cost(run) for run in runs]))


def _sign_test(runs: Sequence[RunRecord], others: Sequence[RunRecord]) -> float | None:
    """The better run saw the optimum sooner or, if neither did, ended with the better value."""

    def outcome(run: RunRecord) -> tuple[float, float]:
        hit = run.evaluations_to_optimum
        return (math.inf, _cost(run)) if hit is None else (hit, 0.0)

    theirs = {run.seed: outcome(run) for run in others}
    pairs = [(outcome(run), theirs[run.seed]) for run in runs if run.seed in theirs]
    wins = [own < other for own, other in pairs if own != other]
    if not wins:
        return 1.0 if pairs else None
    return float(stats.binomtest(sum(wins), len(wins)).pvalue)


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None


def _quartiles(values: Iterable[float | None]) -> Interval | None:
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return None
    low, high = np.percentile(known, [25, 75])
    return float(low), float(high)
