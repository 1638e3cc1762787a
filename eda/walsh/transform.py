"""The fast Walsh-Hadamard transform, in the paper's sign convention and row order."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from eda.arrays import Bits, Edge, Floats


def settings(k: int) -> Bits:
    """All 2^k settings of k variables, as in eq. 14: 11..1, 01..1, 10..1, and so on to 00..0."""
    rows = np.arange(1 << k, dtype="<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(~rows, axis=1, count=k, bitorder="little")


def edges_within(subset: Sequence[int]) -> list[Edge]:
    """The edge of each coefficient, as in eq. 18: (), (a,), (b,), (a, b), (c,), and so on."""
    edges: list[Edge] = [()]
    for variable in subset:
        edges += [tuple(sorted((*edge, int(variable)))) for edge in edges]
    return edges


def walsh_coefficients(values: ArrayLike) -> Floats:
    """α = H f / 2^k (eq. 20) along the last axis, for values in the order of `settings`."""
    coefficients = np.array(values, dtype=np.float64, order="C")
    size = coefficients.shape[-1]
    if size.bit_count() != 1:
        raise ValueError(f"a Walsh transform needs 2^k values, not {size}")
    coefficients /= size  # first, so that the sums cannot overflow
    for level in range(size.bit_length() - 1):
        ones, zeros = coefficients.reshape(-1, 2, 1 << level).swapaxes(0, 1)
        ones[:], zeros[:] = ones + zeros, ones - zeros
    return coefficients


def table_terms(scope: Sequence[int], table: ArrayLike) -> dict[Edge, float]:
    """The non-zero Walsh terms of a lookup table, and always its constant, under ().

    Bit j of an index into the table is the value of the variable scope[j].
    """
    values = np.asarray(table, dtype=np.float64)
    if values.shape != (1 << len(scope),):
        raise ValueError(
            f"a table on {len(scope)} variables has {1 << len(scope)} values, not {values.size}"
        )
    if len(set(scope)) < len(scope):
        raise ValueError(f"the scope names a variable twice: {tuple(scope)}")
    terms = zip(edges_within(scope), walsh_coefficients(values[::-1]).tolist(), strict=True)
    return {edge: coefficient for edge, coefficient in terms if coefficient or not edge}
