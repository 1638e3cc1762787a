"""A chain of variables with named levels, in which each pair of neighbours has a random table."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np

from eda.arrays import Floats
from eda.limits import MAX_TABLE_CELLS, MAX_VARIABLES
from eda.space.space import Space
from eda.walsh.model import WalshModel
from problems.factors import on_grid
from problems.families.checks import check_range
from problems.problem import Problem


@dataclass(frozen=True, eq=False)
class Chain:
    """The sum of tables[i][level of variable i, level of variable i + 1]."""

    space: Space
    tables: Floats

    def __call__(self, point: Mapping[str, str]) -> float:
        levels = [ascii_lowercase.index(point[name]) for name in self.space.labels]
        return float(self.tables[range(len(self.tables)), levels[:-1], levels[1:]].sum())

    def model(self) -> WalshModel:
        """The function's true terms."""
        return WalshModel(self.space, tables={(i, i + 1): t for i, t in enumerate(self.tables)})


def chain(rng: np.random.Generator, /, *, n: int = 20, levels: int = 5) -> Problem:
    """A standard normal table for each two neighbours among n variables with levels a, b, ..."""
    check_range("levels", levels, 2, len(ascii_lowercase))
    check_range("n", n, 2, min(MAX_VARIABLES, MAX_TABLE_CELLS // levels**2))
    space = Space.of({f"v{i}": list(ascii_lowercase[:levels]) for i in range(n)})
    function = Chain(space, on_grid(rng.standard_normal((n - 1, levels, levels))))
    best = np.zeros(levels)  # the best sum so far, for each level of the last variable
    for table in function.tables:
        best = (best[:, np.newaxis] + table).max(axis=0)
    return Problem(
        "chain", n, function, optimum=float(best.max()), true_model=function.model, space=space
    )
