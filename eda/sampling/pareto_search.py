"""The front of a wide hypergraph, as far as weighted sums and a Pareto local search find it."""

import numpy as np

from eda.arrays import Floats, Indices, Points
from eda.sampling.pareto import Criteria
from eda.sampling.sample import sample_optima

WEIGHTINGS, SWEEPS = 24, 300
"""So many weighted sums are maximised, each with so many sweeps of annealing."""

NEAR_MISSES = 1000
"""So many undominated points beside the front are kept, as ways to cross a requirement's bound."""

ROUND_POINTS, ROUND_CELLS = 20_000, 4_000_000
"""A round tries at most so many neighbours, with at most so many levels among them."""

MOST_ROUNDS, MOST_WORK, IDLE_ROUNDS = 60, 2e9, 3
"""The search ends after so many rounds, terms summed, or rounds in a row without a gain."""

TABLE_COST = 20
"""Looking a table up takes about as long as summing so many terms."""


def searched_points(criteria: Criteria, starts: Points, rng: np.random.Generator) -> Points:
    """The best points found, with the starts unless they are beaten. It takes a few seconds."""
    space = criteria.space
    points = np.vstack([starts, _weighted_optima(criteria, starts, rng)])
    values, explored = criteria.at(points), np.zeros(len(points), dtype=np.bool_)
    size = max(min(ROUND_POINTS, ROUND_CELLS // space.n), 1)
    cost = space.n + sum(len(own.terms) + TABLE_COST * len(own.tables) for own in criteria.models)
    idle, edges = 0, list(criteria.tables)
    blocks = np.array([np.resize(edge, max(map(len, edges))) for edge in edges])
    for _ in range(int(np.clip(MOST_WORK / (size * cost), 1, MOST_ROUNDS))):
        waiting = rng.permutation(np.flatnonzero(~explored))[: -(-3 * size // (4 * space.sweep))]
        explored[waiting] = True
        near = _neighbours(points[waiting], space.sizes, size, rng)
        far = _redrawn(rng.choice(points, size - len(near)), blocks, space.sizes, rng)
        new = np.vstack([near, far])
        values = np.vstack([values, criteria.at(new)])
        rows = _worth_keeping(criteria, values)
        idle = 0 if len(waiting) or rows.max() >= len(points) else idle + 1
        explored = np.append(explored, np.zeros(len(new), dtype=np.bool_))[rows]
        points, values = np.vstack([points, new])[rows], values[rows]
        if idle == IDLE_ROUNDS:
            break
    return points


def _weighted_optima(criteria: Criteria, starts: Points, rng: np.random.Generator) -> Points:
    """Each objective alone, then mixtures. A requirement's weight rises while it is broken."""
    count = criteria.objectives
    mixtures = np.vstack([np.eye(count), rng.dirichlet(np.ones(count), WEIGHTINGS - count)])
    multipliers, found = np.ones(len(criteria.floors)), list[Points]()
    known = criteria.at(starts)
    for step, mixture in enumerate(mixtures):
        weights = np.append(mixture, multipliers)
        start = starts[(known @ weights).argmax()]
        model = criteria.weighted(weights)
        found.append(sample_optima(model, rng, starts=start[None], sweeps=SWEEPS)[0])
        broken = criteria.shortfalls(criteria.at(found[-1][None]))[0] > 0
        multipliers *= np.exp(np.where(broken, 1, -1) * 1.5 / (1 + step))
    return np.array(found)


def _neighbours(points: Points, sizes: Indices, most: int, rng: np.random.Generator) -> Points:
    """Each point with each other level of each variable, or `most` of those."""
    variables = np.repeat(np.arange(len(sizes)), sizes - 1)
    steps = 1 + np.arange(len(variables)) - variables.searchsorted(variables)
    parents, moves = np.divmod(rng.permutation(len(points) * len(steps))[:most], len(steps))
    moved, changed = points[parents], variables[moves]
    every = np.arange(len(moved))
    moved[every, changed] = (moved[every, changed] + steps[moves]) % sizes[changed]
    return moved


def _redrawn(points: Points, blocks: Indices, sizes: Indices, rng: np.random.Generator) -> Points:
    """The points, with new levels for the variables of one to four tables."""
    counts = rng.integers(1, 5, len(points))
    for turn in range(4):
        rows = np.flatnonzero(counts > turn)
        variables = rng.choice(blocks, len(rows))
        points[rows[:, np.newaxis], variables] = rng.integers(sizes[variables])
    return points


def _worth_keeping(criteria: Criteria, values: Floats) -> Indices:
    rows = criteria.undominated(values)
    front = rows[criteria.front(values[rows])]
    if not len(criteria.floors):
        return front
    from scipy.spatial import KDTree  # slow to import, and many runs need none

    distances = KDTree(values[front]).query(values[rows])[0]
    return np.union1d(front, rows[np.argsort(distances, kind="stable")[: len(front) + NEAR_MISSES]])
