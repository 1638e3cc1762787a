"""`PairwiseMRF` and `PairwiseCRF`."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from eda.arrays import Floats, Indices
from eda.checks import whole_number
from eda.pairwise.base import PairwiseModel
from eda.pairwise.data import as_columns, checked_features, checked_labels, decode, encode, state_of
from eda.pairwise.field import Field
from eda.pairwise.losses import make_loss
from eda.pairwise.network import Labels

Seed = int | np.random.Generator | None
Evidence = Mapping[int, object] | None


class PairwiseMRF(PairwiseModel):
    """A Markov random field p(y) over discrete nodes, with a graph learned by group-L1.

    >>> PairwiseMRF(edge_strength=1).fit([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]] * 5).edges_
    [(0, 1)]

    `given` maps nodes to their known labels. `PairwiseModel` describes the options and results.
    """

    def fit(self, Y: ArrayLike, y: object = None) -> Self:
        """Fit to labels of shape (cases, nodes). `y` is ignored, as scikit-learn's tools expect."""
        table = checked_labels(Y)
        self._fit(np.empty((table.shape[1], 0, len(table))), table)
        self.n_features_in_ = table.shape[1]
        return self

    def marginals(self, *, given: Evidence = None) -> Floats:
        """The probability of each node's states, with the shape (nodes, states)."""
        marginals: Floats = self._given(given).marginals(self._no_features(), self.inference)[0]
        return marginals

    def predict(self, Y: ArrayLike | None = None, *, given: Evidence = None) -> Labels:
        """The label with the largest marginal at each node.

        With cases Y, the likeliest label of each node given the other nodes of its case.
        """
        if Y is not None:
            if given is not None:
                raise ValueError("give either whole cases Y or some nodes' labels, not both")
            return decode(self._field.conditional_modes(self._states(Y)), self.classes_)
        states = self.marginals(given=given).argmax(axis=1)
        labels: Labels = decode(states[:, None], self.classes_)[0]
        return labels

    def sample(self, cases: int = 1, *, given: Evidence = None, seed: Seed = None) -> Labels:
        """Independent draws, with the shape (cases, nodes)."""
        cases, rng = whole_number("cases", cases), np.random.default_rng(seed)
        states = self._given(given).sample(self._no_features(), self.inference, rng, cases)
        return decode(states, self.classes_)

    def score(self, Y: ArrayLike, y: object = None) -> float:
        """The mean pseudo-log-likelihood of a case. Higher is better."""
        field, states = self._field, self._states(Y)
        cases = int(states.shape[1])
        loss = make_loss(field.network, self._no_features(cases), states, "pseudo")
        return -loss(field.flat_weights())[0] / cases

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags

    def _states(self, Y: ArrayLike) -> Indices:
        table = checked_labels(Y)
        self._check_width(table.shape[1])
        return encode(table, self.classes_)

    def _no_features(self, cases: int = 1) -> Floats:
        return np.empty((len(self.classes_), 0, cases))

    def _given(self, given: Evidence) -> Field:
        field, states = self._field, {}
        for node, label in (given or {}).items():
            if node not in range(len(self.classes_)):
                raise ValueError(f"the nodes are 0 to {len(self.classes_) - 1}, not {node!r}")
            states[node] = state_of(label, self.classes_[node], node)
        return field.given(states)


class PairwiseCRF(PairwiseModel):
    """A conditional random field p(y | x), with a graph learned by group-L1.

    X has the shape (cases, nodes, features) and Y (cases, nodes). A node sees its own features,
    and an edge those of both its ends. With X of shape (cases, features) every node sees the same,
    and with a vector Y there is one node, whose axis the results leave out as well.
    `PairwiseModel` describes the options and results.
    """

    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Fit the weights and, unless `edges` fixes it, the graph."""
        if Y is None:
            raise ValueError("PairwiseCRF requires y to be passed, but the target y is None")
        table = checked_labels(as_columns(Y))
        features = checked_features(X, *table.shape)
        self._fit(features, table)
        self.n_features_in_ = features.shape[1]
        self._nodes = 0 if np.asarray(Y).ndim == 1 else slice(None)
        if self._nodes == 0:
            self.classes_ = self.classes_[0]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The marginal of each node's states, with the shape (cases, nodes, states)."""
        return self._marginals(X)[:, self._nodes]

    def predict(self, X: ArrayLike) -> Labels:
        """The label with the largest marginal at each node, with the shape (cases, nodes)."""
        return self._labels(self._marginals(X).argmax(axis=2).T)

    def sample(self, X: ArrayLike, *, seed: Seed = None) -> Labels:
        """One draw of the labels for each case."""
        states = self._field.sample(self._features(X), self.inference, np.random.default_rng(seed))
        return self._labels(states)

    def score(self, X: ArrayLike, Y: ArrayLike = (), *, y: ArrayLike | None = None) -> float:
        """The share of the labels that `predict` gets right. scikit-learn's name for Y is y."""
        predicted = as_columns(self.predict(X))
        table = checked_labels(as_columns(Y if y is None else y))
        if table.shape != predicted.shape:
            raise ValueError(f"Y must have the shape {predicted.shape}, not {table.shape}")
        return float(np.mean(predicted == table))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _marginals(self, X: ArrayLike) -> Floats:
        return self._field.marginals(self._features(X), self.inference)

    def _labels(self, states: Indices) -> Labels:
        return decode(states, self._field.network.labels)[:, self._nodes]

    def _features(self, X: ArrayLike) -> Floats:
        features = checked_features(X, None, len(self._field.network.sizes))
        self._check_width(features.shape[1])
        return features
