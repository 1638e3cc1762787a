"""Where to draw each variable, so that those that interact lie together."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from eda.arrays import Edge, Floats

SPACING = 0.8
"""The least distance between two variables. Neighbours are about 1 apart."""

GAP = 1.25
"""The distance between unconnected parts."""

ASPECT = 1.4
"""The width that the whole is given, over its height."""

PIVOTS = 50
"""How many variables' distances give the first rough positions."""

MAX_REFINED = 1000
"""A larger part keeps its rough positions, since refining them needs all distances."""

LONGEST_STRIP = 16
"""A longer chain, or a ring of larger radius, would be a thread on the page, so it is coiled."""

THIN = 0.3
"""A chain or a ring is thinner than this share of the distance from its middle to its rim."""

BOW_DEGREE = 8
"""The degree of the curve that is taken out of a chain to straighten it."""

ROUNDS = 150
"""Enough for each of the iterations here to settle."""


def place(n: int, edges: Iterable[Edge]) -> Floats:
    """An (n, 2) array of positions: each connected part is laid out alone, then set in rows."""
    pairs = np.array(sorted({p for edge in edges for p in combinations(edge, 2)}), dtype=np.int32)
    links = csr_array((np.ones(len(pairs)), pairs.reshape(-1, 2).T), shape=(n, n))
    _, labels = connected_components(links, directed=False)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    members.sort(key=len, reverse=True)
    parts = [_lay_out(links[part][:, part]) for part in members]
    positions = np.empty((n, 2))
    positions[np.concatenate(members)] = np.vstack(_in_rows(parts))
    return positions


def _lay_out(links: csr_array) -> Floats:
    size = links.shape[0]
    if links.nnz == size * (size - 1) // 2:  # every pair is linked
        return _ring(size)
    rng = np.random.default_rng(0)  # the same model always gives the same picture
    pivots = rng.permutation(size)[:PIVOTS]
    distances = shortest_path(links, directed=False, indices=pivots).T
    positions = _principal_axes(distances - distances.mean(axis=1, keepdims=True))
    positions *= distances.max() / np.ptp(positions)
    positions += rng.normal(scale=0.1, size=positions.shape)  # parts variables with equal distances
    if size <= MAX_REFINED:
        positions = _principal_axes(_refined(positions, shortest_path(links, directed=False)))
    return _coiled(_spread(positions))


def _ring(size: int) -> Floats:
    angles = np.pi * (2 * np.arange(size) - 1 + size % 2) / size
    radius = 0.5 / np.sin(np.pi / size) if size > 1 else 0.0
    return _polar(np.full(size, radius), angles)


def _polar(radii: Floats, angles: Floats) -> Floats:
    """Points by their angle, clockwise from the top."""
    return np.column_stack([radii * np.sin(angles), radii * np.cos(angles)])


def _principal_axes(points: Floats) -> Floats:
    left, spread, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.asarray(left[:, :2] * spread[:2])


def _refined(positions: Floats, wanted: Floats) -> Floats:
    """Stress majorisation: bring distances on the page toward distances in the graph."""
    np.fill_diagonal(wanted, 1.0)
    weights = wanted**-2
    np.fill_diagonal(weights, 0.0)
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1.0)
    for _ in range(ROUNDS):
        pulls = weights * wanted / np.maximum(cdist(positions, positions), 1e-9)
        positions = solver @ (pulls.sum(axis=1, keepdims=True) * positions - pulls @ positions)
    return positions


def _spread(positions: Floats) -> Floats:
    """Enlarge a crowded part, and push apart the variables that are still too close."""
    nearest = KDTree(positions).query(positions, k=2)[0][:, 1]
    positions = positions * max(1.0, SPACING / np.median(nearest))
    for _ in range(ROUNDS):
        first, second = KDTree(positions).query_pairs(SPACING, output_type="ndarray").T
        apart = positions[first] - positions[second]
        push = 0.3 * apart * (SPACING / np.linalg.norm(apart, axis=1, keepdims=True) - 1)
        np.add.at(positions, first, push)
        np.subtract.at(positions, second, push)
    return positions


def _coiled(positions: Floats) -> Floats:
    """Wind a long chain or a large ring into a spiral. Leave any other shape as it is."""
    along, across = positions.T
    radii = np.hypot(along, across)
    if np.ptp(radii) < THIN * radii.mean() and radii.mean() > LONGEST_STRIP:
        along, across = radii.mean() * np.arctan2(across, along), radii
    if np.ptp(along) <= LONGEST_STRIP:
        return positions
    across = across - np.polynomial.Chebyshev.fit(along, across, deg=BOW_DEGREE)(along)
    if np.ptp(across) > THIN * np.ptp(along) / 2:
        return positions
    pitch = np.ptp(across) + GAP
    radii = np.sqrt((2 * pitch) ** 2 + (along - along.min()) * pitch / np.pi)
    return _polar(radii + across, 2 * np.pi * radii / pitch)


def _break_rows(sizes: Floats, width: float) -> list[list[int]]:
    rows: list[list[int]] = []
    used = np.inf
    for index, part_width in enumerate(sizes[:, 0].tolist()):
        if used + part_width > width:
            rows.append([])
            used = 0.0
        rows[-1].append(index)
        used += part_width
    return rows


def _in_rows(parts: list[Floats]) -> list[Floats]:
    """Set the parts like centred words in a paragraph, of the width that needs the least page."""
    sizes = np.array([np.ptp(part, axis=0) + GAP for part in parts])

    def page_height(rows: list[list[int]]) -> float:
        width = max(sizes[row, 0].sum() for row in rows)
        return float(max(width / ASPECT, sum(sizes[row, 1].max() for row in rows)))

    widths = np.sqrt(ASPECT * sizes.prod(axis=1).sum()) * np.linspace(0.9, 1.6, 8)
    rows = min((_break_rows(sizes, width) for width in widths), key=page_height)
    placed, top = [], 0.0
    for row in rows:
        left, height = -sizes[row, 0].sum() / 2, sizes[row, 1].max()
        for index in row:
            middle = (parts[index].min(axis=0) + parts[index].max(axis=0)) / 2
            placed.append(parts[index] - middle + (left + sizes[index, 0] / 2, top - height / 2))
            left += sizes[index, 0]
        top -= height
    return placed
