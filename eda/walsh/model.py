"""A function of bits written as a sparse sum of Walsh terms (eq. 4 of the paper)."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Edge, Floats


class WalshModel:
    """f(x) = constant + Σ terms[K] · Π_{i in K} W_i(x), where W_i is +1 if x_i = 1, else -1."""

    def __init__(
        self, n: int, terms: Mapping[Edge, float] | None = None, constant: float = 0.0
    ) -> None:
        self.n = n
        self.terms = dict(terms or {})
        self.constant = constant

    def predict(self, X: ArrayLike) -> Floats:
        """The model's value at each row of X."""
        spins = 2.0 * np.asarray(X) - 1.0
        values = np.full(len(spins), self.constant)
        for edge, coefficient in self.terms.items():
            values += coefficient * spins[:, edge].prod(axis=1)
        return values
