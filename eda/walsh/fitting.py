"""Least-squares Walsh coefficients for given edges: DEUM's fit of the Markov network."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from eda.arrays import Bits, Edge, Floats, Points
from eda.limits import MAX_SUBSET
from eda.space.space import Space
from eda.walsh.basis import Basis, Columns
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
    points: Points,
    values: Floats,
    edges: Sequence[Edge],
    space: Space | None = None,
    *,
    logarithm: bool = False,
) -> WalshModel:
    """The model on these edges with the least squared error on the points.

    With `logarithm` it models ln f, the negated energy of published DEUM. That needs f > 0, and
    it makes a sum of small parts dense, but a product of small parts sparse.
    """
    basis = Basis(space or Space.of(points.shape[1]))
    if (count := sum(map(basis.count, edges))) > MAX_TERMS:
        raise ValueError(f"least squares can fit {MAX_TERMS:,} terms, not {count:,}")
    if not len(values):
        return WalshModel(basis.space)
    if logarithm:
        if values.min() <= 0:
            raise ValueError(f"the logarithm needs values above 0, and one is {values.min():g}")
        values = np.log(values)
    terms = [(), *(term for edge in edges for term in basis.terms_of(edge))]
    spins = basis.spins(points)
    # Sums of ±1 are exact in float32, and twice as quick.
    columns = Columns(terms)(spins.astype(np.float32) if basis.space.binary else spins)
    unit = np.ldexp(1.0, np.frexp(np.abs(values).max())[1] - 1)  # so that no sum overflows
    centre = (values / unit).mean()
    solution = _solve(columns, values / unit - centre)
    solution[0] += centre
    return basis.model(terms, unit * solution, floor=NEGLIGIBLE * unit)


def fit_complete(points: Points, values: Floats, space: Space) -> WalshModel:
    """The exact model from all points, in any order: least squares is then the transform.

    Where conditions make the full table too large, it is only the best sum of single terms.
    """
    if not space.binary:
        if space.conditional and prod(space.sizes.tolist()) > 2**MAX_SUBSET:
            return fit_model(points, values, with_singles(space.n, ()), space)
        table = np.zeros(space.sizes)
        table[tuple(space.snapped(points).T)] = values
        if space.conditional:  # a setting has one value at all levels of its inactive variables
            every = np.indices(table.shape, space.dtype).reshape(space.n, -1).T
            table = table[tuple(space.pinned(every).T)].reshape(table.shape)
        return WalshModel(space, tables={tuple(range(space.n)): table})
    table = np.empty(space.size)
    table[points @ (1 << np.arange(space.n))] = values
    floor, terms = NEGLIGIBLE * np.abs(values).max(), table_terms(range(space.n), table)
    return WalshModel(space, {edge: c for edge, c in terms.items() if abs(c) > floor})


def _solve(columns: Floats, values: Floats) -> Floats:
    gram = (columns @ columns.T).astype(np.float64)
    gram[np.diag_indices_from(gram)] += RIDGE * len(values)
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    solution = np.zeros(len(columns))
    for _ in range(1 + REFINEMENTS):
        residual = values - np.einsum("t,tp->p", solution, columns)
        solution += cho_solve(factor, np.einsum("tp,p->t", columns, residual), check_finite=False)
    return solution
