"""Users' labels and features, checked and turned into the package's arrays, and back."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from eda.arrays import Floats, Indices
from eda.pairwise.network import Labels


class Classes(list[Labels]):
    """The sorted labels of each node."""

    @property
    def shape(self) -> tuple[int]:
        """The number of nodes, where `cross_val_predict` looks for it."""
        return (len(self),)


def checked_labels(Y: ArrayLike) -> Labels:
    """Y as a (cases, nodes) array with nothing missing."""
    table = _as_array(Y)
    if table.ndim != 2:
        raise ValueError(
            f"Y must have the shape (cases, nodes), not {table.shape}. "
            "Reshape your data to one row for each case"
        )
    check_array(table, dtype=None, ensure_all_finite=False)  # refuses empty and complex ones
    missing = np.vectorize(_is_missing)(table) if table.dtype == object else table != table
    if table.dtype.kind == "f":
        missing |= np.isinf(table)
    if missing.any():
        case, node = np.argwhere(missing)[0]
        raise ValueError(f"Y is NaN, infinite or missing at case {case}, node {node}")
    return table


def _as_array(data: ArrayLike) -> Labels:
    if issparse(data):
        raise TypeError("sparse input is not supported; convert it with .toarray()")
    array = np.asarray(data)
    if array.dtype.kind == "U" and not isinstance(data, np.ndarray):
        return np.asarray(data, dtype=object)  # or numbers and NaN among text would become text
    return array


def as_columns(Y: ArrayLike) -> Labels:
    """The labels of a single node may be given as a vector."""
    table = _as_array(Y)
    return table[:, None] if table.ndim == 1 else table


def _is_missing(label: object) -> bool:
    return label is None or str(label != label) != "False"  # pandas' NA is neither true nor false


def checked_features(X: ArrayLike, cases: int | None, nodes: int) -> Floats:
    """X with the shape (nodes, features, cases). All nodes share the features of a matrix."""
    array: Floats = check_array(X, dtype=np.float64, allow_nd=True, input_name="X")
    found = array.shape
    if array.ndim == 2:
        array = np.repeat(array[:, None], nodes, axis=1)
    if array.ndim != 3 or array.shape[:2] != (cases or len(array), nodes):
        count = f"{cases} cases" if cases else "cases"
        raise ValueError(f"X must have the shape ({count}, {nodes} nodes, features), not {found}")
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
        raise TypeError(
            "the labels of a node must be of one kind: each column of the argument must be all "
            f"strings or all numbers ({error})"
        ) from error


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
