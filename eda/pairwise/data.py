"""Users' labels and features, checked and turned into the package's arrays, and back."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from eda.arrays import Floats, Indices
from eda.pairwise.network import Labels


def checked_labels(Y: ArrayLike, nodes: int | None = None) -> Labels:
    """Y as a (cases, nodes) array with nothing missing."""
    table = np.asarray(Y)
    if table.dtype.kind == "U" and not isinstance(Y, np.ndarray):
        table = np.asarray(Y, dtype=object)  # or numbers and NaN among text would become text
    if table.ndim != 2 or not table.size or nodes not in (None, table.shape[1]):
        raise ValueError(f"Y must have the shape (cases, {nodes or 'nodes'}), not {table.shape}")
    missing = np.vectorize(_is_missing)(table) if table.dtype == object else table != table
    if table.dtype.kind == "f":
        missing |= np.isinf(table)
    if missing.any():
        case, node = np.argwhere(missing)[0]
        raise ValueError(f"Y is NaN, infinite or missing at case {case}, node {node}")
    return table


def _is_missing(label: object) -> bool:
    return label is None or str(label != label) != "False"  # pandas' NA is neither true nor false


def checked_features(X: ArrayLike, shape: tuple[int | None, int | None, int | None]) -> Floats:
    """X, of the given (cases, nodes, features) where None is any, with the cases moved last."""
    found = np.shape(X)
    if len(found) != 3 or any(n not in (None, m) for n, m in zip(shape, found, strict=True)):
        names = ("cases", "nodes", "features")
        wanted = ", ".join(
            name if size is None else f"{size} {name}"
            for name, size in zip(names, shape, strict=True)
        )
        raise ValueError(f"X must have the shape ({wanted}), not {found}")
    array = check_array(X, dtype=np.float64, allow_nd=True, input_name="X")
    return np.ascontiguousarray(np.moveaxis(array, 0, -1))


def node_labels(table: Labels, states: ArrayLike | None, tied: bool) -> list[Labels]:
    """The sorted labels of each node: the declared `states`, or else those that it is seen in."""
    try:
        if states is None and not tied:
            return [np.unique(column) for column in table.T]
        if states is not None and np.ndim(states) != 1:
            raise ValueError(f"states lists the labels that every node can take, not {states!r}")
        return [np.unique(table if states is None else states)] * table.shape[1]
    except TypeError as error:
        raise TypeError(f"the labels of a node must be of one kind: {error}") from error


def state_of(label: object, labels: Labels, node: int) -> int:
    """The place of a label among its node's."""
    known = labels.tolist()
    if label not in known:
        raise ValueError(
            f"node {node} has the labels {known}, not {label!r}; `states` can declare labels "
            "that the training cases lack"
        )
    return int(known.index(label))


def encode(table: Labels, labels: Sequence[Labels]) -> Indices:
    """Labels of shape (cases, nodes) as states of shape (nodes, cases)."""
    states = np.empty(table.shape[::-1], dtype=np.int64)
    for node, column in enumerate(table.T):
        found, inverse = np.unique(column, return_inverse=True)
        states[node] = np.array([state_of(x, labels[node], node) for x in found.tolist()])[inverse]
    return states


def decode(states: Indices, labels: Sequence[Labels]) -> Labels:
    """The reverse of `encode`."""
    return np.column_stack([own[row] for own, row in zip(labels, states, strict=True)])
