"""Shuffling and masking, so that neither position nor the string of ones gives anything away."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eda.arrays import Indices
from eda.space.constraints import Bound, Constraint
from eda.space.space import Space
from eda.walsh.model import WalshModel
from problems.problem import Problem


@dataclass(frozen=True, eq=False)
class Disguised:
    """The plain problem's variable i is x[place[i]], inverted where flip[i] is 1."""

    plain: Problem
    place: Indices
    flip: Indices

    def __call__(self, x: Indices) -> float:
        return float(self.plain.function(np.asarray(x, dtype=np.int64)[self.place] ^ self.flip))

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

    def constraint(self, bound: Constraint) -> Bound:
        """A family's bound on a sum over all bits. An inverted bit adds w - w·x in place of w·x."""
        assert isinstance(bound, Bound)
        plain = np.array(bound.weights or [1] * len(self.place))
        weights = np.empty_like(plain)
        weights[self.place] = np.where(self.flip, -plain, plain)
        total = bound.total - float(plain @ self.flip)
        return replace(bound, total=total, weights=tuple(weights.tolist()))


def disguise(plain: Problem, rng: np.random.Generator, *, shuffle: bool, mask: bool) -> Problem:
    """The same problem with its variables in random order, a random half inverted, or both."""
    if not (shuffle or mask):
        return plain
    if plain.space is not None:
        return _relisted(plain, plain.space, rng, shuffle=shuffle, mask=mask)
    place, flip = rng.permutation(plain.n), rng.integers(2, size=plain.n)
    function = Disguised(plain, place if shuffle else np.arange(plain.n), flip * mask)
    return replace(
        plain,
        function=function,
        true_model=plain.true_model and function.model,
        constraints=tuple(map(function.constraint, plain.constraints)),
    )


def _relisted(
    plain: Problem, space: Space, rng: np.random.Generator, *, shuffle: bool, mask: bool
) -> Problem:
    """A function of named levels stays as it is, and only the order of the lists changes."""
    order = rng.permutation(space.n) if shuffle else range(space.n)
    levels = [rng.permutation(own) if mask else own for own in space.levels]
    relisted = Space.of({space.labels[i]: levels[i] for i in order})
    model = plain.true_model and partial(_model_on, relisted, plain.true_model)
    return replace(plain, space=relisted, true_model=model)


def _model_on(space: Space, plain_model: Callable[[], WalshModel]) -> WalshModel:
    """The same model on a space that lists the variables and levels in another order."""
    plain, tables = plain_model(), {}
    for edge, table in plain.factors():
        moved = tuple(space.index(plain.space.labels[i]) for i in edge)
        axes = [
            [plain.space.number(i, level) for level in space.levels[j]]
            for i, j in zip(edge, moved, strict=True)
        ]
        tables[moved] = table[np.ix_(*axes)]
    return WalshModel(space, constant=plain.constant, tables=tables)
