"""How near a learned model is to the truth."""

import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from eda.arrays import Edge, Points
from eda.search.archive import Archive
from eda.search.trust import r_squared
from eda.space.feasible import FeasibleSet
from eda.walsh.model import WalshModel
from eda.walsh.tables import strength
from runners.experiments.measuring import Measure
from runners.experiments.records import Scores

STREAM = 1000
"""Keeps the random numbers of held-out points apart from those of a search or an instance."""


def hyperedges(model: WalshModel) -> set[Edge]:
    """The non-zero terms of order 2 or more."""
    return {edge for edge, coefficient in model.terms.items() if len(edge) > 1 and coefficient}


def pairs_within(edges: Iterable[Edge]) -> set[Edge]:
    """The edges of the Markov network."""
    return {pair for edge in edges for pair in combinations(edge, 2)}


def structure_scores(learned: WalshModel, true: WalshModel) -> Scores:
    """All the scores that need the true terms, and no evaluation."""
    found, wanted = hyperedges(learned), hyperedges(true)
    return Scores(
        *_precision_and_recall(pairs_within(found), pairs_within(wanted)),
        *_precision_and_recall(found, wanted),
        coefficient_error=_coefficient_error(learned, true),
    )


def _precision_and_recall(found: set[Edge], true: set[Edge]) -> tuple[float | None, float | None]:
    hits = len(found & true)
    return hits / len(found) if found else None, hits / len(true) if true else None


def _coefficient_error(learned: WalshModel, true: WalshModel) -> float | None:
    """‖learned − true‖ / ‖true‖ over all terms but the constant."""
    edges = sorted(learned.terms.keys() | true.terms.keys())
    if true.space.binary:
        errors = [learned.terms.get(e, 0.0) - true.terms.get(e, 0.0) for e in edges]
    else:
        errors = [strength(learned.table(e) - true.table(e)) for e in edges]
    size = math.hypot(*true.terms.values())
    return math.hypot(*errors) / size if size else None


def held_out_points(feasible: FeasibleSet, seen: Points, count: int, seed: int) -> Points:
    """`count` different random feasible points that a run never saw, or all that there are."""
    taken = Archive(feasible.space)
    for point in seen:
        taken.add(point, math.nan)
    return feasible.unseen(np.random.default_rng([seed, STREAM]), count, taken)


def held_out_r2(model: WalshModel, measure: Measure, points: Points) -> float | None:
    """The model's R² on those of the points that have a value. This evaluates each of them."""
    values = np.array([measure(x) for x in points])
    finite = np.isfinite(values)
    r2 = r_squared(values[finite], model.at(points[finite]))
    return r2 if r2 is not None and math.isfinite(r2) else None


def retested(measure: Measure, point: Points, count: int) -> float | None:
    """The mean of fresh draws, which lacks the luck for which a noisy run chose the point."""
    values = np.array([measure(point) for _ in range(count)])
    return float(values[np.isfinite(values)].mean()) if np.isfinite(values).any() else None
