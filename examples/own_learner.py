"""A structure learner of one's own, for functions in which only neighbours interact."""

import numpy as np

import eda


class Neighbours:
    """Tests each variable against the next, on one random background a generation."""

    def __init__(self):
        self.edges = set()

    def learn(self, context):
        background = context.random_points(1)
        for i in range(context.n - 1):
            points = np.repeat(background, 4, axis=0)
            points[:, [i, i + 1]] = [[0, 0], [0, 1], [1, 0], [1, 1]]
            values = yield points  # the driver evaluates them, and answers known ones free
            if not np.isclose(values[0] + values[3], values[1] + values[2]):
                self.edges.add((i, i + 1))
        return eda.Structure(edges=sorted(self.edges), exact=True)  # the loop fits and samples


def stripes(x):
    """How many neighbours differ."""
    return np.sum(x[1:] != x[:-1])


print(eda.maximize(stripes, 30, seed=0, learner=Neighbours()))
