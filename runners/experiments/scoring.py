"""How near a learned model is to the truth."""

import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from eda.arrays import Bits, Edge
from eda.evaluation.evaluator import value_at
from eda.search.trust import r_squared
from eda.walsh.model import WalshModel
from problems import Problem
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
    error = math.hypot(*(learned.terms.get(e, 0.0) - true.terms.get(e, 0.0) for e in edges))
    size = math.hypot(*true.terms.values())
    return error / size if size else None


def held_out_points(seen: Bits, count: int, seed: int) -> Bits:
    """`count` different random points that a run never saw, or all that there are."""
    n = seen.shape[1]
    taken = {row.tobytes() for row in np.packbits(seen, axis=1)}
    count, rng = min(count, (1 << n) - len(taken)), np.random.default_rng([seed, STREAM])
    points: list[Bits] = []
    while len(points) < count:
        point = rng.integers(2, size=(n,), dtype=np.uint8)
        if (key := np.packbits(point).tobytes()) not in taken:
            taken.add(key)
            points.append(point)
    return np.array(points, dtype=np.uint8).reshape(count, n)


def held_out_r2(model: WalshModel, problem: Problem, points: Bits) -> float | None:
    """The model's R² on those of the points that are feasible. This evaluates each of them."""
    values = np.array([value_at(problem, x) for x in points])
    feasible = np.isfinite(values)
    r2 = r_squared(values[feasible], model.predict(points[feasible]))
    return r2 if r2 is not None and math.isfinite(r2) else None
