"""Random search and the (1+1) EA."""

from typing import NoReturn

import numpy as np

from eda.arrays import Points
from eda.space.feasible import FeasibleSet
from runners.experiments.references.counting import Counted, is_among

LAST_SWAP = 0.8
"""The chance that a swap is a child's last. Further ones let it leave a local optimum."""


def random_search(f: Counted, rng: np.random.Generator) -> NoReturn:
    """Uniform sampling without replacement."""
    while True:
        for x in f.random_points(rng, 1):
            f(x)


def one_plus_one(f: Counted, rng: np.random.Generator) -> NoReturn:
    """Keep a mutated child unless it is worse. With batches of λ points it is a (1+λ) EA."""
    children = list(f.random_points(rng, f.batch_size))
    parent, fitness = children[0], -np.inf
    while True:
        for child in children:
            if (value := f(child)) >= fitness:
                parent, fitness = child, value
        children = []
        while len(children) < f.batch_size:
            child = mutated(f.feasible, parent, rng)
            if f.is_new(child) and not is_among(child, children):
                children.append(child)
            elif not children and child in f and f(child) >= fitness:
                parent = child  # a free move across a plateau
            else:
                f.waste()


def mutated(feasible: FeasibleSet, parent: Points, rng: np.random.Generator) -> Points:
    """Change each variable with probability 1/n, or under constraints as often swap two levels."""
    space, child = feasible.space, parent.copy()
    if feasible.constrained and rng.random() < 1 / 2:
        if space.ranges.any():  # equal level numbers are not equal values
            return np.asarray(feasible.moved(rng, parent)[0])
        for i in rng.integers(space.n, size=rng.geometric(LAST_SWAP)):
            partners = (child != child[i]) & (space.sizes == space.sizes[i])
            if partners.any():
                pair = [i, rng.choice(np.flatnonzero(partners))]
                child[pair] = child[pair[::-1]]
        return space.pinned(child)
    for i in np.flatnonzero(rng.random(space.n) < 1 / space.n):
        size, level = int(space.sizes[i]), int(parent[i])
        if space.ranges[i]:
            child[i] = space.stepped(rng, parent[np.newaxis], np.array([i]))[0, i]
        elif space.ordered[i]:  # a step of d levels has a chance in proportion to 1/d
            others = np.delete(np.arange(size), level)
            odds = 1 / np.abs(others - level)
            child[i] = rng.choice(others, p=odds / odds.sum())
        else:
            child[i] = (level + (rng.integers(1, size) if size > 2 else 1)) % size
    return space.pinned(child)
