"""Hierarchical if-and-only-if: blocks within blocks."""

from dataclasses import dataclass

import numpy as np

from eda.arrays import Indices
from eda.walsh.model import WalshModel
from problems.factors import Factor, expandable, model_of, ones_in_each_index
from problems.families.checks import check_range
from problems.problem import Problem


@dataclass(frozen=True)
class Hierarchy:
    """Each aligned block of each of `sizes` scores its size if its bits are all equal."""

    n: int
    sizes: tuple[int, ...]

    def __call__(self, x: Indices) -> float:
        ones, total = np.asarray(x, dtype=np.int64), self.n
        for size in self.sizes[1:]:
            ones = ones[::2] + ones[1::2]
            total += size * int(np.count_nonzero(ones % size == 0))
        return float(total)

    def model(self) -> WalshModel:
        """The function's true Walsh terms."""
        tables = {size: (ones_in_each_index(size) % size == 0) * float(size) for size in self.sizes}
        factors = (
            Factor(tuple(range(start, start + size)), tables[size])
            for size in self.sizes
            for start in range(0, self.n, size)
        )
        return model_of(self.n, factors)


def hiff(rng: np.random.Generator, /, *, n: int = 16, block: int | None = None) -> Problem:
    """Blocks of 1, 2, 4, ... bits that score their size if their bits are equal.

    The hierarchy is cut off at `block` bits, by default the whole string.
    """
    check_range("n", n, 1)
    largest = n if block is None else block
    if largest < 1 or largest.bit_count() != 1 or n % largest:
        raise ValueError(
            f"the largest block ({largest}) must be a power of two that divides n ({n}), "
            "as in hiff:n=64 or hiff:n=40,block=8"
        )
    sizes = tuple(1 << level for level in range(largest.bit_length()))
    function = Hierarchy(n, sizes)
    small = expandable(size for size in sizes for _ in range(n // size))
    model = function.model if small else None
    return Problem("hiff", n, function, optimum=n * len(sizes), true_model=model)
