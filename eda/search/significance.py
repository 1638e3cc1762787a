"""Tests of interactions by least squares, for where no cube has measured them.

Each edge is tested as a whole table, beside all single variables and the parts of the edge.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations, islice

import numpy as np
from scipy.linalg import qr
from scipy.special import fdtrc

from eda import outliers
from eda.arrays import Edge, Floats
from eda.search.archive import Archive
from eda.walsh.basis import Basis, Columns

FALSE_RUNS = 0.01
"""The share of runs in which some pair may pass its test by chance. Each further order has half."""

CHALLENGED, RIVALS, BESIDE_RIVAL = 5, 3, 1e-3
"""In a short run, so many of the weakest edges must keep this p-value beside each rival."""

MOST_ROWS, RECENT_ROWS = 3000, 500
"""Tests read so many of the newest rows, and the ranking of suspects so many."""

MOST_COLUMNS, SPARE_ROWS = 1500, 8
"""A fit has at most so many columns, and so many more rows than columns."""

SHORTLIST = 40
"""So many pairs, and as many larger edges, get a full test when suspects are ranked."""

ROUNDING = 1e-7
"""A direction in which the columns have less than this share of their length is missing."""


def significant_edges(archive: Archive, fitted: Iterable[Edge]) -> list[Edge]:
    """The edges that pass their test, among a model's and the likeliest others."""
    fit, recent = LinearFit(archive, MOST_ROWS), LinearFit(archive, RECENT_ROWS)
    chances = fit.passing(fitted)
    others = recent.suspects(list(chances)) or {}
    if likely := [e for e, chance in others.items() if chance * math.comb(archive.n, len(e)) < 1]:
        chances = fit.passing([*chances, *likely])
    edges = sorted(chances, key=chances.__getitem__)
    if len(archive) > RECENT_ROWS:
        return edges
    return [e for e in edges if e not in edges[-CHALLENGED:] or fit.withstands_rivals(e, edges)]


