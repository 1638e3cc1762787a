"""Deceptive traps (eq. 12): every small change leads away from the optimum."""

from dataclasses import dataclass

import numpy as np

from eda.arrays import Floats, Indices
from eda.limits import MAX_TABLE_CELLS
from eda.walsh.model import WalshModel
from problems.factors import Factor, expandable, model_of, ones_in_each_index
from problems.families.checks import check_range
from problems.problem import Problem


@dataclass(frozen=True, eq=False)
class Traps:
    """The sum over blocks of a score that depends on the number of ones in the block."""

    n: int
    blocks: Indices
    scores: Floats

    def __call__(self, x: Indices) -> float:
        return float(self.scores[np.asarray(x, dtype=np.int64)[self.blocks].sum(axis=1)].sum())

    def model(self) -> WalshModel:
        """The function's true Walsh terms."""
        table = self.scores[ones_in_each_index(self.blocks.shape[1])]
        return model_of(self.n, (Factor(tuple(block), table) for block in self.blocks.tolist()))


def trap(
    rng: np.random.Generator, /, *, n: int = 20, k: int = 4, overlap: int = 0, cyclic: bool = False
) -> Problem:
    """Blocks of k bits that score k if all are ones, else k - 1 - ones.

    Neighbouring blocks share `overlap` variables. With `cyclic`, so do the last and the first.
    """
    check_range("n", n, 1)
    check_range("k", k, 1, n)
    check_range("overlap", overlap, 0, k - 1)
    step = k - overlap
    count, spare = divmod(n if cyclic else n - overlap, step)
    if spare:
        raise ValueError(
            f"blocks of {k} that overlap by {overlap} do not fill {n} bits; "
            f"try n={n - spare} or n={n - spare + step}"
        )
    check_range("the total size of the blocks", count * k, 1, MAX_TABLE_CELLS)
    blocks = (step * np.arange(count)[:, None] + np.arange(k)) % n
    function = Traps(n, blocks, np.append(np.arange(k - 1.0, -1, -1), k))
    model = function.model if expandable([k] * count) else None
    return Problem("trap", n, function, optimum=k * count, true_model=model)
