"""Shuffling and masking, so that neither position nor the string of ones gives anything away."""

from dataclasses import dataclass, replace

import numpy as np

from eda.arrays import Indices
from eda.walsh.model import WalshModel
from problems.problem import Problem


@dataclass(frozen=True, eq=False)
class Disguised:
    """The plain problem's variable i is x[place[i]], inverted where flip[i] is 1."""

    plain: Problem
    place: Indices
    flip: Indices

    def __call__(self, x: Indices) -> float:
        return self.plain.function(np.asarray(x, dtype=np.int64)[self.place] ^ self.flip)

    def model(self) -> WalshModel:
        """The plain terms, moved, and negated once for each inverted variable."""
        assert self.plain.true_model is not None
        plain = self.plain.true_model()
        place, flip = self.place.tolist(), self.flip.tolist()
        terms = {
            tuple(sorted(place[v] for v in edge)): value * (-1) ** sum(flip[v] for v in edge)
            for edge, value in plain.terms.items()
        }
        return WalshModel(plain.n, terms, plain.constant)


def disguise(plain: Problem, rng: np.random.Generator, *, shuffle: bool, mask: bool) -> Problem:
    """The same problem with its variables in random order, a random half inverted, or both."""
    if not (shuffle or mask):
        return plain
    place, flip = rng.permutation(plain.n), rng.integers(2, size=plain.n)
    function = Disguised(plain, place if shuffle else np.arange(plain.n), flip * mask)
    return replace(plain, function=function, true_model=plain.true_model and function.model)