class LinearFit:
    """The newest rows of an archive, ready for fits of the singles and some edges."""

    def __init__(self, archive: Archive, most_rows: int) -> None:
        self._basis = Basis(archive.space)
        rows = archive.usable()[-most_rows:]
        self._room = min(len(rows) - SPARE_ROWS, MOST_COLUMNS)
        self._singles = 1 + self._freedom((i,) for i in range(archive.n))
        self._is_possible = self._singles < self._room and bool(np.ptp(archive.values[rows] / 2))
        if self._is_possible:
            values = archive.values[rows] / np.abs(archive.values[rows]).max()
            self._values = (values - values.mean()) / values.std()
            self._spins = self._basis.spins(archive.points(rows))

    def suspects(self, known: Sequence[Edge]) -> dict[Edge, float] | None:
        """The p-values of the likeliest further edges, which are pairs or extend a known edge.

        There are none if the known edges give every value. None means that the rows are too few.
        """
        parts = _with_parts(known)
        if not self._is_possible or self._singles + self._freedom(parts) > self._room:
            return None
        span = _span(self._design(parts))
        residuals = self._values - span @ (self._values @ span)
        if np.abs(residuals).max() < ROUNDING:
            return {}
        chances = {}
        for edge in self._shortlist(parts, residuals):
            inner = [part for part in _with_parts([edge])[:-1] if part not in parts]
            if self._freedom([*inner, edge]) > self._room:
                continue
            wider = np.hstack([span, _span(self._columns(inner), beyond=span)])
            left = residuals - wider @ (residuals @ wider)
            own = _span(self._columns([edge]), beyond=wider)
            gained, (rows, count) = float(np.sum((left @ own) ** 2)), own.shape
            if count and (spare := rows - count - wider.shape[1]) > 0 and gained > ROUNDING**2:
                unexplained = max(float(left @ left) - gained, ROUNDING**2)
                chances[edge] = float(fdtrc(count, spare, gained / count / (unexplained / spare)))
        return dict(sorted(chances.items(), key=lambda each: each[1]))

    def passing(self, candidates: Iterable[Edge]) -> dict[Edge, float]:
        """The p-values of the candidates that pass in a fit of them all, given how many could.

        If there is no room for all, the first are tested.
        """
        edges: list[Edge] = []
        parts: set[Edge] = set()
        size = self._singles
        for edge in dict.fromkeys(candidates) if self._is_possible else ():
            if 2 ** len(edge) <= self._room:
                new = set(_with_parts([edge])) - parts
                if size + self._freedom(new) <= self._room:
                    edges, parts, size = [*edges, edge], parts | new, size + self._freedom(new)
        while edges:
            # An edge that fails only the second test stays, or another might pass in its place.
            n, chances = self._basis.space.n, self._chances(edges)
            levels = [FALSE_RUNS / math.comb(n, len(e)) / 2 ** (len(e) - 2) for e in edges]
            margins = chances[:, 0] / levels
            failed = np.argsort(-margins)[: (np.count_nonzero(margins > 1) + 1) // 2]
            if not len(failed):
                rows = zip(edges, chances.max(axis=1).tolist(), levels, strict=True)
                return {edge: chance for edge, chance, level in rows if chance <= level}
            edges = [edge for place, edge in enumerate(edges) if place not in failed]
        return {}

    def withstands_rivals(self, edge: Edge, edges: Sequence[Edge]) -> bool:
        """Whether one of the edges is still needed beside each pair that could best replace it.

        A search changes variables together, so a false edge can mimic a true one.
        """
        others = [each for each in edges if each != edge]
        pairs = (e for e in self.suspects(others) or () if len(e) == 2 and not {*e} <= {*edge})
        fits = (self._chances([edge, *others, rival]) for rival in islice(pairs, RIVALS))
        return all(chances[0, 0] <= BESIDE_RIVAL for chances in fits)

    def _chances(self, edges: Sequence[Edge]) -> Floats:
        """Wald's p-values for each edge: with a common variance, and with each row's own (HC3).

        The second keeps uneven noise from proving anything. The fit allows for a steady drift, and
        omits outliers.
        """
        parts = _with_parts(edges)
        design = np.column_stack([np.linspace(-1, 1, len(self._values)), self._design(parts)])
        widths = [self._basis.count(part) for part in parts]
        ends = dict(zip(parts, design.shape[1] - sum(widths) + np.cumsum(widths), strict=True))
        fit = _Solution(design, self._values)
        if (wild := outliers.outlying(fit.left_out)).any():
            fit = _Solution(design[~wild], self._values[~wild])
        chances = []
        for edge in edges:
            own = fit.directions(slice(ends[edge] - self._basis.count(edge), ends[edge]))
            sizes, count = fit.values @ own, max(own.shape[1], 1)
            spreads = (own.T * fit.left_out**2) @ own + ROUNDING**2 * np.eye(own.shape[1])
            scores = np.array(
                [sizes @ sizes / fit.variance, sizes @ np.linalg.solve(spreads, sizes)]
            )
            chances.append(fdtrc(count, fit.spare, scores / count))
        return np.array(chances)

    def _shortlist(self, parts: Sequence[Edge], residuals: Floats) -> list[Edge]:
        """The edges of one more variable whose columns are most correlated with the residuals."""
        basis, n = self._basis, self._basis.space.n
        members = np.eye(n)[basis.owners]
        spins = self._spins - self._spins.mean(axis=1, keepdims=True)
        found: list[Edge] = []
        for parents in ([(i,) for i in range(n)], parts[:SHORTLIST]):
            scores = np.zeros((len(parents), n))
            for row, parent in zip(scores, parents, strict=True):
                columns = Columns(list(basis.terms_of(parent)))(spins)
                products = (((columns * residuals) @ spins.T) ** 2).sum(axis=0) @ members
                row[:] = products / ((columns**2).sum(axis=0) @ (spins**2).T @ members + ROUNDING)
                row[list(parent)] = 0
            order = np.argsort(-scores, axis=None)[: min(2 * SHORTLIST, np.count_nonzero(scores))]
            grown = (tuple(sorted((*parents[each // n], each % n))) for each in order.tolist())
            found += [edge for edge in dict.fromkeys(grown) if edge not in parts][:SHORTLIST]
        return found

    def _design(self, edges: Sequence[Edge]) -> Floats:
        return np.column_stack([np.ones(len(self._values)), self._spins.T, self._columns(edges)])

    def _columns(self, edges: Iterable[Edge]) -> Floats:
        terms = [term for edge in edges for term in self._basis.terms_of(edge)]
        return Columns(terms)(self._spins).T

    def _freedom(self, edges: Iterable[Edge]) -> int:
        """How many free numbers the edges' tables have."""
        basis, sizes = self._basis, self._basis.space.sizes
        return sum(math.prod(min(basis.count((i,)), int(sizes[i]) - 1) for i in e) for e in edges)


def _with_parts(edges: Iterable[Edge]) -> list[Edge]:
    """The edges and all their parts of two variables or more, each edge after its parts."""
    parts = (p for e in edges for k in range(2, len(e) + 1) for p in combinations(e, k))
    return list(dict.fromkeys(parts))


def _span(columns: Floats, beyond: Floats | None = None, least: float = 0.0) -> Floats:
    """An orthonormal basis of the columns, less what some orthonormal others hold of them."""
    if not columns.size:
        return columns
    least = least or ROUNDING * float(np.linalg.norm(columns))
    if beyond is not None:
        columns = columns - beyond @ (beyond.T @ columns)
    # An SVD of many dependent columns can fail to converge. QR has nothing to iterate.
    directions, triangle, _ = qr(columns, mode="economic", pivoting=True, check_finite=False)
    return np.asarray(directions[:, np.abs(triangle.diagonal()) > least])


class _Solution:
    """Least squares on columns that need not be independent."""

    def __init__(self, design: Floats, values: Floats) -> None:
        squares, vectors = np.linalg.eigh(design.T @ design)
        present = squares > 1e-10 * squares[-1]
        self._missing = vectors[:, ~present]
        self._inverse = (vectors[:, present] / squares[present]) @ (design @ vectors[:, present]).T
        residuals = values - design @ (self._inverse @ values)
        leverages = np.einsum("rc,cr->r", design, self._inverse)
        self.values, self.left_out = values, residuals / np.maximum(1 - leverages, 1e-3)
        self.spare = max(len(values) - int(present.sum()), 1)
        self.variance = float(residuals @ residuals) / self.spare + ROUNDING**2

    def directions(self, columns: slice) -> Floats:
        """An orthonormal basis of what these columns explain, and no others could."""
        shared, own = _span(self._missing[columns], least=1e-5), self._inverse[columns].T
        return _span(own - own @ shared @ shared.T, least=ROUNDING * float(np.linalg.norm(own)))
