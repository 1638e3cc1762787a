"""Least-squares Walsh coefficients for given edges: DEUM's fit of the Markov network."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from eda.arrays import Bits, Edge, Floats
from eda.walsh.model import WalshModel
from eda.walsh.transform import table_terms

MAX_TERMS = 12_000
"""The normal equations are dense, and at this size they take about 1 GiB."""

RIDGE = 1e-9
"""Added to each point's share of the diagonal, so that too few points give the smallest fit."""

REFINEMENTS = 3
"""Each refits the residual, which takes back the ridge's bias and the rounding of the solve."""

NEGLIGIBLE = 1e-13
"""A coefficient below this share of the largest value is rounding, and is left out."""


def walsh_columns(points: Bits, edges: Sequence[Edge]) -> NDArray[np.int8]:
    """W_K(x) of eq. 4, with a row for each edge K and a column for each point x."""
    spins = 2 * np.ascontiguousarray(points.T, dtype=np.int8) - np.int8(1)
    columns = np.empty((len(edges), len(points)), dtype=np.int8)
    for column, edge in zip(columns, edges, strict=True):
        np.multiply.reduce(spins[list(edge)], axis=0, out=column)
    return columns


def with_singles(n: int, edges: Iterable[Edge]) -> list[Edge]:
    """Every single variable and then the given interactions, each once, in a fixed order."""
    interactions = {tuple(sorted(map(int, edge))) for edge in edges if len(edge) > 1}
    for edge in interactions:
        if edge[0] < 0 or edge[-1] >= n or len(set(edge)) < len(edge):
            raise ValueError(f"an edge holds different variables from 0 to {n - 1}, not {edge}")
    return [(variable,) for variable in range(n)] + sorted(interactions)


def fit_model(
    points: Bits, values: Floats, edges: Sequence[Edge], *, logarithm: bool = False
) -> WalshModel:
    """The model on these edges with the least squared error on the points.

    With `logarithm` it models ln f, the negated energy of published DEUM. That needs f > 0, and
    it makes a sum of small parts dense, but a product of small parts sparse.
    """
    n = points.shape[1]
    if len(edges) > MAX_TERMS:
        raise ValueError(f"least squares can fit {MAX_TERMS:,} terms, not {len(edges):,}")
    if not len(values):
        return WalshModel(n)
    if logarithm:
        if values.min() <= 0:
            raise ValueError(f"the logarithm needs values above 0, and one is {values.min():g}")
        values = np.log(values)
    centre = float(values.mean())
    solution = _solve(walsh_columns(points, [(), *edges]), values - centre)
    floor = NEGLIGIBLE * np.abs(values).max()
    terms = {e: float(c) for e, c in zip(edges, solution[1:], strict=True) if abs(c) > floor}
    return WalshModel(n, terms=terms, constant=centre + float(solution[0]))


def fit_complete(points: Bits, values: Floats) -> WalshModel:
    """The exact model from all 2^n points, in any order: least squares is then the transform."""
    n = points.shape[1]
    table = np.empty(1 << n)
    table[points @ (1 << np.arange(n))] = values
    floor = NEGLIGIBLE * np.abs(values).max()
    return WalshModel(n, {e: c for e, c in table_terms(range(n), table).items() if abs(c) > floor})


def _solve(columns: NDArray[np.int8], values: Floats) -> Floats:
    single = columns.astype(np.float32)  # sums of ±1 are exact in float32, and twice as quick
    gram = (single @ single.T).astype(np.float64)
    del single
    gram[np.diag_indices_from(gram)] += RIDGE * len(values)
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    solution = np.zeros(len(columns))
    for _ in range(1 + REFINEMENTS):
        residual = values - np.einsum("t,tp->p", solution, columns)
        solution += cho_solve(factor, np.einsum("tp,p->t", columns, residual), check_finite=False)
    return solution
